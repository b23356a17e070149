// A page that was read, with a person's corrections laid over it. It is made anew at each change.
//
// A correction belongs to a place on the picture, and not to a row and a column. So it finds its
// cell again however the page is mended or read again.

import { axesOf, centreOf, cornersOf, cross, keyOf, least, minus, thingAt } from "./corners.js";
import { Item } from "./item.js";
import { WORDS } from "./notation.js";
import { keysUnder, parentOf, recordAt } from "./storage/store.js";

export const readingKey = (id, settings) => `${id}/${settings.form ? "form" : "table"}`;

const anchorOf = ({ ink, corners }) => centreOf(ink ? cornersOf(ink) : corners);

export class Sheet {
  tables = [];
  lines = [];
  fields = [];
  checks = [];

  constructor(id, settings, file) {
    const { page, pages, size, picture, error } = recordAt(id);
    const reading = recordAt(readingKey(id, settings));
    Object.assign(this, { id, page, size, picture, file, setup: settings.id });
    this.title = pages > 1 ? `${this.file}, page ${page}` : this.file;
    this.reading = reading?.form === settings.form?.id ? reading : undefined;
    this.isStale = !error && this.reading?.setup !== settings.id;
    this.error = (error ?? this.reading?.error)?.replace(`${recordAt(parentOf(id)).name}: `, "");
    this.turned = this.reading?.turned ?? 0;
    this.correctionKeys = keysUnder(id).filter((key) => key.startsWith(`${id}/at-`));
    if (this.reading && !this.error) this.#setOut(this.reading);
    this.items = this.#items().map((item) => item.settle());
    this.doubts = this.items.filter(({ state }) => state === "doubtful");
    this.failed = this.checks.filter(({ passed }) => !passed);
  }

  #items() {
    return [...this.fields, ...this.tables.flat(2), ...this.lines.flat()];
  }

  #setOut({ id, tables = [], lines = [], fields, review }) {
    const item = (cell, ...rest) => new Item(this, { read: cell.text, ...cell }, ...rest);
    this.tables = tables.map((rows) =>
      rows.map((row, r) => row.map((cell, c) => item(cell, "cell", `row ${r + 1}, column ${c + 1}`, cell.is_heading ? {} : { column: c + 1 }))),
    );
    this.lines = lines.map((line) => line.map((cell) => item(cell, "number")));
    if (fields) {
      const later = recordAt(`${this.id}/review`);
      this.review = later?.reading === id ? later : review;
      this.checks = this.review.checks;
      this.fields = this.review.cells.map((cell, i) => item({ ...cell, read: review.cells[i].text, others: review.cells[i].others }, "field", cell.label, { field: i }));
    }
    const items = this.#items();
    const byName = new Map(items.map((each) => [each.name, each]));
    for (const key of this.correctionKeys) {
      const correction = recordAt(key);
      let home = byName.get(keyOf(correction.corners));
      if (correction.added_to !== id) home ??= thingAt(items, anchorOf(correction));
      if (!home && !fields && correction.text) this.#place((home = this.#added(correction.corners)));
      home?.corrections.set(key, correction);
    }
  }

  #added(corners) {
    return new Item(this, { text: "", read: "", confidence: 1, sure: true, corners }, "added");
  }

  /** An added number joins the line that it is level with, or else makes one of its own. */
  #place(item) {
    const [across, down] = axesOf(item.corners);
    const shift = (other) => minus(centreOf(other.corners), centreOf(item.corners));
    const after = (other) => cross(shift(other), down);
    const below = (line) => {
      const beside = least(line, (other) => Math.abs(after(other)));
      const height = Math.max(Math.hypot(...down), Math.hypot(...axesOf(beside.corners)[1]));
      return cross(across, shift(beside)) / Math.hypot(...across) / height;
    };
    const line = least(this.lines, (each) => Math.abs(below(each)));
    if (line && Math.abs(below(line)) < 0.5) insert(line, item, (other) => after(other) > 0);
    else insert(this.lines, [item], (each) => below(each) > 0);
  }

  /** A missed number belongs to the cell that it lies in. Otherwise nothing is kept until it is typed. */
  itemFor(box) {
    const corners = cornersOf(box, this.turned);
    return thingAt(this.tables.flat(2), centreOf(corners)) ?? this.#added(corners).settle();
  }

  /** What stands in the place of an item from an earlier state of this sheet. */
  counterpartOf(old) {
    const same = this.items.find(({ name }) => name === old.name);
    if (same || old.role !== "added") return same ?? thingAt(this.items, anchorOf(old));
    return this.reading?.id === old.sheet.reading.id ? this.#added(old.corners).settle() : thingAt(this.items, anchorOf(old));
  }

  /** What is amiss with the page as a whole, if anything. */
  get remark() {
    if (this.error) return `not read: ${this.error}`;
    if (!this.reading) return "waiting to be read";
    return this.items.some(({ text }) => text && text !== WORDS) || this.doubts.length ? "" : "no numbers found";
  }
}

function insert(list, thing, comesAfter) {
  const index = list.findIndex(comesAfter);
  list.splice(index < 0 ? list.length : index, 0, thing);
}
