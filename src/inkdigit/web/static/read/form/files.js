// Where a form comes from, and how it is saved: the same file that the command takes.

import { blobOf, contentOf, post, send } from "../../api.js";
import { $, counted, onFiles, saveAs, whileBusy, write } from "../../dom.js";
import { settings } from "../stack.js";
import { edit } from "../storage/history.js";
import { newId } from "../storage/store.js";
import { choose, draft, setEditing, showPage } from "./draft.js";

const MOST_SENT = 9; // sheets, as the server would look at no more
let gathered = []; // the files of a form that still lacks some

export const isFormFile = ({ name }) => /\.(toml|zip)$/i.test(name);

/** As the server takes it. */
export const described = (form) => ({ ...form, previews: undefined });

function begin({ files, previews, ...form }) {
  const blobs = files.map(({ name, content }) => ({ name, content: blobOf(content) }));
  const pages = previews.map(({ picture, size }) => ({ picture: blobOf(picture, "image/jpeg"), size }));
  edit("starting the form", [["draft", { ...form, id: newId(), files: blobs, previews: pages }]]);
  choose([]);
  showPage(1);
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

/** Each sheet has a `name`, and `content` that gives its bytes. */
export function propose(sheets) {
  const some = sheets.filter((_, index) => index % Math.ceil(sheets.length / MOST_SENT) === 0);
  return busily(`Looking for the fields of ${some.length > 1 ? counted(some.length, "sheet") : some[0].name}…`, async () => {
    const files = await Promise.all(some.map(async ({ name, content }) => ({ name, content: await content() })));
    const { form, misfits } = await post(`forms/proposal?words=${Boolean(settings().words)}`, files);
    begin(form);
    const leftOut = misfits.length ? ` Left out, as they are of another form or page: ${misfits.join(", ")}.` : "";
    return (form.fields.length ? `Found ${counted(form.fields.length, "field")}. Name those that you need, and delete the rest.` : "No boxes were found, so draw them.") + leftOut;
  });
}

export const proposeFromFiles = (files) => propose(files.map((file) => ({ name: file.name, content: () => contentOf(file) })));

export const isIncomplete = () => gathered.length > 0;

/** A form's file names its picture and its lists, which a browser cannot fetch for itself. Gives the other files. */
export async function openForm(files) {
  setEditing(true);
  let others = files.filter((file) => !isFormFile(file));
  await busily("Opening the form…", async () => {
    const given = [...(files.some(isFormFile) ? [] : gathered), ...files];
    const opened = async (some) => post("forms/opened", await Promise.all(some.map(async (file) => ({ name: file.name, content: await contentOf(file) }))));
    gathered = [];
    const first = await opened(given.filter(isFormFile));
    const own = given.filter((file) => isFormFile(file) || first.missing?.includes(file.name));
    others = files.filter((file) => !own.includes(file));
    const { missing, form } = first.form ? first : await opened(own);
    const added = others.length ? ` Added as sheets: ${counted(others.length, "other file")}.` : "";
    if (form) return begin(form) ?? added;
    gathered = own;
    return `The form also needs ${missing.join(" and ")}. Choose Open… again, and pick ${missing.length > 1 ? "them" : "it"}.${added}`;
  });
  return others;
}

$("#new-form").onclick = () => $("#form-sheet").click();
onFiles($("#form-sheet"), proposeFromFiles);
$("#load-form").onclick = () => $("#form-files").click();
$("#save-form").onclick = () =>
  whileBusy($("#save-form"), async () => saveAs(`${draft().name}.zip`, await (await send("forms/form.zip", described(draft()))).blob()));
