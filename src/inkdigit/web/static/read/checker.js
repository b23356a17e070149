// One number at a time: its picture in context, and a field whose every keystroke is kept.

import { $, $$, button, counted, html, write } from "../dom.js";
import { inContext, showThumbnail } from "./crops.js";
import { goBack, goToNextDoubt, inHand, select, stepAmong, take, upcoming } from "./hand.js";
import { WORDS } from "./notation.js";
import { isReading } from "./reading.js";
import { vet } from "./review.js";
import { whenChanged } from "./screen.js";
import { doubts, sheets } from "./stack.js";
import { abridged } from "./views/numbers.js";
import { isAmiss } from "./views/overview.js";
import { shownTogether } from "./views/values.js";

const UPCOMING = 4;
const OTHER_KEYS = ["F1", "F2", "F3"]; // any key that types could be the start of a correction
const UNSEEN_MILLISECONDS = 200; // nobody has taken in a picture that has been up for less
const field = $("#item-text");
let shown = {};
let typedIn = null; // the turn of the last keystroke

export const wordsFor = (text) => ({ "": "empty", [WORDS]: "words (#)" })[text] ?? text;

export function showChecker() {
  moveOnIfSettled();
  const { item, turn, wantsFocus } = inHand();
  const isNew = turn !== shown.turn || Boolean(item) !== shown.hasItem;
  // A reading that changes in the background must not change what Enter would confirm.
  const said = item?.correction?.text;
  if (isNew || (said !== shown.said && (item?.text ?? "") !== field.value.trim())) field.value = item?.text ?? "";
  shown = { turn, said, hasItem: Boolean(item) };
  showCount(item);
  field.readOnly = !item; // and not disabled, or it would lose the keyboard
  for (const control of $$("#item-controls button, #extra-keys button")) control.disabled = !item;
  $("#reset-item").disabled = !item?.corrections.size;
  field.placeholder = item ? "No number" : "";
  write($("#item-place"), item ? [item.sheet.title, item.label].filter(Boolean).join(" · ") : "");
  write($("#item-note"), item ? noteOn(item) : "");
  $("#item-note").className = item?.objection || (item && warningOn(item)) ? "error" : "quiet";
  showOthers(...othersOf(item));
  showCrop(item?.id);
  showUpcoming(...upcoming().slice(0, UPCOMING));
  if (!isNew) return;
  field.inputMode = item?.cell.takes_words || item?.cell.is_words ? "text" : "decimal";
  if (wantsFocus) {
    field.focus({ preventScroll: true });
    $("#crop-frame").scrollIntoView({ block: "nearest" }); // on a phone, it may be far above
  }
  if (document.activeElement === field) field.select();
}

const othersOf = (item) => item?.cell.others ?? [];

const showOthers = whenChanged((...texts) =>
  $("#others").replaceChildren(...texts.map((text, index) => button({ value: text }, () => confirm(text), html("kbd", {}, OTHER_KEYS[index]), wordsFor(text)))),
);

/** A correction that makes a sum hold may settle the doubt that came up after it. */
function moveOnIfSettled() {
  const { item, cameAt } = inHand();
  if (item?.state === "sure" && Date.now() - cameAt < UNSEEN_MILLISECONDS) select(upcoming()[0], { cameAt });
}

function showCount(item) {
  const left = doubts().length;
  const amiss = sheets().filter(isAmiss).length;
  const done = isReading() ? "Reading…" : "Nothing doubtful is left";
  write($("#to-check"), left ? `${counted(left, "doubt")} to check` : done);
  $("#to-check").className = left ? "doubtful" : "checked";
  const ready = amiss ? `See Sheets for ${counted(amiss, "sheet")} with a remark or a failed check.` : "The spreadsheet is ready to download.";
  const hint = left ? "Choose Next to start on the doubts." : isReading() ? "" : ready;
  $("#crop-frame").dataset.empty = item ? "" : hint;
}

/** A draft that is shorter than what was read may be only the start of a good number. */
const warningOn = ({ broken, correction, text, cell }) => (correction?.is_draft && text.length >= cell.read.length ? broken : "");

