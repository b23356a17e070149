// The checked numbers that the reader can learn from, each with its crop.

import { encoded, example } from "./crops.js";
import { sheets } from "./stack.js";

const found = new WeakMap();

const teachableIn = ({ items }) => items.filter(({ state, cell }) => state === "checked" && cell.is_example);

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
