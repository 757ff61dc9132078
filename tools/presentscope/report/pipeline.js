// A few frames as a pipeline against the refreshes, and the same as a table.
import { showChart } from "./chart.js";
import { fixed, html, paint, short, show, sum, svg, swatch, table } from "./common.js";
import { clamp, drawing, label, roundTicks, scale, textWidth } from "./drawing.js";

// Each frame has two lanes: the app's thread above, and its image's journey below.
const STEPS = {
  frame: [0, "Between presents"],
  cpu: [0, "App"],
  compile: [0, "Pipeline compile"],
  sync: [0, "Fences and idle"],
  blocked: [0, "Acquire and present"],
  held: [0, "Held by presentscope"],
  gpu_wait: [1, "Wait for GPU"],
  gpu: [1, "GPU"],
  gpu_and_queue: [1, "GPU and present queue"],
  queue: [1, "Present queue"],
  screen: [1, "On screen"],
};
const ROW_HEIGHT = 30, LANE_HEIGHT = 11, MOST_REFRESH_LINES = 120;

const frameName = ({ frame, status }) => `${frame}${status === "discarded" ? " ✕" : ""}`;

// Without a steady period, the only refreshes known are those that showed a new frame.
function refreshLines(period, steps, from, to) {
  const shown = steps.filter((step) => step.kind === "screen").map((step) => step.begin);
  if (!period || !shown.length || (to - from) / period > MOST_REFRESH_LINES) return shown;
  const first = shown[0] - Math.floor((shown[0] - from) / period) * period;
  return Array.from({ length: Math.floor((to - first) / period) + 1 }, (_, i) => first + i * period);
}

// Of a hitch of several slow frames, the longest is drawn.
function drawPipeline({ frames, culprit, longest_ms: duration, is_storm: isStorm, refresh_ms: period }, steps, width) {
  const from = Math.min(duration ? 0 : Infinity, ...steps.map((step) => step.begin));
  const to = Math.max(duration ?? -Infinity, ...steps.map((step) => step.begin + step.ms));
  const top = 20, bottom = top + frames.length * ROW_HEIGHT;
  const left = 16 + 8 * Math.max(5, ...frames.map((frame) => frameName(frame).length));
  const x = scale([from, to], left, width - 22);
  const length = `${fixed(duration, 1)} ms${isStorm ? ", its longest frame" : " hitch"}`, half = textWidth(length, true) / 2;

  return drawing(width, bottom + 26,
    label(left - 8, 13, "Frame", "end"),
    duration && [
      svg("rect", { x: x(0), width: x(duration) - x(0), y: top, height: bottom - top, fill: paint("hitch") }),
      label(clamp(x(duration / 2), left + half, width - half), 13, length, "middle", true),
    ],
    refreshLines(period, steps, from, to).map((ms) => svg("line", { x1: x(ms), x2: x(ms), y1: top, y2: bottom,
      stroke: paint("quiet"), "stroke-dasharray": "2 3", opacity: 0.6 })),
    frames.map((frame, row) => [
      label(left - 8, top + row * ROW_HEIGHT + 19, frameName(frame), "end", duration && row === culprit),
      frame.steps.map(({ kind, begin, ms }) => svg("rect", {
        x: x(begin), width: Math.max(x(begin + ms) - x(begin), 1), height: LANE_HEIGHT - 1, rx: 1,
        y: top + row * ROW_HEIGHT + 4 + STEPS[kind][0] * LANE_HEIGHT, fill: paint(kind),
      })),
    ]),
    roundTicks(from, to, width / 80).map((ms) => label(Math.min(x(ms), width - textWidth(`${short(ms)} ms`) / 2), bottom + 16, `${short(ms)} ms`)));
}

function stepTable({ frames, culprit, duration_ms: duration }, kinds) {
  const lengthOf = (frame, kind) => {
    const own = frame.steps.filter((step) => step.kind === kind);
    return own.length && fixed(sum(own.map((step) => step.ms)), 1);
  };
  return table(
    [["Frame"], ["Frame time, ms", "number"], ...kinds.map((kind) => [[swatch(kind), STEPS[kind][1]], "number"])],
    frames.map((frame, row) =>
      [frameName(frame), fixed(frame.frame_time_ms, 1), ...kinds.map((kind) => lengthOf(frame, kind))]
        .map((text) => text && (duration && row === culprit ? html("b", {}, text) : text))));
}

export function showPipeline(title, pipeline) {
  const steps = pipeline?.frames.flatMap((frame) => frame.steps) ?? [];
  const kinds = Object.keys(STEPS).filter((kind) => steps.some((step) => step.kind === kind));
  const legend = [
    ...kinds.map((kind) => ({ colour: kind, name: STEPS[kind][1] })),
    pipeline?.longest_ms && { colour: "hitch", name: "Hitch" },
    kinds.includes("screen") && { symbol: "┊", colour: "quiet", name: "Refresh" },
    pipeline?.frames.some((frame) => frame.status === "discarded") && { symbol: "✕", colour: "quiet", name: "Discarded" },
  ].filter(Boolean);

  showChart("pipeline", steps.length && { title, legend, draw: (width) => drawPipeline(pipeline, steps, width) });
  show("step-table", steps.length && stepTable(pipeline, kinds.filter((kind) => kind !== "frame")));
}
