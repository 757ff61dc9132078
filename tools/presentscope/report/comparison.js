// Each group against the first, as `presentscope compare` judges it.
import { byId, coloured, distinct, fixed, html, show, table } from "./common.js";
import { data, groups, several, state } from "./state.js";

const signed = (value, digits) => value !== undefined &&
  (Number(fixed(value, digits)) === 0 ? fixed(0, digits) : (value > 0 ? "+" : "") + fixed(value, digits));

// The lows are of displayed frames where all runs have their times, and the bars show both kinds.
function unitOf(key) {
  const series = distinct(state.view.runs.map((run) => run.low_series));
  if (!key.startsWith("low_") || !series.every(Boolean)) return data.figures[key].unit;
  return `${series.length === 1 ? series[0] : "presented"} fps`;
}

function meanOf(group, key, value) {
  const isBound = key.includes("latency") && value !== undefined &&
    state.view.runs.some((run) => run.group === group && run.window.latency_is_lower_bound);
  return isBound ? `at least ${fixed(value, 2)}` : fixed(value, 2);
}

function differenceRow([key, { a, b, difference, percent, interval, verdict, label, need }], group) {
  return [
    [data.figures[key].label, html("span", { class: "quiet" }, ` ${unitOf(key)}`)],
    meanOf(0, key, a), meanOf(group, key, b),
    signed(difference, 2), percent !== undefined && `${signed(percent, 1)}%`,
    interval,
    [html("span", { class: verdict ?? "" }, label), need && html("p", { class: "quiet" }, `needs ${need}`)],
  ];
}

function pair({ confidence, groups: judged }, i) {
  const heading = (k) => [coloured(groups[k]), judged[k].runs.length > 1 && html("p", {}, `mean of ${judged[k].runs.length}`)];
  const all = Object.entries(judged[i].figures), lacks = ([, { outcome }]) => outcome === "not_measured";
  const lacking = all.filter(lacks).map(([key]) => data.figures[key].label);

  return html("div", { class: "pair" },
    html("h2", {}, coloured(groups[i]), " against ", coloured(groups[0])),
    html("p", { class: "answer" }, judged[i].answer),
    html("div", { class: "scroll" }, table(
      [["Figure"], [heading(0), "number"], [heading(i), "number"], ["Difference", "number wide-only"], ["Percent", "number"],
        [`${100 * confidence}% interval`, "number interval"], ["Finding"]],
      all.filter((entry) => !lacks(entry)).map((entry) => differenceRow(entry, i)))),
    lacking.length && html("p", { class: "quiet" }, `Only one side measured these: ${lacking.join(", ")}.`));
}

export function showComparison() {
  const { comparison } = state.view;

  byId("comparison").hidden = !several;
  show("differences", groups.length > 1 && (comparison
    ? [groups.slice(1).map((_, i) => pair(comparison, i + 1)), html("p", { class: "quiet" }, comparison.notes.join(" "))]
    : html("p", {}, "The runs cannot be compared, because one of them has no frames here.")));
}
