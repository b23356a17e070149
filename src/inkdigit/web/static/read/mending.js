// The buttons that mend a page: its turn, a table's area, and a table's rows and columns.

import { $, $$, write } from "../dom.js";
import { centreOf, cornersOf, holds, thingAt } from "./corners.js";
import { deleted, inserted, merged, outside, split, transposed, wantedCorners, withCellsRead } from "./grid.js";
import { inHand, take, takeSheet } from "./hand.js";
import { readAgain, stamped } from "./reading.js";
import { redraw } from "./screen.js";
import { readingKey } from "./sheet.js";
import { settings, sheetAt } from "./stack.js";
import { edit } from "./storage/history.js";
import { viewer } from "./views/picture.js";

let isBusy = false;

/** If the item is a cell: its table, and its index along this axis, "row" or "column", and along the other. */
function placeOf(item, axis) {
  for (const [table, rows] of (item?.sheet.tables ?? []).entries()) {
    const row = rows.findIndex((cells) => cells.includes(item));
    if (row < 0) continue;
    const column = rows[row].indexOf(item);
    if (axis === "row") return { table, index: row, other: column, count: rows.length };
    return { table, index: column, other: row, count: rows[row].length };
  }
  return null;
}

export function showMending(sheet, item) {
  $("#mend").hidden = !sheet.reading?.tables;
  $("#mend-tools").disabled = isBusy || sheet.isStale;
  $("#mend-tools").ariaBusy = isBusy ? "true" : null;
  for (const button of $$("#mend [data-change]")) {
    const place = placeOf(item, button.parentElement.dataset.axis);
    const isLast = button.dataset.change === "merge" && place?.index + 1 === place?.count;
    button.disabled = button.dataset.change === "split" ? !sheet.tables.length : !place || isLast;
  }
  const hint = placeOf(item) ? `For the cell at ${item.label}.` : sheet.tables.length ? "Choose a cell first." : "There is no table yet.";
  write($("#mend-hint"), isBusy ? "Reading it again…" : hint);
}

/** `job` gives the page's new reading. */
async function mend(label, sheet, job, erasure = []) {
  const own = settings();
  isBusy = true;
  redraw();
  try {
    const reading = await job((how) => readAgain(sheet, own, { turned: sheet.turned, ...how }));
    if (settings() !== own || sheetAt(sheet.id)?.reading?.id !== sheet.reading.id) {
      throw new Error(`${sheet.title} changed while it was being mended, so try again.`);
    }
    edit(label, [...erasure, [readingKey(sheet.id, own), stamped(reading, own)]], { place: { sheet } });
    const { item, sheet: shown } = inHand();
    if (item) take(item);
    else if (shown.id === sheet.id) takeSheet(shown);
  } finally {
    isBusy = false;
    redraw();
  }
}

async function change(kind, axis) {
  const point = kind === "split" && (await viewer.askForPoint(`Click where a ${axis} should be split.`));
  const { sheet, item: held } = inHand();
  const place = placeOf(kind === "split" ? point && thingAt(sheet.tables.flat(2), point) : held, axis);
  if (!place) return;
  const { table, index, other } = place;
  const turn = axis === "row" ? (rows) => rows : transposed;
  const changed = {
    before: (rows) => inserted(rows, index),
    after: (rows) => inserted(rows, index + 1),
    split: (rows) => split(rows, index, other, point),
    merge: (rows) => merged(rows, index),
    delete: (rows) => deleted(rows, index),
  }[kind];
  const tables = sheet.reading.tables.with(table, turn(changed(turn(sheet.reading.tables[table])))).filter((rows) => rows.length);
  const gone = kind !== "delete" ? [] : axis === "row" ? sheet.tables[table][index] : sheet.tables[table].map((row) => row[index]);
  const isNew = (cell) => cell.text === undefined;
  const job = async (read) => {
    const reading = { ...sheet.reading, tables, is_mended: true };
    return tables.flat(2).some(isNew) ? withCellsRead(reading, await read({ tables: tables.map(wantedCorners) }), isNew) : reading;
  };
  await mend(`the change to the ${axis}s`, sheet, job, gone.flatMap(({ erasure }) => erasure));
}

function turnPage(degrees) {
  const { sheet } = inHand();
  const turned = (sheet.turned + degrees) % 360;
  return mend("the turn", sheet, async (read) => ({ ...(await read({ turned })), is_turned: true }));
}

async function markArea() {
  const area = await viewer.askForBox("Drag a box around the table.");
  if (!area) return;
  const { sheet } = inHand();
  const isClear = (rows) => !rows.flat().some(({ corners }) => holds(cornersOf(area), centreOf(corners)));
  await mend("the table's area", sheet, async (read) => {
    const found = await read({ area });
    const { tables: old } = sheet.reading;
    const at = old.findIndex((rows) => !isClear(rows));
    const tables = old.filter(isClear).toSpliced(at < 0 ? old.length : at, 0, ...found.tables);
    return { ...found, tables, lines: outside(found.lines, old.filter(isClear)), is_mended: true };
  });
}

for (const button of $$("#mend [data-change]")) button.onclick = () => change(button.dataset.change, button.parentElement.dataset.axis);
$("#turn-left").onclick = () => turnPage(270);
$("#turn-right").onclick = () => turnPage(90);
$("#mark-area").onclick = markArea;
