// Drawing the tab again, at most once however many things have just changed.

import { onChange } from "./storage/store.js";

const LONGEST_CLICK = 600; // milliseconds
const painters = [];
let isDue = false;
let pressed = null; // a timer, while a click is under way

export const onRedraw = (painter) => painters.push(painter);

export function redraw() {
  isDue = true;
  queueMicrotask(paint);
}

function paint() {
  if (!isDue || pressed) return;
  isDue = false;
  for (const painter of painters) painter();
}

function release() {
  pressed = clearTimeout(pressed);
  paint();
}

// A click would be lost if its element were replaced between the press and the release.
addEventListener("mousedown", () => (pressed ??= setTimeout(release, LONGEST_CLICK)), { capture: true });
addEventListener("click", release);
addEventListener("keydown", release, { capture: true });

/** Wraps a painter so that it does nothing when it is given the same things as last time. */
export function whenChanged(painter) {
  let last = null;
  return (...things) => {
    if (last?.length === things.length && things.every((thing, index) => thing === last[index])) return;
    last = things;
    painter(...things);
  };
}

onChange(redraw);
