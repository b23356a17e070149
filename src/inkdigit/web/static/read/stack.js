// All the pictures, in the order in which they came, and their rows. Only what changes is made anew.

import { Photo } from "./photo.js";
import { Sheet } from "./sheet.js";
import { edit } from "./storage/history.js";
import { keysUnder, onChange, parentOf, recordAt } from "./storage/store.js";

const DEFAULT_SETTINGS = { id: "default", patterns: [], words: false };
const made = new Map(); // photos, by key
let rows = new Map(); // sheets, by id
let [photoList, sheetList, queue, names] = [];

export const settings = () => recordAt("settings") ?? DEFAULT_SETTINGS;

/** Files of one name, such as a camera gives, are numbered. */
function numberedNames() {
  const groups = Map.groupBy(keysUnder("files"), (file) => recordAt(file).name);
  return new Map([...groups].flatMap(([name, files]) => files.map((file, index) => [file, index ? `${name} (${index + 1})` : name])));
}

const nameOf = (file) => (names ??= numberedNames()).get(file);

export function photoAt(id) {
  if (!recordAt(id) || !recordAt(parentOf(id))) return undefined;
  if (!made.has(id)) made.set(id, new Photo(id, settings(), nameOf(parentOf(id))));
  return made.get(id);
}

const pagesOf = (file) => keysUnder(file).filter((key) => key !== `${file}/source`);

export const photos = () => (photoList ??= keysUnder("files").flatMap(pagesOf).map(photoAt));

export const parts = () => photos().flatMap((photo) => photo.parts);

/** As the server last arranged them. A sheet that it has not seen yet is a row of its own. */
function arrange() {
  const byId = new Map(parts().map((part) => [part.id, part]));
  const { form, rows: known = [] } = recordAt("rows") ?? {};
  const whole = form === settings().form?.id ? known.filter(({ ids }) => ids.every((id) => byId.has(id))) : [];
  const rowOf = new Map(whole.flatMap((row) => row.ids.map((id) => [id, row])));
  const found = [...new Set([...byId.keys()].map((id) => rowOf.get(id) ?? { ids: [id] }))].map(({ ids, twin }) => {
    const [old, own, title] = [rows.get(ids[0]), ids.map((id) => byId.get(id)), byId.get(twin)?.title];
    const isSame = old?.parts.length === own.length && own.every((part, index) => part === old.parts[index]) && old.twin === title;
    return isSame ? old : new Sheet(own, title, settings());
  });
  rows = new Map(found.map((sheet) => [sheet.id, sheet]));
  return found;
}

export const sheets = () => (sheetList ??= arrange());

export const sheetAt = (id) => sheets() && rows.get(id);

/** The files that still have pages to be read. */
export const waitingFiles = () => keysUnder("files").filter((file) => recordAt(`${file}/source`));

/** Over all sheets, the likeliest errors first. */
export const doubts = () => (queue ??= sheets().flatMap((sheet) => sheet.doubts).sort((a, b) => a.cell.rank - b.cell.rank));

export function removePhotos(gone) {
  const ids = new Set(gone.map(({ id }) => id));
  const emptied = [...new Set([...ids].map(parentOf))].filter((file) => keysUnder(file).every((key) => ids.has(key)));
  edit("the removal", [...ids, ...emptied].map((key) => [key, undefined]));
}

onChange((keys) => {
  photoList = sheetList = queue = null;
  if (keys.includes("settings")) made.clear();
  if (keys.some((key) => parentOf(key) === "files")) {
    names = null;
    for (const [id, { file }] of made) if (file !== nameOf(parentOf(id))) made.delete(id);
  }
  for (const key of keys) made.delete(key.split("/").slice(0, 3).join("/"));
});
