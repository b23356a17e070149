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
  const isJoined = run && last?.run === run && !steps.redo.length;
  const step = isJoined ? last : { label, run, place, changes: new Map() };
  if (!isJoined) steps.undo = [...steps.undo.slice(1 - MOST_STEPS), step];
  steps.redo = [];
  step.changes = new Map([...write(changes, { isEdit: true }), ...step.changes]);
}

/** `way` is "undo" or "redo". */
export const nextStep = (way) => steps[way].at(-1);

export function takeStep(way) {
  const step = steps[way].pop();
  if (!step) return null;
  steps[way === "undo" ? "redo" : "undo"].push(step);
  return Object.assign(step, { run: null, changes: write(step.changes, { isEdit: true }) });
}

// Undoing here must not take back what was done there.
onChange((keys, isOthersEdit) => {
  if (!isOthersEdit) return;
  const isTouched = (own) => keys.some((key) => `${key}/`.startsWith(`${own}/`) || own.startsWith(`${key}/`));
  for (const way in steps) steps[way] = steps[way].filter(({ changes }) => ![...changes.keys()].some(isTouched));
});
