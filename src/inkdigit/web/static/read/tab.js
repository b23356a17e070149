// The Read tab: which pages there are, and which page and number are in hand.

import { $, counted, write } from "../dom.js";
import { onDrawnBox, stopAdding } from "./adding.js";
import { focusChecker, isChecking, onCheck, showChecker } from "./checker.js";
import { offerDownloads } from "./downloads.js";
import { showNumbers } from "./numbers.js";
import { showPicture } from "./picture.js";
import { loadSheets } from "./sheet.js";
import { removePages } from "./store.js";
import { onUpload } from "./uploads.js";

let sheets = [];
let sheet = null;
let item = null;

const isDoubtful = (item) => item.state === "doubtful";
const firstOf = (sheet) => sheet?.items.find(isDoubtful) ?? sheet?.items.find((item) => item.text);

export async function enter() {
  sheets = await loadSheets();
  const kept = sheets.find(({ id }) => id === sessionStorage.getItem("page")) ?? sheets[0];
  take(kept, kept?.items.find(({ id }) => id === item?.id) ?? firstOf(kept));
}

function take(newSheet, newItem = firstOf(newSheet)) {
  if (item?.isAdded && !item.text && item.id !== newItem?.id) item.reset(); // it was never filled in
  [sheet, item] = [newSheet, newItem];
  sessionStorage.setItem("page", sheet?.id);
  stopAdding();
  show();
  showChecker(item);
}

function select(chosen) {
  take(chosen?.sheet ?? sheet, chosen);
  focusChecker();
}

function show() {
  $("#drop-zone").hidden = Boolean(sheet);
  $("#desk").hidden = !sheet;
  if (!sheet) return;
  const doubts = sheets.map(({ items }) => items.filter(isDoubtful).length);
  const label = ({ title, error }, index) =>
    title + (error ? " (not read)" : doubts[index] ? ` (${doubts[index]} to check)` : "");
  $("#sheet").replaceChildren(...sheets.map((each, index) => new Option(label(each, index))));
  $("#sheet").selectedIndex = sheets.indexOf(sheet);
  $("#remove-sheets").hidden = sheets.length < 2;
  const left = doubts.reduce((total, count) => total + count, 0);
  write($("#to-check"), left ? `${counted(left, "doubtful number")} to check` : "Nothing doubtful is left");
  $("#to-check").className = left ? "doubtful" : "checked";
  showPicture(sheet, item, select);
  showNumbers(sheet, item, select);
}

/** To the next wanted number in this direction, over all the pages and round again. */
function step(direction, isWanted) {
  const all = sheets.flatMap(({ items }) => items);
  if (direction < 0) all.reverse();
  const index = all.indexOf(item);
  select([...all.slice(index + 1), ...all.slice(0, index + 1)].find(isWanted) ?? item);
}

async function remove(gone) {
  const checked = gone.flatMap(({ items }) => items).filter(({ correction }) => correction).length;
  const question = `Remove ${counted(gone.length, "page")}, with ${counted(checked, "checked number")}?`;
  if (checked && !confirm(question)) return;
  await removePages(gone.map(({ id }) => id));
  item = null;
  await enter();
}

onCheck({
  changed: show,
  // A doubt that has been settled is still a stop on the way back, in case of a slip.
  stepDoubts: (direction) => step(direction, direction > 0 ? isDoubtful : ({ reading }) => !reading.sure),
  stepNumbers: (direction) => step(direction, () => true),
  reset: () => {
    item.reset();
    select(item.isAdded ? firstOf(sheet) : item);
  },
});
onDrawnBox((box) => select(sheet.add(box)));
onUpload((added, isFirst) => {
  if (!sheets.some(({ id }) => id === added.id)) sheets.push(added);
  if (!isFirst || isChecking()) return show(); // a keystroke must not land on another number
  take(sheets.find(({ id }) => id === added.id));
  if (matchMedia("(pointer: fine)").matches) focusChecker(); // on a phone, a keyboard would hide the page
});
offerDownloads(() => sheets);

$("#sheet").onchange = ({ target }) => take(sheets[target.selectedIndex]);
$("#remove-sheet").onclick = () => remove([sheet]);
$("#remove-sheets").onclick = () => remove(sheets);
addEventListener("storage", enter); // another window has made a correction
