// Drawing the tab again, at most once however many things have just changed.

import { onChange } from "./storage/store.js";

const painters = [];
let isDue = false;

export const onRedraw = (painter) => painters.push(painter);

export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const painter of painters) painter();
  });
}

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
