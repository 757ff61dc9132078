// Building the page. Text from a log only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Replaces what an element holds, and hides it if that is nothing.
export function show(id, ...children) {
  byId(id).replaceChildren();
  byId(id).hidden = !fill(byId(id), {}, children).firstChild;
}

// `name` is one of the style sheet's colours.
export const paint = (name) => `var(--${name})`;
export const swatch = (name) => html("span", { class: "swatch", style: `background: ${paint(name)}` });
export const coloured = ({ colour, name }) => [swatch(colour), name];

// An exact half goes to the even digit, as it does in the sentences that come from C.
export const fixed = (value, digits) => (Number.isInteger(value * 2 ** (digits + 1))
  ? value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits,
    useGrouping: false, roundingMode: "halfEven" })
  : value?.toFixed(digits));
export const withUnit = (text, unit) => text && (unit ? `${text} ${unit}` : text);
export const whole = (value) => value?.toLocaleString("en");
export const short = (value) => String(Number(value.toPrecision(10)));
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const sum = (values) => values.reduce((a, b) => a + b, 0);
export const distinct = (values) => [...new Set(values)];

// `columns` are [heading, class]; a row's cells are text or lists of nodes. A column with nothing
// in it is left out.
export function table(columns, rows) {
  const kept = columns.map((_, i) => i).filter((i) => rows.some((row) => row[i]));
  const line = (tag, cells) =>
    html("tr", {}, kept.map((i) => html(tag, { class: columns[i][1] ?? "" }, cells[i])));
  return html("table", {},
    columns.some(([heading]) => heading) && html("thead", {}, line("th", columns.map(([heading]) => heading))),
    html("tbody", {}, rows.map((row) => line("td", row))));
}
