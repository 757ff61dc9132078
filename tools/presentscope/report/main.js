// Puts the page together, and keeps it in step with the chosen range and hitch.
import { redrawCharts, redrawForPrint } from "./chart.js";
import { showBudget, showDistributions, showRates } from "./charts.js";
import { byId } from "./common.js";
import { showComparison } from "./comparison.js";
import { setUpHitches, showHitch, showHitchTable } from "./hitches.js";
import { showMarks } from "./marks.js";
import { showHeading, showOverview, showStatus } from "./overview.js";
import { reveal, withoutMoving } from "./scrolling.js";
import { changes, followAddress, state } from "./state.js";
import { showFigures, showSystem } from "./tables.js";
import { setUpTimeline, showRangeFields, showTimeline } from "./timeline.js";

function showView() {
  showOverview();
  showComparison();
  showRates();
  showHitchTable();
  showBudget();
  showDistributions();
  showFigures();
  showSystem();
}

const theme = document.documentElement.classList, prefersDark = matchMedia("(prefers-color-scheme: dark)");
theme.toggle("dark", prefersDark.matches);
prefersDark.onchange = () => theme.toggle("dark", prefersDark.matches);
byId("theme").onclick = () => theme.toggle("dark");

const reactions = {
  range: [showRangeFields, showTimeline, showStatus],
  view: [showView],
  search: [showStatus],
  refusal: [showStatus],
  hitch: [showTimeline, showHitch, showStatus],
};
for (const [change, listeners] of Object.entries(reactions))
  changes.addEventListener(change, (event) => withoutMoving(() => listeners.forEach((listener) => listener(event))));

// A hitch in an address that someone gave is brought into sight. Back and a reload keep their own place.
function openAddress() {
  const isNew = history.state === null;

  followAddress();
  if (isNew && state.choice) changes.addEventListener("hitch", () => reveal(byId("hitch")), { once: true });
}

showHeading();
showMarks();
showView();
setUpHitches();
setUpTimeline();
openAddress();

addEventListener("hashchange", openAddress);
addEventListener("beforeprint", redrawForPrint);
addEventListener("afterprint", redrawCharts);
addEventListener("resize", redrawCharts);
addEventListener("DOMContentLoaded", () => {
  redrawCharts(); // a scroll bar may have come since the first were drawn
  document.body.dataset.readyMs = Math.round(performance.now());
});
