// What every chart has: a title, a legend, and a button that saves it as a picture.
import { byId, html, paint, swatch } from "./common.js";
import { savePicture } from "./picture.js";

const PRINT_WIDTH = 680;

// Each chart's figure element, with its latest { title, legend, warning, remark, draw(width) }. Only
// a picture has the remark. A legend's entries are { name, colour }, and may have a symbol and a reading.
const charts = new Map();

// Readings float above the drawing, so that a legend which grew cannot push it from under the pointer.
export function showReadings(figure, entries) {
  figure.querySelector(".readings").replaceChildren(...entries.filter(({ reading }) => reading)
    .map(({ colour, reading }) => html("span", {}, swatch(colour), reading)));
}

const legendEntry = ({ colour, symbol, name }) =>
  html("span", {}, symbol ? html("span", { style: `color: ${paint(colour)}` }, `${symbol} `) : swatch(colour), name);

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
        html("button", { type: "button", class: "save", onclick: () => savePicture(figure, charts.get(figure)) }, "Save PNG")),
      html("p", { class: "warning" }), html("p", { class: "readings quiet" }), html("div", { class: "drawing" }));
  }
  charts.set(figure, chart);
  figure.querySelector("h3").textContent = chart.title;
  figure.querySelector(".save").setAttribute("aria-label", `Save PNG: ${chart.title}`);
  figure.querySelector(".legend").replaceChildren(...chart.legend.map(legendEntry));
  figure.querySelector(".warning").textContent = chart.warning ?? "";
  showReadings(figure, []);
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
