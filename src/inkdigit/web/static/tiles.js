// Colouring the server's tiles: small pictures of signed numbers.

import { fromBase64 } from "./api.js";
import { DARK, html } from "./dom.js";

// The colours of the lowest value, of zero and of the highest.
export const WEIGHTS = [[33, 102, 172], [250, 250, 250], [190, 30, 45]];
const ON_LIGHT = [[200, 105, 0], [238, 241, 248], [22, 42, 140]];
const ON_DARK = [[255, 173, 102], [40, 46, 60], [180, 198, 255]];
export const activationColours = () => (DARK.matches ? ON_DARK : ON_LIGHT);
export const PIXELS = [[0, 0, 0], [0, 0, 0], [255, 255, 255]];

/** Paints one tile on each canvas. */
export function paint(canvases, { shape: [, height, width], levels }, [low, zero, high]) {
  const values = new Int8Array(fromBase64(levels).buffer);
  canvases.forEach((canvas, index) => {
    const image = new ImageData(width, height);
    for (let pixel = 0; pixel < width * height; pixel++) {
      const level = values[index * width * height + pixel] / 127;
      const end = level < 0 ? low : high;
      for (let c = 0; c < 3; c++) image.data[4 * pixel + c] = zero[c] + Math.abs(level) * (end[c] - zero[c]);
      image.data[4 * pixel + 3] = 255;
    }
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d").putImageData(image, 0, 0);
  });
}

/** Fills `sheet` with all the tiles, as near a square as they go, and `key` with their legend. */
export function showWeights(sheet, key, tiles) {
  const [count] = tiles.shape;
  if (sheet.children.length !== count) {
    sheet.replaceChildren(...Array.from({ length: count }, () => html("canvas", { class: "tile" })));
  }
  sheet.style.setProperty("--across", Math.ceil(Math.sqrt(count)));
  paint([...sheet.children], tiles, WEIGHTS);
  const limit = Number(tiles.limit.toPrecision(2));
  key.replaceChildren(legend(WEIGHTS, `−${limit}`, `+${limit}`));
}

export function legend(colours, lowest, highest) {
  const bar = html("i");
  bar.style.background = `linear-gradient(to right, ${colours.map((colour) => `rgb(${colour})`)})`;
  return html("div", { class: "legend" }, lowest, bar, highest);
}
