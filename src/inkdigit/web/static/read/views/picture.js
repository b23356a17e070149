// The page, with an outline on each number and cell.

import { $, reveal, svg, write } from "../../dom.js";
import { axesOf, centreOf, distance, least, thingAt } from "../corners.js";
import { inHand, pick } from "../hand.js";
import { whenChanged } from "../screen.js";
import { Viewer } from "../viewer.js";

export const viewer = new Viewer($("#picture"));
const outlines = svg("g");
const chosen = svg("g");
viewer.layer.append(outlines, chosen);

function outlineOf({ corners, state, role, text }) {
  return svg("polygon", { points: corners.join(" "), class: `${state} ${role}${text ? "" : " blank"}` });
}

const showOutlines = whenChanged((sheet) => outlines.replaceChildren(...sheet.items.map(outlineOf)));

const showChosen = whenChanged((item) => {
  chosen.replaceChildren(...(item ? [outlineOf(item)] : []));
  chosen.firstChild?.classList.add("selected");
  reveal(chosen.firstChild, viewer.frame.parentElement);
});

export function showPicture(sheet, item, remark) {
  write($("#sheet-remark"), remark && `${sheet.title}: ${remark}`);
  $("#picture-box").hidden = !sheet.picture;
  $("#add-number").disabled = !sheet.reading?.tables;
  if (!sheet.picture) return;
  viewer.show(sheet.picture, sheet.size, sheet.turned);
  showOutlines(sheet);
  showChosen(item);
}

/** A thin 1 is hard to hit, so a click just beside a number counts. */
function itemAt({ items }, point) {
  const gap = ({ corners }) => distance(centreOf(corners), point) / Math.hypot(...axesOf(corners)[1]);
  const nearest = least(items, gap);
  return thingAt(items, point) ?? (nearest && gap(nearest) < 1 ? nearest : undefined);
}

viewer.frame.onclick = (event) => {
  const item = !viewer.isAsking && itemAt(inHand().sheet, viewer.pointOf(event));
  if (item) pick(item);
};

$("#add-number").onclick = async () => {
  const ink = await viewer.askForBox("Drag a box around the number.");
  if (ink) pick(inHand().sheet.itemFor(ink), { ink });
};
