// The bars of averages and lows, the latency budget and the distributions.
import { drawing, label, roundTicks, showChart, withAxes } from "./chart.js";
import { byId, capital, fixed, paint, short, sum, svg } from "./common.js";
import { data, groups, several, state } from "./state.js";

const CHART_HEIGHT = 170, LETTER_WIDTH = 7;

// A bar is the mean of a group's runs, and is left out unless each of them has the figure.
function rateRows(series) {
  const kinds = [
    ["Average", 1, (w) => w.fps?.[series]],
    ["1% low", 0.65, (w) => w.lows_fps?.[series]?.low_1],
    ["0.1% low", 0.35, (w) => w.lows_fps?.[series]?.low_0_1],
  ];
  return groups.flatMap((group, i) => {
    const own = state.view.runs.filter((run) => run.group === i).map((run) => run.window);
    const bars = kinds.map(([kind, opacity, of]) => ({ kind, opacity, fps: sum(own.map(of)) / own.length }))
      .filter(({ fps }) => Number.isFinite(fps));
    const name = own.length > 1 ? `${group.name}, mean of ${own.length} runs` : group.name;
    return bars.length ? [{ ...group, name, bars }] : [];
  });
}

function drawRates(rows, most, width) {
  return drawing(width, rows.length * 88, rows.map(({ name, colour, bars }, row) => [
    label(0, row * 88 + 15, name, "start", true),
    bars.map(({ kind, opacity, fps }, i) => {
      const y = row * 88 + 22 + i * 20, length = fps / most * (width - 70 - 56);
      return svg("g", { class: "rate" }, label(62, y + 13, kind, "end"),
        svg("rect", { x: 70, y, width: length, height: 18, rx: 2, fill: paint(colour), opacity }),
        label(76 + length, y + 13, fixed(fps, 1), "start", true));
    }),
  ]));
}

// Other tools count presents, so those come first. Both charts have one scale.
export function showRates() {
  const charts = ["presented", "displayed"].map((series) => [series, several ? rateRows(series) : []]);
  const most = Math.max(...charts.flatMap(([, rows]) => rows.flatMap(({ bars }) => bars.map(({ fps }) => fps))));

  for (const [series, rows] of charts) byId(`${series}-rates`).hidden = !rows.length;
  for (const [series, rows] of charts) {
    showChart(`${series}-rates`, rows.length &&
      { title: `${capital(series)} frames, fps`, legend: [], draw: (width) => drawRates(rows, most, width) });
  }
}

// It starts at input where that was measured.
const budgetOf = (run) => run.window.input_budget_ms ?? run.window.budget_ms;

function describeBudget(run) {
  const { cpu, ...rest } = budgetOf(run), { latency_ms: latency, ...w } = run.window;
  const parts = sum(Object.values(rest));

  if (w.latency_is_lower_bound) return `At least ${fixed(parts, 2)} ms to the screen`;
  if (w.response_latency_ms) return `${fixed(parts, 2)} ms from a press to its response`;
  if (w.input_budget_ms) return `${w.input_latency_is_lower_bound ? "At least " : ""}${fixed(parts, 2)} ms from input`;
  return `${cpu === undefined ? "" : `${fixed(cpu, 2)} ms of app time, then `}` + (Math.abs(parts - latency.mean) < 0.001
    ? `${fixed(latency.mean, 2)} ms of latency` : `${fixed(parts, 2)} ms of latency in the frames with GPU times`);
}

