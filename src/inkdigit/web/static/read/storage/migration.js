// Carrying over older storage. Format 1 had pages in IndexedDB, and their corrections in
// localStorage. Format 2 had the records of today, but its readings had a shape of their own.

import { boxBetween, cornersOf, keyOf } from "../corners.js";

const LIKELY = 0.01; // for a reading that was stored without its probability

const oldKeys = () => Object.keys(localStorage).filter((key) => key.startsWith("correction/"));

export const forgetFormat1 = () => oldKeys().forEach((key) => localStorage.removeItem(key));

export function* recordsOfFormat1(pages) {
  const keys = oldKeys();
  const withCorners = (rows) => rows.map((row) => row.map((cell) => ({ ...cell, corners: cornersOf(cell.box) })));
  for (const { id, file, page = 1, pages: count, error, size, picture, tables = [], lines = [] } of pages) {
    const key = `files/${id}/0001`;
    yield [`files/${id}`, { name: file }];
    yield [key, { page, pages: count, error, size, picture }];
    if (error) continue;
    const reading = { id, setup: "default", turned: 0, tables: tables.map(withCorners), lines: withCorners(lines) };
    yield [`${key}/table`, reading];
    const cells = [...reading.tables.flat(2), ...reading.lines.flat()]; // numbered in this order
    for (const old of keys.filter((each) => each.split("/")[1] === id)) {
      const { text, ink } = JSON.parse(localStorage.getItem(old));
      const cell = cells[old.split("/")[2]];
      if (!cell && !text) continue; // a box that was added, and never filled in
      const place = cell ? { corners: cell.corners, read: cell.text } : { corners: cornersOf(ink), added_to: id };
      yield [`${key}/${keyOf(place.corners)}`, { text, ink, is_kept: true, ...place }];
    }
  }
}

function boxAround(corners) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return boxBetween([Math.min(...xs), Math.min(...ys)], [Math.max(...xs), Math.max(...ys)]);
}

function numberOf({ text, confidence, sure, corners, note, others = [], alternatives }) {
  const hypotheses = alternatives ?? others.map((other) => [other, LIKELY]);
  const doubts = sure ? [] : (note?.split("; ").filter(Boolean) ?? []);
  return { text, confidence: sure ? 1 : confidence, box: boxAround(corners), doubts, hypotheses };
}

const cellOf = (old) => ({ ...numberOf(old), corners: old.corners, is_words: old.is_words, is_spacer: old.is_spacer });

function pageOf({ turned, fingerprint, tables, lines, fields }, form) {
  if (fields) {
    const cells = fields.map(cellOf);
    return { turned, fingerprint, lines: [], fields: Object.fromEntries(form.fields.map(({ name, rows = 1 }) => [name, cells.splice(0, rows)])) };
  }
  const inked = tables.flat(2).filter(({ ink }) => ink);
  const inside = inked.map((old) => [{ ...numberOf(old), box: old.ink, cell_box: boxAround(old.corners) }]);
  return { turned, tables: tables.map((rows) => ({ rows: rows.map((row) => row.map(cellOf)) })), lines: [...inside, ...lines.map((line) => line.map(numberOf))] };
}

const withPreviews = ({ preview, size, ...form }) => ({ ...form, previews: [{ picture: preview, size }] });

/** The changes that make format 3 of these records. What was read with another form is read again anyway. */
export function* changesFromFormat2(records) {
  const settings = records.get("settings");
  for (const [key, value] of records) {
    const kind = key.split("/")[3];
    if (key === "draft") yield [key, withPreviews(value)];
    if (key === "settings" && value.form) yield [key, { ...value, form: withPreviews(value.form) }];
    if (kind === "review" || (kind === "form" && value.form !== settings?.form?.id)) yield [key, undefined];
    else if ((kind === "table" || kind === "form") && !value.error) {
      const { id, setup, form, is_turned, is_mended } = value;
      yield [key, { id, setup, form, is_turned, is_mended, pages: [pageOf(value, settings?.form)] }];
    }
  }
}
