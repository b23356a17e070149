// Cutting a number out of its page, upright.

import { button, html } from "../dom.js";
import { axesOf, centreOf, cornersOf, widened } from "./corners.js";

const MOST_DECODED = 6; // pages, as each takes tens of megabytes
const MOST_THUMBNAILS = 600;
const CONTEXT = 0.35; // of a cell's shorter side: enough to show writing that runs over its edge
const MARGIN = 0.25; // of the writing's height, in a crop to learn from
const LEVEL = 0.09; // the slope, about 5 degrees, up to which an upright box fits the writing
const decoded = new Map();

function bitmapOf({ id, picture }) {
  const bitmap = decoded.get(id) ?? createImageBitmap(picture);
  decoded.delete(id);
  decoded.set(id, bitmap);
  const [[oldest, unused]] = decoded;
  if (decoded.size > MOST_DECODED) {
    decoded.delete(oldest);
    unused.then((each) => each.close()); // after those who already wait for it
  }
  return bitmap;
}

/**
 * A canvas of what lies within the corners, with a margin that is this share of the shorter side.
 * With `unveiled`, a smaller margin, it fills `most` with the surroundings, under a veil.
 */
async function cut(photo, corners, { margin, most = [1600, 400], unveiled }) {
  const bitmap = await bitmapOf(photo);
  const axes = axesOf(corners);
  const sides = axes.map((axis) => Math.max(Math.hypot(...axis), 1));
  const sidesWith = (share) => sides.map((side) => side + 2 * share * Math.min(...sides));
  const zoom = Math.min(unveiled ? Infinity : bitmap.width / photo.size[0], ...sidesWith(margin).map((side, axis) => most[axis] / side));
  const [width, height] = unveiled ? most : sidesWith(margin).map((side) => Math.ceil(zoom * side));
  const canvas = html("canvas", { width, height });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, width, height);
  const frame = new DOMMatrix([...axes.flatMap((axis, index) => axis.map((x) => x / sides[index])), ...centreOf(corners)]);
  pen.setTransform(new DOMMatrix([zoom, 0, 0, zoom, width / 2, height / 2]).multiply(frame.inverse()));
  pen.drawImage(bitmap, 0, 0, ...photo.size);
  if (!unveiled) return canvas;
  const [wide, tall] = sidesWith(unveiled).map((side) => zoom * side);
  pen.resetTransform(); // no outline is drawn, as one could hide a decimal point
  pen.fillStyle = "rgb(40 50 80 / .28)";
  pen.rect(0, 0, width, height);
  pen.roundRect((width - wide) / 2, (height - tall) / 2, wide, tall, 4);
  pen.fill("evenodd");
  return canvas;
}

const isTight = ({ role }) => role === "number" || role === "added";

/** Writing may run far past its cell, and all that was read must be seen. */
const frameOf = ({ corners, ink }) => (ink ? widened(corners, cornersOf(ink)) : corners);

export function inContext(item, most) {
  const unveiled = isTight(item) ? MARGIN : 0.04;
  return cut(item.photo, frameOf(item), { margin: CONTEXT + unveiled, most, unveiled });
}

export const thumbnail = (item) => cut(item.photo, frameOf(item), { margin: isTight(item) ? MARGIN : 0.2, most: [480, 128] });

/** The writing alone, unless the reader's box may have missed some of it, or is askew. */
export function example(item) {
  const [dx, dy] = axesOf(item.corners)[0].map(Math.abs);
  const isLevel = Math.min(dx, dy) < LEVEL * Math.max(dx, dy);
  const isWhole = String(item.ink) !== String(item.cell.ink) || item.text.length <= item.cell.read.length;
  if (item.ink && isLevel && isWhole) return cut(item.photo, cornersOf(item.ink, item.part.turned), { margin: MARGIN });
  return cut(item.photo, item.corners, { margin: isTight(item) ? MARGIN : 0 });
}

export const encoded = (canvas, type) => canvas.toDataURL(type).split(",")[1];

const drawn = new Map();
let drawing = Promise.resolve();

/** Cuts thumbnails one at a time, and only for elements that are still on the screen by then. */
function showThumbnail(item, frame) {
  const show = () => {
    const source = drawn.get(item.id);
    const copy = html("canvas", { width: source.width, height: source.height });
    copy.getContext("2d").drawImage(source, 0, 0);
    frame.replaceChildren(copy);
  };
  if (drawn.has(item.id)) return show();
  drawing = Promise.allSettled([drawing]).then(async () => {
    if (!frame.isConnected) return;
    drawn.set(item.id, await thumbnail(item));
    show();
    if (drawn.size > MOST_THUMBNAILS) drawn.delete(drawn.keys().next().value);
  });
}

/** A button with the item's thumbnail. It has its shape at once, so that nothing moves as the crops come. */
export function cropCard(item, caption, onclick) {
  const attributes = { class: `crop-card ${item.state}`, title: item.place };
  const card = button(attributes, onclick, html("span"), html("b", {}, caption));
  const [width, height] = axesOf(item.corners).map((axis) => Math.hypot(...axis));
  card.style.setProperty("--shape", width / height);
  showThumbnail(item, card.firstChild);
  return Object.assign(card, { item });
}
