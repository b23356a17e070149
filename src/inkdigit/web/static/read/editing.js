// The buttons that mend a page: its turn, a table's area, and a table's rows and columns.

import { $, $$, write } from "../dom.js";
import { thingAt } from "./corners.js";
import { inHand, take, takeSheet } from "./hand.js";
import { readingKey } from "./photo.js";
import { readAgain, stamped } from "./reading.js";
import { review } from "./review.js";
import { redraw } from "./screen.js";
import { photoAt, settings } from "./stack.js";
import { edit } from "./storage/history.js";
import { viewer } from "./views/picture.js";

let isBusy = false;

/** If the item is a cell: the indices of its table, row and column. */
function placeOf(item) {
  for (const [table, rows] of (item?.sheet.tables ?? []).entries()) {
    const row = rows.findIndex((cells) => cells.includes(item));
    if (row >= 0) return { table, row, column: rows[row].indexOf(item) };
  }
  return null;
}

/** The cells of the row or the column at this place. */
const cellsAlong = ({ tables }, axis, { table, row, column }) => (axis === "row" ? tables[table][row] : tables[table].map((cells) => cells[column]));

export function showEditing(sheet, item) {
  const place = placeOf(item);
  $("#mend").hidden = !sheet.isMendable;
  $("#mend-tools").disabled = isBusy || sheet.photo.isStale || sheet.isAwaited;
  $("#mend-tools").ariaBusy = isBusy ? "true" : null;
  for (const button of $$("#mend [data-change]")) {
    const [{ change }, { axis }] = [button.dataset, button.parentElement.dataset];
    const isLast = place && cellsAlong(sheet, axis === "row" ? "column" : "row", place).at(-1) === item;
    button.disabled = change === "split" ? !sheet.tables.length : !place || (change === "merge" && isLast);
  }
  const hint = place ? `For the cell at ${item.label}.` : sheet.tables.length ? "Choose a cell first." : "There is no table yet.";
  write($("#mend-hint"), isBusy ? "Reading it again…" : hint);
}

/** The view is a part of the edit, so that undoing it shows the old table at once. */
async function mend(label, sheet, how, erasure = []) {
  const [own, { photo }] = [settings(), sheet];
  isBusy = true;
  redraw();
  try {
    const reading = { ...(await readAgain(photo, own, how)), [how.page ? "is_mended" : "is_turned"]: true };
    if (settings() !== own || photoAt(photo.id)?.reading?.id !== photo.reading.id) {
      throw new Error(`${sheet.title} changed while it was being mended, so try again.`);
    }
    edit(label, [...erasure, [readingKey(photo.id, own), stamped(reading, own)], [sheet.id, sheet.view]], { place: { sheet } });
    await review();
    const { item, sheet: shown } = inHand();
    if (item) take(item);
    else if (shown.id === sheet.id) takeSheet(shown);
  } finally {
    isBusy = false;
    redraw();
  }
}

async function change(kind, axis) {
  const point = kind === "split" ? await viewer.askForPoint(`Click where a ${axis} should be split.`) : undefined;
  const { sheet, item } = inHand();
  const place = placeOf(kind === "split" ? point && thingAt(sheet.tables.flat(2), point) : item);
  if (!place) return;
  const erasure = kind === "delete" ? cellsAlong(sheet, axis, place).flatMap((gone) => gone.erasure) : [];
  await mend(`the change to the ${axis}s`, sheet, { page: sheet.parts[0].page, edit: { kind, axis, point, ...place } }, erasure);
}

function turnPage(degrees) {
  const { sheet } = inHand();
  return mend("the turn", sheet, { turned: (sheet.parts[0].turned + degrees) % 360 });
}

async function markArea() {
  const area = await viewer.askForBox("Drag a box around the table.");
  const { sheet } = inHand();
  if (area) await mend("the table's area", sheet, { page: sheet.parts[0].page, area });
}

for (const button of $$("#mend [data-change]")) button.onclick = () => change(button.dataset.change, button.parentElement.dataset.axis);
$("#turn-left").onclick = () => turnPage(270);
$("#turn-right").onclick = () => turnPage(90);
$("#mark-area").onclick = markArea;
