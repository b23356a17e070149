// Marking a missed number: a box that is dragged out, or moved and sized by keyboard.

import { $, ARROWS, clamp, fill, svg } from "../dom.js";

const SMALLEST = 4; // pixels
const frame = $("#picture");
const button = $("#add-number");
const outline = svg("rect", { class: "new" });
let box = null; // while adding
let anchor = null; // while dragging
let onBox = null;

export function onDrawnBox(listener) {
  onBox = listener;
}

export const stopAdding = () => setAdding(false);

function setAdding(isAdding) {
  button.ariaPressed = String(isAdding);
  $("#adding-hint").hidden = !isAdding;
  frame.classList.toggle("adding", isAdding);
  box = anchor = null;
  outline.remove();
  if (!isAdding) return frame.removeAttribute("tabindex");
  const { width, height } = frame.viewBox.baseVal;
  fill(frame, { tabindex: 0 }, outline).focus();
  place(0.45 * width, 0.47 * height, 0.1 * width, 0.06 * height);
}

function place(left, top, wide, tall) {
  const page = frame.viewBox.baseVal;
  const [width, height] = [clamp(wide, 1, page.width), clamp(tall, 1, page.height)];
  const [x, y] = [clamp(left, 0, page.width - width), clamp(top, 0, page.height - height)];
  box = [x, y, width, height];
  fill(outline, { x, y, width, height });
}

function finish() {
  anchor = null;
  if (Math.min(box[2], box[3]) >= SMALLEST) onBox(box.map(Math.round));
}

function pointOf({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(frame.getScreenCTM().inverse());
  return [clamp(x, 0, frame.viewBox.baseVal.width), clamp(y, 0, frame.viewBox.baseVal.height)];
}

button.onclick = () => setAdding(!box);

frame.onpointerdown = (event) => {
  if (!box || event.button) return;
  event.preventDefault();
  frame.setPointerCapture(event.pointerId);
  anchor = pointOf(event);
  place(...anchor, 0, 0);
};
frame.onpointermove = (event) => {
  if (!anchor) return;
  const [x, y] = pointOf(event);
  place(Math.min(x, anchor[0]), Math.min(y, anchor[1]), Math.abs(x - anchor[0]), Math.abs(y - anchor[1]));
};
frame.onpointerup = () => anchor && finish();

frame.onkeydown = (event) => {
  const arrow = ARROWS[event.key];
  if (!box || !(arrow || ["Enter", "Escape"].includes(event.key))) return;
  event.preventDefault();
  if (event.key === "Enter") return finish();
  if (event.key === "Escape") {
    stopAdding();
    return button.focus();
  }
  const { width, height } = frame.viewBox.baseVal;
  const [dx, dy] = arrow.map((sign) => (sign * Math.max(width, height)) / 100);
  if (event.shiftKey) place(box[0], box[1], box[2] + dx, box[3] + dy);
  else place(box[0] + dx, box[1] + dy, box[2], box[3]);
};
