// The whole stack, with one row a sheet.

import { $, button, counted, html } from "../../dom.js";
import { twinOf } from "../review.js";
import { redraw, whenChanged } from "../screen.js";
import { sheets } from "../stack.js";
import { cellOf, failureOf, markChosen } from "./numbers.js";

const CELLS_AT_ONCE = 12_000; // a longer table would make each keystroke slow
const body = $("#sheet-rows");
const rows = new WeakMap();
let pages = 1;

export const remarkOn = (sheet) => sheet.remark || (twinOf(sheet) ? `same sheet as ${twinOf(sheet).title}` : "");

export const isAmiss = (sheet) => Boolean(remarkOn(sheet) || sheet.failed.length);

export function statusOf(sheet) {
  if (remarkOn(sheet)) return remarkOn(sheet);
  return sheet.doubts.length ? `${sheet.doubts.length} to check` : sheet.failed.length ? "fails a check" : "ok";
}

const detailsOf = (item) => item.cell.details ?? [];

function rowOf(sheet, { open, remove }) {
  const status = statusOf(sheet);
  if (rows.get(sheet)?.status === status) return rows.get(sheet);
  const failures = sheet.failed.map((check) => html("div", { class: "error", title: check.check }, `✗ ${failureOf(check)}`));
  const numbers = sheet.items.filter(({ text, isWords }) => text && !isWords).length;
  const values = sheet.fields.flatMap((item) => [
    cellOf(item),
    ...detailsOf(item).map(([, text]) => html("td", { class: "detail" }, item.text === item.cell.text ? text : "")),
  ]);
  const row = html(
    "tr",
    { class: isAmiss(sheet) ? "amiss" : "" },
    html("th", { scope: "row" }, button({ "aria-label": `Remove ${sheet.title}`, title: "Remove" }, () => remove([sheet]), "×"), button({ title: sheet.title }, () => open(sheet), sheet.title)),
    html("td", { class: "status" }, html("div", {}, status), ...failures),
    ...(values.length ? values : [html("td", { class: "detail", colspan: 999 }, numbers ? counted(numbers, "number") : "")]),
  );
  rows.set(sheet, Object.assign(row, { status }));
  return row;
}

const showHeadings = whenChanged((...names) =>
  $("#sheet-headings").replaceChildren(...["Sheet", "Status", ...names].map((name) => html("th", { scope: "col" }, name))),
);

export function showOverview(item, actions) {
  const fields = sheets().find((sheet) => sheet.fields.length)?.fields ?? [];
  showHeadings(...fields.flatMap((each) => [each.label, ...detailsOf(each).map(([heading]) => heading)]), ...(fields.length ? [] : ["Found"]));
  const shown = sheets().slice(0, pages * Math.ceil(CELLS_AT_ONCE / (fields.length + 3)));
  shown.forEach((sheet, index) => {
    const [row, old] = [rowOf(sheet, actions), body.children[index]];
    if (!old) body.append(row);
    else if (row !== old) old.replaceWith(row);
  });
  while (body.children.length > shown.length) body.lastChild.remove();
  $("#more-sheets").hidden = shown.length === sheets().length;
  markChosen(item, $("#overview"));
}

$("#more-sheets").onclick = () => {
  pages++;
  redraw();
};
