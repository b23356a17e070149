// The dialog for what is known of the numbers, and for which reader to use.

import { contentOf } from "../api.js";
import { $, onFiles, saveAs, whileBusy, write } from "../dom.js";
import { changeSettings } from "./setup.js";
import { settings } from "./stack.js";

const dialog = $("#options");
let files = {}; // the list of choices and the learned model, as the dialog now has them

function show(changes) {
  files = { ...files, ...changes };
  write($("#choices-name"), files.choices?.name ?? "None");
  $("#drop-choices").hidden = !files.choices;
  write($("#reader-name"), files.model ? "Learned from your corrections" : "As the server was started");
  $("#save-reader").hidden = $("#drop-reader").hidden = !files.model;
}

async function apply() {
  const old = settings();
  const [patterns, columns, checks] = ["#patterns", "#columns", "#checks"].map((area) => $(area).value.split("\n").map((line) => line.trim()).filter(Boolean));
  const words = $("#words").checked;
  const isSame = JSON.stringify([patterns, columns, checks]) === JSON.stringify([old.patterns, old.columns ?? [], old.checks ?? []]) && words === old.words && files.choices === old.choices && files.model === old.model;
  try {
    if (!isSame) await changeSettings("the settings", { patterns, columns, checks, words, ...files });
    dialog.close();
  } catch ({ message }) {
    write($("#options-error"), message);
  }
}

$("#open-options").onclick = () => {
  const { patterns, columns = [], checks = [], words, choices, model, form } = settings();
  $("#patterns").value = patterns.join("\n");
  $("#columns").value = columns.join("\n");
  $("#checks").value = checks.join("\n");
  $("#words").checked = words;
  $("#expected").hidden = Boolean(form); // its fields have their own
  write($("#options-error"), "");
  show({ choices, model });
  dialog.showModal();
};
$("#choose-choices").onclick = () => $("#choices-file").click();
onFiles($("#choices-file"), async ([file]) => show({ choices: { name: file.name, content: await contentOf(file) } }));
$("#drop-choices").onclick = () => show({ choices: undefined });
$("#drop-reader").onclick = () => show({ model: undefined });
$("#save-reader").onclick = () => saveAs("learned.safetensors", files.model);
$("#cancel-options").onclick = () => dialog.close();
$("#apply-options").onclick = () => whileBusy($("#apply-options"), apply);
