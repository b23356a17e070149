// Having the server read whatever waits: new files, and pages whose settings have changed.
// The work follows from what is stored, so it goes on after a reload or a restart of the server.

import { blobOf, coalesced, inOneTab, jsonLines, OutOfReach, post, upload } from "../api.js";
import { persistent } from "../messages.js";
import { withCellsRead, wantedCorners } from "./grid.js";
import { BadSetup, withSetup } from "./setup.js";
import { readingKey } from "./sheet.js";
import { settings, sheetAt, sheets, waitingFiles } from "./stack.js";
import { newId, parentOf, recordAt, saved, write } from "./storage/store.js";

export const pageKey = (file, page) => `${file}/${String(page).padStart(4, "0")}`;

export const staleSheets = () => sheets().filter(({ isStale }) => isStale);

export const isReading = () => waitingFiles().length + staleSheets().length > 0;

export const stamped = (reading, own) => ({ ...reading, id: newId(), setup: own.id, form: own.form?.id });

/** `how` may fix the page's turn, its tables' cells, or the area of a table. */
export const readAgain = ({ picture, size }, own, how) =>
  withSetup(own, () => post(`setups/${own.id}/page`, { picture, size, ...how }));

/** A page's own fault is kept as its reason. Any other fault stops the work until it has passed. */
function reasonOf(error) {
  if (error instanceof OutOfReach || error instanceof BadSetup) throw error;
  return { error: error.message };
}

async function readFile(file) {
  const [own, source, stop] = [settings(), recordAt(`${file}/source`), new AbortController()];
  const next = () => (recordAt(file).done ?? 0) + 1;
  const isWanted = () => recordAt(`${file}/source`) === source && settings() === own;
  const keep = ({ picture, reading, ...page }) => {
    const key = pageKey(file, page.page);
    const isLast = !(page.page < page.pages);
    const changes = [[file, { ...recordAt(file), done: page.page, pages: page.pages, original: isLast ? source : undefined }]];
    changes.push([key, { ...page, picture: picture && blobOf(picture, "image/jpeg") }]);
    if (reading) changes.push([readingKey(key, own), stamped(reading, own)]);
    if (isLast) changes.push([`${file}/source`, undefined]);
    write(changes);
  };
  const query = { name: recordAt(file).name, first: next() };
  try {
    const answer = await withSetup(own, () => upload(`setups/${own.id}/file`, query, source, stop.signal));
    for await (const page of jsonLines(answer)) {
      if (!isWanted()) break;
      keep(page);
      await saved();
      if (!isWanted()) break;
    }
  } catch (error) {
    const reason = reasonOf(error);
    if (isWanted()) keep({ ...reason, page: next() });
  } finally {
    stop.abort();
  }
}

/** From the file itself, as the command would read it. The picture that is shown has lost detail. */
async function readOriginal({ id, page }, own) {
  const { name, original } = recordAt(parentOf(id));
  const answer = await withSetup(own, () => upload(`setups/${own.id}/file`, { name, first: page, last: page }, original));
  for await (const { reading, error } of jsonLines(answer)) return reading ?? { error };
  throw new OutOfReach("The server's answer was cut short.");
}

async function readSheet(sheet) {
  const own = settings();
  const old = own.form ? undefined : sheet.reading;
  const kept = old?.is_turned || old?.is_mended ? { turned: old.turned, is_turned: true } : {};
  const tables = old?.is_mended ? old.tables.map(wantedCorners) : undefined;
  const isAsGiven = !kept.is_turned && recordAt(parentOf(sheet.id)).original;
  const found = await (isAsGiven ? readOriginal(sheet, own) : readAgain(sheet, own, { turned: kept.turned, tables })).catch(reasonOf);
  if (settings() !== own || !sheetAt(sheet.id) || sheetAt(sheet.id).reading !== sheet.reading) return;
  const reading = found.error && old ? old : tables ? withCellsRead(old, found) : { ...found, ...kept };
  write([[readingKey(sheet.id, own), stamped(reading, own)]]);
  await saved();
}

async function readAll() {
  while (isReading()) {
    const [file] = waitingFiles();
    await (file ? readFile(file) : readSheet(staleSheets()[0]));
  }
}

/** One tab reads at a time, and another takes over if it is closed. */
export const keepReading = persistent(coalesced(() => isReading() && inOneTab("reading", readAll)));
