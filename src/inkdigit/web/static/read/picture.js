// The page, with a box on each number.

import { $, fill, svg } from "../dom.js";

const frame = $("#picture");
const image = svg("image", { preserveAspectRatio: "none" });
const boxes = svg("g");
let shownId = null;
frame.append(image, boxes);

export function showPicture(sheet, selected, select) {
  $("#sheet-error").textContent = sheet.error ?? "";
  $("#add-number").disabled = !sheet.picture;
  frame.toggleAttribute("hidden", !sheet.picture);
  if (!sheet.picture) return;
  const [width, height] = sheet.size;
  if (sheet.id !== shownId) {
    shownId = sheet.id;
    URL.revokeObjectURL(image.getAttribute("href") ?? "");
    fill(image, { href: URL.createObjectURL(sheet.picture), width, height });
    fill(frame, { viewBox: `0 0 ${width} ${height}` });
  }
  boxes.replaceChildren(...sheet.items.map((item) => boxFor(item, item === selected, select)));
}

function boxFor(item, isSelected, select) {
  const [x, y, width, height] = item.ink ?? item.box;
  const margin = item.ink ? height / 8 : 0;
  const place = { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
  const box = svg("rect", { ...place, class: item.state }, svg("title", {}, item.text || "No number"));
  box.classList.toggle("blank", !item.text || item.text === "#");
  box.classList.toggle("selected", isSelected);
  box.onclick = () => select(item);
  return box;
}
