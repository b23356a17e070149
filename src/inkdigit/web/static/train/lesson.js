// Backpropagation by hand: the server's worked example, a step at a time.

import { get } from "../api.js";
import { $, html, write } from "../dom.js";

const lesson = $("#lesson");
let steps = [];
let index = 0;

async function show(wanted) {
  if (!steps.length) steps = await get("lesson");
  if (!steps[wanted]) return;
  const { title, text, equations, workings, diagram } = steps[(index = wanted)];
  write($("#step-title"), `Step ${index + 1} of ${steps.length}. ${title}`);
  write($("#step-text"), text);
  $("#step-equations").replaceChildren(
    ...equations.map(([formula, code, place]) => html("li", {}, html("b", {}, formula), html("code", {}, code), html("small", {}, place))),
  );
  $("#step-workings").replaceChildren(...workings.map((cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell)))));
  $("#step-diagram").replaceChildren(new DOMParser().parseFromString(diagram, "image/svg+xml").documentElement);
  // Not `disabled`, which would drop the focus, and with it the arrow keys.
  $("#previous-step").ariaDisabled = index === 0;
  $("#next-step").ariaDisabled = index === steps.length - 1;
}

lesson.ontoggle = () => lesson.open && show(index);
lesson.onkeydown = ({ key, altKey }) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
  return move && !altKey ? show(index + move) : undefined;
};
$("#previous-step").onclick = () => show(index - 1);
$("#next-step").onclick = () => show(index + 1);
