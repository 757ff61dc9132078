// The linked plots over time, and the ways of choosing a range.
import { label, MARGIN, roundTicks, scale, showChart, showLegend, withAxes } from "./chart.js";
import { byId, distinct, fixed, html, paint, short, sum, svg } from "./common.js";
import { markLines } from "./marks.js";
import { sensorPlots } from "./sensors.js";
import { chooseHitch, chooseRange, chooseWithin, data, extent, groups, previewRange, several, state,
  wholeView } from "./state.js";

const PLOT_HEIGHT = 190, MARKER_SPACING = 6, LEAST_DRAG = 6;

// A plot's lines are [name in the view, legend when there is one run, colour then]. Several runs
// need the colours for themselves, so each metric then has a plot of its own.
const plotted = data.metrics.filter(({ plot }) => plot);
const titleOf = ({ plot, label: own }) => (several ? own : plot);
const atLeast = () => (wholeView.runs.some((run) => run.window.latency_is_lower_bound) ? ", at least" : "");
const metricLegend = ({ key, legend }) => (key === "latency_ms" ? `${legend} to ${wholeView.runs[0].stage}${atLeast()}` : legend);
const PLOTS = [
  ...distinct(plotted.map(titleOf)).map((title) => ({
    id: `${title.toLowerCase().replaceAll(" ", "-")}-plot`, title: `${title}, ms`,
    lines: plotted.filter((metric) => titleOf(metric) === title).map((metric, i) => [metric.key, metricLegend(metric), `run${i}`]),
  })),
  ...sensorPlots(),
];
byId("plots").append(...PLOTS.map(({ id, isSensor }) => html("figure", { id, class: isSensor ? "plot sensor" : "plot" })));

const shownRange = () => state.range ?? extent;

function pairs(flat) {
  return Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1]]);
}

// The view's points, between the coarser ones of the whole report, which show while a plot moves.
function pointsOf(index, line) {
  const [from, to] = state.view.range ?? [-Infinity, Infinity], [left, right] = shownRange();
  const coarse = pairs(wholeView.runs[index].lines[line]);
  return [...coarse.filter(([time]) => time < from), ...pairs(state.view.runs[index].lines[line]),
    ...coarse.filter(([time]) => time > to)].filter(([time]) => time >= left && time <= right);
}

function seriesOf(plot) {
  return plot.lines.flatMap(([line, name, colour]) => wholeView.runs.filter((run) => run.lines[line].length)
    .map((run) => ({ ...(several ? groups[run.group] : { name, colour }), points: pointsOf(run.index, line) })));
}

// Each stretch starts with a stroke of no length, so that a frame on its own shows as a dot.
function pathThrough(points, x, y) {
  return points.map(([time, value], i) => {
    if (value === null) return "";
    const place = `${x(time).toFixed(1)} ${y(value).toFixed(1)}`;
    return (points[i - 1]?.[1] ?? null) === null ? `M${place}h0` : `L${place}`;
  }).join("");
}

// A line that is mostly dots, as the answers to presses are, needs a broad pen.
function strokeWidth(points, width) {
  if (3 * points.filter(([, value]) => value === null).length > points.length) return 4;
  return points.length < width / 10 ? 2 : 1.3;
}

// Where hitches are too close to tell apart, the longest stands for them until a zoom parts them.
function markers(x) {
  const [from, to] = shownRange(), places = new Map();

  for (const run of state.view.runs) {
    run.hitch_times_s.forEach((time, index) => {
      const ms = run.hitch_durations_ms[index], chosen = state.hitch?.run === run.index && state.hitch.time_s === time;
      const at = x(Math.min(time + ms / 2000, to)), place = `${run.group} ${Math.round(at / MARKER_SPACING)}`;
      const weight = chosen ? Infinity : ms;

      if (time + ms / 1000 >= from && time <= to && !(places.get(place)?.weight >= weight))
        places.set(place, { run, time, ms, chosen, weight, at: Math.max(at, x(from)) });
    });
  }
  return [...places.values()].sort((a, b) => a.weight - b.weight).map(({ run, time, ms, chosen, at }) =>
    svg("path", {
      class: chosen ? "marker chosen" : "marker", d: `M${at - 6} 2h12l-6 11z`, "data-run": run.index, "data-time": time,
      fill: paint(several ? run.colour : "alert"), stroke: chosen ? paint("ink") : "none", "stroke-width": 2,
    }, svg("title", {}, `A hitch of ${fixed(ms, 1)} ms at ${fixed(time, 2)} s`)));
}

function drawPlot({ series, height = PLOT_HEIGHT }, width) {
  const [from, to] = shownRange();
  const values = series.flatMap(({ points }) => points.map(([, value]) => value)).filter((value) => value !== null);
  const yRange = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b), 1) * 1.05];
  const ticks = roundTicks(from, to, width / 90).map((tick) => [tick, `${short(tick)} s`]);
  const { picture, x, y } = withAxes(width, height, [from, to], ticks, yRange);

  picture.append(svg("g", {}, series.map(({ points, colour }) => svg("path", {
    class: "line", d: pathThrough(points, x, y), fill: "none", stroke: paint(colour), opacity: series.length > 1 ? 0.8 : 1,
    "stroke-width": strokeWidth(points, width), "stroke-linecap": "round", "stroke-linejoin": "round",
  })), markLines(x, [from, to], height), markers(x),
  !values.length && label(width / 2, height / 2, "Not measured in this range")));
  return picture;
}

// The value at that time, unless it falls in a gap or outside the run.
function valueAt(points, time) {
  const next = points.findIndex(([at]) => at >= time);
  return next > 0 ? points[next][1] : null;
}

// With a time, each entry has the value there: for a group, the mean of its runs.
function legendOf({ series, unit = "ms", digits = 2 }, time) {
  return distinct(series.map(({ colour }) => colour)).map((colour) => {
    const own = series.filter((line) => line.colour === colour);
    const values = own.map(({ points }) => valueAt(points, time)).filter((value) => value !== null);
    return { colour, name: own[0].name + (values.length ? `: ${fixed(sum(values) / values.length, digits)} ${unit}` : "") };
  });
}

function showReadings(time) {
  for (const plot of PLOTS.filter(({ series }) => series.length)) showLegend(byId(plot.id), legendOf(plot, time));
}

export function showTimeline() {
  byId("timeline").hidden = !(extent[1] > extent[0]);
  if (byId("timeline").hidden) return;
  for (const plot of PLOTS) {
    const series = seriesOf(plot);
    plot.series = series;
    showChart(plot.id, series.length && { title: plot.title, legend: legendOf(plot), draw: (width) => drawPlot(plot, width) });
  }
}

export function showRangeFields() {
  byId("from").value = state.range?.[0] ?? Math.floor(extent[0] * 1000) / 1000;
  byId("to").value = state.range?.[1] ?? Math.ceil(extent[1] * 1000) / 1000;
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
      showReadings(timeAt(clientX, shownRange()));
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
      byId("hitch").scrollIntoView({ block: "nearest" });
    }
  };
  figure.onpointercancel = endDrag;
  figure.onpointerleave = () => showReadings();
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
  // A start typed past the end moves the end out of its way, and the other way round.
  byId("from").onchange = () => {
    const from = byId("from").valueAsNumber || 0, to = shownRange()[1];
    chooseWithin(from, from < to ? to : Infinity);
  };
  byId("to").onchange = () => {
    const to = byId("to").valueAsNumber || Infinity, from = shownRange()[0];
    chooseWithin(from < to ? from : 0, to);
  };
  for (const plot of PLOTS) followPointer(byId(plot.id));
}
