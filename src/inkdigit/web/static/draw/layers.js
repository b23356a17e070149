// Each hidden layer's activations: a small map for a channel, and a square for a dense unit.

import { $, counted, html } from "../dom.js";
import { activationColours, legend, paint } from "../tiles.js";
import { makePointable } from "./unit.js";

const list = $("#layers");

export function showLayers(layers, isBlank, isNewModel) {
  if (isNewModel) list.replaceChildren(...layers.map(frameFor));
  const colours = activationColours();
  $("#activation-legend").replaceChildren(legend(colours, "Negative", "Active"));
  layers.forEach((layer, index) => {
    const canvases = [...list.children[index].querySelectorAll("canvas")];
    paint(canvases, layer, isBlank ? Array(3).fill(colours[1]) : colours);
  });
}

function frameFor({ name, units, shape: [count, height, width] }, index) {
  const isMap = height * width > 1;
  const noun = isMap ? "channel" : "unit";
  const buttons = Array.from({ length: count }, (_, unit) => {
    const title = `Layer ${index + 1}, ${noun} ${unit + 1}`;
    const canvas = html("canvas", { class: "tile", width, height });
    return html("button", { "data-unit": unit, "data-title": title, "aria-label": title }, canvas);
  });
  const grid = html("div", { class: `units ${isMap ? "maps" : "dots"}`, role: "group" }, ...buttons);
  grid.style.setProperty("--count", count);
  makePointable(grid, index);
  const size = `${count < units ? `${count} of ` : ""}${counted(units, noun)}`;
  const detail = html("span", { class: "quiet" }, isMap ? `${size} of ${width}×${height}` : size);
  return html("div", {}, html("h3", {}, `${index + 1}. ${name} `, detail), grid);
}
