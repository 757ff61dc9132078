// The table of hitches, and the chosen one.
import { byId, capital, coloured, fixed, html, show, sum, table, whole } from "./common.js";
import { showPipeline } from "./pipeline.js";
import { reveal } from "./scrolling.js";
import { allHitches, chooseHitch, extent, several, shownRange, state, wholeHitch, wholeView } from "./state.js";
import { showThreads } from "./threads.js";

const CONTEXT_S = 1, MOST_CULPRITS = 20;

const rowButtons = () => [...byId("hitch-table").querySelectorAll("button")];

export function headline({ run, time_s: time, cause, label, evidence }) {
  const when = `${several ? `${state.view.runs[run].name}, at` : "At"} ${fixed(time, 2)} s`;
  return `${when}, ${cause === "unknown" ? "cause " : ""}${label}: ${evidence}`;
}

function whyNone(runs) {
  if (runs.some((run) => run.window.hitches))
    return `None were found${runs.some((run) => run.window.startup) ? " after start-up" : ""}.`;
  return runs.every((run) => run.shows_nothing) ? "No frame reached the screen." : "There are too few frames to tell.";
}

// Where no two hitches share a culprit, the table of hitches says as much.
function showCulprits(runs) {
  const groups = runs.flatMap((run, index) => (run.window.hitches?.culprits ?? []).map((group) => ({ ...group, index })))
    .filter((group) => group.name).sort((a, b) => b.lost_ms - a.lost_ms).slice(0, MOST_CULPRITS);

  show("culprit-table", groups.some((group) => group.count > 1) && table(
    [["Culprit"], ["Run"], ["Hitches", "number"], ["Lost", "number"], ["The worst", "number"]],
    groups.map(({ name, kind, count, lost_ms: lost, worst_time_s: time, index }) => [
      kind === "thread" ? `Thread '${name}'` : name, several && coloured(runs[index]), whole(count), `${fixed(lost, 1)} ms`,
      html("button", { type: "button", onclick: () => chooseHitch(index, time) }, `${fixed(time, 2)} s`),
    ])));
}

export function showHitchTable() {
  const { runs, longest_hitches: longest } = state.view;
  const total = sum(runs.map((run) => run.hitch_times_s.length));

  showCulprits(runs);
  if (!total) {
    byId("hitch-count").textContent = whyNone(runs);
  } else {
    byId("hitch-count").textContent =
      `${longest.length < total ? `The ${longest.length} longest of ${whole(total)}` : "Longest first"}. ` +
      "Choose one here, or by its triangle in the plots, to see its frames.";
  }
  show("hitch-table", total && table(
    [["At", "number"], ["Run"], ["Lasted", "number"], ["Lost", "number"], ["Expected", "number wide-only"], ["Cause"], ["Evidence", "wide-only"]],
    longest.map((hitch) => [
      html("button", { type: "button", tabindex: -1 }, `${fixed(hitch.time_s, 2)} s`), several && coloured(runs[hitch.run]),
      `${fixed(hitch.duration_ms, 1)} ms`, `${fixed(hitch.lost_ms, 1)} ms`, `${fixed(hitch.expected_ms, 1)} ms`,
      capital(hitch.label), capital(hitch.evidence),
    ])));
  rowButtons().forEach((button, i) => {
    button.closest("tr").onclick = () => chooseHitch(longest[i].run, longest[i].time_s);
  });
}

// The table is one stop for Tab, at the chosen row. Arrow keys move within it.
function markRow() {
  const { hitch, view } = state, box = byId("hitch-table");
  const chosen = view.longest_hitches.findIndex(({ run, time_s: time }) => run === hitch?.run && time === hitch.time_s);

  rowButtons().forEach((button, i) => {
    button.tabIndex = i === Math.max(chosen, 0) ? 0 : -1;
    button.setAttribute("aria-pressed", i === chosen);
    button.closest("tr").classList.toggle("chosen", i === chosen);
  });
  const row = box.querySelector(".chosen");
  if (row) box.scrollTop = Math.min(Math.max(box.scrollTop, row.offsetTop + row.offsetHeight - box.clientHeight),
    row.offsetTop - box.querySelector("thead").offsetHeight);
}

const shownHitch = () => state.hitch && wholeHitch(state.hitch.run, state.hitch.time_s);

export function showHitch() {
  const { hitch, view: { runs } } = state;

  markRow();
  showThreads(hitch);
  byId("hitch-buttons").hidden = !hitch && !allHitches.length;
  byId("zoom-to-hitch").disabled = !hitch;
  byId("previous-hitch").disabled = byId("next-hitch").disabled = allHitches.every((other) => other === shownHitch());
  byId("hitches").hidden = !wholeView.runs.some((run) => run.middle);
  if (hitch) {
    showPipeline(headline(hitch), hitch);
  } else {
    const of = several ? runs[0].name : `the ${state.view.range ? "range" : "run"}`;
    const hasSteps = runs[0].middle?.frames.some((frame) => frame.steps.some((step) => step.kind !== "frame"));
    showPipeline(`Frames from the middle of ${of}`, hasSteps ? runs[0].middle : null);
  }
}

// In order of time, through every hitch of the report. The plots follow to one that is out of sight.
function chooseNeighbour(step) {
  const [from, to] = shownRange(), now = allHitches.indexOf(shownHitch());
  const earlier = allHitches.filter((hitch) => hitch.time < (state.hitch?.time_s ?? from)).length;
  const { run, time, end } = allHitches.at((now < 0 ? earlier - (step < 0) : now + step) % allHitches.length);
  const middle = (time + end) / 2, half = Math.max((to - from) / 2, end - time);

  chooseHitch(run, time, state.range && (time < from || end > to) && [middle - half, middle + half]);
}

export function setUpHitches() {
  byId("hitch-table").onkeydown = (event) => {
    const buttons = rowButtons(), now = buttons.indexOf(event.target);
    const next = buttons[{ ArrowUp: now - 1, ArrowDown: now + 1, Home: 0, End: buttons.length - 1 }[event.key]];

    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
  byId("previous-hitch").onclick = () => chooseNeighbour(-1);
  byId("next-hitch").onclick = () => chooseNeighbour(1);
  byId("zoom-to-hitch").onclick = () => {
    const { run, time_s: time, duration_ms: duration } = state.hitch;

    chooseHitch(run, time, [Math.max(time - CONTEXT_S, extent[0]), Math.min(time + duration / 1000 + CONTEXT_S, extent[1])]);
    reveal(byId("timeline"));
  };
}
