// What the server has to say of the whole stack, such as rules that no table is wide enough for.

import { coalesced, get } from "../api.js";
import { $, write } from "../dom.js";
import { persistent } from "../messages.js";
import { whenChanged } from "./screen.js";
import { withSetup } from "./setup.js";
import { settings, sheets } from "./stack.js";

let widest = 0; // of the tables

async function fetchNotes() {
  const own = settings();
  const notes = widest && own.columns?.length ? await withSetup(own, () => get(`setups/${own.id}/notes?widest=${widest}`)) : [];
  write($("#stack-notes"), notes.join(" "));
  $("#stack-notes").hidden = !notes.length;
}

const update = whenChanged(persistent(coalesced(fetchNotes)));

/** Nothing is said while pages are being read, as a wider table may yet come. */
export function showNotes(isBusy) {
  widest = isBusy ? 0 : Math.max(0, ...sheets().flatMap(({ tables }) => tables.map(([row]) => row.length)));
  update(settings().id, widest);
}
