// Taking files, chosen or dropped. Each is kept at once, and waits there to be read.

import { contentOf, upload } from "../api.js";
import { $, $$, counted, onFiles, write } from "../dom.js";
import { ask } from "../messages.js";
import { isEditing, setEditing } from "./form/draft.js";
import { isFormFile, isIncomplete, openForm, proposeFromFiles } from "./form/files.js";
import { pageKey, stalePhotos } from "./reading.js";
import { redraw } from "./screen.js";
import { waitingFiles } from "./stack.js";
import { edit } from "./storage/history.js";
import { keysUnder, newId, opened, recordAt, saved } from "./storage/store.js";

const byName = new Intl.Collator("en", { numeric: true }).compare;
let taking = 0;
let most = 0; // that have waited at once, since none did

export const isTaking = () => taking > 0;

async function digestOf(blob) {
  if (!crypto.subtle) return (await upload("digest", {}, blob)).json();
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Files from storage format 1 have no digest, so there the name must do. */
const earlierCopy = ({ name, digest }) =>
  keysUnder("files").map(recordAt).find((file) => (file.digest === undefined ? file.name === name : file.digest === digest));

function keep({ name, digest = null, source, error }, run) {
  const file = `files/${newId()}`;
  const content = source ? [`${file}/source`, source] : [pageKey(file, 1), { page: 1, error }];
  edit("adding the files", [[file, { name, digest }], content], { run });
  return saved();
}

/** A form takes its own files, and the rest are sheets. One picture on the editor starts a form. */
async function sort(files) {
  await opened();
  const isForForm = files.some(isFormFile) || (isEditing() && isIncomplete());
  if (!isForForm && isEditing() && files.length === 1) return proposeFromFiles(files);
  const others = isForForm ? await openForm(files) : files;
  if (!isForForm) setEditing(false);
  await take(others);
}

/** Or else the browser may evict it. */
export async function askToKeep() {
  const isLasting = (await navigator.storage?.persisted()) || (await navigator.storage?.persist());
  $("#not-lasting").hidden = Boolean(isLasting || sessionStorage.getItem("warned"));
}

$("#dismiss-lasting").onclick = () => {
  sessionStorage.setItem("warned", true);
  $("#not-lasting").hidden = true;
};

async function take(files) {
  if (!files.length) return;
  await opened();
  const [run, repeated] = [Symbol(), []];
  askToKeep();
  document.activeElement.blur();
  taking++;
  try {
    for (const file of files.sort((a, b) => byName(a.name, b.name))) {
      const found = await contentOf(file).then(
        async (source) => ({ name: file.name, source, digest: await digestOf(source) }),
        ({ message }) => ({ name: file.name, error: message }),
      );
      const earlier = found.source?.size && earlierCopy(found);
      if (earlier) repeated.push({ ...found, earlier });
      else await keep(found, run);
    }
    if (repeated.length && (await askAbout(repeated))) for (const found of repeated) await keep(found, run);
  } finally {
    taking--;
    redraw();
  }
}

function askAbout([{ name, earlier }, ...others]) {
  const known = `${name} is in the list already${earlier.name === name ? "" : `, as ${earlier.name}`}.`;
  const more = others.length ? ` So ${others.length > 1 ? "are" : "is"} ${counted(others.length, "more file")}.` : "";
  return ask(`${known}${more} A second copy would be counted twice.`, "Add again", "Leave out");
}

export function showProgress() {
  const [files, stale] = [waitingFiles(), stalePhotos()];
  const left = files.length + stale.length;
  most = left && Math.max(most, left);
  $("#reading").hidden = !left && !taking;
  $("#cancel-reading").hidden = !files.length;
  if (most > 1) $("#reading-progress").value = 1 - left / most;
  else $("#reading-progress").removeAttribute("value");
  if (!left) return;
  const { name, done, pages } = files.length ? recordAt(files[0]) : { name: `${stale[0].title} again` };
  const page = done ? `, page ${done + 1} of ${pages}` : "";
  write($("#reading-text"), `Reading ${name}${page}${left > 1 ? ` (${left - 1} more waiting)` : ""}…`);
}

/** A file that is partly read says so, or its other pages would be missed. */
function cancellation(file) {
  const { done, pages } = recordAt(file);
  if (!done) return [[file, undefined]];
  const rest = { page: done + 1, pages, error: `was cancelled, from this page to page ${pages}` };
  return [[`${file}/source`, undefined], [pageKey(file, done + 1), rest]];
}

$("#cancel-reading").onclick = () => edit("cancelling", waitingFiles().flatMap(cancellation));
for (const button of $$(".choose-sheets")) button.onclick = () => $("#sheet-files").click();
onFiles($("#form-files"), async (files) => take(await openForm(files)));
$("#take-photo").onclick = () => $("#camera-files").click();
for (const input of $$("#sheet-files, #camera-files")) {
  onFiles(input, (files) => {
    setEditing(false); // these are meant as sheets, and must not be hidden
    return sort(files);
  });
}

// On the whole window, as a near miss would make the browser leave the page to show the file.
const tab = $("#read-tab");
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  tab.classList.add("dropping");
});
addEventListener("dragleave", () => tab.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  tab.classList.remove("dropping");
  location.hash = "read";
  sort([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => taking && event.preventDefault());
