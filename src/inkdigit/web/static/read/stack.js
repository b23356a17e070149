// All the sheets, in the order in which they came. Only those that change are made anew.

import { Sheet } from "./sheet.js";
import { edit } from "./storage/history.js";
import { keysUnder, onChange, parentOf, recordAt } from "./storage/store.js";

const DEFAULT_SETTINGS = { id: "default", patterns: [], words: false };
const made = new Map();
let list = null;
let queue = null;
let names = null;
let twins = new Map();

export const settings = () => recordAt("settings") ?? DEFAULT_SETTINGS;

/** Files of one name, such as a camera gives, are numbered. */
function numberedNames() {
  const groups = Map.groupBy(keysUnder("files"), (file) => recordAt(file).name);
  return new Map([...groups].flatMap(([name, files]) => files.map((file, index) => [file, index ? `${name} (${index + 1})` : name])));
}

const nameOf = (file) => (names ??= numberedNames()).get(file);

export function sheetAt(id) {
  if (!recordAt(id) || !recordAt(parentOf(id))) return undefined;
  if (!made.has(id)) made.set(id, new Sheet(id, settings(), nameOf(parentOf(id))));
  return made.get(id);
}

const pagesOf = (file) => keysUnder(file).filter((key) => key !== `${file}/source`);

export const sheets = () => (list ??= keysUnder("files").flatMap(pagesOf).map(sheetAt));

/** The files that still have pages to be read. */
export const waitingFiles = () => keysUnder("files").filter((file) => recordAt(`${file}/source`));

/** An earlier photo of the very same sheet. */
export const twinOf = (sheet) => sheetAt(twins.get(sheet.id));

export function setTwins(found) {
  [twins, queue] = [found, null];
}

/** Over all sheets, the likeliest errors first. */
export const doubts = () => (queue ??= sheets().flatMap((sheet) => (twinOf(sheet) ? [] : sheet.doubts)).sort((a, b) => a.confidence - b.confidence));

export function removeSheets(gone) {
  const ids = new Set(gone.map(({ id }) => id));
  const emptied = [...new Set([...ids].map(parentOf))].filter((file) => keysUnder(file).every((key) => ids.has(key)));
  edit("the removal", [...ids, ...emptied].map((key) => [key, undefined]));
}

onChange((keys) => {
  list = queue = null;
  if (keys.includes("settings")) made.clear();
  if (keys.some((key) => parentOf(key) === "files")) {
    names = null;
    for (const [id, { file }] of made) if (file !== nameOf(parentOf(id))) made.delete(id);
  }
  for (const key of keys) made.delete(key.split("/").slice(0, 3).join("/"));
});
