// The pieces that charts are drawn from: scales, axes and text that fits.
import { html, paint, short, svg } from "./common.js";

const FONT = "system-ui, sans-serif", FONT_SIZE = 12, LINE_HEIGHT = 1.4;
const SPARE_WIDTH = 4; // browsers set text a little wider than they measure it

export const MARGIN = { left: 48, right: 26, top: 14, bottom: 22 };

export const scale = ([low, high], from, to) => (value) => from + (value - low) / (high - low) * (to - from);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function roundTicks(low, high, most) {
  const rough = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count > 0 ? count : 0 }, (_, i) => (first + i) * step);
}

// `place` gives a value's height, from 0 to 1.
export const linearAxis = (low, high) => ({ ticks: roundTicks(low, high, 5), place: scale([low, high], 0, 1) });

export function logarithmicAxis(least, high) {
  const first = Math.floor(Math.log10(least)), decades = Math.log10(high) - first;
  const ticks = Array.from({ length: Math.floor(decades) + 1 }, (_, i) => 10 ** (first + i))
    .flatMap((power) => (decades > 4 ? [1] : decades > 2 ? [1, 3] : [1, 2, 5]).map((n) => n * power));
  return {
    ticks: ticks.filter((tick) => tick <= high),
    place: (value) => (Math.log10(Math.max(value, 10 ** first)) - first) / decades,
  };
}

export const label = (x, y, text, anchor = "middle", strong = false, size = FONT_SIZE) => svg("text", {
  x, y, "text-anchor": anchor, fill: paint(strong ? "ink" : "quiet"), "font-weight": strong ? 600 : 400, "font-size": size,
}, text);

const ruler = html("canvas").getContext("2d");

export function textWidth(text, strong = false, size = FONT_SIZE) {
  ruler.font = `${strong ? 600 : 400} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

// Lines break between words, and within one only if it is longer than a line. `top` is above the first.
export function paragraph(left, top, width, text, strong = false, size = FONT_SIZE) {
  const fits = (line) => textWidth(line.trimEnd(), strong, size) <= width - SPARE_WIDTH;
  const lines = [""], pitch = Math.round(size * LINE_HEIGHT);

  for (const piece of text.split(/(?<= )/).flatMap((word) => (fits(word) ? [word] : [...word])))
    lines.push(fits(lines.at(-1) + piece) ? lines.pop() + piece : piece);
  return {
    nodes: lines.map((line, i) => label(left, top + size + i * pitch, line.trimEnd(), "start", strong, size)),
    bottom: top + lines.length * pitch,
  };
}

export const drawing = (width, height, ...children) => svg("svg", {
  viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "font-family": FONT, "font-size": FONT_SIZE,
}, children);

// A drawing with a grid, and the scales that map values onto it. `xTicks` are [value, text].
export function withAxes(width, height, xRange, xTicks, { ticks, place }, yUnit = "") {
  const { left, top } = MARGIN, right = width - MARGIN.right, bottom = height - MARGIN.bottom;
  const x = scale(xRange, left, right), y = (value) => bottom - clamp(place(value), 0, 1) * (bottom - top);
  const picture = drawing(width, height,
    ticks.map((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), stroke: paint("rule") }),
      label(left - 8, y(tick) + 4, short(tick) + yUnit, "end"),
    ]),
    xTicks.map(([tick, text]) => label(clamp(x(tick), left - 3 + textWidth(text) / 2, width - textWidth(text) / 2), height - 5, text)));
  return { picture, x, y };
}
