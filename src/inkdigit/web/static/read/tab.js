// The Read tab: puts its parts on the screen, and sets going whatever work is due.

import { $, $$, counted, write } from "../dom.js";
import { ask, persistent } from "../messages.js";
import { showChecker } from "./checker.js";
import { showDownloads } from "./downloads.js";
import { isEditing } from "./form/draft.js";
import { showEditor } from "./form/editor.js";
import { inHand, select, take, takeSheet } from "./hand.js";
import { followLearning } from "./learning.js";
import { showEditing } from "./editing.js";
import { showNotes } from "./notes.js";
import { isReading, keepReading } from "./reading.js";
import { isAwaited, isReviewing, review } from "./review.js";
import { onRedraw, redraw, whenChanged } from "./screen.js";
import "./settings.js";
import { rulesIn } from "./setup.js";
import { doubts, removePhotos, settings, sheetAt, sheets } from "./stack.js";
import { nextStep, takeStep } from "./storage/history.js";
import { isStored, opened } from "./storage/store.js";
import { askToKeep, isTaking, showProgress } from "./uploads.js";
import { showNumbers } from "./views/numbers.js";
import { isAmiss, showOverview, statusOf } from "./views/overview.js";
import { showPicture } from "./views/picture.js";
import { showValues } from "./views/values.js";

const keepReviewing = persistent(() => review().then(redraw));
let view = null; // once the person has chosen one
let wasReading = true;
let seen = Infinity; // how many sheets there were before the latest came

export async function hasUnfinishedWork() {
  if (!(await isStored().catch(() => false))) return false;
  await opened();
  return isReading() || isAwaited() || doubts().length > 0;
}

export async function enter() {
  await opened();
  if (sheets().length) askToKeep();
  wasReading = true;
  redraw();
  followLearning();
}

function showView(name) {
  view = name;
  redraw();
}

function draw() {
  const isBusy = isReading() || isTaking() || isAwaited();
  if (isReading()) keepReading();
  if (isReviewing()) keepReviewing();
  if (wasReading && !isBusy) startOnDoubts();
  wasReading = isBusy;
  if (!isBusy) seen = sheets().length;
  $("#desk").ariaBusy = isBusy || isReviewing() ? "true" : null;
  $("#form-editor").hidden = !isEditing();
  $("#drop-zone").hidden = isEditing() || sheets().length > 0;
  $("#desk").hidden = isEditing() || !sheets().length;
  showBar(isBusy);
  showProgress();
  if (isEditing()) showEditor();
  else if (sheets().length) showDesk();
}

/** Only when no number is in hand, as a keystroke must never land on another. */
function startOnDoubts() {
  const { item } = inHand();
  const isTyping = document.activeElement.matches("input, textarea") || $("dialog[open]");
  if (item && (isTyping || item.state === "doubtful")) return;
  if (!doubts().length) return sheets().length > seen && take(undefined, { sheetId: sheets()[seen].id });
  take(doubts()[0], { wantsFocus: !isTyping && !matchMedia("(pointer: coarse)").matches }); // a phone's keyboard would hide the page
}

function showBar(isBusy) {
  for (const way of ["undo", "redo"]) {
    const step = nextStep(way, isEditing());
    Object.assign($(`#${way}`), { disabled: !step, title: step ? `${$(`#${way}`).textContent} ${step.label}` : "" });
  }
  const { form } = settings();
  write($("#open-form"), form ? `Form: ${form.name}.toml` : "Form…");
  write($("#drop-title"), form ? "Drop the form’s sheets here" : "Drop photos or a PDF here");
  $("#form-offer").hidden = Boolean(form);
  const rules = form ? [] : rulesIn(settings());
  write($("#in-force"), `Rules in force: ${rules.join("; ")}`);
  $("#in-force").hidden = !rules.length;
  showNotes(isBusy);
  showDownloads(isBusy);
}

const showChoices = whenChanged((...labels) => $("#sheet").replaceChildren(...labels.map((label) => new Option(label))));

function showDesk() {
  const shown = view ?? (settings().form ? "sheets" : "page");
  for (const button of $$("#views button")) {
    button.ariaPressed = button.value === shown;
    $(`#${button.value}-view`).hidden = button.value !== shown;
  }
  write($("#amiss"), String(sheets().filter(isAmiss).length || ""));
  $("#numbers-card").hidden = shown !== "page";
  showChecker();
  const { sheet, item } = inHand();
  if (shown === "values") showValues(item);
  if (shown === "sheets") showOverview(item, { open, remove });
  if (shown !== "page") return;
  showChoices(...sheets().map((each) => (statusOf(each) === "ok" ? each.title : `${each.title} (${statusOf(each)})`)));
  $("#sheet").selectedIndex = sheets().indexOf(sheet);
  showPicture(sheet, item);
  showEditing(sheet, item);
  showNumbers(sheet, item);
}

function open(sheet) {
  takeSheet(sheet);
  showView("page");
}

/** Undo brings them back, but only until the page is closed. */
async function remove(gone) {
  const photos = [...new Set(gone.flatMap((sheet) => sheet.photos))];
  const checked = photos.flatMap(({ correctionKeys }) => correctionKeys).length;
  const others = sheets().filter((sheet) => !gone.includes(sheet) && sheet.photos.some((photo) => photos.includes(photo))).length;
  const losses = [checked && counted(checked, "checked number"), others && counted(others, "other sheet")].filter(Boolean);
  const question = `Remove ${photos.length > 1 ? counted(photos.length, "page") : photos[0].title}, with ${losses.join(" and ")}?`;
  if (losses.length && !(await ask(question, "Remove"))) return;
  const [{ sheet }, before] = [inHand(), sheets()];
  removePhotos(photos);
  const next = sheets()[Math.min(before.indexOf(sheet), sheets().length - 1)];
  if (next && !sheetAt(sheet.id)) takeSheet(next);
}

function travel(way) {
  const place = takeStep(way, isEditing())?.place;
  const sheet = place && sheetAt(place.sheet.id);
  if (place?.corners && sheet) select(sheet.counterpartOf(place));
  else if (sheet && sheet !== inHand().sheet) takeSheet(sheet);
  else take(inHand().item);
}

addEventListener("keydown", (event) => {
  const way = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
  const hasOwnUndo = event.target.matches("input:not(#item-text, [type=checkbox]), textarea, dialog *");
  if (!way || !(event.ctrlKey || event.metaKey) || event.altKey || hasOwnUndo || $("#read-tab").hidden) return;
  event.preventDefault();
  travel(way);
});
$("#undo").onclick = () => travel("undo");
$("#redo").onclick = () => travel("redo");
for (const button of $$("#views button")) button.onclick = () => showView(button.value);
$("#sheet").onchange = ({ target }) => takeSheet(sheets()[target.selectedIndex]);
$("#remove-sheet").onclick = () => remove([inHand().sheet]);
$("#remove-sheets").onclick = () => remove(sheets());
onRedraw(draw);
