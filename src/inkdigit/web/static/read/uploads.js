// Taking files, chosen or dropped, and having them read one page at a time.

import { fromBase64, jsonLines, upload } from "../api.js";
import { $ } from "../dom.js";
import { complain } from "../messages.js";
import { Sheet } from "./sheet.js";
import { newId, savePage } from "./store.js";

const tab = $("#read-tab");
const queue = [];
let batch = null;
let onSheet = null;

/** `listener` is given each new sheet, and whether it is the first of its batch. */
export function onUpload(listener) {
  onSheet = listener;
}

async function take(files) {
  queue.push(...files);
  document.activeElement.blur();
  if (batch) return;
  batch = { cancel: new AbortController(), count: 0 };
  $("#reading").hidden = false;
  while (queue.length) {
    await read(queue.shift()).catch((error) => error.name === "AbortError" || complain(error.message));
  }
  batch = null;
  $("#reading").hidden = true;
}

async function read(file) {
  const say = (detail) => {
    const waiting = queue.length ? ` (${queue.length} more waiting)` : "";
    $("#reading-text").textContent = `Reading ${file.name}${detail}${waiting}…`;
  };
  say("");
  for await (const found of jsonLines(await upload("read", file, batch.cancel.signal))) {
    if (found.error) complain(found.error);
    if (found.error && !(found.pages > 1)) continue; // one bad page keeps its place among the rest
    const picture = found.picture && new Blob([fromBase64(found.picture)], { type: "image/jpeg" });
    const page = { ...found, picture, id: newId() };
    await savePage(page);
    onSheet(new Sheet(page), batch.count++ === 0);
    if (found.page < found.pages) say(`, page ${found.page + 1} of ${found.pages}`);
  }
}

for (const button of document.querySelectorAll(".choose-sheets")) button.onclick = () => $("#sheet-files").click();

$("#sheet-files").onchange = ({ target }) => {
  take([...target.files]);
  target.value = "";
};

$("#cancel-reading").onclick = () => {
  queue.length = 0;
  batch.cancel.abort();
};

// On the whole window, as a near miss would make the browser leave the page to show the file.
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
  take([...event.dataTransfer.files]);
});
addEventListener("beforeunload", (event) => batch && event.preventDefault());
