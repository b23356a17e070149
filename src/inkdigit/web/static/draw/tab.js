// The Draw tab: sends the strokes as they grow, and shows what comes back.

import { coalesced, get, post, upload } from "../api.js";
import { $, whileBusy } from "../dom.js";
import { showAnswer } from "./answer.js";
import { showLayers } from "./layers.js";
import { Pad } from "./pad.js";
import { resetUnit } from "./unit.js";

const chooser = $("#model");
let shownModel = null;

const ask = coalesced(async () => {
  const [model, strokes] = [chooser.value, pad.strokes];
  if (!model) return;
  const isBlank = !strokes.length;
  const answer = await post(`models/${model}/answer`, { strokes });
  const isNew = model !== shownModel;
  shownModel = model;
  showAnswer(answer, isBlank, isNew);
  showLayers(answer.layers, isBlank, isNew);
  if (isNew) resetUnit(model);
});

const pad = new Pad($("#pad"), () => {
  $("#pad-hint").hidden = pad.strokes.length > 0;
  ask();
});

export async function enter(wanted) {
  const names = await get("models");
  const key = [wanted, chooser.value].find((key) => Object.hasOwn(names, key));
  chooser.replaceChildren(...Object.entries(names).map(([key, name]) => new Option(name, key)));
  if (key) chooser.value = key;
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
$("#model-file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  return whileBusy($("#open-model"), async () => {
    const { key } = await (await upload("models", file)).json();
    await choose(key);
  });
};
