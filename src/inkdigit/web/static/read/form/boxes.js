// The form's picture, on which boxes are drawn, chosen, moved and sized.

import { $, ARROWS, clamp, fill, svg } from "../../dom.js";
import { boxBetween, centreOf, cornersOf, holds, least } from "../corners.js";
import { boxAttributes, Viewer } from "../viewer.js";
import { addField, choose, chosen, deleteChosen, reviseChosen, shownPage } from "./draft.js";

const SMALLEST = 6; // pixels of the picture, as a form's file demands
const STILL = 4; // pixels of the screen that a click may wander
const GRIP = 9; // pixels of the screen, around the corner by which a box is sized
const viewer = new Viewer($("#form-picture"));
const frame = viewer.frame;
let drag = null;
let nudging = null;

const scale = () => 1 / frame.getScreenCTM().a;

export function showBoxes() {
  const { picture, size, fields } = shownPage();
  const own = chosen();
  viewer.show(picture, size);
  const letter = Math.max(...size) / 55;
  const shapes = fields.map((field) => {
    const [x, y, width, height] = own.includes(field) && drag?.change ? drag.change(field.box) : field.box;
    const rules = Array.from({ length: Math.min(field.rows ?? 1, height) - 1 }, (_, row) => `M${x} ${y + ((row + 1) * height) / field.rows}h${width}`);
    const count = Math.min(field.options?.length ?? field.digits ?? 1, Math.max(width, height));
    const isColumn = field.options && !(field.rows > 1) && height > width;
    for (let n = 1; n < count; n++) rules.push(isColumn ? `M${x} ${y + (n * height) / count}h${width}` : `M${x + (n * width) / count} ${y}v${height}`);
    const label = svg("text", { x: x + letter / 5, y: y + Math.min(letter, height), "font-size": Math.min(letter, height, (1.7 * width) / field.name.length) }, field.name);
    const grip = own.includes(field) ? [svg("circle", { cx: x + width, cy: y + height, r: letter / 2.5 })] : [];
    const parts = [svg("rect", boxAttributes([x, y, width, height])), svg("path", { d: rules.join("") }), label, ...grip];
    return svg("g", { class: own.includes(field) ? "field selected" : "field" }, ...parts);
  });
  viewer.layer.replaceChildren(...shapes, ...(drag?.box ? [fill(svg("rect", { class: "new" }), boxAttributes(drag.box))] : []));
}

function moved([x, y, width, height], [dx, dy]) {
  const [wide, tall] = shownPage().size;
  return [clamp(x + dx, 0, wide - width), clamp(y + dy, 0, tall - height), width, height].map(Math.round);
}

function sized([x, y, width, height], [dx, dy]) {
  const [wide, tall] = shownPage().size;
  return [x, y, clamp(width + dx, SMALLEST, wide - x), clamp(height + dy, SMALLEST, tall - y)].map(Math.round);
}

const pointOf = (event) => viewer.pointOf(event).map((value, axis) => clamp(Math.round(value), 0, shownPage().size[axis]));

frame.onpointerdown = (event) => {
  if (event.button || viewer.isAsking) return;
  frame.focus({ preventScroll: true }); // so that a name that is being typed is taken first
  const start = pointOf(event);
  const gripped = shownPage().fields.filter((field) => chosen().includes(field)).find(({ box: [x, y, width, height] }) => Math.hypot(x + width - start[0], y + height - start[1]) < GRIP * scale());
  const under = least(shownPage().fields.filter(({ box }) => holds(cornersOf(box), start)), ({ box }) => box[2] * box[3]);
  drag = { start, field: gripped ?? under, how: gripped ? sized : moved, isAdding: event.shiftKey || event.ctrlKey || event.metaKey };
  frame.setPointerCapture(event.pointerId);
};

frame.onpointermove = (event) => {
  if (!drag) return;
  const point = pointOf(event);
  const shift = [point[0] - drag.start[0], point[1] - drag.start[1]];
  if (!drag.box && !drag.change && Math.hypot(...shift) < STILL * scale()) return;
  if (!drag.field || drag.isAdding) drag.box = boxBetween(drag.start, point);
  else {
    if (!chosen().includes(drag.field)) choose([drag.field]);
    const { how } = drag;
    drag.change = (box) => how(box, shift);
  }
  showBoxes();
};

frame.onpointerup = () => {
  if (!drag) return;
  const { field, box, change, isAdding } = drag;
  drag = null;
  if (change) reviseChosen((each) => ({ box: change(each.box) }));
  else if (box && isAdding) choose([...chosen(), ...shownPage().fields.filter((each) => holds(cornersOf(box), centreOf(cornersOf(each.box))))]);
  else if (box && Math.min(box[2], box[3]) >= SMALLEST) addField(box);
  else if (isAdding && field) choose(chosen().includes(field) ? chosen().filter((each) => each !== field) : [...chosen(), field]);
  else choose(field ? [field] : []);
};

frame.onpointercancel = () => {
  drag = null;
  showBoxes();
};

// A finger scrolls the picture, unless it has come down on a box that is chosen.
frame.addEventListener("touchstart", (event) => chosen().includes(drag?.field) && event.preventDefault(), { passive: false });

frame.onkeydown = (event) => {
  const arrow = ARROWS[event.key];
  if (viewer.isAsking || !chosen().length || !(arrow || ["Delete", "Backspace"].includes(event.key))) return;
  event.preventDefault();
  if (!arrow) return deleteChosen();
  const shift = arrow.map((sign) => sign * Math.max(Math.round(scale()), 1));
  reviseChosen(({ box }) => ({ box: (event.shiftKey ? sized : moved)(box, shift) }), { run: (nudging ??= Symbol()) });
};
frame.onkeyup = () => (nudging = null);

$("#add-field").onclick = async () => {
  const box = await viewer.askForBox("Drag a box around the field.");
  if (box) addField(box);
};
