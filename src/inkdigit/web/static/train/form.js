// The settings of a run. An empty field changes nothing, and shows the usual value in grey.

import { get } from "../api.js";
import { $ } from "../dom.js";

const fields = [...$("#settings").querySelectorAll("input, select")];
const start = $("#plan [name=name]");
const activation = $("#plan [name=activation]");

export async function setUpForm() {
  if (start.options.length) return;
  const { starts, activations } = await get("choices");
  const options = (wanted) => starts.filter(wanted).map(({ name }) => new Option(name));
  $("#presets").replaceChildren(...options((each) => each.is_preset));
  $("#experiments").replaceChildren(...options((each) => !each.is_preset));
  start.onchange = () => {
    const { summary, usual } = starts[start.selectedIndex];
    $("#plan-summary").textContent = `${summary}.`;
    const others = activations.filter((name) => name !== usual.activation).map((name) => new Option(name));
    activation.replaceChildren(new Option(usual.activation ?? "not used", ""), ...others);
    for (const field of fields) {
      field.value = "";
      field.disabled = !(field.name in usual);
      field.placeholder = usual[field.name] ?? "not used";
    }
  };
  start.onchange();
}

export function readPlan() {
  const given = fields.filter((field) => field.value.trim());
  return { name: start.value, ...Object.fromEntries(given.map((field) => [field.name, valueOf(field)])) };
}

function valueOf(field) {
  const text = field.value.trim().toLowerCase();
  const refuse = (expected) => {
    field.focus();
    throw new Error(`${field.labels[0].firstChild.textContent.trim()}: expected ${expected}, not “${text}”`);
  };
  if (field === activation) return text;
  const digits = text.replaceAll(",", "");
  if (field.name === "hidden") {
    if (text === "none") return [];
    const sizes = text.replace(/\b(\d),(0\d\d)\b/g, "$1$2"); // no layer's size begins with 0
    if (/\b\d,\d{3}\b/.test(sizes)) refuse(`${digits} for one layer, or ${text.replaceAll(",", ", ")} for several`);
    return /^[1-9]\d*([\s,]+[1-9]\d*)*$/.test(sizes) ? sizes.split(/[\s,]+/).map(Number) : refuse("sizes such as 256,64, or none");
  }
  const isGrouped = /^[1-9]\d{0,2}(,\d{3})+$/.test(text);
  if (field.inputMode === "numeric") return isGrouped || /^\d+$/.test(text) ? Number(digits) : refuse("digits only");
  if (isGrouped) refuse(`${digits} or ${text.replace(",", ".")}`);
  const number = Number(text.replace(",", ".")); // some keypads have only a comma
  return Number.isFinite(number) ? number : refuse("a number such as 0.01");
}
