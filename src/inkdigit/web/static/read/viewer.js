// A picture that can be turned and enlarged, with a layer for marks in the picture's own pixels.

import { ARROWS, button, clamp, fill, html, svg } from "../dom.js";
import { boxBetween } from "./corners.js";

const ZOOMS = [1, 1.6, 2.5, 4];
const SMALLEST = 6; // pixels, on either side of a box

export const boxAttributes = ([x, y, width, height]) => ({ x, y, width, height });

export class Viewer {
  layer = svg("g");
  #turning = svg("g", {}, svg("image"), this.layer);
  #hint = html("p", { class: "hint", role: "status", hidden: "" });
  #shown = {};
  #zoom = 0;
  #cancel = null;

  /** `frame` is an svg element in a scrolling box, whose parent takes the buttons and the hint. */
  constructor(frame) {
    this.frame = fill(frame, { tabindex: 0 }, this.#turning);
    const zoom = (step, sign, label) => button({ "aria-label": label, title: label }, () => this.#enlarge(step), sign);
    const buttons = html("div", { class: "zoom", "data-repeats": "" }, zoom(-1, "−", "Zoom out"), zoom(1, "+", "Zoom in"));
    frame.parentElement.after(buttons, this.#hint);
  }

  show(picture, size, turned = 0) {
    const [width, height] = size;
    if (picture !== this.#shown.picture) {
      this.stopAsking();
      const old = this.#turning.firstChild; // a new element, or the old picture would linger under new marks
      URL.revokeObjectURL(old.getAttribute("href") ?? "");
      old.replaceWith(svg("image", { href: URL.createObjectURL(picture), width, height, preserveAspectRatio: "none" }));
    }
    const [wide, tall] = turned % 180 ? [height, width] : size;
    this.#shown = { picture, wide, tall };
    fill(this.frame, { viewBox: `0 0 ${wide} ${tall}` });
    fill(this.#turning, { transform: `translate(${wide / 2} ${tall / 2}) rotate(${turned}) translate(${-width / 2} ${-height / 2})` });
  }

  #enlarge(step) {
    const box = this.frame.parentElement;
    const before = ZOOMS[this.#zoom];
    const middle = [box.scrollLeft + box.clientWidth / 2, box.scrollTop + box.clientHeight / 2];
    this.#zoom = clamp(this.#zoom + step, 0, ZOOMS.length - 1);
    this.frame.style.setProperty("--zoom", ZOOMS[this.#zoom]);
    const [x, y] = middle.map((place) => (place * ZOOMS[this.#zoom]) / before);
    box.scrollTo(x - box.clientWidth / 2, y - box.clientHeight / 2);
  }

  pointOf({ clientX, clientY }, space = this.#turning) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(space.getScreenCTM().inverse());
    return [x, y];
  }

  get isAsking() {
    return Boolean(this.#cancel);
  }

  stopAsking() {
    this.#cancel?.();
  }

  /** A box that the person drags out, or moves and sizes by keyboard; or null if they give up. */
  askForBox(hint) {
    const keys = "Or move the box with the arrows, size it with Shift and the arrows, and press Enter.";
    return this.#ask(`${hint} ${keys}`, [0.1, 0.06], (box) => Math.min(box[2], box[3]) >= SMALLEST && box);
  }

  /** Likewise a point. */
  askForPoint(hint) {
    const keys = "Or move the mark with the arrows, and press Enter.";
    return this.#ask(`${hint} ${keys}`, [0.01, 0.01], ([x, y, width, height]) => [x + width / 2, y + height / 2]);
  }

  #ask(hint, shares, resultOf) {
    this.stopAsking();
    const { wide, tall } = this.#shown;
    const [outline, listening, { promise, resolve }] = [svg("rect", { class: "new" }), new AbortController(), Promise.withResolvers()];
    let [box, anchor] = [null, null];
    const place = ([x, y, width, height]) => {
      box = [clamp(x, 0, wide - width), clamp(y, 0, tall - height), clamp(width, 0, wide), clamp(height, 0, tall)];
      fill(outline, boxAttributes(box));
    };
    const end = (result) => {
      listening.abort();
      outline.remove();
      this.frame.classList.remove("asking");
      [this.#hint.hidden, this.#cancel] = [true, null];
      resolve(result);
    };
    const finish = () => {
      const back = this.#turning.getScreenCTM().inverse().multiply(this.frame.getScreenCTM());
      const ends = [0, 1].map((far) => new DOMPoint(box[0] + far * box[2], box[1] + far * box[3]).matrixTransform(DOMMatrix.fromMatrix(back)));
      const result = resultOf(boxBetween(...ends.map(({ x, y }) => [Math.round(x), Math.round(y)])));
      if (result) end(result);
    };
    const pointOf = (event) => this.pointOf(event, this.frame).map((value, axis) => clamp(value, 0, [wide, tall][axis]));
    const on = (type, handler) => this.frame.addEventListener(type, handler, { signal: listening.signal });
    on("pointerdown", (event) => {
      if (event.button) return;
      this.frame.setPointerCapture(event.pointerId);
      place(boxBetween((anchor = pointOf(event)), anchor));
    });
    on("pointermove", (event) => anchor && place(boxBetween(anchor, pointOf(event))));
    on("pointerup", () => {
      if (anchor) setTimeout(finish); // after the click that follows, which is part of this answer
      anchor = null;
    });
    on("keydown", (event) => {
      const arrow = ARROWS[event.key];
      if (!arrow && !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (!arrow) return event.key === "Enter" ? finish() : end(null);
      const [dx, dy] = arrow.map((sign) => (sign * Math.max(wide, tall)) / 100);
      place(event.shiftKey ? [box[0], box[1], box[2] + dx, box[3] + dy] : [box[0] + dx, box[1] + dy, box[2], box[3]]);
    });
    this.#cancel = () => end(null);
    this.#hint.replaceChildren(html("span", {}, hint), button({}, this.#cancel, "Cancel"));
    this.#hint.hidden = false;
    place([((1 - shares[0]) * wide) / 2, ((1 - shares[1]) * tall) / 2, shares[0] * wide, shares[1] * tall]);
    fill(this.frame, {}, outline).classList.add("asking");
    this.frame.focus({ preventScroll: true });
    this.frame.parentElement.scrollIntoView({ block: "nearest" });
    return promise;
  }
}
