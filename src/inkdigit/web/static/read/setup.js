// The settings that sheets are read with. The server holds a copy only for as long as it suits it.

import { OutOfReach, post } from "../api.js";
import { settings } from "./stack.js";
import { edit } from "./storage/history.js";
import { newId } from "./storage/store.js";

const UNKNOWN_SETUP = 409;

/** The settings are at fault, and not the sheet that was being read with them. */
class BadSetup extends Error {}

/** A page's own fault is kept as its reason. Any other fault stops the work until it has passed. */
export function reasonOf(error) {
  if (error instanceof OutOfReach || error instanceof BadSetup) throw error;
  return error.message;
}

const setUp = ({ id, form, patterns, choices, columns, checks, words, model }) =>
  post(`setups/${id}`, { form: form && { ...form, previews: undefined }, patterns, choices, columns, checks, words, model });

/** In words, those that hold without a form. */
export const rulesIn = ({ patterns, choices, columns = [], checks = [] }) => [
  ...patterns.map((pattern) => `the pattern ${pattern}`),
  ...(choices ? [`the list ${choices.name}`] : []),
  ...columns.map((rules) => `column ${rules}`),
  ...checks.map((check) => `the check ${check}`),
];

/** Makes a request that names these settings, sending them first if the server lacks them. */
export async function withSetup(own, call) {
  try {
    return await call();
  } catch (error) {
    if (error.status !== UNKNOWN_SETUP) throw error;
  }
  await setUp(own).catch((error) => {
    throw error.status === 400 ? new BadSetup(`Change the settings or the form: ${error.message}`) : error;
  });
  return call();
}

/** Once the server has accepted them. Every sheet is then read again, and keeps its corrections. */
export async function changeSettings(label, changes) {
  const id = newId();
  await setUp({ ...settings(), ...changes, id });
  edit(label, [["settings", { ...settings(), ...changes, id }]]);
}
