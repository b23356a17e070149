// All the crops that were read as one value, side by side, so that a stray stands out.

import { $, button, html, write } from "../../dom.js";
import { cropCard } from "../crops.js";
import { select } from "../hand.js";
import { WORDS } from "../item.js";
import { redraw, whenChanged } from "../screen.js";
import { sheets } from "../stack.js";
import { edit } from "../storage/history.js";
import { markChosen } from "./numbers.js";

const AT_ONCE = 120; // crops; few enough to be looked at, and to be cut in a moment
const MOST_VALUES = 300;
const byValue = new Intl.Collator("en", { numeric: true }).compare;
let [chosen, first] = [null, 0];
let shown = [];

/** The items on view, while this view is. */
export const shownTogether = () => ($("#values-view").hidden || !shown.length ? null : shown);

/** A corrected stray stays where it was read, so that nothing moves under the pointer. */
const valueOf = (item) => (item.role === "added" ? item.text : item.cell.read);

function choose(value, start = 0) {
  [chosen, first] = [value, start];
  redraw();
}

const showChoices = whenChanged((description) => {
  const chips = JSON.parse(description).map(([value, count, doubtful]) => {
    const attributes = { "aria-pressed": value === chosen, class: doubtful ? "doubtful" : "" };
    return button(attributes, () => choose(value), html("b", {}, value || "empty"), html("small", {}, ` ×${count}`));
  });
  $("#value-choices").replaceChildren(...chips);
});

const captionOf = ({ state, text }) => (state === "sure" ? "" : state === "doubtful" ? "?" : text === chosen ? "✓" : `→ ${text || "empty"}`);

const showCrops = whenChanged((...items) => $("#value-crops").replaceChildren(...items.map((item) => cropCard(item, captionOf(item), () => select(item)))));

const unconfirmed = () => shown.filter((item) => item.state === "doubtful" && !item.correction && item.text === chosen && !item.objection);

export function showValues(item) {
  const isListed = (each) => each.state !== "sure" || (valueOf(each) && valueOf(each) !== WORDS && !each.cell.takes_words);
  const groups = Map.groupBy(sheets().flatMap(({ items }) => items.filter(isListed)), valueOf);
  const commonest = [...groups].sort(([, a], [, b]) => b.length - a.length).slice(0, MOST_VALUES);
  if (!groups.has(chosen)) [chosen, first] = [commonest[0]?.[0], 0];
  const listed = commonest.sort(([a], [b]) => byValue(a, b));
  const rows = listed.map(([value, items]) => [value, items.length, items.some(({ state }) => state === "doubtful"), value === chosen]);
  showChoices(JSON.stringify(rows));
  const all = groups.get(chosen) ?? [];
  if (first >= all.length) first = 0;
  shown = all.slice(first, first + AT_ONCE);
  showCrops(...shown);
  markChosen(item, $("#value-crops"));
  const range = all.length > AT_ONCE ? `${first + 1} to ${first + shown.length} of ${all.length}` : all.length;
  write($("#value-title"), all.length ? `Read as ${chosen || "empty"}: ${range}` : "");
  $("#more-crops").hidden = all.length <= AT_ONCE;
  $("#confirm-crops").hidden = !unconfirmed().length;
  write($("#confirm-crops"), `Confirm the ${unconfirmed().length} doubtful`);
}

$("#more-crops").onclick = () => choose(chosen, first + AT_ONCE);
$("#confirm-crops").onclick = () => edit("confirming them", unconfirmed().flatMap((item) => item.changesFor(chosen)));
