// A square to write on, by pointer or by keyboard. Points are shares of its side.

import { ARROWS, clamp, DARK } from "../dom.js";

const PEN = 0.045;
const FINEST = 0.006; // a smaller move adds nothing to the shape
const KEY_STEP = 0.05;

export class Pad {
  strokes = [];
  #stroke = null; // the one being written
  #pointer = null;
  #cursor = null; // the keyboard's pen, once a key has been pressed

  constructor(canvas, onChange) {
    Object.assign(this, { canvas, onChange });
    canvas.onpointerdown = (event) => {
      if (event.button || this.#pointer !== null) return; // a palm must not join the stroke
      canvas.setPointerCapture(event.pointerId);
      [this.#pointer, this.#cursor] = [event.pointerId, null];
      this.#begin(this.#placeOf(event));
    };
    canvas.onpointermove = (event) => {
      if (event.pointerId === this.#pointer) this.#extend(this.#placeOf(event));
    };
    canvas.onlostpointercapture = (event) => {
      if (event.pointerId === this.#pointer) this.#pointer = this.#stroke = null;
    };
    DARK.addEventListener("change", () => this.#paint());
    canvas.onkeydown = (event) => this.#press(event);
  }

  undo() {
    this.#keep(this.strokes.slice(0, -1));
  }

  clear() {
    this.#keep([]);
  }

  #keep(strokes) {
    [this.strokes, this.#stroke] = [strokes, null];
    this.#changed();
  }

  #placeOf({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return onPad((clientX - left) / width, (clientY - top) / height);
  }

  #press(event) {
    const arrow = ARROWS[event.key];
    const erases = ["Delete", "Backspace"].includes(event.key);
    if (!arrow && !erases && event.key !== " ") return;
    event.preventDefault();
    const [x, y] = (this.#cursor ??= [0.3, 0.2]);
    if (arrow) {
      this.#cursor = onPad(x + KEY_STEP * arrow[0], y + KEY_STEP * arrow[1]);
      this.#extend(this.#cursor);
    } else if (erases) this.clear();
    else if (this.#stroke) this.#stroke = null;
    else this.#begin(this.#cursor);
    this.#paint();
  }

  #begin(point) {
    this.strokes.push((this.#stroke = [point]));
    this.#changed();
  }

  #extend([x, y]) {
    const last = this.#stroke?.at(-1);
    if (!last || Math.hypot(x - last[0], y - last[1]) < FINEST) return;
    this.#stroke.push([x, y]);
    this.#changed();
  }

  #changed() {
    this.#paint();
    this.onChange();
  }

  #paint() {
    const pen = this.canvas.getContext("2d");
    const side = this.canvas.width;
    pen.clearRect(0, 0, side, side);
    Object.assign(pen, { lineWidth: PEN * side, lineCap: "round", lineJoin: "round", strokeStyle: getComputedStyle(this.canvas).color });
    pen.beginPath();
    for (const stroke of this.strokes) {
      pen.moveTo(stroke[0][0] * side - 0.01, stroke[0][1] * side); // so that one point is a dot
      for (const [x, y] of stroke) pen.lineTo(x * side, y * side);
    }
    pen.stroke();
    if (!this.#cursor) return;
    Object.assign(pen, { lineWidth: 4, strokeStyle: "#d9480f" });
    pen.beginPath();
    pen.arc(this.#cursor[0] * side, this.#cursor[1] * side, PEN * side * 0.7, 0, 2 * Math.PI);
    pen.stroke();
  }
}

const onPad = (...shares) => shares.map((share) => Number(clamp(share, 0, 1).toFixed(3)));
