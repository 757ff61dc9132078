// The top of the page: what was measured, what was not, and each run's main figures.
import { byId, coloured, distinct, fixed, html, show, sum, table, whole, withUnit } from "./common.js";
import { data, groups, namesOf, ownName, several, state, viewIsCurrent, wholeView } from "./state.js";

const size = ({ width, height }) => width && `${width}×${height}`;

export function showHeading() {
  const { runs } = wholeView;
  const shared = (fact) => distinct(runs.map(fact)).length === 1 && fact(runs[0]);
  const title = distinct(runs.map((run) => run.window.app ?? run.app)).filter(Boolean).join(", ") ||
    (several ? "Unnamed app" : runs[0].file);

  document.title = `${title}: presentscope report`;
  byId("title").textContent = title;
  byId("system-line").textContent = [shared((run) => size(run.window)), shared((run) => run.window.present_mode),
    shared((run) => run.window.gpu)].filter(Boolean).join(" · ");
  show("simulated", runs.some((run) => run.simulated) && data.simulated_notice);
  show("part", data.part && `This report is a part of the ${several ? "logs" : "log"}: ${data.part}.`);
  byId("made-by").textContent = `Made by presentscope ${data.version}.`;
}

// Says which range the figures are of, which is not the plots' until the engine has answered.
export function showStatus({ type }) {
  const { view: { range }, error } = state, pending = !viewIsCurrent() && !error;
  const now = range ? `${range[0]} s to ${range[1]} s` : "the whole report";
  let text = range && `Every figure is for ${now}.`;

  if (pending) text = "Working out the figures for this range…";
  else if (type === "search") text = "Finding that hitch's frames…";
  else if (error && viewIsCurrent()) text = `That hitch's frames cannot be shown, because ${error}.`;
  else if (error) text = `The figures are still for ${now}, because ${error}.`;
  if (state.refusal) text = `That range was not taken, because ${state.refusal}. ${text || ""}`;
  byId("status").textContent = text;
  byId("status-bar").hidden = !text;
  document.querySelector("main").setAttribute("aria-busy", pending);
}

function describeUnknown(own, reason) {
  const unknown = sum(own.map(({ window: w }) => (w.latency_ms ? w.unknown : w.frames)));
  const frames = sum(own.map((run) => run.window.frames));
  const share = unknown === frames ? `None of the ${whole(frames)} frames has a display time, so latency was not measured:`
    : `${whole(unknown)} of ${whole(frames)} frames (${fixed(100 * unknown / frames, 1)}%) have no display time. For the first,`;
  return `${share} ${reason.replace(/\.$/, "")}.`;
}

// Without the one that describeUnknown() says more fully.
const otherNotes = ({ window: { notes = [] }, note_of_unknown: said }) => notes.filter((_, i) => i !== said);

// Each thing is said once, however many runs it holds for.
function showNotes({ runs, range }) {
  const notesOf = (run) => [
    ...otherNotes(run),
    run.sampled && range && "The mean rate of a sampled log does not follow the range.",
  ].filter(Boolean);
  const item = (own, text) => html("li", {}, namesOf(own) && html("b", {}, `${namesOf(own)}: `), text);

  show("notes",
    distinct(runs.map((run) => run.why_unknown)).filter(Boolean).map((reason) => {
      const own = runs.filter((run) => run.why_unknown === reason);
      return item(own, describeUnknown(own, reason));
    }),
    distinct(runs.flatMap(notesOf)).map((note) => item(runs.filter((run) => notesOf(run).includes(note)), note)));
}

const powerUnit = ({ cpu_watts: cpu, gpu_watts: gpu, socket_watts: chip } = {}) =>
  (chip || (cpu && gpu) ? "W" : `W (${cpu ? "CPU" : "GPU"} only)`);

function lowUnit(run) {
  const besideDisplayed = run.low_series === "presented" && state.view.runs.some((other) => other.window.fps?.displayed);
  const doubts = [besideDisplayed && "presented", run.few_for_low_1 && "too few frames"].filter(Boolean);
  return doubts.length ? `fps (${doubts.join(", ")})` : "fps";
}

// [label, text, unit], with no text for what was not measured.
function headlines(run) {
  const { window: w, discarded_percent: discarded } = run;
  const ms = w.latency_is_lower_bound ? "ms, at least" : w.latency_is_estimate ? "ms (estimate)" : "ms";
  return [
    ["Presented rate", fixed(w.fps?.presented, 1), "fps"],
    ["Displayed rate", fixed(w.fps?.displayed, 1), "fps"],
    ["1% low", fixed(w.lows_fps?.[run.low_series]?.low_1, 1), lowUnit(run)],
    ["Median latency", fixed(w.latency_ms?.p50, 1), ms],
    ["p99 latency", fixed(w.latency_ms?.p99, 1), ms],
    ...(state.view.runs.some((other) => other.window.input_latency_ms) ? [
      ["Input latency", fixed(w.input_latency_ms?.p50, 1), w.input_latency_is_lower_bound && !w.latency_is_lower_bound ? `${ms}, min.` : ms]] : []),
    ...(state.view.runs.some((other) => other.window.response_latency_ms) ? [
      ["Response latency", fixed(w.response_latency_ms?.p50, 1), ms]] : []),
    ["Hitches", whole(w.hitches?.count), ""],
    ["Time lost", state.view.runs.some((other) => other.window.hitches?.count) && fixed(w.hitches?.lost_ms, 0), "ms"],
    ["Discarded", fixed(discarded, 1), "%"],
    ["Busiest thread", fixed(w.system?.threads[0]?.running_percent, 0), "% of a core"],
    ["Power", fixed(w.sensors?.watts, 1), powerUnit(w.sensors)],
    ["Efficiency", fixed(w.sensors?.frames_per_joule, 2), "frames/J"],
  ];
}

function tiles(run) {
  return html("div", { class: "tiles" }, headlines(run).map(([name, value, unit]) => value &&
    html("div", { class: "tile" }, html("p", { class: "quiet" }, name),
      html("b", {}, value), html("span", { class: "quiet" }, ` ${unit}`))));
}

const verdict = ({ window: w }) =>
  (state.view.range && w.frames === 0 && !w.hitches ? "No frame lies in this range." : w.verdict);

// Each run has its verdict on a line below its figures.
function runTable(runs) {
  const result = table([["Run"], ...headlines(runs[0]).map(([name]) => [name, "number"])], runs.map((run) => [
    [html("b", {}, coloured(run)), run.simulated && !runs.every((other) => other.simulated) && " (simulated)"],
    ...headlines(run).map(([, value, unit]) => withUnit(value, unit)),
  ]));
  [...result.tBodies[0].rows].forEach((row, i) => {
    // A phone has no room for columns, and shows each figure under its own heading.
    for (const cell of row.querySelectorAll(".number")) cell.dataset.heading = result.rows[0].cells[cell.cellIndex].textContent;
    row.after(html("tr", {}, html("td", { class: "verdict quiet", colspan: row.cells.length }, verdict(runs[i]))));
  });
  return result;
}

export function showOverview() {
  const { runs } = state.view, [first] = runs;
  const length = first.window.duration_s && `${whole(first.window.frames)} frames in ${fixed(first.window.duration_s, 1)} s`;

  byId("length").textContent = several
    ? `${runs.length} runs${groups.length < runs.length ? ` in ${groups.length} groups` : ""}`
    : [ownName, length].filter(Boolean).join(" · ");
  showNotes(state.view);
  show("single", !several && [html("p", { class: "verdict" }, verdict(first)), tiles(first)]);
  byId("runs").hidden = !several;
  show("run-table", several && runTable(runs));
}