function noteOn(item) {
  const { role, text, cell, objection, correction, sheet } = item;
  const subject = text ? `“${text}”` : "It";
  if (objection) return `${subject} ${objection}. Type it again, or confirm to keep it.`;
  if (warningOn(item)) return `${subject} ${warningOn(item)}.`;
  if (correction?.is_moved) return "You checked this place when its cell had another shape.";
  if (role === "added") return "Added by you";
  const details = text === cell.text ? (cell.details ?? []).map(([, detail]) => detail) : [];
  const reasons = (cell.note?.split("; ") ?? []).map((why) => why.split(/(?=, which )/).map((part) => abridged(part)).join(""));
  const why = reasons.length ? ` It ${reasons.join(", and ")}.` : "";
  return `Read as ${wordsFor(correction ? cell.read : cell.text)}${details.length ? ` (${details.join(", ")})` : ""}.${why}`;
}

const showCrop = whenChanged(async (id) => {
  $("#crop-frame").replaceChildren(); // the last number's picture must never stand over this one's text
  if (!id) return;
  const { clientWidth, clientHeight } = $("#crop-frame");
  const size = [clientWidth || 400, clientHeight || 150].map((side) => Math.round(side * devicePixelRatio));
  const crop = await inContext(inHand().item, size);
  if (inHand().item?.id === id) $("#crop-frame").replaceChildren(crop);
});

const showUpcoming = whenChanged((...items) => {
  const cards = items.map((item) =>
    button({ class: "crop-card", title: item.sheet.title, tabindex: -1 }, () => select(item), html("span"), html("b", {}, item.text)),
  );
  $("#upcoming").replaceChildren(...cards);
  $("#upcoming-row").hidden = !items.length;
  items.forEach((item, index) => showThumbnail(item, cards[index].firstChild));
});

function keep(text, isDraft) {
  const { item, ink, turn } = inHand();
  if (isDraft) typedIn = turn;
  item?.correct(text, { isDraft, ink, run: turn });
  if (item) vet(item).catch(() => {}); // a server that is gone is reported by the work that waits for it
}

/** Leaving a number that was typed confirms it, as in a spreadsheet. */
function leave() {
  const { item, turn } = inHand();
  if (typedIn === turn && item?.correction?.is_draft) keep(field.value, false);
}

function step(direction) {
  leave();
  if (shownTogether()) stepAmong(shownTogether(), direction);
  else if (direction > 0) goToNextDoubt();
  else goBack();
}

function confirm(text) {
  const [{ item }, group] = [inHand(), shownTogether()];
  if (!item) return step(1);
  keep(text, false);
  const after = inHand();
  if (after.item?.objection) return select(after.item, { ink: after.ink });
  if (!group?.includes(item)) return goToNextDoubt({ cameAt: Date.now() });
  const next = group[group.indexOf(item) + 1];
  select(next ?? after.item);
}

function reset() {
  const { item } = inHand();
  item?.reset();
  if (item?.role === "added") take(undefined);
  else select(inHand().item);
}

// A tap would only set the caret, and the first digit would be added to the number that was read.
field.onclick = ({ pointerType }) => pointerType === "touch" && typedIn !== inHand().turn && field.select();
field.oninput = () => keep(field.value, true);
// Not on losing the focus, which also happens when the page is closed in the middle of a number.
addEventListener("mousedown", ({ target }) => target.closest("#item-text, .keeps-keyboard") || leave());
field.onkeydown = (event) => {
  const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (OTHER_KEYS.includes(event.key)) {
    event.preventDefault();
    const other = othersOf(inHand().item)[OTHER_KEYS.indexOf(event.key)];
    if (other !== undefined && !event.repeat) confirm(other);
  }
  if (event.key === "Escape") reset();
  if (event.key === "Tab") leave();
  if (!direction) return;
  event.preventDefault();
  if (!event.shiftKey) return step(direction);
  leave();
  stepAmong(sheets().flatMap(({ items }) => items), direction);
};
$("#checker").onsubmit = (event) => {
  event.preventDefault();
  confirm(field.value);
};
$("#delete-item").onclick = () => confirm("");
$("#reset-item").onclick = reset;
$("#next-item").onclick = () => step(1);
$("#previous-item").onclick = () => step(-1);

// A phone's keypad lacks these, and would close if a button took the focus.
$("#checker").onmousedown = (event) => event.target.closest("#checker .keeps-keyboard button") && event.preventDefault();
for (const key of $$("#extra-keys [value]")) {
  key.onclick = () => {
    field.setRangeText(key.value, field.selectionStart, field.selectionEnd, "end");
    field.oninput();
  };
}
$("#letter-keys").onclick = () => {
  field.inputMode = field.inputMode === "text" ? "decimal" : "text";
  field.focus();
};
