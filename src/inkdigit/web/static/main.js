// Shows the tab that the address names, as in #draw or #draw/MODEL.

import { $ } from "./dom.js";
import * as draw from "./draw/tab.js";
import { complain } from "./messages.js";
import * as read from "./read/tab.js";
import * as train from "./train/tab.js";
import "./repeats.js";

const TABS = new Map(Object.entries({ draw, train, read }));

async function showTab() {
  if (!location.hash && (await read.hasUnfinishedWork())) history.replaceState(null, "", "#read");
  const [wanted, detail] = location.hash.slice(1).split("/");
  const name = TABS.has(wanted) ? wanted : "draw";
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.hash === `#${name}`;
    link.ariaCurrent = isShown ? "page" : null;
    $(`${link.hash}-tab`).hidden = !isShown;
    if (isShown) document.title = `${link.textContent} · inkdigit`;
  }
  scrollTo(0, 0);
  return TABS.get(name).enter(detail);
}

// Whatever fails anywhere, the person is told why.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason.message);
});
addEventListener("error", (event) => complain(event.message));
if (!isSecureContext) $("header p").textContent = "This link is not encrypted";
addEventListener("hashchange", showTab);
showTab();
