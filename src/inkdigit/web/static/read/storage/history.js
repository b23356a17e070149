// Undo and redo. Each step holds the changes that would take an edit back.

import { onChange, write } from "./store.js";

const MOST_STEPS = 1000;
const steps = { undo: [], redo: [] };

/**
 * Makes a person's edit. Edits in a row with the same `run`, such as the keystrokes of one number,
 * are one step. `place` comes back on undoing, so that the change can be shown.
 */
export function edit(label, changes, { run, place } = {}) {
  const last = steps.undo.at(-1);
  const isJoined = run && last?.run === run && !nextStep("redo", isOfDraft(last));
  const step = isJoined ? last : { label, run, place, changes: new Map() };
  if (!isJoined) steps.undo = [...steps.undo.slice(1 - MOST_STEPS), step];
  step.changes = new Map([...write(changes, { isEdit: true }), ...step.changes]);
  steps.redo = steps.redo.filter((each) => isOfDraft(each) !== isOfDraft(step));
}

const isOfDraft = ({ changes }) => changes.has("draft");

/** `way` is "undo" or "redo". The form's editor and the sheets each undo only what they show. */
export const nextStep = (way, isEditing) => steps[way].findLast((step) => isOfDraft(step) === isEditing);

export function takeStep(way, isEditing) {
  const step = nextStep(way, isEditing);
  if (!step) return null;
  steps[way] = steps[way].filter((each) => each !== step);
  steps[way === "undo" ? "redo" : "undo"].push(step);
  return Object.assign(step, { run: null, changes: write(step.changes, { isEdit: true }) });
}

// Undoing here must not take back what was done there.
onChange((keys, isOthersEdit) => {
  if (!isOthersEdit) return;
  const isTouched = (own) => keys.some((key) => `${key}/`.startsWith(`${own}/`) || own.startsWith(`${key}/`));
  for (const way in steps) steps[way] = steps[way].filter(({ changes }) => ![...changes.keys()].some(isTouched));
});
