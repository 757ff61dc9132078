// The linked plots over time. dygraphs is given only the extremes of each pixel in view.

const COLUMN = { latency: 1, frameTime: 2, displayInterval: 3 };
const VALUES_PER_FRAME = 4;
const NARROWEST_VIEW_S = 0.02;

const timeline = { plots: [], whole: [Infinity, -Infinity], view: null };

function decodeSeries(run, element) {
  const text = atob(element.dataset.values);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  run.values = new Float32Array(bytes.buffer);
  run.times = new Float64Array(run.values.length / VALUES_PER_FRAME);
  for (let i = 0, sum = 0; i < run.times.length; i++) {
    sum += run.values[i * VALUES_PER_FRAME];
    run.times[i] = sum / 1000;
  }
  element.remove();
}

function firstAtOrAfter(times, time) {
  let low = 0;
  for (let high = times.length; low < high;) {
    const middle = (low + high) >> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The [time, value] of the lowest and the highest frame in each pixel.
function extremes({ run, column }, [from, to], pixels) {
  const { times, values } = run;
  const value = (i) => values[i * VALUES_PER_FRAME + column];
  const end = Math.min(firstAtOrAfter(times, to) + 1, times.length);
  const points = [];

  for (let i = Math.max(firstAtOrAfter(times, from) - 1, 0); i < end;) {
    const pixelEnd = times[i] + (to - from) / pixels;
    let lowest = -1, highest = -1;
    for (; i < end && times[i] <= pixelEnd; i++) {
      if (Number.isNaN(value(i))) continue;
      if (lowest < 0 || value(i) < value(lowest)) lowest = i;
      if (highest < 0 || value(i) > value(highest)) highest = i;
    }
    if (lowest < 0) continue;
    for (const k of new Set([Math.min(lowest, highest), Math.max(lowest, highest)]))
      points.push([times[k], value(k)]);
  }
  return points;
}

function plotOptions(plot) {
  const pixels = Math.max(plot.area.clientWidth, 100);
  const rows = plot.series.flatMap((series, i) =>
    extremes(series, timeline.view, pixels).map(([time, value]) =>
      [time, ...plot.series.map((_, k) => (k === i ? value : null))]));
  const merged = [];
  let low = 0, high = 0.001;

  for (const row of rows.sort((a, b) => a[0] - b[0])) {
    const i = row.findIndex((value, k) => k > 0 && value !== null);
    const last = merged.at(-1);
    if (last?.[0] === row[0] && last[i] === null) last[i] = row[i];
    else merged.push(row);
    low = Math.min(low, row[i]);
    high = Math.max(high, row[i]);
  }
  return {
    file: merged.length ? merged : [[timeline.view[0], ...plot.series.map(() => null)]],
    dateWindow: [...timeline.view],
    valueRange: [low, high * 1.14],
    drawPoints: merged.length < pixels / 10,
    colors: plot.series.map((series) => colour(series.colour)),
    gridLineColor: colour("rule"),
    axisLineColor: colour("rule"),
  };
}

function drawTimeline() {
  for (const plot of timeline.plots) plot.graph.updateOptions(plotOptions(plot));
}

function showRange(from, to) {
  const [start, end] = timeline.whole;
  const length = Math.min(Math.max(to - from, NARROWEST_VIEW_S), end - start);
  const left = Math.max(start, Math.min((from + to - length) / 2, end - length));
  timeline.view = [left, left + length];
  drawTimeline();
}

function markHitches(context, area, graph) {
  for (const run of runs) {
    context.fillStyle = colour(several ? run.colour : "alert");
    for (const hitch of run.hitches) {
      const x = graph.toDomXCoord(hitch.time_s + hitch.duration_ms / 2000);
      if (x < area.x || x > area.x + area.w) continue;
      context.beginPath();
      [[-5, 0], [5, 0], [0, 8]].forEach(([dx, dy]) => context.lineTo(x + dx, area.y + dy));
      context.fill();
    }
  }
}

// Shows the values under the pointer in every plot; with no time, just the series' names.
function showReadings(time) {
  for (const plot of timeline.plots) {
    const entries = plot.series.map(({ run, column, colour: name, label }) => {
      const i = firstAtOrAfter(run.times, time);
      const value = time >= run.times[0] ? run.values[i * VALUES_PER_FRAME + column] : NaN;
      return [name, Number.isFinite(value) ? `${label}: ${value.toFixed(2)} ms` : label];
    });
    plot.heading.lastChild.replaceWith(legend(entries));
  }
}

function addPlot(title, series) {
  if (!series.length) return;
  const plot = {
    series,
    heading: html("div", { class: "heading" }, html("h3", {}, title), legend([])),
    area: html("div", { class: "plot", role: "img", "aria-label": `${title} over time` }),
  };
  const { mousedown, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
  const canvas = html("div", { style: "position: absolute; inset: 0; width: 100%; height: 100%" });

  plot.area.append(canvas);
  byId("plots").append(html("div", {}, plot.heading, plot.area));
  const { file, ...options } = plotOptions(plot);
  plot.graph = new Dygraph(canvas, file, {
    ...options,
    labels: ["time", ...series.map((_, i) => `series${i}`)],
    legend: "never",
    connectSeparatedPoints: true,
    strokeWidth: 1.3,
    pointSize: 2,
    gridLineWidth: 1,
    rightGap: 14,
    // Touch is left to the page, so that it scrolls; the buttons zoom there.
    interactionModel: { mousedown, willDestroyContextMyself, dblclick: () => showRange(...timeline.whole) },
    axes: {
      x: { drawGrid: false, axisLabelFormatter: (x) => `${short(x)} s` },
      y: { axisLabelWidth: 40, pixelsPerLabel: 26, axisLabelFormatter: short },
    },
    zoomCallback: showRange,
    underlayCallback: markHitches,
    highlightCallback: (_, time) => showReadings(time),
    unhighlightCallback: () => showReadings(),
  });
  timeline.plots.push(plot);
}

function wireZoomButtons() {
  const steps = { earlier: [-0.5, -0.5], later: [0.5, 0.5], "zoom-in": [0.3, -0.3], "zoom-out": [-0.75, 0.75] };
  for (const [id, [left, right]] of Object.entries(steps)) {
    byId(id).onclick = () => {
      const [from, to] = timeline.view;
      showRange(from + left * (to - from), to + right * (to - from));
    };
  }
  byId("reset").onclick = () => showRange(...timeline.whole);
}

function setUpTimeline() {
  if (!window.Dygraph) {
    byId("zoom").hidden = byId("licence").hidden = true;
    byId("timeline-help").textContent =
      "This presentscope was built without dygraphs, so it cannot draw the plots over time.";
    return;
  }
  document.querySelectorAll(".series").forEach((node, i) => decodeSeries(runs[i], node));
  for (const { times } of runs.filter((run) => run.times.length))
    timeline.whole = [Math.min(timeline.whole[0], times[0]), Math.max(timeline.whole[1], times.at(-1))];
  byId("timeline").hidden = !(timeline.whole[1] > timeline.whole[0]);
  if (byId("timeline").hidden) return;
  timeline.view = timeline.whole;

  const each = (key, column, label, name) => runs.filter((run) => run.window[key]).map((run) =>
    ({ run, column, colour: name ?? run.colour, label: several ? run.name : label }));
  const presented = each("frame_time_ms", COLUMN.frameTime, "between presents");
  const displayed = each("display_interval_ms", COLUMN.displayInterval, "on screen",
    several ? undefined : "run1");

  addPlot("Latency, ms", each("latency_ms", COLUMN.latency, `from present to ${runs[0].stage}`));
  addPlot("Frame time, ms", several ? presented : [...presented, ...displayed]);
  if (several) addPlot("Time on screen, ms", displayed);
  showReadings();
  wireZoomButtons();
}
