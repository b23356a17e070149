// The likeliest class, a bar for each class, and the picture that the network saw.

import { $, html, percent, write } from "../dom.js";
import { paint, PIXELS } from "../tiles.js";
import { makePointable } from "./unit.js";

const bars = $("#classes");

/** For when the drawing is gone, or the server has not said what it now is. */
export function forgetAnswer(reason) {
  write($("#answer"), "");
  write($("#certainty"), reason);
  $("#seen").getContext("2d").reset();
  for (const row of bars.children) {
    row.classList.remove("best");
    row.children[1].style.setProperty("--share", 0);
    write(row.lastChild, "");
  }
}

export function showAnswer({ classes, picture, layers, is_blank: isBlank }, hasStrokes, isNewModel) {
  const best = classes.reduce((a, b) => (b.probability > a.probability ? b : a));
  write($("#answer"), isBlank ? "" : best.name);
  const whyNone = hasStrokes ? "Too small to read" : "Nothing written";
  write($("#certainty"), isBlank ? whyNone : `${percent(best.probability, 1)} sure`);
  $("#answer").classList.toggle("long", best.name.length > 2);
  paint([$("#seen")], picture, PIXELS);
  write($("#seen-caption"), `Seen as ${picture.shape[2]}×${picture.shape[1]}`);

  if (isNewModel) {
    bars.replaceChildren(...classes.map(() => html("button", {}, html("b"), html("i"), html("span"))));
    makePointable(bars, layers.length);
  }
  classes.forEach((each, index) => {
    const row = bars.children[index];
    const [name, bar, figure] = row.children;
    Object.assign(row.dataset, { unit: each.unit, title: `Class ${each.name}` });
    row.classList.toggle("best", each === best && !isBlank);
    write(name, each.name);
    write(figure, isBlank ? "" : percent(each.probability, 1));
    bar.style.setProperty("--share", isBlank ? 0 : each.probability);
  });
}
