// Carrying over storage format 1: pages in IndexedDB, and their corrections in localStorage.

import { cornersOf, keyOf } from "../corners.js";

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
