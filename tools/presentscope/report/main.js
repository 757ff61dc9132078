// The heading, verdicts and tables, and putting the page together.

const size = ({ width, height }) => width && `${width}×${height}`;
const withUnit = (text, unit) => text && `${text} ${unit}`;

function tiles({ window: w }) {
  const series = w.hitches?.series ?? (w.fps?.displayed ? "displayed" : "presented");
  const estimate = w.latency_is_estimate ? " (estimate)" : "";
  const judged = w.displayed + w.discarded;
  const all = [
    [`Median latency${estimate}`, fixed(w.latency_ms?.p50, 1), "ms"],
    [`p99 latency${estimate}`, fixed(w.latency_ms?.p99, 1), "ms"],
    [`${capital(series)} rate`, fixed(w.fps?.[series], 1), "fps"],
    ["1% low", fixed(w.lows_fps?.[series]?.low_1, 1), "fps"],
    ["Hitches", whole(w.hitches?.count), ""],
    ["Discarded", judged ? fixed(100 * w.discarded / judged, 1) : undefined, "%"],
  ];
  return html("div", { class: "tiles" }, all.map(([label, value, unit]) =>
    html("div", { class: "tile" }, html("p", { class: "quiet" }, label),
      html("b", {}, value ?? "–"), html("span", { class: "quiet" }, ` ${value ? unit : "not measured"}`))));
}

function showHeading() {
  const shared = (fact) => new Set(runs.map(fact)).size === 1 && fact(runs[0]);
  const title = [...new Set(runs.map((run) => run.app ?? "Unnamed app"))].join(", ");
  const first = runs[0].window;

  document.title = `${title}: presentscope report`;
  byId("title").textContent = title;
  byId("subtitle").textContent = [
    several ? `${runs.length} runs`
      : first.duration_s && `${whole(first.frames)} frames in ${first.duration_s.toFixed(1)} s`,
    shared((run) => size(run.window)), shared((run) => run.window.present_mode),
    shared((run) => run.window.gpu),
  ].filter(Boolean).join(" · ");
  byId("simulated").hidden = !runs.some((run) => run.simulated);
  byId("simulated").textContent = data.simulated_notice;
  byId("made-by").textContent = `Made by presentscope ${data.version}.`;
}

function showVerdicts() {
  const stages = new Set(runs.filter((run) => run.window.latency_ms).map((run) => run.stage));
  const notes = runs.flatMap((run) =>
    (run.window.notes ?? []).map((note) => (several ? `${run.name}: ${note}` : note)));

  if (stages.size > 1)
    notes.unshift("The runs measure to different stages, so their latencies cannot be compared.");
  byId("verdicts").className = several ? "several" : "";
  byId("verdicts").append(...runs.map((run) => html("div", {},
    several && html("h3", {}, runLabel(run), run.simulated && " (simulated)"),
    html("p", { class: "verdict" }, run.window.verdict), tiles(run))));
  byId("notes").append(...notes.map((note) => html("li", {}, note)));
}

function showFigures() {
  const kinds = [
    ["Latency", (w) => w.latency_ms], ["Frame time", (w) => w.frame_time_ms],
    ["Time on screen", (w) => w.display_interval_ms], ["Animation error", (w) => w.animation_error_ms],
    ["CPU time", (w) => w.cpu_time_ms], ["GPU time", (w) => w.gpu_time_ms],
    ["Held by presentscope", (w) => w.pacing?.held_ms],
    ["Error against target", (w) => w.pacing?.target_error_ms],
  ];
  const columns = ["mean", "p50", "p95", "p99", "max"];
  const rows = kinds.flatMap(([label, of]) => runs.filter((run) => of(run.window)).map((run) => [
    [several && swatch(run.colour), label, several && html("span", { class: "quiet wide-only" }, ` ${run.name}`)],
    ...columns.map((key) => of(run.window)[key].toFixed(2)),
  ]));

  byId("figures").hidden = !rows.length;
  byId("figure-table").append(table(
    [["Milliseconds"], ...columns.map((key) => [key, key === "p95" ? "number wide-only" : "number"])], rows));
}

function describeLows({ lows_fps: lows, hitches }) {
  const series = hitches?.series ?? "presented";
  return lows?.[series] && `1%: ${fixed(lows[series].low_1, 1)} fps, ` +
    `0.1%: ${fixed(lows[series].low_0_1, 1)} fps (${series} frames, ${lows.method} method)`;
}

function describePacing({ pacing }) {
  return pacing && [
    pacing.method, pacing.period_ms && `${(1000 / pacing.period_ms).toFixed(3)} fps`,
    pacing.missed_targets !== undefined && `targets missed: ${whole(pacing.missed_targets)}`,
  ].filter(Boolean).join(", ");
}

function showSystem() {
  const facts = [
    ["Frames", (_, w) => w.frames !== undefined &&
      ["displayed", "discarded", "unknown", "lost"].map((key) => `${whole(w[key])} ${key}`).join(", ")],
    ["Lows", (_, w) => describeLows(w)],
    ["Latency ends at", (run, w) => w.latency_ms && run.stage],
    ["Clock error", (_, w) => w.clock_error_ms !== undefined && `at most ${short(w.clock_error_ms * 1000)} µs`],
    ["Source", (_, w) => [w.source, w.reason && `(${w.reason})`].filter(Boolean).join(" ")],
    ["Swapchain", (_, w) => [size(w), w.present_mode, withUnit(w.image_count, "images"), w.window_system]
      .filter(Boolean).join(", ")],
    ["Window", (run, w) => run.window_count > 1 && `${w.window} of ${run.window_count}`],
    ["Refresh", (_, { refresh }) => refresh && [
      `${(1000 / refresh.duration_ms).toFixed(2)} Hz`, refresh.mode !== "unknown" && refresh.mode,
      withUnit(fixed(refresh.per_frame, 2), "refreshes per frame")].filter(Boolean).join(", ")],
    ["Pacing", (_, w) => describePacing(w)],
    ["Settings", (run) => run.settings],
    ["GPU", (_, w) => w.gpu],
    ["Driver", (_, w) => w.driver],
    ["CPU", (run) => run.cpu],
    ["Memory", (run) => run.ram_kib && `${(run.ram_kib / 2 ** 20).toFixed(1)} GiB`],
    ["System", (run) => [run.os, run.kernel].filter(Boolean).join(", ")],
    ["Engine", (run) => run.engine],
    ["Captured", (run) => run.started_ms && new Date(run.started_ms).toUTCString()],
    ["Log", (run) => run.file],
  ];
  const rows = facts.map(([label, fact]) => [label, ...runs.map((run) => fact(run, run.window) || "")]);

  byId("system-table").append(table([["", "quiet"], ...runs.map((run) => [several && runLabel(run)])],
    rows.filter((row) => row.slice(1).some(Boolean))));
}

function setDark(dark) {
  document.documentElement.classList.toggle("dark", dark);
  drawTimeline();
}

function drawToWidth() {
  drawDistributions();
  drawPipeline();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setDark(prefersDark.matches);
byId("theme").onclick = () => setDark(!document.documentElement.classList.contains("dark"));
setDark(prefersDark.matches);

showHeading();
showVerdicts();
showFigures();
showSystem();
drawBudget();
setUpHitches();
setUpTimeline();
drawToWidth();
addEventListener("resize", () => {
  drawToWidth();
  drawTimeline();
});
document.body.dataset.readyMs = Math.round(performance.now());
