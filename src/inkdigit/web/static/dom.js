// Building elements. Text always goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

export const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

export function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Leaves equal text alone, which a screen reader would say again and a selection would lose. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export async function whileBusy(button, job) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    await job();
  } finally {
    button.ariaBusy = null;
  }
}
