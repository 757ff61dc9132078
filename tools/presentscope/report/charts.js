// The bars of averages and lows, the latency budget and the distributions.
import { showChart } from "./chart.js";
import { byId, capital, fixed, html, paint, short, sum, svg } from "./common.js";
import { clamp, drawing, label, linearAxis, paragraph, roundTicks, textWidth, withAxes } from "./drawing.js";
import { likeRuns } from "./likeness.js";
import { data, groups, several, state } from "./state.js";

const CHART_HEIGHT = 170, BAR_PITCH = 20, BUDGET_BAR_HEIGHT = 26;

// Makes the figure if this is its first use.
function showChartIn(parent, id, chart) {
  if (!byId(id)) byId(parent).append(html("figure", { id }));
  showChart(id, chart);
}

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
  let top = 0;

  const nodes = rows.map(({ name, colour, bars }) => {
    const heading = paragraph(0, top + 3, width, name, true);
    top = heading.bottom + bars.length * BAR_PITCH + 8;
    return [heading.nodes, bars.map(({ kind, opacity, fps }, i) => {
      const y = heading.bottom + 2 + i * BAR_PITCH, length = fps / most * (width - 76 - textWidth(`${fixed(most, 1)} `, true));
      return svg("g", { class: "rate" }, label(62, y + 13, kind, "end"),
        svg("rect", { x: 70, y, width: length, height: 18, rx: 2, fill: paint(colour), opacity }),
        label(76 + length, y + 13, fixed(fps, 1), "start", true));
    })];
  });
  return drawing(width, top, nodes);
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
function budgetChart(runs, { words, warning }) {
  const beforePresent = (run) => sum(["input", "app", "cpu"].map((part) => budgetOf(run)[part] ?? 0));
  const before = Math.max(...runs.map(beforePresent));
  const after = Math.max(0.001, ...runs.map((run) => sum(Object.values(budgetOf(run))) - beforePresent(run)));

  function draw(width) {
    const perMs = width / (before + after), present = before * perMs;
    let bottom = 0;

    const bars = runs.map((run) => {
      const heading = paragraph(0, bottom + 6, width, (several ? `${run.name}: ` : "") + describeBudget(run), true);
      const y = heading.bottom + 3;
      let at = (before - beforePresent(run)) * perMs;

      bottom = y + BUDGET_BAR_HEIGHT + 3;
      return [
        heading.nodes,
        Object.entries(budgetOf(run)).map(([part, ms]) => {
          const x = at, length = ms * perMs, text = fixed(ms, 2);
          at += length;
          return [svg("rect", { x, y, width: Math.max(length - 1, 1), height: BUDGET_BAR_HEIGHT, fill: paint(part) }),
            length > textWidth(text) + 6 &&
              svg("text", { x: x + length / 2, y: y + 17, "text-anchor": "middle", fill: paint("on-stage") }, text)];
        }),
        svg("path", { d: `M${present} ${y - 2}v${BUDGET_BAR_HEIGHT + 4}`, stroke: paint("ink"), "stroke-width": 2 }),
      ];
    });
    return drawing(width, bottom + 16, bars, label(clamp(present, 26, width - 26), bottom + 12, "present"));
  }
  const legend = Object.entries(data.budget_parts)
    .filter(([part]) => runs.some((run) => part in budgetOf(run)))
    .map(([part, name]) => ({ colour: part,
      name: capital(name) + (several ? "" : ` ${fixed(budgetOf(runs[0])[part], 2)} ms`) }));

  return { title: `The mean frame${words}, ms`, warning, legend, draw };
}

export function showBudget() {
  const runs = state.view.runs.filter((run) => run.window.budget_ms && run.window.latency_ms);

  byId("budget").hidden = !runs.length;
  for (const like of likeRuns("latency_ms"))
    showChartIn("budget-charts", `budget-bars${like.suffix}`, runs.some(like.has) && budgetChart(runs.filter(like.has), like));
}

const pointList = (points, x, y) => points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");

function drawHistogram({ low, high, runs }, width) {
  const tallest = Math.max(1, ...runs.flatMap((own) => own.percent));
  const ticks = roundTicks(low, high, width / 70).map((ms) => [ms, `${short(ms)} ms`]);
  const { picture, x, y } = withAxes(width, CHART_HEIGHT, [low, high], ticks, linearAxis(0, tallest * 1.05), "%");

  picture.append(svg("g", {}, runs.map(({ percent, colour }) => {
    const edge = (bin) => low + (high - low) * bin / percent.length;
    const steps = percent.flatMap((share, bin) => [[edge(bin), share], [edge(bin + 1), share]]);
    return steps.length && svg("polyline", {
      points: pointList([[low, 0], ...steps, [high, 0]], x, y),
      stroke: paint(colour), fill: paint(colour), "fill-opacity": 0.5 / runs.length, "stroke-width": 1.3,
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
    linearAxis(Math.min(0, ...values), Math.max(0.001, ...values) * 1.05));

  picture.append(...runs.map(({ curve, colour }) => svg("polyline", {
    points: pointList(curve.map((point) => [point.nines, point.ms]), x, y),
    stroke: paint(colour), fill: "none", "stroke-width": 2, "stroke-linejoin": "round",
  })));
  return picture;
}

function showDistribution({ key, label: name }, { has, words, suffix, warning }) {
  const all = state.view[key], id = name.toLowerCase().replaceAll(" ", "-");
  const runs = state.view.runs.filter(has).map((run) => ({ ...run, ...all?.runs[run.index] })).filter((run) => run.curve?.length);
  const legend = groups.filter((_, i) => several && runs.some((run) => run.group === i));
  const chart = (title, draw) => runs.length && { title, legend, warning, draw: (width) => draw({ ...all, runs }, width) };

  showChartIn("distribution-charts", `${id}-histogram${suffix}`, chart(`${name}${words}: share of frames`, drawHistogram));
  showChartIn("distribution-charts", `${id}-percentiles${suffix}`,
    chart(`${name}${words && `${words},`} by percentile, ms`, drawPercentiles));
}

export function showDistributions() {
  const leading = data.metrics.filter(({ plot, label: name }) => plot === name);

  byId("distributions").hidden = !leading.some(({ key }) => state.view[key]);
  for (const metric of leading) likeRuns(metric.key).forEach((like) => showDistribution(metric, like));
}
