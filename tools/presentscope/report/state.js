// What the page shows: the report's runs, the chosen range and hitch, and the address that keeps them.
import { byId, fixed } from "./common.js";
import { computeHitch, computeView } from "./engine.js";

const NARROWEST_RANGE_S = 0.02;
const SCALES = [...byId("scale").options].map(({ value }) => value);

export const data = JSON.parse(byId("data").textContent);
export const groups = data.groups.map((name, i) => ({ name, colour: `run${i}` }));
export const several = data.runs.length > 1;

// Not a name that says no more than the title: the app's, or without an app the file's or a mere "A".
const isStandIn = ({ app, file }, name) => (app ? name === app : name === "A" || file.startsWith(`${name}.`));
export const ownName = !several && !isStandIn(data.runs[0], groups[0].name) && groups[0].name;

// A view's runs get the facts that no range changes.
function completed(view, range) {
  const runs = view.runs.map((run, index) =>
    ({ ...data.runs[index], ...run, index, colour: groups[data.runs[index].group].colour }));
  return { ...view, runs, range };
}

export const wholeView = completed(data.view, null);
const timed = wholeView.runs.filter((run) => run.first_s !== undefined);
export const extent = [Math.min(...timed.map((run) => run.first_s)), Math.max(...timed.map((run) => run.last_s))];

// `range` is what the plots show, or null for all. `view` has the figures, and follows it soon.
// `choice` is a hitch's run and time, which last across ranges; `hitch` is its details, once known.
// `refusal` says why the last range that was asked for was not taken.
export const state = { range: null, view: wholeView, choice: null, hitch: null, scale: SCALES[0], error: null, refusal: null };

export const shownRange = () => state.range ?? extent;

// In order of time. A range that cuts a hitch of several frames has only a part of it.
export const allHitches = wholeView.runs.flatMap((run) => run.hitch_times_s.map((time, i) =>
  ({ run: run.index, time, end: time + run.hitch_durations_ms[i] / 1000 }))).sort((a, b) => a.time - b.time);
export const wholeHitch = (run, time) => allHitches.findLast((hitch) => hitch.run === run && hitch.time <= time && time < hitch.end);

// Events: "range", "view", "search" while a hitch's details are worked out, "hitch", and "refusal".
export const changes = new EventTarget();
const announce = (name) => changes.dispatchEvent(new Event(name));

// Names some of the view's runs, by their groups where it can. All of them need no name.
export function namesOf(own) {
  const { runs } = state.view;
  return own.length < runs.length && groups.flatMap((group, i) => {
    const members = runs.filter((run) => run.group === i);
    return members.every((run) => own.includes(run)) ? [group] : members.filter((run) => own.includes(run));
  }).map(({ name }) => name).join(", ");
}

export const viewIsCurrent = () => String(state.view.range) === String(state.range);

// Each change is a step for Back, but of several changes of one minor kind only the first.
function writeAddress(kind) {
  const { range, choice } = state;
  const parts = [range && `from=${range[0]}&to=${range[1]}`,
    choice && `hitch=${choice.time}${several ? `&run=${choice.run + 1}` : ""}`,
    state.scale !== SCALES[0] && `scale=${state.scale}`].filter(Boolean);
  const address = location.href.split("#")[0] + (parts.length ? `#${parts.join("&")}` : "");

  if (kind === "given" || (kind !== "range" && kind === history.state)) history.replaceState(kind, "", address);
  else if (address !== location.href) history.pushState(kind, "", address);
}

// The chosen hitch, if the view has it.
async function findHitch() {
  const { view, choice } = state;
  const times = view.runs[choice?.run]?.hitch_times_s ?? [], chosen = choice && wholeHitch(choice.run, choice.time);
  const index = times.includes(choice?.time) ? times.indexOf(choice.time)
    : times.findIndex((time) => time >= chosen?.time && time < chosen.end);

  if (index < 0) return null;
  const listed = view.longest_hitches.find((hitch) => hitch.run === choice.run && hitch.index === index);
  if (listed) return listed;
  announce("search");
  return computeHitch(view.range, choice.run, index);
}

async function followRange() {
  const { range } = state;

  if (viewIsCurrent()) return;
  state.view = range ? completed(await computeView(range), range) : wholeView;
  announce("view");
}

function noteError(error) {
  state.error = error.message;
}

let working = false, stale = false;

// However many changes come while the engine works, only the last is worked out next.
async function catchUp() {
  stale = true;
  if (working) return;
  working = true;
  while (stale) {
    stale = false;
    state.error = null;
    await followRange().catch(noteError);
    state.hitch = await findHitch().catch(noteError) ?? state.view.longest_hitches[0];
    announce("hitch");
  }
  working = false;
}

// Within the report, and to the millisecond, so that the same numbers can be given to the command.
function fitted(from, to) {
  const [start, end] = extent, length = Math.max(to - from, NARROWEST_RANGE_S);
  if (!(length < end - start - 0.001)) return null;

  const left = Math.max(start, Math.min((from + to - length) / 2, end - length));
  const nearest = (seconds) => Math.round(seconds * 1000) / 1000;
  return [left === start ? Math.floor(start * 1000) / 1000 : nearest(left),
    left === end - length ? Math.ceil(end * 1000) / 1000 : nearest(left + length)];
}

// Moves the plots alone, as during a drag.
export function previewRange(from, to) {
  state.range = fitted(from, to);
  state.refusal = null;
  announce("range");
}

export function chooseRange(from, to, kind = "range") {
  previewRange(from, to);
  catchUp();
  writeAddress(kind);
}

function whyNoRange(from, to) {
  if (Number.isNaN(from) || Number.isNaN(to)) return "its ends must be numbers";
  if (from >= to) return "its start must come before its end";
  return (from > extent[1] || to < extent[0]) && `the report runs from ${fixed(extent[0], 3)} s to ${fixed(extent[1], 3)} s`;
}

// What lies outside the report is cut off, where chooseRange() would keep the length. Returns
// whether the range was taken.
export function chooseWithin(from, to, kind) {
  const refusal = whyNoRange(from, to);

  if (refusal) {
    state.refusal = refusal;
    announce("refusal");
  } else {
    chooseRange(Math.max(from, extent[0]), Math.min(to, extent[1]), kind);
  }
  return !refusal;
}

// With a range, the plots move too.
export function chooseHitch(run, time, range) {
  state.choice = { run, time };
  if (range) previewRange(...range);
  catchUp();
  writeAddress(range ? "range" : "hitch");
}

export function chooseScale(name) {
  state.scale = name;
  announce("range");
  writeAddress("scale");
}

export function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (name, otherwise) => (given.get(name) ? Number(given.get(name)) : otherwise);

  state.choice = Number.isFinite(number("hitch")) ? { run: number("run", 1) - 1, time: number("hitch") } : null;
  state.scale = SCALES.find((name) => name === given.get("scale")) ?? SCALES[0];
  if (chooseWithin(number("from", -Infinity), number("to", Infinity), "given")) return;
  announce("range");
  catchUp();
  writeAddress("given");
}
