// A page that was read, with a person's corrections laid over it. Boxes are [x, y, width, height].

import { loadCorrections, loadPages, newId, saveCorrection } from "./store.js";

export async function loadSheets() {
  const pages = await loadPages();
  const corrections = loadCorrections();
  return pages.map((page) => new Sheet(page, corrections.get(page.id)));
}

/** A number, or a table's cell. Empty text means that there is no number there. */
class Item {
  constructor(sheet, id, reading, correction, isCell) {
    Object.assign(this, { sheet, id, reading, correction, isCell, box: reading.box });
    this.ink = correction?.ink ?? reading.ink; // the writing's own box, if it is known
  }

  get text() {
    return this.correction?.text ?? this.reading.text;
  }

  get isAdded() {
    return this.id.startsWith("added");
  }

  get state() {
    return this.correction ? "checked" : this.reading.sure ? "sure" : "doubtful";
  }

  correct(text) {
    this.#keep({ text: text.trim(), ink: this.ink });
  }

  /** Back to what was read. A number that was added goes altogether. */
  reset() {
    this.#keep(undefined);
    this.ink = this.reading.ink;
    if (this.isAdded) this.sheet.drop(this);
  }

  #keep(correction) {
    saveCorrection(this.sheet.id, this.id, correction);
    this.correction = correction;
  }
}

export class Sheet {
  constructor(page, corrections = new Map()) {
    const { id, file, error, size, picture, tables = [], lines = [] } = page;
    Object.assign(this, { id, file, error, size, picture, page: page.page });
    this.title = page.pages > 1 ? `${file}, page ${page.page}` : file;
    let count = 0;
    const itemsOf = (rows, areCells) =>
      rows.map((row) =>
        row.map((reading) => {
          const id = String(count++);
          return new Item(this, id, reading, corrections.get(id), areCells);
        }),
      );
    this.tables = tables.map((rows) => itemsOf(rows, true));
    this.lines = itemsOf(lines, false);
    const added = [...corrections.keys()].filter((id) => id.startsWith("added")).sort();
    for (const id of added) this.#place(id, corrections.get(id).ink, corrections.get(id));
  }

  get items() {
    return [...this.tables.flat(2), ...this.lines.flat()];
  }

  /** A missed number belongs to the cell that it lies in, or else to the line that it is level with. */
  add(box) {
    const cell = this.tables.flat(2).find((cell) => holds(cell.box, box));
    const item = cell ?? this.#place(`added-${newId()}`, box);
    item.ink = box;
    return item;
  }

  drop(item) {
    this.lines = this.lines.map((line) => line.filter((other) => other !== item)).filter((line) => line.length);
  }

  #place(id, box, correction) {
    const item = new Item(this, id, { text: "", sure: true, box }, correction, false);
    const [x, y] = centre(box);
    const offset = (line) => {
      const beside = nearest(line, (other) => Math.abs(centre(other.box)[0] - x));
      return (centre(beside.box)[1] - y) / Math.max(beside.box[3], box[3]);
    };
    const line = nearest(this.lines, (line) => Math.abs(offset(line)));
    if (line && Math.abs(offset(line)) < 0.5) insert(line, item, (other) => centre(other.box)[0] > x);
    else insert(this.lines, [item], (line) => offset(line) > 0);
    return item;
  }
}

const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];

const nearest = (things, distance) =>
  things.reduce((best, thing) => (distance(thing) < distance(best) ? thing : best), things[0]);

function holds([left, top, width, height], box) {
  const [x, y] = centre(box);
  return left <= x && x <= left + width && top <= y && y <= top + height;
}

function insert(list, thing, comesAfter) {
  const index = list.findIndex(comesAfter);
  list.splice(index < 0 ? list.length : index, 0, thing);
}
