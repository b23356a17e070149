// The whole stack, with one row a sheet.

import { $, button, clamp, html } from "../../dom.js";
import { twinOf } from "../review.js";
import { redraw, whenChanged } from "../screen.js";
import { sheets } from "../stack.js";
import { cellOf, failureOf, markChosen } from "./numbers.js";

const CELLS_AT_ONCE = 12_000; // a longer table would make each keystroke slow
const MOST_LETTERS = 24; // in a column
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
    ...(values.length ? values : [html("td", { class: "detail rest" }, numbers ? String(numbers) : "")]),
  );
  rows.set(sheet, Object.assign(row, { status, lengths: values.map(({ firstChild }) => firstChild?.textContent.length ?? 0) }));
  return row;
}

const showHeadings = whenChanged((...names) =>
  $("#sheet-headings").replaceChildren(...["Sheet", "Status", ...names].map((name) => html("th", { scope: "col" }, name))),
);

/** Rows share these widths and nothing else, so that a change lays out one row and not the table. */
const showWidths = whenChanged((title, ...lengths) => {
  const widths = lengths.map((length) => `${clamp(length, 2, MOST_LETTERS)}ch + 32px`);
  $("#overview").style.setProperty("--title", `${title}ch`);
  $("#overview").style.setProperty("--columns", widths.map((width) => `minmax(calc(${width}), 1fr)`).join(" "));
  $("#overview").style.setProperty("--width", `calc(${widths.join(" + ")})`);
});

export function showOverview(item, actions) {
  const fields = sheets().find((sheet) => sheet.fields.length)?.fields ?? [];
  const names = fields.length ? fields.flatMap((each) => [each.label, ...detailsOf(each).map(([heading]) => heading)]) : ["Numbers"];
  showHeadings(...names);
  const shown = sheets().slice(0, pages * Math.ceil(CELLS_AT_ONCE / (fields.length + 3)));
  shown.forEach((sheet, index) => {
    const [row, old] = [rowOf(sheet, actions), body.children[index]];
    if (!old) body.append(row);
    else if (row !== old) old.replaceWith(row);
  });
  while (body.children.length > shown.length) body.lastChild.remove();
  const longest = (name, column) => Math.max(name.length - 2, ...shown.map((sheet) => rows.get(sheet).lengths[column] ?? 0));
  showWidths(Math.max(...shown.map(({ title }) => title.length)), ...names.map(longest));
  $("#more-sheets").hidden = shown.length === sheets().length;
  markChosen(item, $("#overview"));
}

$("#more-sheets").onclick = () => {
  pages++;
  redraw();
};
