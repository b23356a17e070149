// Loss and accuracy curves of every run. The chosen run is bold, and has its training curve too.

import { $, clamp, html, percent, svg } from "../dom.js";

const ON_LIGHT = ["#2947b8", "#c8500a", "#14805e", "#a23a9c", "#0b7ca3", "#8a6d00", "#c0284e", "#566070"];
const ON_DARK = ["#93abff", "#ffa35c", "#5fd3a8", "#e891e2", "#5cc8ee", "#dcc04e", "#ff86a3", "#aab4c6"];
const MARGIN = { left: 44, right: 12, top: 8, bottom: 36 };
const LETTER = { width: 7.4, height: 13 }; // pixels, at most, in a line's name
const FLOORS = [0.98, 0.95, 0.9, 0.8, 0.5, 0]; // of the scale of accuracy
let shown = { runs: [], chosen: null };

export function colourOf({ number }) {
  const index = (number - 1) % ON_LIGHT.length;
  return `light-dark(${ON_LIGHT[index]}, ${ON_DARK[index]})`;
}

export function scoreOf({ state, accuracy, error }) {
  if (accuracy === undefined) return error?.includes("diverged") ? "diverged" : state;
  return `${percent(accuracy, 2)}${state === "stopped" ? " stopped" : ""}`;
}

export function showCharts(runs, chosen) {
  shown = { runs, chosen: runs.includes(chosen) ? chosen : null };
  redraw();
}

function redraw() {
  // The first points would flatten all the rest, so each scale fits what comes after them.
  const fitted = shown.runs.every(hasFailed) ? shown.runs : shown.runs.filter((run) => !hasFailed(run));
  const settled = fitted.flatMap(({ points }) => points.slice(Math.floor(points.length / 8)));
  const values = (name) => settled.flatMap((point) => [point[`test_${name}`], point[`train_${name}`]]);
  const lowest = settled.length ? Math.min(...values("accuracy"), ...fitted.map(({ accuracy }) => accuracy ?? 1)) : 0;
  const highest = settled.length ? Math.max(...values("loss")) : 1;
  const floor = FLOORS.find((share) => share <= lowest);
  const accuracies = ticks(1 - floor).map((tick) => floor + tick);
  chart($("#loss-chart"), "loss", ticks(1.2 * highest || 1), String);
  chart($("#accuracy-chart"), "accuracy", accuracies, (share) => percent(share, floor > 0.95 ? 1 : 0));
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
  const [left, top, bottom] = [MARGIN.left, MARGIN.top, height - MARGIN.bottom];
  const ranked = rankedBy(name);
  const right = width - MARGIN.right - LETTER.width * Math.max(0, ...ranked.map(({ text }) => text.length));
  const x = (value) => left + ((right - left) * value) / xTicks.at(-1);
  const y = (value) => bottom - ((bottom - top) * (value - yTicks[0])) / (yTicks.at(-1) - yTicks[0]);
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

  const curve = (run, set) => {
    const steps = run.points.map((point, index) => {
      const isJoined = run.points[index - 1]?.stage === point.stage; // each network has its own line
      return `${isJoined ? "L" : "M"}${x(point[across.value]).toFixed(1)} ${y(point[`${set}_${name}`]).toFixed(1)}`;
    });
    const emphasis = run === shown.chosen ? "chosen" : "earlier";
    return coloured(svg("path", { d: steps.join(""), class: `${set} ${emphasis}` }), "stroke", run);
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
    ...names(ranked, (point) => x(point[across.value]), (value) => clamp(y(value), top, bottom), { right, bottom }),
  );
  const pointer = svg("line", { class: "pointer", y1: top, y2: bottom });
  frame.onpointermove = frame.onpointerdown = (event) => {
    const place = clamp(event.clientX - frame.getBoundingClientRect().left, left, right);
    for (const end of ["x1", "x2"]) pointer.setAttribute(end, place);
    frame.append(pointer);
    showValues(name, ((place - left) / (right - left)) * xTicks.at(-1), event);
  };
  // A finger leaves as soon as it lifts, so its values stay until it touches something else.
  frame.onpointerleave = ({ pointerType }) => pointerType !== "touch" && hideValues();
}

function hideValues() {
  $("#charts .pointer")?.remove();
  $("#chart-values").hidden = true;
}

function coloured(element, property, run) {
  element.style[property] = colourOf(run);
  return element;
}

const hasFailed = ({ state }) => ["failed", "interrupted"].includes(state);

/** The runs that have a line, from the highest final score down. Failed runs have none, and go at the bad end. */
function rankedBy(name) {
  const ranked = shown.runs.filter(({ points }) => points.length).map((run) => {
    const worst = name === "loss" ? Infinity : -Infinity;
    const score = hasFailed(run) ? worst : (name === "accuracy" && run.accuracy) || run.points.at(-1)[`test_${name}`];
    const remark = name === "accuracy" ? percent(score, 2) : run.loss ? "" : "(own loss)";
    return { run, score, text: `${run.number} ${run.name} ${hasFailed(run) ? scoreOf(run) : remark}`.trim() };
  });
  return ranked.sort((a, b) => b.score - a.score || 0);
}

/** A dot at each final score, hollow if the run was stopped, and names that keep clear of each other. */
function names(ranked, x, y, { right, bottom }) {
  const pitch = Math.min(LETTER.height, bottom / ranked.length);
  let level = -Infinity;
  return ranked.flatMap(({ run, score, text }, rank) => {
    level = Math.min(Math.max(y(score) + 4, level + pitch), bottom - (ranked.length - 1 - rank) * pitch);
    const label = coloured(svg("text", { x: right + 8, y: level, class: "name" }, text), "fill", run);
    if (hasFailed(run)) return [label];
    const dot = svg("circle", { cx: x(run.points.at(-1)), cy: y(score), r: 3, class: run.state, "stroke-width": 1.5 });
    if (run.state !== "stopped") coloured(dot, "fill", run);
    return [coloured(dot, "stroke", run), label];
  });
}

/** Each run's nearest point to this place on the axis, from the highest value down. */
function showValues(name, place, { clientX, clientY }) {
  const [axis, box] = [$("#across").value, $("#chart-values")];
  const nearest = ({ points }) => points.reduce((a, b) => (Math.abs(b[axis] - place) <= Math.abs(a[axis] - place) ? b : a));
  const hasReached = (run) => !hasFailed(run) || run.points.at(-1)[axis] >= place;
  const found = shown.runs.filter((run) => run.points.length && hasReached(run)).map((run) => [run, nearest(run)]);
  const rows = found.sort(([, a], [, b]) => b[`test_${name}`] - a[`test_${name}`]).flatMap(([run, point]) => {
    const value = name === "loss" ? point.test_loss.toFixed(4) : percent(point.test_accuracy, 2);
    const where = `${axis} ${Number(point[axis].toFixed(2))}`;
    return [coloured(html("span", {}, `${run.number} ${run.title}, at ${where}`), "color", run), html("b", {}, value)];
  });
  box.replaceChildren(...rows);
  box.hidden = !rows.length;
  box.style.left = `${clamp(clientX - box.offsetWidth / 2, 4, innerWidth - box.offsetWidth - 20)}px`;
  box.style.top = `${clientY + 18}px`;
}

$("#across").onchange = redraw;
addEventListener("resize", redraw);
addEventListener("pointerdown", hideValues, { capture: true });
addEventListener("scroll", hideValues);
