// The name and the rules of the chosen fields. What is set here is set for all of them.

import { contentOf } from "../../api.js";
import { $, $$, counted, onFiles, write } from "../../dom.js";
import { choose, chosen, deleteChosen, draft, keepChosen, rename, repeat, reviseChosen } from "./draft.js";

const inputs = $$("#field-rules [name]");
const LISTS = ["pattern", "choices", "options"];

function textOf(name, value) {
  if (name === "choices" && typeof value === "string") return "";
  return Array.isArray(value) ? value.join("; ") : String(value ?? "");
}

/** Semicolons part a list, since a comma may be a decimal mark. */
function valueOf({ name, value, checked, type, inputMode, labels }) {
  const text = value.trim();
  if (type === "checkbox") return checked || undefined;
  if (!text || !inputMode) {
    const list = text.split(name === "choices" && !/\p{L}/u.test(text) ? /[;\s]+|,\s+/ : ";").map((each) => each.trim()).filter(Boolean);
    return !text ? undefined : !LISTS.includes(name) || (name === "pattern" && list.length === 1) ? text : list;
  }
  const label = labels[0].firstChild.textContent.trim();
  if (/^-?[1-9]\d{0,2}(,\d{3})+$/.test(text)) throw new Error(`${label}: write ${text.replaceAll(",", "")}, or use a point for decimals.`);
  const number = Number(text.replace(",", "."));
  if (!Number.isFinite(number)) throw new Error(`${label}: expected a number, not “${text}”.`);
  if (inputMode === "numeric" && !(Number.isInteger(number) && number >= 1)) throw new Error(`${label}: expected a whole number from 1 up.`);
  return number;
}

let shown = [];
let fault = null; // a rule that could not be taken, until it is typed again

export function refuseFaultyRule() {
  if (!fault?.fields.some(({ name }) => draft().fields.some((field) => field.name === name))) return;
  choose(fault.fields);
  throw new Error(`${fault.fields[0].name}: ${fault.message}`);
}

export function showRules() {
  const own = chosen();
  const isOther = String(own.map(({ name }) => name)) !== String(shown);
  shown = own.map(({ name }) => name);
  $("#field-rules").hidden = !own.length;
  write($("#field-title"), own.length === 1 ? "Field" : own.length ? counted(own.length, "field") : "Choose a field");
  if (!own.length) return;
  const isFaulty = fault?.fields.some(({ name }) => shown.includes(name));
  if (isOther) write($("#field-error"), isFaulty ? fault.message : "");
  const shared = (name) => (own.every((field) => String(field[name]) === String(own[0][name])) ? own[0][name] : undefined);
  for (const input of inputs) {
    if (input === document.activeElement && !isOther) continue;
    if (isFaulty && input === fault.input) input.value = fault.text;
    else if (input.type === "checkbox") input.checked = Boolean(shared(input.name));
    else input.value = textOf(input.name, shared(input.name));
  }
  $("#field-name").placeholder = own.length > 1 ? "q1 names them q1, q2, …" : "";
  const file = typeof shared("choices") === "string" ? shared("choices") : "";
  $("#field-rules [name=choices]").placeholder = file || "0; 5; 10";
  $("#choices-column").hidden = !file;
  write($("#field-list-file"), file ? "Remove list" : "From CSV…");
}

/** What is wrong with a field is said beside it. */
const guarded = (job) => async (event) => {
  write($("#field-error"), "");
  try {
    await job(event);
  } catch ({ message }) {
    write($("#field-error"), message);
  }
};

function valueOrFault(input) {
  if (fault?.input === input) fault = null;
  try {
    return valueOf(input);
  } catch (error) {
    fault = { input, text: input.value, fields: chosen(), message: error.message };
    throw error;
  }
}

for (const input of inputs) {
  input.onchange = guarded(() => {
    if (input.name === "name") return input.value.trim() && rename(input.value.trim());
    const value = valueOrFault(input);
    reviseChosen(() => ({ [input.name]: value, ...(input.name === "choices" && { choices_column: undefined }) }));
  });
}

async function useList([file]) {
  const files = [...draft().files.filter(({ name }) => name !== file.name), { name: file.name, content: await contentOf(file) }];
  reviseChosen(() => ({ choices: file.name, choices_column: undefined }), { files });
}

onFiles($("#field-list"), guarded(useList));
$("#field-list-file").onclick = () =>
  $("#choices-column").hidden ? $("#field-list").click() : reviseChosen(() => ({ choices: undefined, choices_column: undefined }));
$("#repeat-right").onclick = guarded(() => repeat(Number($("#repeat-times").value), 0));
$("#repeat-down").onclick = guarded(() => repeat(Number($("#repeat-times").value), 1));
$("#delete-fields").onclick = deleteChosen;
$("#keep-fields").onclick = keepChosen;
