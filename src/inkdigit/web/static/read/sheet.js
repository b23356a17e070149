// One row of the stack: a sheet, or the pages of one copy of a form. It is made anew at each change.
//
// The server lays the corrections over what was read, and works out the rules and the checks. Its
// answer is the row's view, which is shown until the next one comes.

import { centreOf, cornersOf, thingAt } from "./corners.js";
import { Item } from "./item.js";
import { recordAt } from "./storage/store.js";

const anchorOf = ({ ink, corners }) => centreOf(ink ? cornersOf(ink) : corners);

export class Sheet {
  /** `twin` is the title of an earlier photo of the very same sheet. */
  constructor(parts, twin, settings) {
    const [first] = parts;
    Object.assign(this, { parts, twin, id: first.id, title: first.title, photo: first.photo });
    this.photos = [...new Set(parts.map(({ photo }) => photo))];
    this.correctionKeys = this.photos.flatMap(({ correctionKeys }) => correctionKeys);
    this.basis = {
      layout: JSON.stringify([settings.form?.id, parts.map(({ id }) => id)]),
      readings: JSON.stringify([settings.id, twin, parts.map(({ photo }) => photo.reading?.id)]),
      keys: parts.map(({ photo }) => photo.correctionKeys),
      corrections: Object.fromEntries(this.correctionKeys.map((key) => [key, JSON.stringify(recordAt(key))])),
    };
    const view = recordAt(this.id);
    this.view = first.isRead && view?.basis.layout === this.basis.layout ? view : undefined;
    this.isAwaited = first.isRead && this.view?.basis.readings !== this.basis.readings;
    this.isDue = first.isRead && JSON.stringify(this.view?.basis) !== JSON.stringify(this.basis);
    this.#setOut(this.view ?? { remark: "waiting to be read" });
  }

  #setOut({ tables = [], lines = [], fields = [], checks = [], remark }) {
    const cell = (each, row, column) => new Item(this, each, "cell", `row ${row + 1}, column ${column + 1}`);
    this.tables = tables.map((rows) => rows.map((cells, row) => cells.map((each, column) => cell(each, row, column))));
    this.lines = lines.map((line) => line.map((each) => new Item(this, each, each.read ? "number" : "added")));
    this.fields = fields.map((each) => new Item(this, each, "field", each.label));
    this.items = [...this.fields, ...this.tables.flat(2), ...this.lines.flat()].filter(({ photo }) => photo);
    this.doubts = this.twin ? [] : this.items.filter(({ state }) => state === "doubtful");
    Object.assign(this, { checks, remark, failed: checks.filter(({ passed }) => !passed) });
  }

  /** Without a form, once it has been read. */
  get isMendable() {
    return Boolean(this.parts[0].page.tables);
  }

  #added(corners) {
    return new Item(this, { text: "", read: "", confidence: 1, sure: true, sheet: 0, corners }, "added");
  }

  /** For a box that was drawn: the cell that it lies in, or else a number that is yet to be typed. */
  itemFor(box) {
    const corners = cornersOf(box, this.parts[0].turned);
    return thingAt(this.tables.flat(2), centreOf(corners)) ?? this.#added(corners);
  }

  /** What stands in the place of an item from an earlier state of this sheet. */
  counterpartOf(old) {
    const same = this.items.find(({ id }) => id === old.id);
    if (same) return same;
    if (old.role === "added" && this.photo.reading?.id === old.photo.reading.id) return this.#added(old.corners);
    return thingAt(this.items.filter(({ photo }) => photo.id === old.photo.id), anchorOf(old));
  }
}
