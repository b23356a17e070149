// Building elements. Text always goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

export const $$ = (selector) => [...document.querySelectorAll(selector)];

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

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const DARK = matchMedia("(prefers-color-scheme: dark)");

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

export function button(attributes, onclick, ...children) {
  return Object.assign(html("button", { type: "button", ...attributes }, ...children), { onclick });
}

/** Calls `take` with the files that are chosen in this input, even if they are the same again. */
export function onFiles(input, take) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    return files.length && take(files);
  };
}

export function saveAs(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Scrolls this list alone: scrollIntoView would move the whole page too. */
export function reveal(element, list) {
  if (!element) return;
  const [inner, outer] = [element, list].map((each) => each.getBoundingClientRect());
  const frozen = { top: 0, left: parseFloat(getComputedStyle(list).scrollPaddingLeft) || 0 }; // columns that stay put
  const beyond = (start, end) => {
    const room = Math.min(48, (outer[end] - outer[start] - frozen[start] - (inner[end] - inner[start])) / 2); // for a heading
    return Math.min(inner[start] - outer[start] - frozen[start] - room, 0) || Math.max(inner[end] - outer[end] + room, 0);
  };
  list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
}
