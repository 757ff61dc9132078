// What every chart has: a title, a legend, axes, and a button that saves it as a picture.
import { byId, coloured, html, paint, short, svg } from "./common.js";
import { data, ownName, state } from "./state.js";

const PRINT_WIDTH = 680, PICTURE_WIDTH = 1000, PICTURE_MARGIN = 24, PICTURE_SCALE = 2;

// Each chart's figure element, with its latest { title, legend, draw(width) }.
const charts = new Map();

export const scale = ([low, high], from, to) => (value) => from + (value - low) / (high - low) * (to - from);

export function roundTicks(low, high, most) {
  const rough = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count > 0 ? count : 0 }, (_, i) => (first + i) * step);
}

export const label = (x, y, text, anchor = "middle", strong = false) => svg("text", {
  x, y, "text-anchor": anchor, fill: paint(strong ? "ink" : "quiet"), "font-weight": strong ? 600 : 400,
}, text);

export const drawing = (width, height, ...children) => svg("svg", {
  viewBox: `0 0 ${width} ${height}`, width, height, role: "img",
  "font-family": "system-ui, sans-serif", "font-size": 12,
}, children);

export const MARGIN = { left: 48, right: 26, top: 14, bottom: 22 };

// A drawing with a grid, and the scales that map values onto it. `xTicks` are [value, text].
export function withAxes(width, height, xRange, xTicks, yRange, yUnit = "") {
  const { left, top } = MARGIN, right = width - MARGIN.right, bottom = height - MARGIN.bottom;
  const x = scale(xRange, left, right), y = scale(yRange, bottom, top);
  const picture = drawing(width, height,
    roundTicks(...yRange, 5).map((tick) => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick), stroke: paint("rule") }),
      label(left - 6, y(tick) + 4, short(tick) + yUnit, "end"),
    ]),
    xTicks.map(([tick, text]) => label(x(tick), height - 5, text)));
  return { picture, x, y };
}

export function showLegend(figure, entries) {
  figure.querySelector(".legend").replaceChildren(...entries.map((entry) =>
    html("span", {}, entry.colour ? coloured(entry) : entry.name)));
}

function redraw(figure, width = figure.clientWidth) {
  const { title, draw } = charts.get(figure), picture = draw(Math.max(width, 200));

  picture.setAttribute("aria-label", title);
  figure.querySelector(".drawing").replaceChildren(picture);
}

// Puts a chart in the figure with this id, or hides the figure if there is none. The figure's own
// elements stay, so that it keeps the focus and a drag.
export function showChart(id, chart) {
  const figure = byId(id);

  figure.hidden = !chart;
  if (!chart) {
    charts.delete(figure);
    return;
  }
  if (!figure.firstChild) {
    figure.append(
      html("figcaption", {}, html("h3"), html("div", { class: "legend" }),
        html("button", { type: "button", class: "save", onclick: () => savePicture(figure) }, "Save PNG")),
      html("div", { class: "drawing" }));
  }
  charts.set(figure, chart);
  figure.querySelector("h3").textContent = chart.title;
  figure.querySelector(".save").setAttribute("aria-label", `Save PNG: ${chart.title}`);
  showLegend(figure, chart.legend);
  redraw(figure);
}

export function redrawCharts() {
  for (const figure of charts.keys()) redraw(figure);
}

// Paper is narrower than the window, and its layout cannot be measured.
export function redrawForPrint() {
  for (const figure of charts.keys())
    redraw(figure, figure.matches(".grid > :not(:has(+ [hidden]))") ? PRINT_WIDTH / 2 : PRINT_WIDTH);
}

// A picture goes out alone, so it says what it shows, and of which range.
function caption(figure) {
  const range = figure.classList.contains("plot") ? state.range : state.view.range;
  const usesDisplayTimes = !figure.matches("#presented-rates, .sensor, #distributions [id^=frame-time]");
  return [byId("title").textContent, ownName, byId("system-line").textContent,
    range ? `${range[0]} s to ${range[1]} s` : data.part,
    usesDisplayTimes && state.view.runs.some((run) => run.window.latency_is_estimate) && "display times are estimates",
    usesDisplayTimes && state.view.runs.some((run) => run.window.latency_is_lower_bound) && "latency is at least this",
    !byId("simulated").hidden && "simulated display"].filter(Boolean).join(" · ");
}

function compose(figure) {
  const { title, legend, draw } = charts.get(figure), picture = draw(PICTURE_WIDTH);
  const measure = html("canvas").getContext("2d"), keys = [];
  let x = 0, y = 60;

  measure.font = "12px system-ui, sans-serif";
  for (const { colour, name } of legend) {
    const width = measure.measureText(name).width + 34;
    if (x > 0 && x + width > PICTURE_WIDTH) [x, y] = [0, y + 18];
    keys.push(colour && svg("rect", { x, y: y - 10, width: 10, height: 10, rx: 2, fill: paint(colour) }),
      label(x + (colour ? 16 : 0), y, name, "start"));
    x += width;
  }
  picture.setAttribute("y", y + 10);

  const heading = label(0, 16, title, "start", true);
  heading.setAttribute("font-size", 17);
  const width = PICTURE_WIDTH + 2 * PICTURE_MARGIN;
  const height = y + 10 + Number(picture.getAttribute("height")) + 2 * PICTURE_MARGIN;
  return drawing(width, height, svg("rect", { width, height, fill: paint("card") }),
    svg("g", { transform: `translate(${PICTURE_MARGIN} ${PICTURE_MARGIN})` },
      heading, label(0, 36, caption(figure), "start"), keys, picture));
}

async function savePicture(figure) {
  const composed = compose(figure), theme = getComputedStyle(document.documentElement);

  for (const node of composed.querySelectorAll("*")) {
    for (const attribute of [...node.attributes].filter(({ value }) => value.startsWith("var(")))
      attribute.value = theme.getPropertyValue(attribute.value.slice(4, -1));
  }
  const source = encodeURIComponent(new XMLSerializer().serializeToString(composed));
  const image = html("img", { src: `data:image/svg+xml,${source}` });
  await image.decode();

  const canvas = html("canvas", { width: image.width * PICTURE_SCALE, height: image.height * PICTURE_SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  html("a", { href: canvas.toDataURL("image/png"), download: `presentscope-${figure.id}.png` }).click();
}
