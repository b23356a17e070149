// Holding a form's sheets to their checks again as values are corrected, and finding twins among them.

import { coalesced, post } from "../api.js";
import { withSetup } from "./setup.js";
import { settings, sheetAt, sheets } from "./stack.js";
import { write } from "./storage/store.js";

const saidOf = new WeakMap();
let twins = { of: "", earlier: new Map() };

/** For each of a sheet's fields, what a person has said that it holds, or else null. */
function said(sheet) {
  if (!saidOf.has(sheet)) saidOf.set(sheet, JSON.stringify(sheet.fields.map(({ isSaid, text }) => (isSaid ? text : null))));
  return saidOf.get(sheet);
}

const isDue = (sheet) => sheet.review && said(sheet) !== (sheet.review.said ?? JSON.stringify(sheet.fields.map(() => null)));

const marked = () => sheets().filter(({ reading }) => reading?.fingerprint);

const namesOf = (some) => some.map(({ reading }) => reading.id).join();

export const isReviewing = () => sheets().some(isDue) || namesOf(marked()) !== twins.of;

/** An earlier photo of the very same sheet. */
export const twinOf = (sheet) => sheetAt(twins.earlier.get(sheet.id));

async function reviewSheet(sheet) {
  const [own, { id, fields }] = [settings(), sheet.reading];
  const review = await withSetup(own, () => post(`setups/${own.id}/review`, { fields, said: JSON.parse(said(sheet)) }));
  if (sheetAt(sheet.id)?.reading?.id === id) write([[`${sheet.id}/review`, { ...review, reading: id, said: said(sheet) }]]);
}

async function findTwins(some) {
  const found = some.length > 1 ? await post("twins", some.map(({ reading }) => reading.fingerprint)) : [];
  twins = { of: namesOf(some), earlier: new Map(found.map((index, own) => [some[own].id, some[index]?.id])) };
}

export const review = coalesced(async () => {
  while (isReviewing()) {
    const sheet = sheets().find(isDue);
    await (sheet ? reviewSheet(sheet) : findTwins(marked()));
  }
});
