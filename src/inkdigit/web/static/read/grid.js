// Mending a table, which is rows of cells with corners. A cell that has no text is yet to be read.
// Each change is written for rows, and serves columns when the table is transposed.

import { axesOf, between, centreOf, cross, holds, minus, thingAt } from "./corners.js";

const SPACER = 0.08; // of a row's height, on each side of the rule where an empty row is put in
const GAP = 0.4; // of a row's height; a wider gap between two rows has room for writing
const THINNEST = 0.1; // of a row's height, for either part when it is split
const EMPTY = { text: "", confidence: 1, sure: true, is_spacer: true };

export const transposed = (rows) =>
  (rows[0] ?? []).map((_, column) =>
    rows.map(({ [column]: cell }) => ({ ...cell, corners: [0, 3, 2, 1].map((index) => cell.corners[index]) })),
  );

/** A spacer lies over its neighbours' edges, so it is never read. */
const cellAt = (corners, isSpacer) => ({ ...(isSpacer && EMPTY), corners: corners.map((point) => point.map(Math.round)) });

function slice({ corners: [a, b, c, d], is_spacer }, from, to) {
  return cellAt([between(a, d, from), between(b, c, from), between(b, c, to), between(a, d, to)], is_spacer);
}

export const deleted = (rows, row) => rows.toSpliced(row, 1);

/** With the row that follows it. */
export function merged(rows, row) {
  const both = rows[row].map(({ corners, is_spacer }, column) => {
    const next = rows[row + 1][column];
    return cellAt([...corners.slice(0, 2), ...next.corners.slice(2)], is_spacer && next.is_spacer);
  });
  return rows.toSpliced(row, 2, both);
}

/** Through a point in the cell at this row and column. */
export function split(rows, row, column, point) {
  const { corners } = rows[row][column];
  const [across, down] = axesOf(corners);
  const exact = 0.5 + cross(across, minus(point, centreOf(corners))) / cross(across, down);
  const share = Math.min(Math.max(exact, THINNEST), 1 - THINNEST);
  return rows.toSpliced(row, 1, ...[[0, share], [share, 1]].map((part) => rows[row].map((cell) => slice(cell, ...part))));
}

/** So that it becomes this row: beyond the table's edge, in a gap, or else as a thin empty one. */
export function inserted(rows, row) {
  const [above, below] = [rows[row - 1], rows[row]];
  if (!above) return [below.map((cell) => slice(cell, -1, 0)), ...rows];
  if (!below) return [...rows, above.map((cell) => slice(cell, 1, 2))];
  const isInSpacer = (column) => rows.every((each) => each[column].is_spacer);
  const [across, down] = axesOf(above[0].corners);
  const gap = cross(across, minus(below[0].corners[0], above[0].corners[3])) / cross(across, down);
  const overlap = gap > GAP ? 0 : SPACER;
  const added = above.map((cell, column) => {
    const [upper, lower] = [slice(cell, 1 - overlap, 1), slice(below[column], 0, overlap)];
    return cellAt([...upper.corners.slice(0, 2), ...lower.corners.slice(2)], overlap > 0 || isInSpacer(column));
  });
  return rows.toSpliced(row, 0, added);
}

const readable = (rows) => rows.map((row) => row.filter(({ is_spacer }) => !is_spacer)).filter((row) => row.length);

export const wantedCorners = (rows) => readable(rows).map((row) => row.map(({ corners }) => corners));

/** The numbers of these lines that lie in none of the tables. */
export function outside(lines, tables) {
  const cells = readable(tables.flat()).flat();
  const isFree = (number) => !cells.some(({ corners }) => holds(corners, centreOf(number.corners)));
  return lines.map((line) => line.filter(isFree)).filter((line) => line.length);
}

/** A mended page keeps its shape, and its wanted cells and numbers take what was `found` there. */
export function withCellsRead(reading, found, isWanted = () => true) {
  const tables = reading.tables.map((rows, table) => {
    const answers = found.tables[table].flat();
    const fresh = new Map(readable(rows).flat().map((cell, index) => [cell, answers[index]]));
    return rows.map((row) => row.map((cell) => (fresh.has(cell) && isWanted(cell) ? fresh.get(cell) : cell)));
  });
  const again = (number) => (isWanted(number) && thingAt(found.lines.flat(), centreOf(number.corners))) || number;
  return { ...reading, tables, lines: outside(reading.lines, tables).map((line) => line.map(again)) };
}
