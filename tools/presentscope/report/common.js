// Text from a log only ever becomes a text node, never markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const runs = data.runs;
const several = runs.length > 1;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const swatch = (name) => html("span", { class: "swatch", style: `background: var(--${name})` });
const runLabel = (run) => [swatch(run.colour), run.name];
const legend = (entries) =>
  html("div", { class: "legend" }, entries.map(([name, text]) => html("span", {}, swatch(name), text)));

const fixed = (value, digits) => (value === undefined ? undefined : value.toFixed(digits));
const whole = (value) => value?.toLocaleString("en");
const short = (value) => String(Number(value.toPrecision(8)));
const capital = (text) => text[0].toUpperCase() + text.slice(1);

// `columns` are [heading, class]; a row's cells are text or lists of nodes.
function table(columns, rows) {
  const cell = (tag, content, i) => html(tag, { class: columns[i][1] ?? "" }, content);
  const headings = columns.map(([heading], i) => cell("th", heading, i));
  return html("table", {},
    columns.some(([heading]) => heading) && html("thead", {}, html("tr", {}, headings)),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map((c, i) => cell("td", c, i))))));
}

function roundTicks(low, high, most) {
  const rough = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count > 0 ? count : 0 }, (_, i) => (first + i) * step);
}

runs.forEach((run, i) => {
  const stem = run.file.replace(/\.jsonl$/, "");
  const repeated = runs.filter((other) => other.file === run.file).length > 1;
  run.name = repeated ? `${stem} (${i + 1})` : stem;
  run.colour = `run${i}`;
});
