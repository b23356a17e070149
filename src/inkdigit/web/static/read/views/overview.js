// The whole stack, with one row a sheet. Only the rows in view exist, so its size costs nothing.

import { $, button, clamp, html } from "../../dom.js";
import { redraw, whenChanged } from "../screen.js";
import { sheets } from "../stack.js";
import { cellOf, failureOf, markChosen } from "./numbers.js";

const ROW = 42; // pixels: two lines of status
const SPARE_ROWS = 3; // on each side, so that scrolling shows no gap
const LETTER = 0.66; // rem, at most
const MOST_LETTERS = 24; // in a column
const [list, body] = [$("#overview"), $("#sheet-rows")];
const [rows, lengths] = [new WeakMap(), new WeakMap()];

export const isAmiss = (sheet) => Boolean(sheet.remark || sheet.failed.length);

export function statusOf(sheet) {
  if (sheet.remark) return sheet.remark;
  return sheet.doubts.length ? `${sheet.doubts.length} to check` : sheet.failed.length ? "fails a check" : "ok";
}

const detailsOf = (item) => Object.entries(item.cell.details ?? {});

function rowOf(sheet, { open, remove }) {
  const status = statusOf(sheet);
  if (rows.get(sheet)?.status === status) return rows.get(sheet);
  const failures = sheet.fields.length && sheet.failed.length ? [html("div", {}, sheet.failed.map((check) => `✗ ${failureOf(check)}`).join(" "))] : [];
  const title = [status, ...sheet.failed.map(({ check }) => check)].join("\n");
  const values = (sheet.twin ? [] : sheet.fields).flatMap((item) => [
    cellOf(item),
    ...detailsOf(item).map(([, text]) => html("td", { class: "detail" }, item.text === item.cell.text ? text : "")),
  ]);
  const buttons = [
    button({ "aria-label": `Remove ${sheet.title}`, title: "Remove" }, () => remove([sheet]), "×"),
    button({ title: sheet.title }, () => open(sheet), sheet.title),
  ];
  const state = html("td", { class: "status", title }, html("div", {}, status), ...failures);
  const row = html("tr", { class: isAmiss(sheet) ? "amiss" : "" }, html("th", { scope: "row" }, ...buttons), state, ...values);
  rows.set(sheet, Object.assign(row, { status }));
  return row;
}

function lengthsOf(sheet) {
  if (!lengths.has(sheet)) {
    const texts = sheet.fields.flatMap((item) => [item.text, ...detailsOf(item).map(([, text]) => text)]);
    lengths.set(sheet, texts.map((text) => text.length + 0.6 * text.includes("½")));
  }
  return lengths.get(sheet);
}

const showHeadings = whenChanged((...names) =>
  $("#sheet-headings").replaceChildren(...["Sheet", "Status", ...names].map((name) => html("th", { scope: "col" }, name))),
);

const showWidths = whenChanged((title, ...columns) => {
  const widths = columns.map((length) => `${LETTER * clamp(length, 2, MOST_LETTERS)}rem + 29px`);
  list.style.setProperty("--title", `${LETTER * title}rem`);
  list.style.setProperty("--columns", widths.map((width) => `minmax(calc(${width}), 1fr)`).join(" ") || "1fr");
  list.style.setProperty("--width", `calc(${widths.join(" + ") || "0px"})`);
});

const follow = whenChanged((id, index) => {
  const [top, room] = [ROW * index, list.clientHeight - 2 * ROW];
  if (id && (top < list.scrollTop || top > list.scrollTop + room)) list.scrollTop = top - room / 2;
});

export function showOverview(item, actions) {
  const all = sheets();
  const fields = all.find((sheet) => sheet.fields.length && !sheet.twin)?.fields ?? [];
  const names = fields.flatMap((each) => [each.label, ...detailsOf(each).map(([heading]) => heading)]);
  const longest = (measure) => all.reduce((most, sheet) => Math.max(most, measure(sheet) ?? 0), 0);
  showHeadings(...names);
  const columns = names.map((name, column) => Math.max(name.length - 1.5, longest((sheet) => lengthsOf(sheet)[column])));
  showWidths(longest(({ title }) => title.length), ...columns);
  list.style.setProperty("--view", `${list.clientWidth}px`);
  Object.assign(body.style, { height: `${ROW * all.length}px`, gridAutoRows: `${ROW}px` });
  follow(item?.id, all.indexOf(item?.sheet));
  const first = Math.max(Math.floor(list.scrollTop / ROW) - SPARE_ROWS, 0);
  const wanted = all.slice(first, first + Math.ceil(list.clientHeight / ROW) + 2 * SPARE_ROWS).map((sheet) => rowOf(sheet, actions));
  body.style.paddingTop = `${ROW * first}px`;
  for (const row of [...body.children]) if (!wanted.includes(row)) row.remove();
  wanted.forEach((row, index) => body.children[index] === row || body.insertBefore(row, body.children[index] ?? null));
  markChosen(item, list);
}

list.onscroll = redraw;
addEventListener("resize", redraw);
