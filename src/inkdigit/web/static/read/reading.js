// Having the server read whatever waits: new files, and pages whose settings have changed.
// The work follows from what is stored, so it goes on after a reload or a restart of the server.

import { blobOf, coalesced, jsonLines, OutOfReach, post, upload } from "../api.js";
import { persistent } from "../messages.js";
import { withCellsRead, wantedCorners } from "./grid.js";
import { BadSetup, withSetup } from "./setup.js";
import { readingKey } from "./sheet.js";
import { settings, sheetAt, sheets, waitingFiles } from "./stack.js";
import { newId, recordAt, saved, write } from "./storage/store.js";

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
    const changes = [[file, { ...recordAt(file), done: page.page, pages: page.pages }]];
    changes.push([key, { ...page, picture: picture && blobOf(picture, "image/jpeg") }]);
    if (reading) changes.push([readingKey(key, own), stamped(reading, own)]);
    if (!(page.page < page.pages)) changes.push([`${file}/source`, undefined]);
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

async function readSheet(sheet) {
  const own = settings();
  const old = own.form ? undefined : sheet.reading;
  const kept = old?.is_turned || old?.is_mended ? { turned: old.turned, is_turned: true } : {};
  const tables = old?.is_mended ? old.tables.map(wantedCorners) : undefined;
  const found = await readAgain(sheet, own, { turned: kept.turned, tables }).catch(reasonOf);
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
export const keepReading = persistent(coalesced(() => isReading() && navigator.locks.request("reading", readAll)));
