// The tables of figures and of facts at the foot of the page.
import { byId, distinct, fixed, html, short, show, sum, swatch, table, whole, withUnit } from "./common.js";
import { size } from "./overview.js";
import { namesOf, several, state } from "./state.js";

export function showFigures() {
  const { runs } = state.view;
  const kinds = [
    ["Response latency", (w) => w.response_latency_ms],
    ["Response to present", (w) => !w.response_latency_ms && w.response_to_present_ms],
    ["Input latency", (w) => !w.input_latency_is_lower_bound && w.input_latency_ms],
    ["Input latency, at least", (w) => w.input_latency_is_lower_bound && w.input_latency_ms],
    ["Input to present", (w) => !w.input_latency_ms && w.input_to_present_ms],
    ["Simulation latency", (w) => w.simulation_latency_ms],
    ["Latency", (w) => !w.latency_is_estimate && w.latency_ms],
    ["Latency (estimate)", (w) => w.latency_is_estimate && w.latency_ms],
    ["Frame time", (w) => w.frame_time_ms],
    ["Time on screen", (w) => w.display_interval_ms], ["Animation error", (w) => w.animation_error_ms],
    ["CPU time", (w) => w.cpu_time_ms],
    ["Marked CPU time", (w) => w.marked_cpu_time_ms],
    ["Simulation time", (w) => w.simulation_time_ms], ["Submit time", (w) => w.submit_time_ms],
    ["GPU time", (w) => !w.gpu_time_is_lower_bound && w.gpu_time_ms],
    ["GPU time, at least", (w) => w.gpu_time_is_lower_bound && w.gpu_time_ms],
    ["Held by presentscope", (w) => w.pacing?.held_ms],
    ["Error against target", (w) => w.pacing?.target_error_ms],
  ];
  const columns = ["mean", "p50", "p95", "p99", "max"];
  const rows = kinds.flatMap(([label, of]) => runs.filter((run) => of(run.window)).map((run) => [
    [several && swatch(run.colour), label, several && html("span", { class: "quiet wide-only" }, ` ${run.name}`)],
    ...columns.map((key) => fixed(of(run.window)[key], 2)),
  ]));

  byId("figures").hidden = !rows.length;
  show("figure-table", table(
    [["Milliseconds"], ...columns.map((key) => [key, key === "p95" ? "number wide-only" : "number"])], rows));
}

function describeLows(run, { lows_fps: lows }) {
  const own = lows?.[run.low_series];
  const doubt = run.few_for_low_0_1 ? `; too few frames to trust ${run.few_for_low_1 ? "either" : "the 0.1%"}` : "";
  return own?.low_1 !== undefined && `1%: ${fixed(own.low_1, 1)} fps, ` +
    `0.1%: ${fixed(own.low_0_1, 1)} fps (${run.low_series} frames, ${lows.method} method)${doubt}`;
}

function describeRefresh({ duration_ms: period, mode, per_frame: perFrame, frames_shown_for: counts = {} }) {
  const outOfStep = 2 * counts.other > sum(Object.values(counts));
  return [`${(1000 / period).toFixed(2)} Hz`, mode !== "unknown" && mode,
    outOfStep ? "but most frames do not come in step with it" : withUnit(fixed(perFrame, 2), "refreshes per frame"),
  ].filter(Boolean).join(", ");
}

function describePacing({ pacing }) {
  return pacing && [
    pacing.method, pacing.period_ms && `${(1000 / pacing.period_ms).toFixed(3)} fps`,
    pacing.missed_targets !== undefined && `targets missed: ${whole(pacing.missed_targets)}`,
  ].filter(Boolean).join(", ");
}

function describeScanout({ scanout }) {
  return scanout && ["direct", "composited", "copied", "torn"].filter((key) => scanout[key])
    .map((key) => `${whole(scanout[key])} ${key}`).join(", ");
}

export function showSystem() {
  const { runs } = state.view;
  const facts = [
    ["Frames", (_, w) => w.frames !== undefined &&
      ["displayed", "discarded", "unknown", "lost"].map((key) => `${whole(w[key])} ${key}`).join(", ")],
    ["Lows", describeLows],
    ["Latency ends at", (run, w) => w.latency_ms && run.stage],
    ["Clock error", (_, w) => w.clock_error_ms !== undefined && `at most ${short(w.clock_error_ms * 1000)} µs`],
    ["Source", (_, w) => [w.source, w.reason && `(${w.reason})`].filter(Boolean).join(" ")],
    ["Swapchain", (_, w) => [size(w), w.present_mode, withUnit(w.image_count, "images"), w.window_system]
      .filter(Boolean).join(", ")],
    ["Window", (run, w) => run.window_count > 1 && `${w.window} of ${run.window_count}`],
    ["Refresh", (_, { refresh }) => refresh && describeRefresh(refresh)],
    ["Scanout", (_, w) => describeScanout(w)],
    ["Pacing", (_, w) => describePacing(w)],
    ["Settings", (run) => run.settings],
    ["GPU", (_, w) => w.gpu],
    ["Driver", (_, w) => w.driver],
    ["CPU", (run) => run.cpu],
    ["Memory", (run) => run.ram_kib && `${(run.ram_kib / 2 ** 20).toFixed(1)} GiB`],
    ["System", (run) => [run.os, run.kernel].filter(Boolean).join(", ")],
    ["Engine", (run) => run.engine],
    ["Captured", (run) => run.started_ms && new Date(run.started_ms).toUTCString()],
    ["Captured by", (run) => run.capture],
    ["Log", (run) => run.file],
  ];
  // What runs have in common stands once.
  const rows = facts.map(([label, fact]) => {
    const of = (run) => fact(run, run.window);
    return [label, distinct(runs.map(of)).filter(Boolean).map((text) => {
      const names = namesOf(runs.filter((run) => of(run) === text));
      return html("p", {}, names && html("span", { class: "quiet" }, `${names}: `), text);
    })];
  });

  show("system-table", table([["", "quiet"], [""]], rows.filter(([, lines]) => lines.length)));
}
