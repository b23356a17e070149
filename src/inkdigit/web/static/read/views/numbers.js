// One page's tables, lines or fields, as they will be in the spreadsheet.

import { $, html, reveal } from "../../dom.js";
import { pick } from "../hand.js";
import { whenChanged } from "../screen.js";

const MARKS = { sure: "", doubtful: "?", checked: "✓" };
const revealed = new Map();
const list = $("#numbers");

export function cellOf(item) {
  const isDeleted = !item.text && item.role === "number";
  const text = html(isDeleted ? "s" : "span", {}, isDeleted ? item.cell.read : item.text);
  const element = html("td", { class: item.state }, text, html("small", {}, MARKS[item.state]));
  return Object.assign(element, { item, onclick: () => item.photo && pick(item) });
}

/** Marks the element that stands for this item, in this scrolling list. */
export function markChosen(item, within) {
  const old = within.querySelector(".selected");
  if (old?.item === item) return;
  old?.classList.remove("selected");
  const element = item && [...within.querySelectorAll("td, .crop-card")].find((each) => each.item === item);
  element?.classList.add("selected");
  if (revealed.get(within) !== item) reveal(element, within); // once, or it would fight the person's scrolling
  revealed.set(within, item);
}

/** A long sum, by its ends. */
export const abridged = (text) => text.replace(/ \+ (?:[^\s+;]+ \+ ){4,}/g, " + … + ");

export const failureOf = ({ check, rows, outcome }) => abridged(check) + (rows ? ` (row ${rows.join(", ")})` : "") + (outcome ? `: ${outcome}` : "");

const table = (rows) => html("table", {}, ...rows.map((cells) => html("tr", {}, ...cells)));

const block = (title, rows) => [html("h3", {}, title), table(rows.map((row) => row.map(cellOf)))];

function verdict(check) {
  return html("p", { class: check.passed ? "quiet" : "error" }, `${check.passed ? "✓ Holds" : "✗ Fails"}: ${failureOf(check)}`);
}

const showSheet = whenChanged(({ tables, lines, fields, checks }) =>
  list.replaceChildren(
    ...checks.map(verdict),
    ...(fields.length ? [table(fields.map((item) => [html("th", { scope: "row" }, item.label), cellOf(item)]))] : []),
    ...tables.flatMap((rows, index) => block(tables.length > 1 ? `Table ${index + 1}` : "Table", rows)),
    ...(lines.length ? block(tables.length ? "Other numbers" : "Numbers", lines) : []),
  ),
);

export function showNumbers(sheet, item) {
  showSheet(sheet);
  markChosen(item, list);
}
