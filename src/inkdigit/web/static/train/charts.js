// Loss and accuracy curves of every run. The chosen run is bold, and has its training curve too.

import { $, percent, svg } from "../dom.js";

const COLOURS = ["#2947b8", "#c8500a", "#14805e", "#a23a9c", "#0b7ca3", "#8a6d00", "#c0284e", "#566070"];
const MARGIN = { left: 44, right: 12, top: 8, bottom: 36 };
let shown = { runs: [], chosen: null };

export const colourOf = (run) => COLOURS[(run.number - 1) % COLOURS.length];

export function showCharts(runs, chosen) {
  shown = { runs, chosen };
  redraw();
}

function redraw() {
  // The first points would flatten all the rest, so each scale fits what comes after them.
  const fitted = shown.runs.filter((run) => run === shown.chosen || !run.error);
  const settled = fitted.flatMap(({ points }) => points.slice(Math.floor(points.length / 8)));
  const values = (name) => settled.flatMap((point) => [point[`test_${name}`], point[`train_${name}`]]);
  const lowest = settled.length ? Math.min(...values("accuracy")) : 0;
  const highest = settled.length ? Math.max(...values("loss")) : 1;
  const floor = [0.9, 0.8, 0.5].find((share) => share <= lowest) ?? 0;
  const accuracies = ticks(1 - floor).map((tick) => floor + tick);
  chart($("#loss-chart"), "loss", ticks(1.2 * highest || 1), String);
  chart($("#accuracy-chart"), "accuracy", accuracies, percent);
}

/** Round numbers from 0 to at least `top`. */
function ticks(top) {
  const power = 10 ** Math.floor(Math.log10(top / 5));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((step) => top / step < 5.001);
  const count = Math.ceil(top / step - 0.001);
  return Array.from({ length: count + 1 }, (_, index) => Number((index * step).toPrecision(6)));
}

function chart(frame, name, yTicks, labelOf) {
  const { width, height } = frame.getBoundingClientRect();
  if (!width) return;
  const across = $("#across");
  const ends = shown.runs.map(({ points }) => points.at(-1)?.[across.value] ?? 0);
  const xTicks = ticks(Math.max(1, ...ends));
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const x = (value) => left + ((right - left) * value) / xTicks.at(-1);
  const y = (value) => bottom - ((bottom - top) * (value - yTicks[0])) / (yTicks.at(-1) - yTicks[0]);
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

  const curve = (run, set) => {
    const steps = run.points.map((point, index) => {
      const isJoined = run.points[index - 1]?.stage === point.stage; // each network has its own line
      return `${isJoined ? "L" : "M"}${x(point[across.value]).toFixed(1)} ${y(point[`${set}_${name}`]).toFixed(1)}`;
    });
    const emphasis = run === shown.chosen ? "chosen" : "earlier";
    return svg("path", { d: steps.join(""), stroke: colourOf(run), class: `${set} ${emphasis}` });
  };
  const curves = shown.runs.filter((run) => run !== shown.chosen).map((run) => curve(run, "test"));
  if (shown.chosen) curves.push(curve(shown.chosen, "train"), curve(shown.chosen, "test"));
  const plot = { x: left, y: top - 2, width: right - left + 2, height: bottom - top + 4 };

  frame.replaceChildren(
    ...yTicks.map((tick) => svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick) })),
    ...yTicks.map((tick) => label(left - 7, y(tick) + 4, "end", labelOf(tick))),
    ...xTicks.map((tick) => label(x(tick), bottom + 16, "middle", String(tick))),
    label((left + right) / 2, height - 3, "middle", across.selectedOptions[0].text),
    svg("svg", { ...plot, viewBox: Object.values(plot).join(" ") }, ...curves), // which clips them
  );
}

$("#across").onchange = redraw;
addEventListener("resize", redraw);
