// Sends the checked pages back, to be made into a spreadsheet or a folder of crops.

import { send } from "../api.js";
import { $, html, whileBusy } from "../dom.js";
import { cropFile } from "./crops.js";

export function offerDownloads(getSheets) {
  const offer = (button, name, contentOf) => {
    button.onclick = () => whileBusy(button, async () => download(name, await contentOf(getSheets())));
  };
  offer($("#download-csv"), "numbers.csv", (sheets) => inTurn(sheets, (sheet) => described(sheet, false)));
  offer($("#download-xlsx"), "numbers.xlsx", (sheets) => inTurn(sheets, (sheet) => described(sheet, true)));
  offer($("#download-crops"), "checked-crops.zip", (sheets) =>
    inTurn(sheets.flatMap(teachable), async (item) => ({ text: item.text, crop: await cropFile(item) })),
  );
}

async function download(name, content) {
  const file = await (await send(`downloads/${name}`, content)).blob();
  const href = URL.createObjectURL(file);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Not all at once, so that one page's picture is in memory at a time. */
async function inTurn(things, job) {
  const results = [];
  for (const thing of things) results.push(await job(thing));
  return results;
}

async function described({ file, page, error, tables, lines }, withCrops) {
  const cell = async (item) => ({
    text: item.text,
    confidence: item.correction ? 1 : item.reading.confidence,
    box: item.box,
    crop: withCrops && item.state === "doubtful" ? await cropFile(item) : null,
  });
  const cells = (rows) => inTurn(rows, (row) => inTurn(row, cell));
  const kept = lines.map((line) => line.filter(({ text }) => text)).filter((line) => line.length);
  return { file, page, error, tables: await inTurn(tables, cells), lines: await cells(kept) };
}

/** A box that was deleted in favour of another does hold writing, so it must not teach "none". */
function teachable({ items }) {
  const isCovered = (item) =>
    items.some((other) => other.text && other.ink && overlap(other.ink, item.ink ?? item.box));
  const isBlank = (item) => !item.isAdded && !isCovered(item);
  return items.filter((item) => item.correction && (item.text || isBlank(item)));
}

const overlap = (a, b) => [0, 1].every((i) => a[i] < b[i] + b[i + 2] && b[i] < a[i] + a[i + 2]);
