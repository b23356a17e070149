// A double click or a held key acts once. By its second stroke, another item is under it.

const DOUBLE_TAP = { milliseconds: 300, pixels: 24 }; // a touch screen may not count its taps
const ONCE = ["Enter", "Delete", "Escape"];
let tap = null;

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function isSecondTap(event) {
  const [last, isTouch] = [tap, event.pointerType === "touch"];
  tap = isTouch ? event : null;
  if (!isTouch || !last || event.timeStamp - last.timeStamp > DOUBLE_TAP.milliseconds) return false;
  return Math.hypot(event.x - last.x, event.y - last.y) < DOUBLE_TAP.pixels;
}

function onClick(event) {
  const isSecond = isSecondTap(event) || event.detail > 1;
  if (isSecond && event.target.closest("button") && !event.target.closest("[data-repeats]")) swallow(event);
}

addEventListener("click", onClick, { capture: true });
addEventListener("keydown", (event) => event.repeat && ONCE.includes(event.key) && swallow(event), { capture: true });
