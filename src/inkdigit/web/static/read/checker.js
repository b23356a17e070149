// One number at a time: its crop enlarged, and a field whose every keystroke is kept.

import { $, percent } from "../dom.js";
import { cut } from "./crops.js";

const field = $("#item-text");
let item = null;

export async function showChecker(shown) {
  item = shown;
  field.value = item?.text ?? "";
  $("#item-controls").disabled = !item;
  showState();
  $("#crop").hidden = true; // the last number's crop must never stand over this one's text
  if (!item) return;
  const crop = await cut(shown, 0.4);
  if (shown !== item) return;
  Object.assign($("#crop"), { width: crop.width, height: crop.height, hidden: false });
  $("#crop").getContext("2d").drawImage(crop, 0, 0);
}

export function focusChecker() {
  field.focus();
  field.select();
}

export const isChecking = () => document.activeElement === field;

function showState() {
  $("#reset-item").disabled = !item?.correction;
  $("#item-note").textContent = item ? noteOn(item) : "";
}

function noteOn({ isAdded, reading: { text, confidence } }) {
  if (isAdded) return "Added by you";
  const read = { "": "empty", "#": "words (#)" }[text] ?? text;
  return `Read as ${read}, ${percent(Math.floor(100 * confidence) / 100)} sure`;
}

export function onCheck({ changed, stepDoubts, stepNumbers, reset }) {
  const settle = (text) => {
    item.correct(text);
    if (item.isAdded && !item.text) reset();
    else stepDoubts(1);
  };
  field.oninput = () => {
    item.correct(field.value);
    showState();
    changed();
  };
  field.onkeydown = (event) => {
    const direction = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") reset();
    if (!direction) return;
    event.preventDefault();
    (event.shiftKey ? stepNumbers : stepDoubts)(direction);
  };
  $("#checker").onsubmit = (event) => {
    event.preventDefault();
    settle(field.value);
  };
  $("#delete-item").onclick = () => settle("");
  $("#reset-item").onclick = reset;
}
