// Pointing at a unit, by pointer or by keyboard, and showing its weights.

import { coalesced, get } from "../api.js";
import { $, ARROWS, counted } from "../dom.js";
import { showWeights } from "../tiles.js";

let model = null;
let pointed = null;

/** Starts on a model's first unit, so that the panel is never blank. */
export function resetUnit(key) {
  model = key;
  const first = $("#layers button") ?? $("#classes button");
  first.dispatchEvent(new Event("pointerover", { bubbles: true }));
}

/** The group's buttons are one stop for Tab, and the arrows move among them. */
export function makePointable(group, layer) {
  const buttons = [...group.children];
  const makeStop = (stop) => buttons.forEach((button) => (button.tabIndex = button === stop ? 0 : -1));
  const point = (button) => {
    if (!button || button === pointed?.button) return;
    pointed?.button.classList.remove("pointed");
    pointed = { button, layer };
    button.classList.add("pointed");
    makeStop(button);
    show();
  };
  makeStop(buttons[0]);
  buttons.forEach((button) => (button.onfocus = () => point(button)));
  group.onpointerover = ({ target }) => point(target.closest("button"));
  group.onclick = () => $("#unit-card").scrollIntoView({ block: "nearest", behavior: "smooth" });
  group.onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow) return;
    event.preventDefault();
    const across = buttons.filter((button) => button.offsetTop === buttons[0].offsetTop).length;
    buttons[buttons.indexOf(event.target) + arrow[0] + across * arrow[1]]?.focus();
  };
}

const show = coalesced(async () => {
  const { button, layer } = pointed;
  const weights = await get(`models/${model}/layers/${layer}/units/${button.dataset.unit}`);
  const [count, height, width] = weights.shape;
  const shown = count * height * width;
  const tile = height * width > 1 ? "a tile for each channel" : "a square for each unit";
  const facts = [
    `${shown < weights.inputs ? `${shown.toLocaleString("en")} of ` : ""}${counted(weights.inputs, "weight")}`,
    count > 1 ? `, ${tile} before it.` : ".",
    weights.bias === null ? "" : ` Bias ${weights.bias.toPrecision(2).replace("-", "−")}.`,
    " Point at any unit or class to see its weights.",
  ];
  $("#unit-title").textContent = `${button.dataset.title}: weights`;
  $("#unit-note").textContent = facts.join("");
  showWeights($("#unit-weights"), $("#unit-legend"), weights);
});
