// The Draw tab: sends the strokes as they grow, and shows what comes back.

import { coalesced, contentOf, get, post, upload } from "../api.js";
import { $, DARK, onFiles, whileBusy, write } from "../dom.js";
import { forgetAnswer, showAnswer } from "./answer.js";
import { showLayers } from "./layers.js";
import { Pad } from "./pad.js";
import { resetUnit } from "./unit.js";

const LATE_MILLISECONDS = 400; // after this, the answer on show would mislead
const chooser = $("#model");
let shownModel = null;
let clearings = 0;
let late = null;

function forget() {
  forgetAnswer(pad.strokes.length ? "No answer yet" : "Nothing written");
  $("#draw-tab").classList.add("stale");
}

const ask = coalesced(async () => {
  const [model, strokes, cleared] = [chooser.value, pad.strokes, clearings];
  if (!model) return;
  const hasStrokes = strokes.length > 0;
  late ??= setTimeout(forget, LATE_MILLISECONDS); // it still goes off if the request fails
  const answer = await post(`models/${model}/answer`, { strokes });
  late = clearTimeout(late);
  if (cleared !== clearings) return;
  const isNew = model !== shownModel;
  shownModel = model;
  showAnswer(answer, hasStrokes, isNew);
  showLayers(answer.layers, answer.is_blank, isNew);
  $("#draw-tab").classList.remove("stale");
  if (isNew) resetUnit(model);
});

const pad = new Pad($("#pad"), () => {
  $("#pad-hint").hidden = pad.strokes.length > 0;
  if (!pad.strokes.length) {
    clearings++;
    forget();
  }
  ask();
});

/** The choice is stored, since the link in the header names no model and a reload forgets it. */
export async function enter(named) {
  const wanted = named || sessionStorage.getItem("model");
  const names = await get("models");
  const isOpen = Object.hasOwn(names, wanted);
  chooser.replaceChildren(...Object.entries(names).map(([key, name]) => new Option(name, key)));
  if (isOpen) chooser.value = wanted;
  sessionStorage.setItem("model", chooser.value);
  write($("#model-note"), wanted && !isOpen ? `The model that you chose is no longer open, so this is ${names[chooser.value]}.` : "");
  await ask();
}

function choose(key) {
  history.replaceState(null, "", `#draw/${key}`);
  return enter(key);
}

chooser.onchange = () => choose(chooser.value);
$("#undo-stroke").onclick = () => pad.undo();
$("#clear-pad").onclick = () => pad.clear();
$("#open-model").onclick = () => $("#model-file").click();
onFiles($("#model-file"), ([file]) =>
  whileBusy($("#open-model"), async () => {
    const { key } = await (await upload("models", { name: file.name }, await contentOf(file))).json();
    await choose(key);
  }),
);
DARK.addEventListener("change", ask);
