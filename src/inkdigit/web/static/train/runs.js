// The list of runs, and the state, actions and command of the chosen one.

import { $, capitalised, html, percent, write } from "../dom.js";
import { colourOf, scoreOf } from "./charts.js";

const list = $("#runs");

export function showRun(run, isStopping) {
  const isRunning = run?.state === "running";
  write($("#run-title"), run ? `Run ${run.number}: ${run.title}` : "Watch a network learn");
  write($("#run-status"), run ? statusOf(run, isStopping) : "Choose a preset or an experiment, and start it.");
  $("#run-status").className = run?.error ? "error" : run?.warning || ["stopped", "interrupted"].includes(run?.state) ? "cut-short" : "quiet";
  $("#run-progress").hidden = !isRunning;
  if (run?.done) $("#run-progress").value = run.done;
  else $("#run-progress").removeAttribute("value");
  $("#run-actions").hidden = run?.accuracy === undefined;
  $("#command-row").hidden = !run;
  $("#figures").hidden = !run?.figures;
  if (!run) return;
  $("#try-run").href = `#draw/${run.key}`;
  if ($("#command").textContent !== run.command) {
    const options = run.command.split(/ (?=--)/).flatMap((option) => [" ", html("span", {}, option)]);
    $("#command").replaceChildren(...options.slice(1)); // so that no line ends inside an option
  }
  $("#figures-unfinished").hidden = run.state !== "stopped";
  write($("#measured-heading"), run.state === "stopped" ? "Unfinished" : "Measured");
  write($("#figure-notes"), run.notes?.join(" ") ?? "");
  const rows = (run.figures ?? []).map((row) => html("tr", {}, ...row.map((cell) => html("td", {}, cell))));
  $("#figure-rows").replaceChildren(...rows);
}

function statusOf(run, isStopping) {
  if (run.error) return capitalised(run.error);
  if (run.state === "interrupted") return "Interrupted before its model could be saved.";
  if (run.state === "running") return `${isStopping ? "Stopping" : run.doing}…`;
  const accuracy = `${run.measure} ${percent(run.accuracy, 2)}.`;
  return run.state === "stopped" ? `Stopped early. ${accuracy} The command runs to the end.` : `Finished. ${run.warning ?? accuracy}`;
}

/** Rows are kept from call to call, so that a click or the focus is not lost to an update. */
export function showRunList(runs, chosen, hidden, actions) {
  const rowOf = (run) => [...list.children].find((row) => row.dataset.key === run.key);
  const kept = runs.map(rowOf);
  [...list.children].filter((row) => !kept.includes(row)).forEach((row) => row.remove());
  for (const run of runs) {
    const [charted, choose, remove] = (rowOf(run) ?? addRow(run, actions)).children;
    charted.checked = !hidden.has(run.key);
    choose.ariaCurrent = run === chosen ? "true" : null;
    write(choose.lastChild, scoreOf(run));
    remove.disabled = run.state === "running";
  }
}

function addRow(run, actions) {
  const swatch = html("i", {}, String(run.number));
  swatch.style.background = colourOf(run);
  const choose = html("button", { title: run.title }, swatch, html("span", {}, run.title), html("b"));
  const remove = html("button", { "aria-label": `Remove run ${run.number}`, title: "Remove" }, "×");
  const charted = html("input", { type: "checkbox", "aria-label": `Chart run ${run.number}`, title: "Show on the charts" });
  charted.onchange = () => actions.toggle(run.key);
  choose.onclick = () => actions.choose(run.key);
  remove.onclick = () => actions.remove(run);
  const row = html("li", { "data-key": run.key }, charted, choose, remove);
  list.prepend(row);
  return row;
}

$("#copy-command").onclick = async ({ target }) => {
  await navigator.clipboard.writeText($("#command").textContent);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy command"), 1500);
};
