// The page's tables and lines, as they will be in the spreadsheet.

import { $, html } from "../dom.js";

const MARKS = { sure: "", doubtful: "?", checked: "✓" };
const list = $("#numbers");

export function showNumbers(sheet, selected, select) {
  const cell = (item) => {
    const isDeleted = !item.text && !item.isCell;
    const text = html(isDeleted ? "s" : "span", {}, isDeleted ? item.reading.text : item.text);
    const element = html("td", { class: item.state }, text, html("small", {}, MARKS[item.state]));
    element.classList.toggle("selected", item === selected);
    element.onclick = () => select(item);
    return element;
  };
  const block = (title, rows) => [
    html("h3", {}, title),
    html("table", {}, ...rows.map((row) => html("tr", {}, ...row.map(cell)))),
  ];
  const { tables, lines } = sheet;
  list.replaceChildren(
    ...tables.flatMap((rows, index) => block(tables.length > 1 ? `Table ${index + 1}` : "Table", rows)),
    ...(lines.length ? block(tables.length ? "Other numbers" : "Numbers", lines) : []),
  );
  reveal(list.querySelector(".selected"));
}

/** Scrolls the list alone: scrollIntoView would move the whole page away from the checker. */
function reveal(cell) {
  if (!cell) return;
  const [inner, outer] = [cell, list].map((element) => element.getBoundingClientRect());
  const beyond = (start, end) => Math.min(inner[start] - outer[start], 0) || Math.max(inner[end] - outer[end], 0);
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}
