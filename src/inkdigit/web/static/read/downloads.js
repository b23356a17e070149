// Sends the sheets and their corrections back, to be made into a spreadsheet or a folder of crops.

import { send } from "../api.js";
import { $, saveAs, whileBusy, write } from "../dom.js";
import { encoded, thumbnail } from "./crops.js";
import { examplesOf, inTurn, teachable } from "./examples.js";
import { review } from "./review.js";
import { withSetup } from "./setup.js";
import { parts, settings, sheets } from "./stack.js";
import { parentOf, recordAt } from "./storage/store.js";

export function showDownloads(isReading) {
  for (const button of [$("#download-xlsx"), $("#download-csv")]) {
    button.disabled = isReading || !sheets().length;
    button.title = isReading ? "Once every sheet is read" : "";
  }
  $("#download-crops").disabled = !teachable().length;
  write($("#download-crops"), `Checked crops (${teachable().length})`);
}

async function spreadsheet(kind) {
  const own = settings();
  const pictured = kind === "xlsx" ? sheets().flatMap(({ items }) => items.filter(({ cell }) => cell.is_shown)) : [];
  const byPart = Map.groupBy(pictured, ({ part }) => part);
  const content = await inTurn(parts(), async (part) => ({
    ...part.described,
    digest: recordAt(parentOf(part.photo.id)).digest ?? "",
    crops: await inTurn(byPart.get(part) ?? [], async (item) => [item.cell.box, encoded(await thumbnail(item), "image/jpeg")]),
  }));
  return withSetup(own, () => send(`setups/${own.id}/numbers.${kind}`, content));
}

function offer(button, name, answer) {
  button.onclick = () => whileBusy(button, async () => saveAs(name, await (await review().then(answer)).blob()));
}

offer($("#download-csv"), "numbers.csv", () => spreadsheet("csv"));
offer($("#download-xlsx"), "numbers.xlsx", () => spreadsheet("xlsx"));
offer($("#download-crops"), "checked-crops.zip", async () => send("checked-crops.zip", await examplesOf(teachable())));
