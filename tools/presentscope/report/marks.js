// Marks and changed settings: their lines in the plots, and the tables that zoom to them.
import { byId, coloured, fixed, html, paint, show, svg, table, whole } from "./common.js";
import { label, MARGIN, textWidth } from "./drawing.js";
import { chooseWithin, several, wholeView } from "./state.js";

const LONGEST_LABEL = 24, LINE_SPACING = 3, MOST_ROWS = 200;

const marks = wholeView.runs.flatMap((run) => (run.marks ?? []).map((mark) => ({ ...mark, run })))
  .sort((a, b) => a.time_s - b.time_s);

export const marksIn = ([from, to]) => marks.filter(({ time_s: time }) => time >= from && time <= to);

// A text is left out where it would run into the one before. The line's tooltip still has it.
export function markLines(x, [from, to], height) {
  let lastLine = -Infinity, lastText = -Infinity;

  return marksIn([from, to]).map(({ time_s: time, text, run }) => {
    const at = x(time), letters = [...text];
    if (at < lastLine + LINE_SPACING) return null;
    const shown = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL).join("")}…` : text;
    const end = at + 4 + textWidth(shown, true), fits = at >= lastText && end <= x(to) + MARGIN.right;

    lastLine = at;
    if (fits) lastText = end;
    return svg("g", { class: "mark" }, svg("title", {}, `${text}, at ${fixed(time, 2)} s`),
      svg("line", { x1: at, x2: at, y1: MARGIN.top, y2: height - MARGIN.bottom,
        stroke: paint(several ? run.colour : "quiet"), "stroke-dasharray": "4 3" }),
      fits && label(at + 4, MARGIN.top + 12, shown, "start", true));
  });
}

const zoomButton = (from, to, time = from) =>
  html("button", { type: "button", onclick: () => chooseWithin(from, to) }, `${fixed(time, 2)} s`);

// A range is kept to the millisecond, and rounding to the nearest would drop a part's outer frames.
const partButton = ({ from_s: from, to_s: to }) =>
  zoomButton(Math.floor(from * 1000) / 1000, Math.ceil(to * 1000) / 1000, from);

export function showMarks() {
  const segments = wholeView.runs.flatMap((run) => (run.segments ?? []).map((segment) => ({ ...segment, run })));
  const ms = segments.some((part) => part.latency_is_estimate) ? "ms (estimate)" : "ms";

  byId("marks").hidden = !marks.length;
  show("segment-table", segments.length && table(
    [["From"], ["Run"], ["Settings"], ["Frames", "number wide-only"], ["Presented fps", "number"],
      ["Displayed fps", "number wide-only"], ["Frame time p99, ms", "number wide-only"], [`Latency p50, ${ms}`, "number"]],
    segments.map((part) => [
      partButton(part), several && coloured(part.run), part.settings, whole(part.frames),
      fixed(part.fps?.presented, 1), fixed(part.fps?.displayed, 1), fixed(part.frame_time_ms?.p99, 2),
      part.latency_is_lower_bound ? `at least ${fixed(part.latency_ms.p50, 2)}` : fixed(part.latency_ms?.p50, 2),
    ])));
  const all = marks.filter(({ kind, run }) => kind === "mark" || !run.segments), listed = all.slice(0, MOST_ROWS);
  const until = (mark) => all.find((other) => other.run === mark.run && other.time_s > mark.time_s)?.time_s ?? Infinity;
  show("mark-count", all.length > MOST_ROWS &&
    `The first ${MOST_ROWS} of ${whole(all.length)} marks are listed. The plots have them all.`);
  show("mark-table", listed.length && table([["At"], ["Run"], ["Mark"]],
    listed.map((mark) => [zoomButton(mark.time_s, until(mark)), several && coloured(mark.run), mark.text])));
}
