// What the browser keeps: records in IndexedDB, mirrored in memory and in every open tab.
//
// Keys are paths, and deleting one deletes all that lie under it. In storage format 3 they are:
//   settings                    what sheets are read with: a form, patterns, a learned model
//   learning                    that the reader was set to learn, until the outcome is told
//   draft                       the form that is being edited
//   rows                        which sheets are twins, or pages of one copy of the form
//   files/FILE                  a file's name, and how many of its pages are done, and then its `original` bytes
//   files/FILE/source           its bytes, until they all are
//   files/FILE/PAGE             a page's picture, or why there is none
//   files/FILE/PAGE/table       its reading without a form, whose `pages` are Python's Page
//   files/FILE/PAGE/form        its reading with one, with a Page for each sheet in the picture
//   files/FILE/PAGE/view-N      the row that its Nth sheet begins, as the server last worked it out
//   files/FILE/PAGE/at-CORNERS  a Correction; each has its own key, so that tabs overwrite no other

import { complain } from "../../messages.js";
import { changesFromFormat2, forgetFormat1, recordsOfFormat1 } from "./migration.js";

const FORMAT = 3;
const records = new Map();
const children = new Map();
const writtenAt = new Map(); // by key, this tab's count of writes when it last wrote there
const listeners = [];
const otherTabs = new BroadcastChannel("inkdigit");
let database = null;
let writes = 0;
let unsaved = 0;
let latest = 0;

export const parentOf = (key) => key.slice(0, Math.max(key.lastIndexOf("/"), 0));

export const recordAt = (key) => records.get(key);

export const keysUnder = (key) => [...(children.get(key) ?? [])].sort();

/** `listener` is given the keys that changed, and whether a person changed them in another tab. */
export const onChange = (listener) => listeners.push(listener);

/** Ids sort by age, and so keep files in the order in which they came. */
export function newId() {
  latest = Math.max(Date.now(), latest + 1);
  return `${latest}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(16)}`;
}

/** Sets each key to its value, or deletes it for undefined, all at once. Gives the way back. */
export function write(changes, { isEdit = false } = {}) {
  const all = new Map();
  const add = (key, value) => {
    all.set(key, value);
    if (value === undefined) keysUnder(key).forEach((child) => add(child, undefined));
  };
  for (const [key, value] of changes) add(key, value);
  const inverse = new Map([...all.keys()].map((key) => [key, records.get(key)]));
  const transaction = database.transaction("records", "readwrite");
  const store = transaction.objectStore("records");
  writes++;
  for (const [key, value] of all) {
    put(store, key, value);
    writtenAt.set(key, writes);
  }
  const keys = [...all.keys()];
  unsaved++;
  transaction.oncomplete = () => {
    unsaved--;
    otherTabs.postMessage({ keys, isEdit });
  };
  transaction.onabort = () => {
    unsaved--;
    complain(`The browser could not keep the last change (${transaction.error?.name}). Is its disk full?`);
    reload(keys, false);
  };
  transaction.commit(); // now, so that not even a reload can outrun it
  mirror(all, false);
  return inverse;
}

/** Waits for all that was written so far. */
export const saved = () => outcome(database.transaction("records").objectStore("records").count(""));

function mirror(changes, isOthersEdit) {
  for (const [key, value] of changes) {
    const parent = parentOf(key);
    if (!children.has(parent)) children.set(parent, new Set());
    children.get(parent)[value === undefined ? "delete" : "add"](key);
    if (value === undefined) records.delete(key);
    else records.set(key, value);
  }
  for (const listener of listeners) listener([...changes.keys()], isOthersEdit);
}

async function reload(keys, isOthersEdit) {
  const [began, store] = [writes, database.transaction("records").objectStore("records")];
  const found = await Promise.all(keys.map(async (key) => [key, await outcome(store.get(key))]));
  mirror(new Map(found.filter(([key]) => !(writtenAt.get(key) > began))), isOthersEdit);
}

const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** One transaction, so the old pages stay as they were unless all of them are carried over. */
async function upgrade({ oldVersion, target: { result, transaction } }) {
  const store = oldVersion < 2 ? result.createObjectStore("records") : transaction.objectStore("records");
  try {
    if (oldVersion === 1) {
      for (const [key, value] of recordsOfFormat1(await outcome(transaction.objectStore("pages").getAll()))) store.put(value, key);
      result.deleteObjectStore("pages");
    }
    for (const [key, value] of changesFromFormat2(await contentsOf(store))) put(store, key, value);
  } catch (error) {
    transaction.abort();
    throw error;
  }
}

const put = (store, key, value) => (value === undefined ? store.delete(key) : store.put(value, key));

async function contentsOf(store) {
  const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(outcome));
  return new Map(keys.map((key, index) => [key, values[index]]));
}

async function open() {
  const request = indexedDB.open("inkdigit", FORMAT);
  request.onupgradeneeded = upgrade;
  request.onblocked = () => complain("Close the tabs that have an older inkdigit open, and your sheets will appear.");
  database = await outcome(request).catch((error) => {
    throw new Error(`The browser's storage, where sheets are kept, cannot be opened: ${error.message}`);
  });
  database.onversionchange = () => location.reload();
  forgetFormat1();
  otherTabs.onmessage = ({ data }) => reload(data.keys, data.isEdit);
  mirror(await contentsOf(database.transaction("records").objectStore("records")), false);
}

/** Without making a store where there is none. */
export const isStored = async () => (await indexedDB.databases()).some(({ name }) => name === "inkdigit");

let opening = null;
export const opened = () => (opening ??= open());

addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
