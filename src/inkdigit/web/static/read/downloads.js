// Sends the checked pages back, to be made into a spreadsheet or a folder of crops.

import { send } from "../api.js";
import { $, saveAs, whileBusy, write } from "../dom.js";
import { encoded, thumbnail } from "./crops.js";
import { examplesOf, inTurn, teachable } from "./examples.js";
import { WORDS } from "./notation.js";
import { review } from "./review.js";
import { withSetup } from "./setup.js";
import { settings, sheets, twinOf } from "./stack.js";
import { parentOf, recordAt } from "./storage/store.js";

const UNCONFIRMED = "was typed, but not confirmed";

export function showDownloads(isReading) {
  for (const button of [$("#download-xlsx"), $("#download-csv")]) {
    button.disabled = isReading || !sheets().length;
    button.title = isReading ? "Once every sheet is read" : "";
  }
  $("#download-crops").disabled = !teachable().length;
  write($("#download-crops"), `Checked crops (${teachable().length})`);
}

async function described(sheet, withCrops) {
  const cell = async (item) => {
    const { text, corners, cell: { note, value, is_words, is_label, read, others } } = item;
    const isDoubtful = item.state === "doubtful";
    const crop = withCrops && (isDoubtful || is_words || (is_label && text === WORDS)) ? encoded(await thumbnail(item), "image/jpeg") : null;
    const known = text === item.cell.text && { value, is_words };
    const read_as = item.correction ? read : undefined;
    return { text, corners, others, read_as, confidence: isDoubtful ? item.confidence : 1, note: isDoubtful ? item.objection || (item.correction ? UNCONFIRMED : note) : undefined, crop, ...known };
  };
  const cells = (rows) => inTurn(rows, (row) => inTurn(row, cell));
  const { file, page, error, checks } = sheet;
  // A deleted number leaves its cell empty, so that the others keep their columns.
  const lines = await cells(sheet.lines.filter((line) => line.some(({ text, state }) => text || state === "doubtful")));
  const [tables, fields] = [await inTurn(sheet.tables, cells), await inTurn(sheet.fields, cell)];
  return { file, page, digest: recordAt(parentOf(sheet.id)).digest ?? "", error, checks, tables, lines, fields, same_as: twinOf(sheet)?.title };
}

async function spreadsheet(kind) {
  await review();
  const own = settings();
  const content = await inTurn(sheets(), (sheet) => described(sheet, kind === "xlsx"));
  return withSetup(own, () => send(`setups/${own.id}/numbers.${kind}`, content));
}

function offer(button, name, answer) {
  button.onclick = () => whileBusy(button, async () => saveAs(name, await (await answer()).blob()));
}

offer($("#download-csv"), "numbers.csv", () => spreadsheet("csv"));
offer($("#download-xlsx"), "numbers.xlsx", () => spreadsheet("xlsx"));
offer($("#download-crops"), "checked-crops.zip", async () => send("checked-crops.zip", await examplesOf(teachable())));
