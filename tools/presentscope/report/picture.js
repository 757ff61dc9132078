// A chart as a PNG file. It goes out alone, so it says what it shows, of which range, and with what doubts.
import { byId, html, paint, svg } from "./common.js";
import { drawing, label, paragraph, textWidth } from "./drawing.js";
import { data, ownName, state } from "./state.js";

const PICTURE_WIDTH = 1000, PICTURE_MARGIN = 24, PICTURE_SCALE = 2, HEADING_SIZE = 17;
const KEY_INDENT = 16, KEY_SPACING = 18;

function caption(figure) {
  const range = figure.classList.contains("plot") ? state.range : state.view.range;
  const usesDisplayTimes = !figure.matches("#presented-rates, .sensor, #distributions [id^=frame-time]");
  return [byId("title").textContent, ownName, byId("system-line").textContent,
    range ? `${range[0]} s to ${range[1]} s` : data.part,
    usesDisplayTimes && state.view.runs.some((run) => run.window.latency_is_estimate) && "display times are estimates",
    usesDisplayTimes && state.view.runs.some((run) => run.window.latency_is_lower_bound) && "latency is at least this",
    !byId("simulated").hidden && "simulated display"].filter(Boolean).join(" · ");
}

function drawKey(legend, from) {
  let x = 0, top = from, bottom = from;

  const nodes = legend.map(({ colour, symbol, name }) => {
    const width = KEY_INDENT + textWidth(name);
    if (x > 0 && x + width > PICTURE_WIDTH) [x, top] = [0, bottom];

    const words = paragraph(x + KEY_INDENT, top, PICTURE_WIDTH - KEY_INDENT, name);
    const sign = symbol ? label(x + 5, top + 12, symbol) : svg("rect", { x, y: top + 2, width: 10, height: 10, rx: 2 });
    sign.setAttribute("fill", paint(colour));
    x += width + KEY_SPACING;
    bottom = words.bottom;
    return [sign, words.nodes];
  });
  return { nodes, bottom };
}

export function compose(figure, { title, legend, warning, remark, draw }) {
  const parts = [paragraph(0, 0, PICTURE_WIDTH, title, true, HEADING_SIZE)], picture = draw(PICTURE_WIDTH);

  for (const text of [caption(figure), warning, remark].filter(Boolean))
    parts.push(paragraph(0, parts.at(-1).bottom + 2, PICTURE_WIDTH, text, text === warning));
  parts.push(drawKey(legend, parts.at(-1).bottom + 6));

  const top = parts.at(-1).bottom + 6, width = PICTURE_WIDTH + 2 * PICTURE_MARGIN;
  const height = top + Number(picture.getAttribute("height")) + 2 * PICTURE_MARGIN;
  picture.setAttribute("y", top);
  return drawing(width, height, svg("rect", { width, height, fill: paint("card") }),
    svg("g", { transform: `translate(${PICTURE_MARGIN} ${PICTURE_MARGIN})` }, parts.map(({ nodes }) => nodes), picture));
}

export async function savePicture(figure, chart) {
  const composed = compose(figure, chart), theme = getComputedStyle(document.documentElement);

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
