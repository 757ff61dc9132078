// What the plots over time hold, and how one is drawn and read.
import { distinct, fixed, paint, short, svg } from "./common.js";
import { clamp, label, linearAxis, logarithmicAxis, roundTicks, withAxes } from "./drawing.js";
import { headline } from "./hitches.js";
import { likeRuns } from "./likeness.js";
import { markLines, marksIn } from "./marks.js";
import { sensorPlots } from "./sensors.js";
import { data, groups, several, shownRange, state, viewIsCurrent, wholeView } from "./state.js";

const PLOT_HEIGHT = 190, MARKER_SPACING = 6, HEADROOM = 1.05, SPIKE_FACTOR = 2;

// A plot's lines are [name in the view, legend when there is one run, colour then]. Several runs
// need the colours for themselves, so each metric then has a plot of its own.
const plotted = data.metrics.filter(({ plot }) => plot);
const titleOf = ({ plot, label: own }) => (several ? own : plot);
const metricLegend = ({ key, legend }) => (key === "latency_ms" ? `${legend} ${wholeView.runs[0].ends[key]}` : legend);
export const PLOTS = [
  ...distinct(plotted.map(titleOf)).flatMap((title) => {
    const lines = plotted.filter((metric) => titleOf(metric) === title)
      .map((metric, i) => [metric.key, metricLegend(metric), `run${i}`]);
    return likeRuns(...lines.map(([key]) => key)).map(({ has, words, suffix, warning }) => (
      { id: `${title.toLowerCase().replaceAll(" ", "-")}-plot${suffix}`, title: `${title}${words}, ms`, lines, has, warning }));
  }),
  ...sensorPlots(),
];

function pairs(flat) {
  return Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1]]);
}

// The points that the shown range needs, with the one beyond each of its ends. The coarser ones of
// the whole report fill in while a plot moves, and between a sensor's readings.
function pointsOf(index, line, isSensor) {
  const [left, right] = shownRange(), fine = pairs(state.view.runs[index].lines[line]);
  const coarse = state.view.range && (isSensor || !viewIsCurrent()) ? pairs(wholeView.runs[index].lines[line]) : [];
  const from = fine[0]?.[0] ?? left, to = fine.at(-1)?.[0] ?? left;
  const all = [...coarse.filter(([time]) => time < from), ...fine, ...coarse.filter(([time]) => time > to)];
  const reachesIn = (i) => (all[i][0] < left ? all[i + 1]?.[0] > left && all[i + 1][1] !== null
    : all[i][0] <= right || (all[i - 1]?.[0] < right && all[i - 1][1] !== null));
  const points = all.filter((_, i) => reachesIn(i));

  // A frame's value holds from the point before its own, so the first may only say where a step begins.
  if (!isSensor && points[0]?.[0] < left) points[0] = [left, points[1][1]];
  return points;
}

function seriesOf({ lines, isSensor, has = () => true }) {
  return lines.flatMap(([line, name, colour]) => wholeView.runs.filter((run) => has(run) && run.lines[line].length)
    .map((run) => ({ ...(several ? groups[run.group] : { name, colour }), points: pointsOf(run.index, line, isSensor),
      usual: run.window[line]?.p95 })));
}

// Where the line between two readings is at that time.
const between = ([from, low], [to, high], time) => low + (high - low) * (time - from) / (to - from);

// Each stretch starts with a stroke of no length, so that a frame on its own shows as a dot.
function pathThrough(points, isSensor, x, y) {
  return points.map(([time, value], i) => {
    if (value === null) return "";
    const within = clamp(time, ...shownRange()), neighbour = points[i + Math.sign(within - time)];
    const across = x(within).toFixed(1);
    const up = y(isSensor && within !== time ? between(points[i], neighbour, within) : value).toFixed(1);

    if ((points[i - 1]?.[1] ?? null) === null) return `M${across} ${up}h0`;
    return isSensor ? `L${across} ${up}` : `V${up}H${across}`;
  }).join("");
}

// A line that is mostly dots, as the answers to presses are, needs a broad pen.
function strokeWidth(points, width) {
  if (4 * points.filter(([, value]) => value === null).length > points.length) return 4;
  return points.length < width / 10 ? 2 : 1.3;
}

function hitchesShown({ has = () => true }) {
  const [from, to] = shownRange();

  return state.view.runs.filter(has).flatMap((run) => run.hitch_times_s.map((time, index) => (
    { run, time, ms: run.hitch_durations_ms[index], chosen: state.hitch?.run === run.index && state.hitch.time_s === time }
  ))).filter(({ time, ms }) => viewIsCurrent() || (time + ms / 1000 >= from && time <= to));
}

