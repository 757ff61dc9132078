// The table of hitches, and the chosen one's frames as a pipeline against the refreshes.

// Each frame has two lanes: the app's thread above, and its image's journey below.
const STEPS = {
  cpu: [0, "App CPU"],
  compile: [0, "Pipeline compile"],
  blocked: [0, "Waiting"],
  held: [0, "Held by presentscope"],
  gpu_wait: [1, "Wait for GPU"],
  gpu: [1, "GPU"],
  gpu_and_queue: [1, "GPU and present queue"],
  queue: [1, "Present queue"],
  screen: [1, "On screen"],
};
const ROW_HEIGHT = 30, LANE_HEIGHT = 11, MOST_REFRESH_LINES = 120;

let pipelineShown = null;

// Without a steady period, the only refreshes known are those that showed a new frame.
function refreshLines(period, steps, from, to) {
  const shown = steps.filter((step) => step.kind === "screen").map((step) => step.begin);
  if (!period || !shown.length || (to - from) / period > MOST_REFRESH_LINES) return shown;
  const first = shown[0] - Math.floor((shown[0] - from) / period) * period;
  return Array.from({ length: Math.floor((to - first) / period) + 1 }, (_, i) => first + i * period);
}

function drawPipeline() {
  const steps = pipelineShown?.frames.flatMap((frame) => frame.steps) ?? [];
  if (!steps.length) return;
  const { frames, culprit, duration_ms: duration, refresh_ms: period } = pipelineShown;
  const from = Math.min(...steps.map((step) => step.begin));
  const to = Math.max(...steps.map((step) => step.end));
  const label = ({ frame, status }) => `${frame}${status === "discarded" ? " ✕" : ""}`;
  const width = byId("pipeline").clientWidth, top = 20, bottom = top + frames.length * ROW_HEIGHT;
  const left = 16 + 8 * Math.max(5, ...frames.map((frame) => label(frame).length));
  const x = (ms) => left + (ms - from) / (to - from) * (width - left - 22);
  const lines = refreshLines(period, steps, from, to);

  const hitchBand = duration && [
    svg("rect", { x: x(0), width: x(duration) - x(0), y: top, height: bottom - top,
      fill: "var(--alert)", opacity: 0.12 }),
    svg("text", { x: x(duration / 2), y: 13, class: "strong", "text-anchor": "middle" },
      `${duration.toFixed(1)} ms hitch`),
  ];
  const rows = frames.flatMap((frame, row) => [
    svg("text", { x: left - 8, y: top + row * ROW_HEIGHT + 19, "text-anchor": "end",
      class: duration && row === culprit ? "strong" : "" }, label(frame)),
    ...frame.steps.map(({ kind, begin, end }) => svg("rect", {
      x: x(begin), width: Math.max(x(end) - x(begin), 1), height: LANE_HEIGHT - 1, rx: 1,
      y: top + row * ROW_HEIGHT + 4 + STEPS[kind][0] * LANE_HEIGHT, fill: `var(--${kind})`,
    }, svg("title", {}, `${STEPS[kind][1]}: ${(end - begin).toFixed(2)} ms`))),
  ]);
  const key = legend(Object.entries(STEPS)
    .filter(([kind]) => steps.some((step) => step.kind === kind))
    .map(([kind, [, text]]) => [kind, text]));
  if (lines.length) key.append(html("span", {}, "┊ Refresh"));
  if (frames.some((frame) => frame.status === "discarded")) key.append(html("span", {}, "✕ Discarded"));

  byId("pipeline").replaceChildren(
    svg("svg", { width, height: bottom + 26, role: "img", "aria-label": "Frames as a pipeline" },
      svg("text", { x: left - 8, y: 13, "text-anchor": "end" }, "Frame"),
      hitchBand,
      lines.map((ms) => svg("line", { x1: x(ms), x2: x(ms), y1: top, y2: bottom,
        stroke: "var(--quiet)", "stroke-dasharray": "2 3", opacity: 0.6 })),
      rows,
      roundTicks(from, to, width / 80).map((ms) =>
        svg("text", { x: x(ms), y: bottom + 16, "text-anchor": "middle" }, `${short(ms)} ms`))),
    key);
}

function chooseHitch({ run, hitch }, row) {
  document.querySelector("#hitch-table .chosen")?.classList.remove("chosen");
  row.classList.add("chosen");
  byId("pipeline-title").textContent = `${several ? `${run.name}, at` : "At"} ` +
    `${hitch.time_s.toFixed(2)} s: ${hitch.evidence}`;
  pipelineShown = hitch;
  drawPipeline();
}

function setUpHitches() {
  const all = runs.flatMap((run) => run.hitches.map((hitch) => ({ run, hitch })))
    .sort((a, b) => b.hitch.duration_ms - a.hitch.duration_ms);
  const total = runs.reduce((sum, run) => sum + (run.window.hitches?.count ?? 0), 0);

  if (!all.length) {
    byId("hitches").hidden = !runs[0].middle?.frames.some((frame) => frame.steps.length);
    byId("hitch-table").hidden = true;
    byId("hitch-count").textContent = runs.some((run) => run.window.hitches)
      ? "None: no frame stands out from its neighbours." : "There are too few frames to tell.";
    byId("pipeline-title").textContent = `Frames from the middle of ${several ? runs[0].name : "the run"}`;
    pipelineShown = runs[0].middle;
    return;
  }
  byId("hitch-count").textContent =
    `${all.length < total ? `The ${all.length} longest of ${whole(total)}` : "Longest first"}. ` +
    "Choose one to see its frames below, and to zoom the plots to it.";
  byId("hitch-table").append(table(
    [["At", "number"], ["Lasted", "number"], ["Expected", "number wide-only"], ["Cause"],
      ["Evidence", "wide-only"]],
    all.map(({ run, hitch }) => [
      [several && swatch(run.colour), `${hitch.time_s.toFixed(2)} s`],
      `${hitch.duration_ms.toFixed(1)} ms`, `${hitch.expected_ms.toFixed(1)} ms`,
      capital(hitch.label), capital(hitch.evidence),
    ])));

  const rows = byId("hitch-table").querySelectorAll("tbody tr");
  rows.forEach((row, i) => {
    const { time_s: time, duration_ms: duration } = all[i].hitch;
    row.tabIndex = 0;
    row.onkeydown = (event) => event.key === "Enter" && row.click();
    row.onclick = () => {
      chooseHitch(all[i], row);
      if (timeline.view) showRange(time - 0.5, time + duration / 1000 + 0.5);
    };
  });
  chooseHitch(all[0], rows[0]);
}
