// The tables of figures and of facts at the foot of the page. Their rows and words are the command's.
import { byId, distinct, fixed, html, show, swatch, table } from "./common.js";
import { data, namesOf, several, state } from "./state.js";

export function showFigures() {
  const columns = ["mean", "p50", "p95", "p99", "max"];
  const rows = data.metrics.flatMap(({ key, parent }) =>
    state.view.runs.filter((run) => run.metric_labels[key]).map((run) => [
      [several && swatch(run.colour), run.metric_labels[key],
        several && html("span", { class: "quiet run-name" }, ` ${run.name}`)],
      ...columns.map((column) => fixed((parent ? run.window[parent] : run.window)[key][column], 2)),
    ]));

  byId("figures").hidden = !rows.length;
  show("figure-table", table(
    [["Milliseconds"], ...columns.map((key) => [key, key === "p95" ? "number wide-only" : "number"])], rows));
}

export function showSystem() {
  const { runs } = state.view;
  // What runs have in common stands once.
  const rows = data.facts.map((label) => {
    const of = (run) => new Map([...run.window_facts, ...run.log_facts]).get(label);
    return [label, distinct(runs.map(of)).filter(Boolean).map((text) => {
      const names = namesOf(runs.filter((run) => of(run) === text));
      return html("p", {}, names && html("span", { class: "quiet" }, `${names}: `), text);
    })];
  });

  show("system-table", table([["", "quiet"], [""]], rows.filter(([, lines]) => lines.length)));
}
