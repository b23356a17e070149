// Having the server read whatever waits: new files, and pages whose settings have changed.
// The work follows from what is stored, so it goes on after a reload or a restart of the server.

import { blobOf, coalesced, inOneTab, jsonLines, OutOfReach, post, upload } from "../api.js";
import { persistent } from "../messages.js";
import { readingKey } from "./photo.js";
import { reasonOf, withSetup } from "./setup.js";
import { photoAt, photos, settings, waitingFiles } from "./stack.js";
import { newId, parentOf, recordAt, saved, write } from "./storage/store.js";

export const pageKey = (file, page) => `${file}/${String(page).padStart(4, "0")}`;

export const stalePhotos = () => photos().filter(({ isStale }) => isStale);

export const isReading = () => waitingFiles().length + stalePhotos().length > 0;

export const stamped = (reading, own) => ({ ...reading, id: newId(), setup: own.id, form: own.form?.id });

/** `how` may have the way that it is `turned`, or a `page` to keep the layout of, with an `area` or an `edit`. */
export const readAgain = ({ picture, size }, own, how) =>
  withSetup(own, () => post(`setups/${own.id}/page`, { picture, size, ...how }));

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
    if (isWanted()) keep({ error: reason, page: next() });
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

async function readPhoto(photo) {
  const own = settings();
  const old = own.form || photo.reading?.error ? undefined : photo.reading;
  const [{ page, turned }, { is_turned, is_mended } = {}] = [photo.parts[0], old];
  const how = is_mended ? { page } : is_turned ? { turned } : null;
  const reading = !how && recordAt(parentOf(photo.id)).original ? readOriginal(photo, own) : readAgain(photo, own, how);
  const found = await reading.catch((error) => ({ error: reasonOf(error) }));
  if (settings() !== own || !photoAt(photo.id) || photoAt(photo.id).reading !== photo.reading) return;
  write([[readingKey(photo.id, own), stamped(found.error && old ? old : { ...found, is_turned, is_mended }, own)]]);
  await saved();
}

async function readAll() {
  while (isReading()) {
    const [file] = waitingFiles();
    await (file ? readFile(file) : readPhoto(stalePhotos()[0]));
  }
}

/** One tab reads at a time, and another takes over if it is closed. */
export const keepReading = persistent(coalesced(() => isReading() && inOneTab("reading", readAll)));
