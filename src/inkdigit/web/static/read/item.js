// A number or a cell as it was read, with what a person has said of it. Empty text is no number.

import { areaOf, keyOf } from "./corners.js";
import { NUMBER, SAME_SIZE, WORDS } from "./notation.js"; // which the server makes
import { edit } from "./storage/history.js";

const number = new RegExp(`^(?:${NUMBER})$`);

export const isNumber = (text) => number.test(text);

/** Few keyboards have ½, so 3h and 3 1/2 stand for it. */
export const tidied = (typed) => typed.trim().replace(/^(\d*)(h|\s+1\/2|\s+½)$/, "$1½");

export class Item {
  corrections = new Map(); // by key: all that lie in it, of which a merged cell may have several

  /** `role` is "cell", "field", "number" or "added". `ruledBy` is its `field` or its `column`. */
  constructor(sheet, cell, role, label = "", ruledBy = {}) {
    Object.assign(this, { sheet, cell, role, label, ruledBy, corners: cell.corners, name: keyOf(cell.corners) });
    this.id = `${sheet.id}/${this.name}`;
  }

  /** Works out its text and its state, once it has all its corrections. */
  settle() {
    const { cell } = this;
    const correction = (this.correction = this.#correction());
    this.ink = correction?.ink ?? cell.ink;
    this.text = correction?.text ?? cell.text;
    this.broken = (correction?.setup === this.sheet.setup && correction.objection) || ""; // its rule, even by a draft
    this.objection = correction?.is_draft || correction?.is_kept ? "" : this.#objection();
    const isUnsure = correction && (correction.is_draft || correction.is_moved);
    const isDoubtful = correction ? isUnsure || this.objection : !cell.sure;
    this.state = isDoubtful ? "doubtful" : correction ? "checked" : "sure";
    this.confidence = correction ? Number(!isDoubtful) : cell.confidence;
    this.isSaid = Boolean(correction) && !isUnsure;
    return this;
  }

  /** One that was made on a cell of another shape is kept, but must be confirmed again. */
  #correction() {
    if (!this.corrections.size) return undefined;
    const all = [...this.corrections.values()];
    const exact = all.find(({ corners }) => keyOf(corners) === this.name);
    if (exact) return exact;
    const written = all.filter(({ text }) => text);
    if (written.length > 1) return { text: written.map(({ text }) => text).join(" "), is_moved: true };
    const only = written[0] ?? all[0];
    const areas = [only.corners, this.corners].map(areaOf);
    const isAlike = Math.min(...areas) >= SAME_SIZE * Math.max(...areas);
    if (isAlike || [only.text, only.read].includes(this.cell.text)) return only;
    return { ...only, text: only.text || this.cell.text, is_moved: true };
  }

  #objection() {
    const { text, cell } = this;
    const mayBeWords = cell.takes_words || (this.isWords && !/\d/.test(text));
    const isOdd = text && text !== WORDS && text !== cell.read && !isNumber(text) && !mayBeWords;
    if (this.correction && isOdd) return "is not a number";
    return this.broken || (text === cell.text && cell.objection) || "";
  }

  get isWords() {
    return Boolean(this.cell.takes_words || this.cell.is_words || this.cell.read === WORDS);
  }

  correct(typed, { run, ...how }) {
    const text = how.isDraft ? typed.trim() : tidied(typed);
    if (this.role === "added" && !text) this.reset(run);
    else edit("the correction", this.changesFor(text, how), { run, place: this });
  }

  /** A draft is kept, but is still a doubt. To confirm what has met an objection overrules it. */
  changesFor(text, { isDraft = false, ink = this.ink } = {}) {
    const isKept = !isDraft && text === this.text && Boolean(this.objection || this.correction?.is_kept);
    const correction = { text, ink, corners: this.corners, read: this.cell.read, is_draft: isDraft, is_kept: isKept };
    if (this.broken && text === tidied(this.text)) Object.assign(correction, { objection: this.broken, setup: this.sheet.setup });
    if (this.role === "added") correction.added_to = this.sheet.reading.id;
    return [...this.erasure, [this.id, correction]];
  }

  /** Back to what was read. A number that was added goes altogether. */
  reset(run) {
    if (this.corrections.size) edit("the correction", this.erasure, { run, place: this });
  }

  /** The changes that would take its corrections away. */
  get erasure() {
    return [...this.corrections.keys()].map((key) => [key, undefined]);
  }
}
