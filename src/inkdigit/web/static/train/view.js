// The chosen run's latest first-layer weights and confusion matrix.

import { $, counted, html } from "../dom.js";
import { showWeights } from "../tiles.js";

const PARTS = ["#first-weights", "#first-legend", "#first-count", "#confusion", "#confusion-count"];

export function showView(view) {
  if (!view) return PARTS.forEach((part) => $(part).replaceChildren());
  const { weights, classes, confusion } = view;
  const [count] = weights.shape;
  showWeights($("#first-weights"), $("#first-legend"), weights);
  $("#first-count").textContent = `${count < weights.units ? `${count} of ` : ""}${counted(weights.units, "unit")}`;
  $("#confusion").replaceChildren(matrix(classes, confusion));
  $("#confusion-count").textContent = counted(sum(confusion.flat()), "test digit");
}

const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function matrix(classes, confusion) {
  const heading = (name, scope) => html("th", { scope }, name);
  const rows = confusion.map((counts, truth) => {
    const cells = counts.map((count, answer) => cell(count, count / (sum(counts) || 1), truth === answer));
    return html("tr", {}, heading(classes[truth], "row"), ...cells);
  });
  const caption = html("caption", { class: "quiet" }, "A row for each true digit, and a column for each answer");
  const top = html("tr", {}, html("td"), ...classes.map((name) => heading(name, "col")));
  return html("table", {}, caption, top, ...rows);
}

function cell(count, share, isRight) {
  const element = html("td", {}, count ? String(count) : "");
  const strength = isRight ? share : Math.min(1, 1.6 * Math.sqrt(share)); // so that rare mistakes show
  element.style.background = `rgb(${isRight ? "51 84 204" : "200 70 10"} / ${strength})`;
  if (strength > 0.65) element.style.color = "white";
  return element;
}
