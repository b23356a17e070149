// The form that is being edited, and which of its fields are chosen.
//
// A form has the keys of its file, but its `fields` are a list, each with its `name`. It also has
// the `files` that it names, and `previews` with the `picture` and the `size` of each page.

import { redraw } from "../screen.js";
import { edit } from "../storage/history.js";
import { newId, recordAt } from "../storage/store.js";

const PLAIN_NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const NAME_IN_CHECK = /'[^']*'|"[^"]*"|[\p{L}\p{N}_]+(?![\p{L}\p{N}_]|\s*\()/gu;
let isOpen = sessionStorage.getItem("editing") === "true";
let chosenNames = [];
let page = 1;

export const draft = () => recordAt("draft");

export const isEditing = () => isOpen;

export function setEditing(value) {
  isOpen = value;
  sessionStorage.setItem("editing", value);
  redraw();
}

const pageOf = (field) => field.page ?? 1;

/** The page on view: its `number`, `picture`, `size` and `fields`. */
export function shownPage() {
  const number = Math.min(page, draft().previews.length);
  return { number, ...draft().previews[number - 1], fields: draft().fields.filter((field) => pageOf(field) === number) };
}

export function showPage(number) {
  page = number;
  redraw();
}

/** In the order in which they were chosen. */
export const chosen = () => chosenNames.map((name) => draft()?.fields.find((field) => field.name === name)).filter(Boolean);

export function choose(fields) {
  chosenNames = [...new Set(fields.map(({ name }) => name))];
  showPage(fields.length ? pageOf(fields.at(-1)) : page);
}

export function revise(changes, run) {
  edit("the change to the form", [["draft", { ...draft(), ...changes, id: newId() }]], { run });
}

/** `change` gives the new keys of each chosen field. A key that is undefined goes. */
export function reviseChosen(change, { run, ...others } = {}) {
  const own = chosen();
  const revised = (field) => Object.entries({ ...field, ...change(field) }).filter(([, value]) => value !== undefined);
  revise({ fields: draft().fields.map((field) => (own.includes(field) ? Object.fromEntries(revised(field)) : field)), ...others }, run);
}

export const inCheck = (name) => (PLAIN_NAME.test(name) ? name : name.includes("'") ? `"${name}"` : `'${name}'`);

/** The name with its last number counted on, so that q1a is followed by q2a. */
function nameAfter(name) {
  const next = name.replace(/\d+(?=\D*$)/, (digits) => String(Number(digits) + 1).padStart(digits.length, "0"));
  return next === name ? `${name}2` : next;
}

function freeName(wanted, fields) {
  return fields.some(({ name }) => name === wanted) ? freeName(nameAfter(wanted), fields) : wanted;
}

/** Several fields are numbered from this name on. The checks follow. */
export function rename(first) {
  const own = chosen();
  const names = new Map();
  for (const field of own) names.set(field.name, names.size ? nameAfter([...names.values()].at(-1)) : first);
  const clash = draft().fields.find((field) => !own.includes(field) && [...names.values()].includes(field.name));
  if (clash) throw new Error(`Another field is named ${clash.name}.`);
  const renamed = (token) => {
    const name = names.get(token.replace(/^(['"])(.*)\1$/, "$2"));
    return name ? inCheck(name) : token;
  };
  reviseChosen(({ name }) => ({ name: names.get(name) }), { checks: draft().checks.map((check) => check.replace(NAME_IN_CHECK, renamed)) });
  chosenNames = [...names.values()];
}

export function addField(box) {
  const field = { name: freeName(`f${draft().fields.length + 1}`, draft().fields), box };
  if (shownPage().number > 1) field.page = shownPage().number;
  revise({ fields: [...draft().fields, field] });
  choose([field]);
}

/** Copies of the chosen fields, side by side along this axis: 0 to the right, and 1 downwards. */
export function repeat(times, axis) {
  const [own, { fields }, { size }] = [chosen(), draft(), shownPage()];
  const start = Math.min(...own.map(({ box }) => box[axis]));
  const step = Math.max(...own.map(({ box }) => box[axis] + box[axis + 2])) - start;
  const room = Math.floor((size[axis] - start) / step) - 1;
  if (!(Number.isInteger(times) && times >= 1)) throw new Error("Give the number of copies, such as 3.");
  if (times > room) throw new Error(`The picture has room for ${room} more that way.`);
  const copies = [];
  for (let time = 1; time <= times; time++) {
    for (const { name, box, ...rules } of own) {
      copies.push({ ...rules, name: freeName(name, [...fields, ...copies]), box: box.with(axis, box[axis] + time * step) });
    }
  }
  revise({ fields: fields.toSpliced(Math.max(...own.map((field) => fields.indexOf(field))) + 1, 0, ...copies) });
  choose([...own, ...copies]);
}

export const deleteChosen = () => revise({ fields: draft().fields.filter((field) => !chosen().includes(field)) });

/** The order in which they were chosen becomes that of the spreadsheet's columns. */
export const keepChosen = () => revise({ fields: chosen() });
