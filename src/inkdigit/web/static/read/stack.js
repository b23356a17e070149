// All the sheets, in the order in which they came. Only those that change are made anew.

import { Sheet } from "./sheet.js";
import { edit } from "./storage/history.js";
import { keysUnder, onChange, parentOf, recordAt } from "./storage/store.js";

const DEFAULT_SETTINGS = { id: "default", patterns: [], words: false };
const made = new Map();
let list = null;
let queue = null;

export const settings = () => recordAt("settings") ?? DEFAULT_SETTINGS;

export function sheetAt(id) {
  if (!recordAt(id) || !recordAt(parentOf(id))) return undefined;
  if (!made.has(id)) made.set(id, new Sheet(id, settings()));
  return made.get(id);
}

const pagesOf = (file) => keysUnder(file).filter((key) => key !== `${file}/source`);

export const sheets = () => (list ??= keysUnder("files").flatMap(pagesOf).map(sheetAt));

/** The files that still have pages to be read. */
export const waitingFiles = () => keysUnder("files").filter((file) => recordAt(`${file}/source`));

/** Over all sheets, the likeliest errors first. */
export const doubts = () => (queue ??= sheets().flatMap((sheet) => sheet.doubts).sort((a, b) => a.confidence - b.confidence));

export function removeSheets(gone) {
  const ids = new Set(gone.map(({ id }) => id));
  const emptied = [...new Set([...ids].map(parentOf))].filter((file) => keysUnder(file).every((key) => ids.has(key)));
  edit("the removal", [...ids, ...emptied].map((key) => [key, undefined]));
}

onChange((keys) => {
  list = queue = null;
  if (keys.includes("settings")) made.clear();
  for (const key of keys) made.delete(key.split("/").slice(0, 3).join("/"));
});
