// The latency budget and the distributions.

function drawBudget() {
  const measured = runs.filter((run) => run.window.budget_ms);
  const total = (run) => Object.values(run.window.budget_ms).reduce((a, b) => a + b, 0);
  const longest = Math.max(...measured.map(total), 0.001);

  byId("budget").hidden = !measured.length;
  byId("budget-bars").replaceChildren(...measured.map((run) => {
    const parts = Object.entries(run.window.budget_ms).map(([key, ms]) =>
      [key, `${capital(data.budget_parts[key])} ${ms.toFixed(2)} ms`, ms]);
    return html("div", {},
      html("div", { class: "heading" },
        html("h3", {}, several ? runLabel(run) : "Latency budget"),
        html("h3", {}, `${total(run).toFixed(1)} ms`)),
      html("div", { class: "bar", style: `width: ${100 * total(run) / longest}%` },
        parts.map(([key, title, ms]) =>
          html("span", { title, style: `flex: ${1000 * ms} 0 0; background: var(--${key})` }))),
      legend(parts));
  }));
}

// Adds a chart to the grid, and returns its picture with the scales that map values onto it.
function addChart(title, xRange, xTicks, yRange, yUnit) {
  const box = html("div", {}, html("h3", {}, title));
  byId("distribution-charts").append(box);
  const width = box.clientWidth, height = 170;
  const left = 44, right = width - 26, top = 12, bottom = height - 22;
  const scale = ([low, high], from, to) => (v) => from + (v - low) / (high - low) * (to - from);
  const x = scale(xRange, left, right), y = scale(yRange, bottom, top);

  const picture = svg("svg", { width, height, role: "img", "aria-label": title },
    roundTicks(...yRange, 5).flatMap((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), stroke: "var(--rule)" }),
      svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, short(tick) + yUnit),
    ]),
    xTicks(right - left).map(([tick, text]) =>
      svg("text", { x: x(tick), y: height - 5, "text-anchor": "middle" }, text)));
  box.append(picture);
  return { picture, x, y };
}

const pointList = (points, x, y) => points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ");

function drawHistogram(name, { low, high, runs: each }) {
  const tallest = Math.max(...each.flatMap((own) => own.percent));
  const ticks = (width) => roundTicks(low, high, width / 60).map((v) => [v, `${short(v)} ms`]);
  const { picture, x, y } =
    addChart(`${name}: share of frames`, [low, high], ticks, [0, tallest * 1.05], "%");

  each.forEach(({ percent }, i) => {
    const edge = (bin) => low + (high - low) * bin / percent.length;
    const steps = percent.flatMap((share, bin) => [[edge(bin), share], [edge(bin + 1), share]]);
    const paint = `var(--${runs[i].colour})`;
    if (steps.length) {
      picture.append(svg("polyline", {
        points: pointList([[low, 0], ...steps, [high, 0]], x, y),
        stroke: paint, fill: paint, "fill-opacity": several ? 0.25 : 0.6, "stroke-width": 1.3,
      }));
    }
  });
}

function drawPercentiles(name, { runs: each }) {
  const points = each.flatMap((own) => own.curve);
  const nines = Math.max(1, ...points.map((point) => point.nines));
  const values = points.map((point) => point.ms);
  const ticks = (width) => [0, 1, 2, 3, 4, 5, 6, 7]
    .filter((n) => n <= nines && n % Math.ceil(nines * 62 / width) === 0)
    .map((n) => [n, `${short(100 - 100 / 10 ** n)}%`]);
  const { picture, x, y } = addChart(`${name} by percentile, ms`, [0, nines], ticks,
    [Math.min(0, ...values), Math.max(0.001, ...values) * 1.05], "");

  each.forEach(({ curve }, i) => picture.append(svg("polyline", {
    points: pointList(curve.map((point) => [point.nines, point.ms]), x, y),
    stroke: `var(--${runs[i].colour})`, fill: "none", "stroke-width": 2, "stroke-linejoin": "round",
  })));
}

function drawDistributions() {
  const kinds = [["Latency", data.latency], ["Frame time", data.frame_time]].filter(([, d]) => d);

  byId("distributions").hidden = !kinds.length;
  byId("distribution-charts").replaceChildren();
  if (several) byId("distribution-charts").append(legend(runs.map((run) => [run.colour, run.name])));
  for (const [name, distribution] of kinds) {
    drawHistogram(name, distribution);
    drawPercentiles(name, distribution);
  }
}
