// The chosen hitch's threads over time, and a flame graph of what the blamed one did beyond the usual.
import { showChart } from "./chart.js";
import { fixed, paint, short, svg } from "./common.js";
import { drawing, label, roundTicks, scale, textWidth } from "./drawing.js";

const STATES = {
  R: { colour: "cpu", name: "Running" },
  Q: { colour: "gpu", name: "Waiting for a CPU" },
  W: { colour: "input", name: "Its longest wait" },
  S: { colour: "frame", name: "Asleep" },
};
const BAR_HEIGHT = 20, BAR_PADDING = 4;

function shortened(text, width, strong = false) {
  const letters = [...text];
  let kept = text;
  for (let count = letters.length - 1; kept && textWidth(kept, strong) > width; count--)
    kept = count > 2 ? `${letters.slice(0, count).join("")}…` : "";
  return kept;
}

function bar(x, { begin, ms }, y, colour, text, tip) {
  const width = Math.max(x(begin + ms) - x(begin) - 1, 1);
  return svg("g", {}, svg("title", {}, `${tip}: ${fixed(ms, 1)} ms`),
    svg("rect", { x: x(begin), y, width, height: BAR_HEIGHT - 2, rx: 2, fill: paint(colour) }),
    svg("text", { x: x(begin) + BAR_PADDING, y: y + 13, fill: paint("on-stage") }, shortened(text, width - 2 * BAR_PADDING)));
}

const timeAxis = (x, from, to, width, y) => roundTicks(from, to, (x(to) - x(from)) / 80).map((ms) => {
  const text = `${short(ms)} ms`, half = textWidth(text) / 2;
  return label(Math.max(Math.min(x(ms), width - half), half), y, text);
});

function drawThreads(threads, duration, width) {
  const all = threads.flatMap((thread) => thread.stretches);
  const from = Math.min(0, ...all.map(({ begin }) => begin)), to = Math.max(duration, ...all.map(({ begin, ms }) => begin + ms));
  const names = threads.map(({ name, tid }) => (name ? `${name} (${tid})` : String(tid)));
  const left = Math.min(Math.max(...names.map((name) => textWidth(name, true))) + 16, width / 3);
  const x = scale([from, to], left, width - 22), bottom = threads.length * (BAR_HEIGHT + 4) + 4;

  return drawing(width, bottom + 24,
    svg("rect", { x: x(0), width: x(duration) - x(0), y: 0, height: bottom, fill: paint("hitch") }),
    threads.map(({ stretches, is_blamed: isBlamed }, row) => {
      const y = 5 + row * (BAR_HEIGHT + 4);
      return [label(left - 8, y + 13, shortened(names[row], left - 12, true), "end", isBlamed),
        stretches.map((stretch) => bar(x, stretch, y, STATES[stretch.state].colour, stretch.label, stretch.label))];
    }),
    timeAxis(x, from, to, width, bottom + 16));
}

function drawFlame(boxes, width) {
  const total = Math.max(...boxes.map(({ begin, ms }) => begin + ms)), x = scale([0, total], 0, width - 22);
  const bottom = (Math.max(...boxes.map(({ depth }) => depth)) + 1) * BAR_HEIGHT;

  return drawing(width, bottom + 22,
    boxes.map((box) => bar(x, box, bottom - (box.depth + 1) * BAR_HEIGHT, box.is_blamed ? "compile" : "app", box.name,
      box.name.startsWith(box.module) ? box.name : `${box.name}, in ${box.module}`)),
    timeAxis(x, 0, total, width, bottom + 14));
}

export function showThreads(hitch) {
  const threads = hitch?.threads.filter(({ stretches }) => stretches.length) ?? [];
  const states = threads.flatMap(({ stretches }) => stretches.map(({ state }) => state));

  showChart("threads", threads.length && {
    title: "Its threads",
    legend: Object.keys(STATES).filter((state) => states.includes(state)).map((state) => STATES[state]),
    draw: (width) => drawThreads(threads, hitch.longest_ms, width),
  });
  showChart("flame", hitch?.flame?.length && {
    title: `Where ${hitch.thread ? `thread '${hitch.thread}'` : "the thread"} spent more time than usual`,
    legend: hitch.module ? [{ colour: "compile", name: "The blamed function" }] : [],
    draw: (width) => drawFlame(hitch.flame, width),
  });
}
