// The linked plots over time, and the ways of choosing a range.
import { showChart, showReadings } from "./chart.js";
import { byId, html } from "./common.js";
import { MARGIN, scale } from "./drawing.js";
import { legendOf, PLOTS, updatePlot } from "./plot.js";
import { reveal } from "./scrolling.js";
import { chooseHitch, chooseRange, chooseScale, chooseWithin, extent, previewRange, shownRange, state } from "./state.js";

const LEAST_DRAG = 6, POINTER_REACH = 3;

byId("plots").append(...PLOTS.map(({ id, isSensor }) => html("figure", { id, class: isSensor ? "plot sensor" : "plot" })));

function readPlots(time, reach) {
  for (const plot of PLOTS.filter(({ series }) => series.length)) showReadings(byId(plot.id), legendOf(plot, time, reach));
}

export function showTimeline() {
  byId("timeline").hidden = !(extent[1] > extent[0]);
  if (!byId("timeline").hidden) PLOTS.forEach((plot) => showChart(plot.id, updatePlot(plot)));
}

export function showRangeFields() {
  byId("from").value = state.range?.[0] ?? Math.floor(extent[0] * 1000) / 1000;
  byId("to").value = state.range?.[1] ?? Math.ceil(extent[1] * 1000) / 1000;
  byId("scale").value = state.scale;
}

// A drag, by mouse, pen or finger, zooms every plot; with Shift it pans them.
function followPointer(figure) {
  const band = html("div", { class: "band" });
  let drag = null;

  function timeAt(pixel, range) {
    const { left, right } = figure.getBoundingClientRect();
    return scale([left + MARGIN.left, right - MARGIN.right], ...range)(pixel);
  }
  function endDrag() {
    if (drag?.pans) chooseRange(...shownRange());
    band.remove();
    drag = null;
  }
  figure.onpointerdown = (event) => {
    if (event.button !== 0 || !event.target.closest(".drawing")) return;
    drag = { x: event.clientX, range: shownRange(), pans: event.shiftKey, marker: event.target.closest(".marker") };
    figure.setPointerCapture(event.pointerId);
  };
  figure.onpointermove = ({ clientX }) => {
    if (!drag) {
      const time = timeAt(clientX, shownRange());
      readPlots(time, timeAt(clientX + POINTER_REACH, shownRange()) - time);
    } else if (drag.pans) {
      const shift = timeAt(drag.x, drag.range) - timeAt(clientX, drag.range);
      previewRange(drag.range[0] + shift, drag.range[1] + shift);
    } else {
      band.style.left = `${Math.min(drag.x, clientX) - figure.getBoundingClientRect().left}px`;
      band.style.width = `${Math.abs(clientX - drag.x)}px`;
      figure.querySelector(".drawing").append(band);
    }
  };
  figure.onpointerup = ({ clientX }) => {
    if (!drag) return;
    const { x, range, pans, marker } = drag;

    endDrag();
    if (pans) return;
    if (Math.abs(clientX - x) >= LEAST_DRAG) {
      chooseWithin(timeAt(Math.min(x, clientX), range), timeAt(Math.max(x, clientX), range));
    } else if (marker) {
      chooseHitch(Number(marker.dataset.run), Number(marker.dataset.time));
      reveal(byId("hitch"), "nearest");
    }
  };
  figure.onpointercancel = endDrag;
  figure.onpointerleave = () => readPlots();
  figure.ondblclick = ({ target }) => target.closest("button") || chooseRange(...extent);
}

export function setUpTimeline() {
  const steps = { earlier: [-0.5, -0.5], later: [0.5, 0.5], "zoom-in": [0.3, -0.3], "zoom-out": [-0.75, 0.75] };

  for (const [id, [left, right]] of Object.entries(steps)) {
    byId(id).onclick = () => {
      const [from, to] = shownRange();
      chooseRange(from + left * (to - from), to + right * (to - from));
    };
  }
  byId("reset").onclick = byId("show-all").onclick = () => chooseRange(...extent);
  // What is refused stays in its field, so the two ends can be typed in either order.
  const typed = (id, ifEmpty) => (byId(id).value || byId(id).validity.badInput ? byId(id).valueAsNumber : ifEmpty);
  byId("from").onchange = byId("to").onchange = () => chooseWithin(typed("from", -Infinity), typed("to", Infinity));
  byId("scale").onchange = () => chooseScale(byId("scale").value);
  for (const plot of PLOTS) followPointer(byId(plot.id));
}
