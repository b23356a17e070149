// Asking the server which sheets make a row, and for the view of each row that has changed.

import { coalesced, post } from "../api.js";
import { reasonOf, withSetup } from "./setup.js";
import { parts, settings, sheetAt, sheets } from "./stack.js";
import { recordAt, write } from "./storage/store.js";

/** Only a form's sheets can be twins, or pages of one copy. */
const toArrange = () => (settings().form ? parts().filter(({ isRead }) => isRead) : []);

const basisOf = (some) => some.map(({ id, photo }) => `${id} ${photo.reading?.id}`).join();

const isArranged = () => basisOf(toArrange()) === (recordAt("rows")?.basis ?? "");

/** Whether some row is yet to be shown as it was last read. */
export const isAwaited = () => !isArranged() || sheets().some((sheet) => sheet.isAwaited);

export const isReviewing = () => !isArranged() || sheets().some(({ isDue }) => isDue);

async function arrange() {
  const [own, some] = [settings(), toArrange()];
  if (!some.length) return write([["rows", undefined]]);
  const brief = some.map(({ photo, page: { fingerprint, form_page } }) => ({ error: photo.error, page: { lines: [], fingerprint, form_page } }));
  const found = await withSetup(own, () => post(`setups/${own.id}/rows`, brief));
  const rows = found.map(({ sheets, twin }) => ({ ids: sheets.map((index) => some[index].id), twin: some[twin]?.id }));
  write([["rows", { basis: basisOf(some), form: own.form.id, rows }]]);
}

async function reviewSheet({ id, parts: own, twin, basis }) {
  const setup = settings();
  const given = own.map(({ described }) => ({ ...described, page: { ...described.page, same_as: twin } }));
  const view = await withSetup(setup, () => post(`setups/${setup.id}/view`, given)).catch((error) => ({ remark: reasonOf(error) }));
  if (sheetAt(id)?.isDue) write([[id, { ...view, basis }]]);
}

export const review = coalesced(async () => {
  while (isReviewing()) await (isArranged() ? reviewSheet(sheets().find(({ isDue }) => isDue)) : arrange());
});