// Where hitches are too close to tell apart, the longest stands for them until a zoom parts them.
function markers(hitches, x) {
  const inView = (time) => x(clamp(time, ...shownRange())), places = new Map();

  for (const hitch of hitches) {
    const at = (inView(hitch.time) + inView(hitch.time + hitch.ms / 1000)) / 2;
    const place = `${hitch.run.group} ${Math.round(at / MARKER_SPACING)}`, weight = hitch.chosen ? Infinity : hitch.ms;

    if (!(places.get(place)?.weight >= weight)) places.set(place, { ...hitch, weight, at });
  }
  return [...places.values()].sort((a, b) => a.weight - b.weight).map(({ run, time, ms, chosen, at }) =>
    svg("path", {
      class: chosen ? "marker chosen" : "marker", d: `M${at - 6} 2h12l-6 11z`, "data-run": run.index, "data-time": time,
      fill: paint(several ? run.colour : "alert"), stroke: chosen ? paint("ink") : "none", "stroke-width": 2,
    }, svg("title", {}, `A hitch of ${fixed(ms, 1)} ms at ${fixed(time, 2)} s`)));
}

// With `cut`, the highest value if it lies beyond the axis.
function axisOf({ series, isSensor }) {
  const values = series.flatMap(({ points }) => points.map(([, value]) => value)).filter((value) => value !== null);
  const lowest = values.reduce((a, b) => Math.min(a, b), 0), highest = values.reduce((a, b) => Math.max(a, b), 1);
  const kind = isSensor ? "full" : state.scale;

  if (kind === "log")
    return logarithmicAxis(values.reduce((a, b) => (b > 0 ? Math.min(a, b) : a), highest), highest * HEADROOM);
  const top = kind === "usual" ? Math.min(highest, Math.max(1, ...series.map(({ usual }) => SPIKE_FACTOR * (usual ?? 0)))) : highest;
  return { ...linearAxis(lowest, top * HEADROOM), cut: highest > top * HEADROOM && highest };
}

function drawPlot({ series, hitches, axis, isSensor, height = PLOT_HEIGHT }, width) {
  const [from, to] = shownRange();
  const ticks = roundTicks(from, to, width / 90).map((tick) => [tick, `${short(tick)} s`]);
  const { picture, x, y } = withAxes(width, height, [from, to], ticks, axis);
  const isEmpty = series.every(({ points }) => points.every(([, value]) => value === null));

  picture.append(svg("g", {}, series.map(({ points, colour }) => svg("path", {
    class: "line", d: pathThrough(points, isSensor, x, y), fill: "none", stroke: paint(colour),
    opacity: series.length > 1 ? 0.8 : 1,
    "stroke-width": strokeWidth(points, width), "stroke-linecap": "round", "stroke-linejoin": "round",
  })), markLines(x, [from, to], height), markers(hitches, x),
  isEmpty && label(width / 2, height / 2, "Not measured in this range")));
  return picture;
}

// The highest value within `reach` of that time, since a spike can be too thin to point at. Null in a gap.
function valueAt(points, isSensor, time, reach) {
  const near = points.filter(([end, value], i) => {
    const begin = (points[i - 1]?.[1] ?? null) === null ? end : points[i - 1][0];
    const until = isSensor && i + 1 < points.length ? (end + points[i + 1][0]) / 2 : end;
    return value !== null && (isSensor ? (begin + end) / 2 : begin) <= time + reach && until >= time - reach;
  });
  return near.length ? Math.max(...near.map(([, value]) => value)) : null;
}

// With a time, each entry has the value there: for a group, that of its highest run, as the eye finds it.
export function legendOf({ series, hitches, axis, isSensor, unit = "ms", digits = 2 }, time, reach) {
  return [
    ...distinct(series.map(({ colour }) => colour)).map((colour) => {
      const own = series.filter((line) => line.colour === colour);
      const values = own.map(({ points }) => valueAt(points, isSensor, time, reach)).filter((value) => value !== null);
      return { colour, name: own[0].name, reading: values.length && `${fixed(Math.max(...values), digits)} ${unit}` };
    }),
    hitches.length && { symbol: "▼", colour: several ? "quiet" : "alert", name: "hitch" },
    marksIn(shownRange()).length && { symbol: "┊", colour: "quiet", name: "mark" },
    axis.cut && { symbol: "↑", colour: "quiet", name: `spikes are cut; the highest is ${fixed(axis.cut, 1)} ms` },
  ].filter(Boolean);
}

// Works out what the plot now holds. Returns its chart, if it has one.
export function updatePlot(plot) {
  plot.series = seriesOf(plot);
  plot.hitches = hitchesShown(plot);
  plot.axis = axisOf(plot);
  return plot.series.length && {
    title: plot.title, warning: plot.warning, legend: legendOf(plot), draw: (width) => drawPlot(plot, width),
    remark: plot.hitches.some(({ chosen }) => chosen) && `The outlined hitch. ${headline(state.hitch)}.`,
  };
}
