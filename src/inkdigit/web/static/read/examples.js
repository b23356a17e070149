// The checked numbers that the reader can learn from, each with its crop.

import { centreOf, cornersOf, holds } from "./corners.js";
import { encoded, example } from "./crops.js";
import { isNumber } from "./item.js";
import { sheets } from "./stack.js";

const LONGEST = 24; // characters that fine-tuning takes in a label
const found = new WeakMap();

/** A box that was deleted in favour of another does hold writing, so it must not teach "none". */
function teachableIn({ items }) {
  const inkOf = (item) => (item.ink ? cornersOf(item.ink) : item.corners);
  const overlap = (a, b) => holds(a, centreOf(b)) || holds(b, centreOf(a));
  const isBlank = (item) => !item.text && !items.some((other) => other.text && overlap(inkOf(other), inkOf(item)));
  return items.filter((item) => item.state === "checked" && ((isNumber(item.text) && item.text.length <= LONGEST) || isBlank(item)));
}

export function teachable() {
  for (const sheet of sheets()) if (!found.has(sheet)) found.set(sheet, teachableIn(sheet));
  return sheets().flatMap((sheet) => found.get(sheet));
}

/** Not all at once, so that few pages' pictures are in memory at a time. */
export async function inTurn(things, job) {
  const results = [];
  for (const thing of things) results.push(await job(thing));
  return results;
}

export const examplesOf = (items) => inTurn(items, async (item) => ({ text: item.text, crop: encoded(await example(item), "image/png") }));
