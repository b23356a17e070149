// Errors, which stay in view until they are dismissed or put right, and questions.

import { $, button, html } from "./dom.js";

const shown = new Map();

export function complain(text) {
  if (shown.has(text)) return;
  shown.set(text, html("div", {}, html("p", {}, text), button({}, () => retract(text), "Dismiss")));
  $("#messages").append(shown.get(text));
}

function retract(text) {
  shown.get(text)?.remove();
  shown.delete(text);
}

const RETRY_MILLISECONDS = 1500;

/** For work that nobody clicked for: if it fails, say why, and try again until it works. */
export function persistent(job) {
  let timer = null;
  let complaint = null;
  return async function attempt() {
    clearTimeout(timer);
    try {
      await job();
      retract(complaint);
      complaint = null;
    } catch ({ message }) {
      if (message !== complaint) {
        retract(complaint);
        complain((complaint = message));
      }
      clearTimeout(timer);
      timer = setTimeout(attempt, RETRY_MILLISECONDS);
    }
  };
}

/** Whether the person agrees. The focus starts on the answer that changes nothing. */
export function ask(question, yes, no = "Cancel") {
  const answer = (value, label, attributes) => button(attributes, () => dialog.close(value), label);
  const answers = html("div", { class: "buttons" }, answer("", no, { autofocus: "" }), answer("yes", yes, { class: "primary" }));
  const dialog = html("dialog", { class: "card", role: "alertdialog", "aria-label": question }, html("p", {}, question), answers);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
