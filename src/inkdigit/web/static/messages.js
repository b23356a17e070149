// Errors, which stay in view until they are dismissed.

import { $, html } from "./dom.js";

export function complain(text) {
  const shown = [...$("#messages").children];
  if (shown.some((message) => message.firstChild.textContent === text)) return;
  const dismiss = html("button", {}, "Dismiss");
  const message = html("div", {}, html("p", {}, text), dismiss);
  dismiss.onclick = () => message.remove();
  $("#messages").append(message);
}
