// Cutting a number out of its page, upright.

import { html } from "../dom.js";
import { axesOf, centreOf, cornersOf } from "./corners.js";

const MOST_DECODED = 6; // pages, as each takes tens of megabytes
const CONTEXT = 0.55; // of a cell's shorter side: enough to show writing that runs over its edge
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

/** A canvas of what lies within the corners, with a margin that is this share of the shorter side. */
async function cut(sheet, corners, { margin, most = [1600, 400], outline }) {
  const bitmap = await bitmapOf(sheet);
  const [across, down] = axesOf(corners);
  const [width, height] = [across, down].map((axis) => Math.max(Math.hypot(...axis), 1));
  const room = 2 * margin * Math.min(width, height);
  const zoom = Math.min(outline ? Infinity : bitmap.width / sheet.size[0], most[0] / (width + room), most[1] / (height + room));
  const canvas = html("canvas", { width: Math.ceil(zoom * (width + room)), height: Math.ceil(zoom * (height + room)) });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  Object.assign(pen, { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, canvas.width, canvas.height);
  const frame = new DOMMatrix([...across.map((x) => x / width), ...down.map((x) => x / height), ...centreOf(corners)]);
  pen.setTransform(new DOMMatrix([zoom, 0, 0, zoom, canvas.width / 2, canvas.height / 2]).multiply(frame.inverse()));
  pen.drawImage(bitmap, 0, 0, ...sheet.size);
  if (!outline) return canvas;
  pen.resetTransform(); // the surroundings are veiled, and no line is drawn that could hide a point
  const rim = (zoom * room * outline) / 2;
  pen.fillStyle = "rgb(40 50 80 / .28)";
  pen.rect(0, 0, canvas.width, canvas.height);
  pen.roundRect(rim, rim, canvas.width - 2 * rim, canvas.height - 2 * rim, 4);
  pen.fill("evenodd");
  return canvas;
}

const isTight = ({ role }) => role === "number" || role === "added";

export const inContext = (item) =>
  cut(item.sheet, item.corners, { margin: CONTEXT * (isTight(item) ? 1.5 : 1), most: [1000, 340], outline: isTight(item) ? 0.7 : 0.92 });

export const thumbnail = (item) => cut(item.sheet, item.corners, { margin: isTight(item) ? MARGIN : 0.1, most: [360, 96] });

/** The writing alone, unless the reader's box may have missed some of it, or is askew. */
export function example(item) {
  const [dx, dy] = axesOf(item.corners)[0].map(Math.abs);
  const isLevel = Math.min(dx, dy) < LEVEL * Math.max(dx, dy);
  const isWhole = String(item.ink) !== String(item.cell.ink) || item.text.length <= item.cell.read.length;
  if (item.ink && isLevel && isWhole) return cut(item.sheet, cornersOf(item.ink, item.sheet.turned), { margin: MARGIN });
  return cut(item.sheet, item.corners, { margin: isTight(item) ? MARGIN : 0 });
}

export const encoded = (canvas, type) => canvas.toDataURL(type).split(",")[1];

const drawn = new WeakMap(); // by corners, which last as long as their reading
let drawing = Promise.resolve();

/** Cuts thumbnails one at a time, and only for elements that are still on the screen by then. */
export function showThumbnail(item, frame) {
  const show = () => {
    const source = drawn.get(item.corners);
    const copy = html("canvas", { width: source.width, height: source.height });
    copy.getContext("2d").drawImage(source, 0, 0);
    frame.replaceChildren(copy);
  };
  if (drawn.has(item.corners)) return show();
  drawing = drawing.finally(async () => {
    if (!frame.isConnected) return;
    drawn.set(item.corners, await thumbnail(item));
    show();
  });
}
