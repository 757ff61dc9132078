// What the page shows: the report's runs, the chosen range and hitch, and the address that keeps them.
import { byId } from "./common.js";
import { computeHitch, computeView } from "./engine.js";

const NARROWEST_RANGE_S = 0.02;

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
export const state = { range: null, view: wholeView, choice: null, hitch: null, error: null };

// Events: "range", "view", "search" while a hitch's details are worked out, and "hitch".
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

function writeAddress() {
  const { range, choice } = state;
  const parts = [range && `from=${range[0]}&to=${range[1]}`,
    choice && `hitch=${choice.time}${several ? `&run=${choice.run + 1}` : ""}`].filter(Boolean);
  history.replaceState(null, "", parts.length ? `#${parts.join("&")}` : location.href.split("#")[0]);
}

// The chosen hitch, if the view has it.
async function findHitch() {
  const { view, choice } = state;
  const index = view.runs[choice?.run]?.hitch_times_s.indexOf(choice.time) ?? -1;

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
  announce("range");
}

export function chooseRange(from, to) {
  previewRange(from, to);
  catchUp();
  writeAddress();
}

// What lies outside the report is cut off, where chooseRange() would keep the length.
export function chooseWithin(from, to) {
  const range = [Math.max(from, extent[0]), Math.min(to, extent[1])];
  chooseRange(...(range[0] < range[1] ? range : extent));
}

export function chooseHitch(run, time) {
  state.choice = { run, time };
  catchUp();
  writeAddress();
}

export function followAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (name, otherwise) => (given.has(name) ? Number(given.get(name)) : otherwise);

  state.choice = given.has("hitch") ? { run: number("run", 1) - 1, time: number("hitch") } : null;
  chooseWithin(number("from", -Infinity), number("to", Infinity));
}
