// One number at a time: its picture in context, and a field whose every keystroke is kept.

import { $, $$, button, counted, html, write } from "../dom.js";
import { cropCard, inContext } from "./crops.js";
import { current, goBack, goToNextDoubt, inHand, nextDoubt, select, stepAmong, take, upcoming } from "./hand.js";
import { tidied, WORDS } from "./item.js";
import { isReading } from "./reading.js";
import { whenChanged } from "./screen.js";
import { doubts, sheets } from "./stack.js";
import { edit } from "./storage/history.js";
import { abridged } from "./views/numbers.js";
import { isAmiss } from "./views/overview.js";
import { shownTogether } from "./views/values.js";

const UPCOMING = 4;
const OTHER_KEYS = ["F1", "F2", "F3"]; // any key that types could be the start of a correction
const UNSEEN_MILLISECONDS = 200; // nobody has taken in a picture that has been up for less
const field = $("#item-text");
let shown = {};
let typedIn = null; // the turn of the last keystroke

const wordsFor = (text) => ({ "": "empty", [WORDS]: "words (#)" })[text] ?? text;

export function showChecker() {
  reconsider();
  const { item, turn, wantsFocus } = inHand();
  const isNew = turn !== shown.turn || Boolean(item) !== shown.hasItem;
  // A reading that changes in the background must not change what Enter would confirm.
  const said = item?.correction && item.text;
  if (isNew || (said !== shown.said && (item?.text ?? "") !== tidied(field.value))) field.value = item?.text ?? "";
  shown = { turn, said, hasItem: Boolean(item) };
  showCount(item);
  field.readOnly = !item; // and not disabled, or it would lose the keyboard
  for (const control of $$("#item-controls button, #extra-keys button")) control.disabled = !item;
  $("#reset-item").disabled = !item?.correction;
  field.placeholder = item ? "No number" : "";
  write($("#item-place"), item?.place ?? "");
  write($("#item-note"), item ? noteOn(item) : "");
  $("#item-note").className = item && warningOn(item) ? "error" : "quiet";
  showOthers(...othersOf(item));
  showCrop(item?.id);
  showUpcoming(...upcoming().slice(0, UPCOMING));
  if (!isNew) return;
  field.inputMode = item?.cell.takes_words ? "text" : "decimal";
  if (wantsFocus) {
    field.focus({ preventScroll: true });
    $("#crop-frame").scrollIntoView({ block: "nearest" }); // on a phone, it may be far above
  }
  if (document.activeElement === field) field.select();
}

const othersOf = (item) => item?.cell.alternatives?.map(({ text }) => text) ?? [];

const showOthers = whenChanged((...texts) =>
  $("#others").replaceChildren(...texts.map((text, index) => button({ value: text }, () => confirm(text), html("kbd", {}, OTHER_KEYS[index]), wordsFor(text)))),
);

/** The server's word on what was just confirmed may object to it, or change which doubt is next. */
function reconsider() {
  const { item, turn, cameAt, after } = inHand();
  if (!(Date.now() - cameAt < UNSEEN_MILLISECONDS) || typedIn === turn) return;
  if (current(after)?.objection) return select(current(after));
  const next = nextDoubt();
  if (next !== item || (turn === shown.turn && item && item.text !== field.value)) select(next, { cameAt, after });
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
const warningOn = ({ objection, isDraft, text, cell }) => (isDraft && text.length < cell.read.length ? "" : objection);

function noteOn(item) {
  const { role, text, cell, isDraft } = item;
  const advice = isDraft ? "" : " Type it again, or confirm to keep it.";
  if (warningOn(item)) return `${text ? `“${text}”` : "It"} ${warningOn(item)}.${advice}`;
  if (role === "added") return "Added by you";
  const details = text === cell.read && text === cell.text ? Object.values(cell.details ?? {}).filter(Boolean) : [];
  const doubts = item.state === "doubtful" && !isDraft ? cell.doubts : [];
  const reasons = doubts.map((why) => why.split(/(?=, which )/).map((part) => abridged(part)).join(""));
  const why = reasons.length ? ` It ${reasons.join(", and ")}.` : "";
  return `Read as ${wordsFor(cell.read)}${details.length ? ` (${details.join(", ")})` : ""}.${why}`;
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
  $("#upcoming").replaceChildren(...items.map((item) => cropCard(item, wordsFor(item.text), () => select(item))));
  for (const card of $$("#upcoming .crop-card")) card.tabIndex = -1;
  $("#upcoming-row").hidden = !items.length;
});

/** Those whose pictures can be seen, as nothing else may be confirmed. One that breaks its rule takes its own Enter. */
function upcomingInView() {
  const isInView = (card) => card.offsetParent && card.querySelector("canvas") && card.getBoundingClientRect().bottom <= innerHeight;
  return $$("#upcoming .crop-card").filter(isInView).map(({ item }) => current(item)).filter((item) => item?.state === "doubtful" && !item.objection);
}

function keep(text, isDraft) {
  const { item, ink, turn } = inHand();
  if (isDraft) typedIn = turn;
  item?.correct(text, { isDraft, ink, run: turn });
}

/** Leaving a number that was typed confirms it, as in a spreadsheet. */
function leave() {
  const { item, turn } = inHand();
  if (typedIn === turn && item?.isDraft) keep(field.value, false);
}

function step(direction) {
  leave();
  if (shownTogether()) stepAmong(shownTogether(), direction);
  else if (direction > 0) goToNextDoubt();
  else goBack();
}

function confirm(text, others = []) {
  const [{ item, turn }, group] = [inHand(), shownTogether()];
  if (!item) return step(1);
  keep(text, false);
  if (others.length) edit("the correction", others.flatMap((each) => each.changesFor(each.text)), { run: turn });
  const after = inHand();
  if (after.item?.objection) return select(after.item, { ink: after.ink });
  if (!group?.includes(item)) return goToNextDoubt({ cameAt: Date.now(), after: after.item });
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
  if (event.key === "Enter" && event.shiftKey) {
    event.preventDefault();
    confirm(field.value, upcomingInView());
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
$("#confirm-all").onclick = () => confirm(field.value, upcomingInView());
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
