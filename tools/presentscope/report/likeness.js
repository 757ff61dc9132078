// Latencies that end at different points cannot be compared, so they never share a chart.
import { distinct } from "./common.js";
import { data, wholeView } from "./state.js";

// The sets of runs that may share a chart of these metrics. Where there are several, each has
// words for its title, a suffix for its id, and a warning.
export function likeRuns(...keys) {
  const endOf = (run) => keys.map((key) => run.ends[key]).find(Boolean);
  const ends = distinct(wholeView.runs.map(endOf)).filter(Boolean);

  if (ends.length < 2) return [{ has: () => true, words: "", suffix: "" }];
  return ends.map((end, i) => ({
    has: ({ index }) => endOf(wholeView.runs[index]) === end,
    words: ` ${end}`, suffix: i ? `-${i + 1}` : "", warning: data.unlike_notice,
  }));
}
