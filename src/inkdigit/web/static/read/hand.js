// Which sheet and which number are in hand, and the way through the queue of doubts.

import { redraw } from "./screen.js";
import { doubts, sheetAt, sheets } from "./stack.js";

const skipped = new Set(); // they wait until the other doubts are done
let picked = null; // the sheet that a person went to, whose doubts therefore come first
let trail = []; // the way back, in case of a slip
let held = { sheetId: sessionStorage.getItem("page") };

export const current = (item) => item && (sheetAt(item.sheet.id) === item.sheet ? item : sheetAt(item.sheet.id)?.counterpartOf(item));

/** `turn` is new each time that something is taken, and `ink` is a box that was drawn for it. */
export function inHand() {
  held.item = current(held.item);
  return { ...held, sheet: sheetAt(held.sheetId) ?? sheets()[0] };
}

export function take(item, options = {}) {
  held = { item, sheetId: item?.sheet.id ?? held.sheetId, turn: Symbol(), ...options };
  sessionStorage.setItem("page", held.sheetId);
  redraw();
}

/** As `take`, and the keyboard goes there too. */
export const select = (item, options) => take(item, { wantsFocus: true, ...options });

/** As `select`, for an item that was clicked on its page. */
export function pick(item, options) {
  picked = item.sheet.id;
  select(item, options);
}

export function takeSheet(sheet) {
  picked = sheet.id;
  take(doubts().find((item) => item.sheet === sheet) ?? sheet.items.find(({ text }) => text), { sheetId: sheet.id });
}

function queue() {
  const rankOf = ({ id, sheet }) => (skipped.has(id) ? 2 : sheet.id === picked ? 0 : 1);
  return [0, 1, 2].flatMap((rank) => doubts().filter((other) => rankOf(other) === rank));
}

export const nextDoubt = () => queue()[0];

/** The doubts that follow the one in hand. */
export function upcoming() {
  const { item } = inHand();
  return queue().filter((other) => other !== item);
}

export function goToNextDoubt(options) {
  const { item } = inHand();
  if (item) trail = [...trail.slice(-500), item];
  if (item?.state === "doubtful") skipped.add(item.id);
  if (doubts().every((each) => skipped.has(each.id))) {
    skipped.clear();
    if (item?.state === "doubtful") skipped.add(item.id);
  }
  const next = upcoming()[0] ?? doubts()[0];
  if (next?.sheet.id !== picked) picked = null;
  select(next, options);
}

export function goBack() {
  let item = null;
  while (!item && trail.length) item = current(trail.pop());
  item ??= upcoming().at(-1) ?? inHand().item;
  if (item) skipped.delete(item.id);
  select(item);
}

/** To the next or the previous of these items, and round again. */
export function stepAmong(items, direction) {
  const index = items.indexOf(inHand().item);
  select(items.at(index < 0 ? Math.min(direction, 0) : (index + direction) % items.length));
}
