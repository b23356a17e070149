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

/** Of a form of several pages, the one that the item in hand is on. */
const partShown = (sheet, item) => item?.part ?? sheet.parts[0];

const itemsOn = (sheet, part) => sheet.items.filter((item) => item.part === part);

function outlineOf({ corners, state, role, text }) {
  return svg("polygon", { points: corners.join(" "), class: `${state} ${role}${text ? "" : " blank"}` });
}

const showOutlines = whenChanged((sheet, part) => outlines.replaceChildren(...itemsOn(sheet, part).map(outlineOf)));

const showChosen = whenChanged((item) => {
  chosen.replaceChildren(...(item ? [outlineOf(item)] : []));
  chosen.firstChild?.classList.add("selected");
  reveal(chosen.firstChild, viewer.frame.parentElement);
});

export function showPicture(sheet, item) {
  const part = partShown(sheet, item);
  const { picture, size } = part.photo;
  write($("#sheet-remark"), sheet.remark && `${sheet.title}: ${sheet.remark}`);
  $("#picture-box").hidden = !picture;
  $("#add-number").disabled = !sheet.isMendable;
  if (!picture) return;
  viewer.show(picture, size, part.turned);
  showOutlines(sheet, part);
  showChosen(item);
}

/** A thin 1 is hard to hit, so a click just beside a number counts. */
function itemAt(items, point) {
  const gap = ({ corners }) => distance(centreOf(corners), point) / Math.hypot(...axesOf(corners)[1]);
  const nearest = least(items, gap);
  return thingAt(items, point) ?? (nearest && gap(nearest) < 1 ? nearest : undefined);
}

viewer.frame.onclick = (event) => {
  const { sheet, item: held } = inHand();
  const item = !viewer.isAsking && itemAt(itemsOn(sheet, partShown(sheet, held)), viewer.pointOf(event));
  if (item) pick(item);
};

$("#add-number").onclick = async () => {
  const ink = await viewer.askForBox("Drag a box around the number.");
  if (ink) pick(inHand().sheet.itemFor(ink), { ink });
};
