// Asks worker.js for the figures of a range. One question is open at a time.
import { byId } from "./common.js";

let worker = null, rangeInWorker = null;

// The frames come last in the file, so that the page is drawn before they are read.
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

const pieces = (name) => [...document.getElementsByClassName(name)].map((node) => node.dataset.base64);

async function ask(name, ...values) {
  await parsed;
  const setUp = worker ? null : { code: pieces("engine"), pack: pieces("pack") };
  if (setUp?.code.length === 0) throw new Error("this presentscope was built without WebAssembly");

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
  rangeInWorker = null;
  const view = await ask("view_of_range", ...(range ?? [0, Infinity]));
  rangeInWorker = String(range);
  return view;
}

export async function computeHitch(range, run, index) {
  if (rangeInWorker !== String(range)) await computeView(range);
  return ask("hitch_in_view", run, index);
}
