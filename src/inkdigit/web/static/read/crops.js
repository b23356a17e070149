// Cutting a number out of its page.

import { clamp, html } from "../dom.js";

let decoded = {}; // only the latest page, as each takes tens of megabytes

/** A canvas of the writing, with a margin that is this share of its height; or of a blank cell. */
export async function cut({ sheet, ink, box }, marginShare) {
  if (decoded.id !== sheet.id) decoded = { id: sheet.id, picture: createImageBitmap(sheet.picture) };
  const picture = await decoded.picture;
  const [x, y, width, height] = ink ?? box;
  const margin = ink ? marginShare * height : 0;
  const scale = picture.width / sheet.size[0];
  const span = (start, length, limit) => {
    const first = clamp(Math.round((start - margin) * scale), 0, limit - 1);
    return [first, clamp(Math.round((start + length + margin) * scale), first + 1, limit) - first];
  };
  const [[left, wide], [top, tall]] = [span(x, width, picture.width), span(y, height, picture.height)];
  const canvas = html("canvas", { width: wide, height: tall });
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(picture, -left, -top);
  return canvas;
}

export async function cropFile(item) {
  return (await cut(item, 0.25)).toDataURL("image/png").split(",")[1];
}
