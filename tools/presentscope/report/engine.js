// Asks worker.js for the figures of a range. One question is open at a time.
import { byId } from "./common.js";

let worker = null, rangeInWorker = null;

// The frames come last in the file, so that the page is drawn before they are read.
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

async function ask(name, ...values) {
  await parsed;
  if (!byId("pack")) throw new Error("this presentscope was built without WebAssembly");
  const setUp = worker ? null : { code: byId("engine").dataset.base64, pack: byId("pack").dataset.base64 };

  worker ??= new Worker(URL.createObjectURL(new Blob([byId("worker").text], { type: "text/javascript" })));
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data: { answer, error } }) => (error ? reject(new Error(error)) : resolve(answer));
    worker.onerror = () => {
      worker = null;
      reject(new Error("the browser does not let this page start a worker"));
    };
    worker.postMessage({ setUp, name, values });
  });
}

// A range is [from, to] in seconds, or null for all of the report.
export async function computeView(range) {
  const view = await ask("view_of_range", ...(range ?? [0, Infinity]));
  rangeInWorker = String(range);
  return view;
}

export async function computeHitch(range, run, index) {
  if (rangeInWorker !== String(range)) await computeView(range);
  return ask("hitch_in_view", run, index);
}
