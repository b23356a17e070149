// Fine-tuning the reader on the checked numbers, while the checking goes on.

import { coalesced, get, inOneTab, post, remove, request } from "../api.js";
import { $, counted, percent, whileBusy, write } from "../dom.js";
import { persistent } from "../messages.js";
import { examplesOf, teachable } from "./examples.js";
import { review } from "./review.js";
import { changeSettings } from "./setup.js";
import { settings } from "./stack.js";
import { recordAt, write as store } from "./storage/store.js";

const POLL_MILLISECONDS = 700;
let timer = null;

function say(text, done) {
  const isRunning = done !== undefined;
  $("#learning").hidden = !text;
  write($("#learning-text"), text);
  Object.assign($("#learning-progress"), { hidden: !isRunning, value: done ?? 0 });
  write($("#end-learning"), isRunning ? "Cancel" : "Dismiss");
  $("#learn").disabled = isRunning;
}

function outcomeOf({ error, state, accuracy_before, accuracy_after, trained_on, held_out, is_kept }) {
  if (state !== "finished") return `Learning failed: ${error ?? "it was interrupted"}.`;
  const scores = `Of ${held_out} others that were held out, it read ${percent(accuracy_before)} right before, and ${percent(accuracy_after)} after.`;
  const next = is_kept ? "What you have not confirmed is read again." : "So the reader stays as it was.";
  return `The reader learned from ${counted(trained_on, "crop")}. ${scores} ${next}`;
}

/** Under a lock, so that only one tab takes the result. */
async function look() {
  const job = await get("learning");
  if (!job && recordAt("learning")) {
    store([["learning", undefined]]);
    return say("Learning was cut short, as the server was stopped. Choose Learn to start it again.");
  }
  if (!job) return $("#learn").disabled && say("");
  if (job.state === "running") {
    clearTimeout(timer);
    timer = setTimeout(followLearning, POLL_MILLISECONDS);
    return say(`${job.doing ?? "Learning from your corrections"}. You can go on checking.`, job.done ?? 0);
  }
  if (job.is_kept) await changeSettings("the learning", { model: await (await request("learning/model")).blob() });
  await discard();
  say(outcomeOf(job));
}

function discard() {
  store([["learning", undefined]]);
  return remove("learning");
}

export const followLearning = persistent(coalesced(() => inOneTab("learning", look)));

async function learn() {
  await review();
  try {
    await post("learning", { examples: await examplesOf(teachable()), model: settings().model });
  } catch ({ message }) {
    return say(message);
  }
  store([["learning", true]]);
  await followLearning();
}

$("#learn").onclick = () => whileBusy($("#learn"), learn);
$("#end-learning").onclick = async () => {
  if ($("#learn").disabled) await discard();
  say("");
};
