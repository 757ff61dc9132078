// Each group against the first, as `presentscope compare` judges it.
import { byId, coloured, fixed, html, show, table } from "./common.js";
import { data, groups, several, state } from "./state.js";

const signed = (value, digits) => value !== undefined && (value > 0 ? "+" : "") + fixed(value, digits);

function differenceRow([key, difference]) {
  const { label, unit } = data.figures[key], { a, b, percent, low, high, verdict } = difference;
  const change = signed(difference.difference, 2);

  return [
    [label, html("span", { class: "quiet" }, ` ${unit}`)], fixed(a, 2), fixed(b, 2),
    change, percent !== undefined && `${signed(percent, 1)}%`,
    low !== undefined && `${signed(low, 2)} to ${signed(high, 2)}`,
    [html("span", { class: verdict ?? "" }, difference.label),
      difference.need && html("span", { class: "quiet wide-only" }, ` (${difference.need})`)],
  ];
}

function pair({ confidence, groups: judged }, i) {
  const heading = (k) => [coloured(groups[k]), judged[k].runs.length > 1 && ` (${judged[k].runs.length} runs)`];

  return html("div", { class: "pair" },
    html("h2", {}, coloured(groups[i]), " against ", coloured(groups[0])),
    html("p", { class: "answer" }, judged[i].answer),
    html("div", { class: "scroll" }, table(
      [["Figure"], [heading(0), "number"], [heading(i), "number"], ["Difference", "number"], ["Percent", "number"],
        [`${100 * confidence}% interval`, "number"], ["Verdict"]],
      Object.entries(judged[i].figures).map(differenceRow))));
}

export function showComparison() {
  const { comparison } = state.view;

  byId("comparison").hidden = !several;
  show("differences", groups.length > 1 && (comparison
    ? [groups.slice(1).map((_, i) => pair(comparison, i + 1)), html("p", { class: "quiet" }, comparison.notes.join(" "))]
    : html("p", {}, "The runs cannot be compared, because one of them has no frames here.")));
}
