// A number or a cell of a row's view, and correcting it. Empty text is no number.

import { keyOf } from "./corners.js";
import { edit } from "./storage/history.js";
import { recordAt } from "./storage/store.js";

export const WORDS = "#";

/** Few keyboards have ½, so 3h and 3 1/2 stand for it. */
export const tidied = (typed) => typed.trim().replace(/^(\d*)(h|\s+1\/2|\s+½)$/, "$1½");

export class Item {
  /** `role` is "cell", "field", "number" or "added". A field of a missing page has no `photo`. */
  constructor(sheet, cell, role, label = "") {
    const part = sheet.parts[cell.sheet];
    Object.assign(this, { sheet, cell, role, label, part, photo: part?.photo, corners: cell.corners });
    this.id = `${this.photo?.id}/${keyOf(cell.corners)}`; // and the key of its correction
    const seen = sheet.view?.basis;
    const placed = cell.corrections?.map((index) => seen.keys[cell.sheet][index]) ?? [];
    const keys = [...new Set([this.id, ...placed])];
    this.correctionKeys = keys.filter(recordAt); // a merged cell may have several
    this.correction = recordAt(this.correctionKeys[0]);
    this.ink = this.correction?.ink ?? cell.ink;
    const isNewer = keys.some((key) => sheet.basis.corrections[key] !== seen?.corrections[key]);
    const { text, objection = "", sure } = isNewer ? this.#meanwhile() : cell;
    Object.assign(this, { text, objection, state: !sure ? "doubtful" : this.correction ? "checked" : "sure" });
  }

  /** What was typed is shown at once, before the server has had its say. */
  #meanwhile() {
    const { cell, correction } = this;
    if (!correction) return { text: cell.read, sure: false };
    const objection = correction.text === cell.text && !correction.is_kept ? cell.objection : "";
    return { text: correction.text, objection, sure: !objection && !correction.is_draft };
  }

  get place() {
    return [this.part.title, this.label].filter(Boolean).join(" · ");
  }

  get isDraft() {
    return Boolean(this.correction?.is_draft);
  }

  correct(typed, { run, ...how }) {
    if (this.role === "added" && !typed.trim()) this.reset(run);
    else edit("the correction", this.changesFor(tidied(typed), how), { run, place: this });
  }

  /** A draft is kept, but is still a doubt. To confirm what has met an objection overrules it. */
  changesFor(text, { isDraft = false, ink = this.ink } = {}) {
    const isKept = !isDraft && !this.isDraft && text === this.text && Boolean(this.objection || this.correction?.is_kept);
    const correction = { text, ink, corners: this.corners, read: this.cell.read, is_draft: isDraft, is_kept: isKept };
    if (this.role === "added") correction.added_to = this.photo.reading.id;
    return [...this.erasure, [this.id, correction]];
  }

  /** Back to what was read. A number that was added goes altogether. */
  reset(run) {
    if (this.correction) edit("the correction", this.erasure, { run, place: this });
  }

  /** The changes that would take its corrections away. */
  get erasure() {
    return this.correctionKeys.map((key) => [key, undefined]);
  }
}
