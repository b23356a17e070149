// Where a form comes from, and how it is saved: the same file that the command takes.

import { blobOf, contentOf, post, send, upload } from "../../api.js";
import { $, onFiles, saveAs, whileBusy, write } from "../../dom.js";
import { settings } from "../stack.js";
import { edit } from "../storage/history.js";
import { newId } from "../storage/store.js";
import { choose, draft, setEditing } from "./draft.js";

let gathered = []; // the files of a form that still lacks some

export const isFormFile = ({ name }) => /\.(toml|zip)$/i.test(name);

/** As the server takes it. */
export const described = (form) => ({ ...form, preview: undefined });

function begin({ files, preview, ...form }) {
  const blobs = files.map(({ name, content }) => ({ name, content: blobOf(content) }));
  edit("starting the form", [["draft", { ...form, id: newId(), files: blobs, preview: blobOf(preview, "image/jpeg") }]]);
  choose([]);
}

async function busily(text, job) {
  write($("#form-status"), text);
  $("#form-status").className = "quiet";
  $("#form-editor").ariaBusy = "true";
  try {
    write($("#form-status"), (await job()) ?? "");
  } catch ({ message }) {
    write($("#form-status"), message);
    $("#form-status").className = "error";
  } finally {
    $("#form-editor").ariaBusy = null;
  }
}

/** `picture` gives the sheet's bytes. */
export function propose(name, picture) {
  return busily(`Looking for the fields of ${name}…`, async () => {
    const form = await (await upload("forms/proposal", { name, words: settings().words }, await picture)).json();
    begin(form);
    return form.fields.length ? "" : "No boxes were found, so draw them.";
  });
}

/** A form's file names its picture and its lists, which a browser cannot fetch for itself. */
export function openForm(files) {
  setEditing(true);
  return busily("Opening the form…", async () => {
    const read = await Promise.all(files.map(async (file) => ({ name: file.name, content: await contentOf(file) })));
    const all = [...(files.some(isFormFile) ? [] : gathered), ...read];
    gathered = [];
    const { missing, form } = await post("forms/opened", all);
    if (form) return begin(form);
    gathered = all;
    return `The form also needs ${missing.join(" and ")}. Choose Open… again, and pick ${missing.length > 1 ? "them" : "it"}.`;
  });
}

$("#new-form").onclick = () => $("#form-sheet").click();
onFiles($("#form-sheet"), ([file]) => propose(file.name, contentOf(file)));
$("#load-form").onclick = () => $("#form-files").click();
onFiles($("#form-files"), openForm);
$("#save-form").onclick = () =>
  whileBusy($("#save-form"), async () => saveAs(`${draft().name}.zip`, await (await send("forms/form.zip", described(draft()))).blob()));
