// Holding what is typed to its rule, and a form's sheets to their checks, and finding twins among them.

import { coalesced, post } from "../api.js";
import { tidied } from "./item.js";
import { rulesIn, withSetup } from "./setup.js";
import { setTwins, settings, sheetAt, sheets } from "./stack.js";
import { recordAt, write } from "./storage/store.js";

const saidOf = new WeakMap();
let compared = ""; // the readings among which twins were last looked for

/** For each of a sheet's fields, what a person has said that it holds, or else null. */
function said(sheet) {
  if (!saidOf.has(sheet)) saidOf.set(sheet, JSON.stringify(sheet.fields.map(({ isSaid, text }) => (isSaid ? text : null))));
  return saidOf.get(sheet);
}

const isDue = (sheet) => sheet.review && said(sheet) !== (sheet.review.said ?? JSON.stringify(sheet.fields.map(() => null)));

const marked = () => sheets().filter(({ reading }) => reading?.fingerprint);

const namesOf = (some) => some.map(({ reading }) => reading.id).join();

export const isReviewing = () => sheets().some(isDue) || namesOf(marked()) !== compared;

async function reviewSheet(sheet) {
  const [own, { id, fields }] = [settings(), sheet.reading];
  const review = await withSetup(own, () => post(`setups/${own.id}/review`, { fields, said: JSON.parse(said(sheet)) }));
  if (sheetAt(sheet.id)?.reading?.id === id) write([[`${sheet.id}/review`, { ...review, reading: id, said: said(sheet) }]]);
}

/** The answer joins the correction, unless that has changed meanwhile. */
export async function vet({ id, sheet, name }) {
  const [own, item] = [settings(), sheetAt(sheet.id)?.items.find((each) => each.name === name)];
  const text = recordAt(id)?.text;
  if (!item || text === undefined || !(own.form || rulesIn(own).length)) return;
  const objection = await withSetup(own, () => post(`setups/${own.id}/objection`, { text: tidied(text), ...item.ruledBy }));
  if (objection && recordAt(id)?.text === text) write([[id, { ...recordAt(id), objection, setup: own.id }]]);
}

async function findTwins(some) {
  const found = some.length > 1 ? await post("twins", some.map(({ reading }) => reading.fingerprint)) : [];
  compared = namesOf(some);
  setTwins(new Map(found.map((index, own) => [some[own].id, some[index]?.id])));
}

export const review = coalesced(async () => {
  while (isReviewing()) {
    const sheet = sheets().find(isDue);
    await (sheet ? reviewSheet(sheet) : findTwins(marked()));
  }
});
