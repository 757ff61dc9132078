// Keeps what the reader last used in its place on the screen, while the page above it grows and shrinks.
import { byId } from "./common.js";

let heldPart = null;

for (const type of ["pointerdown", "keydown"])
  addEventListener(type, ({ target }) => { heldPart = target.closest?.(".buttons, .plot, .scroll"); }, true);

export function reveal(node, block = "start") {
  node.scrollIntoView({ block });
  heldPart = node;
}

export function withoutMoving(change) {
  const before = heldPart?.getBoundingClientRect(), spacer = byId("spacer").style;

  change();
  if (!(before?.height && before.bottom > 0 && before.top < innerHeight && heldPart.offsetHeight)) return;
  const shift = () => heldPart.getBoundingClientRect().top - before.top;
  spacer.height = 0;
  scrollBy(0, shift());
  // At either end of the page there may be no room to scroll.
  if (shift() < -1) spacer.height = `${-shift()}px`;
}