// Every bar has its present at the same place, so that what lies to the right of it is latency.
export function showBudget() {
  const runs = state.view.runs.filter((run) => run.window.budget_ms && run.window.latency_ms);
  const beforePresent = (run) => sum(["input", "app", "cpu"].map((part) => budgetOf(run)[part] ?? 0));
  const before = Math.max(...runs.map(beforePresent));
  const after = Math.max(0.001, ...runs.map((run) => sum(Object.values(budgetOf(run))) - beforePresent(run)));

  function draw(width) {
    const perMs = width / (before + after), narrow = several && width < 640, pitch = narrow ? 72 : 56;

    return drawing(width, runs.length * pitch + 12, runs.map((run, row) => {
      const y = (row + 1) * pitch - 32;
      let at = (before - beforePresent(run)) * perMs;
      return [
        several && label(0, y - (narrow ? 23 : 7), run.name, "start", true),
        label(several && !narrow ? width : 0, y - 7, describeBudget(run), several && !narrow ? "end" : "start", !several),
        Object.entries(budgetOf(run)).map(([part, ms]) => {
          const x = at, length = ms * perMs, text = fixed(ms, 2);
          at += length;
          return [svg("rect", { x, y, width: Math.max(length - 1, 1), height: 26, fill: paint(part) }),
            length > LETTER_WIDTH * (text.length + 1) &&
              svg("text", { x: x + length / 2, y: y + 17, "text-anchor": "middle", fill: paint("on-stage") }, text)];
        }),
        svg("path", { d: `M${before * perMs} ${y - 2}v30`, stroke: paint("ink"), "stroke-width": 2 }),
      ];
    }), label(Math.min(Math.max(before * perMs, 26), width - 26), runs.length * pitch + 9, "present"));
  }
  const legend = Object.entries(data.budget_parts)
    .filter(([part]) => runs.some((run) => part in budgetOf(run)))
    .map(([part, name]) => ({ colour: part,
      name: capital(name) + (several ? "" : ` ${fixed(budgetOf(runs[0])[part], 2)} ms`) }));

  byId("budget").hidden = !runs.length;
  showChart("budget-bars", runs.length && { title: "The mean frame, ms", legend, draw });
}

const pointList = (points, x, y) => points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");
const colourOf = (run) => paint(state.view.runs[run].colour);

function drawHistogram({ low, high, runs }, width) {
  const tallest = Math.max(1, ...runs.flatMap((own) => own.percent));
  const ticks = roundTicks(low, high, width / 70).map((ms) => [ms, `${short(ms)} ms`]);
  const { picture, x, y } = withAxes(width, CHART_HEIGHT, [low, high], ticks, [0, tallest * 1.05], "%");

  picture.append(svg("g", {}, runs.map(({ percent }, i) => {
    const edge = (bin) => low + (high - low) * bin / percent.length;
    const steps = percent.flatMap((share, bin) => [[edge(bin), share], [edge(bin + 1), share]]);
    return steps.length && svg("polyline", {
      points: pointList([[low, 0], ...steps, [high, 0]], x, y),
      stroke: colourOf(i), fill: colourOf(i), "fill-opacity": 0.5 / runs.length, "stroke-width": 1.3,
    });
  })));
  return picture;
}

function drawPercentiles({ runs }, width) {
  const points = runs.flatMap((own) => own.curve), values = points.map((point) => point.ms);
  const nines = Math.max(1, ...points.map((point) => point.nines));
  const ticks = [0, 1, 2, 3, 4, 5, 6, 7].filter((n) => n <= nines && n % Math.ceil(nines * 75 / width) === 0)
    .map((n) => [n, `${short(100 - 100 / 10 ** n)}%`]);
  const { picture, x, y } = withAxes(width, CHART_HEIGHT, [0, nines], ticks,
    [Math.min(0, ...values), Math.max(0.001, ...values) * 1.05]);

  picture.append(...runs.map(({ curve }, i) => svg("polyline", {
    points: pointList(curve.map((point) => [point.nines, point.ms]), x, y),
    stroke: colourOf(i), fill: "none", "stroke-width": 2, "stroke-linejoin": "round",
  })));
  return picture;
}

export function showDistributions() {
  const { latency_ms: latency, frame_time_ms: frameTime, runs } = state.view;

  byId("distributions").hidden = !latency && !frameTime;
  for (const [id, name, values] of [["latency", "Latency", latency], ["frame-time", "Frame time", frameTime]]) {
    const legend = groups.filter((_, i) => several && runs.some((run) => run.group === i && values?.runs[run.index].curve.length));

    showChart(`${id}-histogram`,
      values && { title: `${name}: share of frames`, legend, draw: (width) => drawHistogram(values, width) });
    showChart(`${id}-percentiles`,
      values && { title: `${name} by percentile, ms`, legend, draw: (width) => drawPercentiles(values, width) });
  }
}
