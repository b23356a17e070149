// The Train tab: starts and stops runs, and follows them while they last.

import { coalesced, get, post, request } from "../api.js";
import { $, whileBusy } from "../dom.js";
import { showCharts } from "./charts.js";
import { readPlan, setUpForm } from "./form.js";
import { showRun, showRunList } from "./runs.js";
import { showView } from "./view.js";

const POLL_MILLISECONDS = 200;
let runs = [];
let chosen = null; // a run's key
let stopping = null;
let timer = null;

const running = () => runs.find((run) => run.state === "running");

const refresh = coalesced(async () => {
  clearTimeout(timer);
  runs = await get("runs");
  const run = runs.find(({ key }) => key === chosen) ?? runs.at(-1);
  const view = run && (await get(`runs/${run.key}/view`));
  $("#start").disabled = Boolean(running());
  $("#stop").disabled = !running();
  showRun(run, run?.key === stopping);
  showRunList(runs, run, { choose, remove });
  showCharts(runs, run);
  showView(view);
  if (running() && !$("#train-tab").hidden) timer = setTimeout(refresh, POLL_MILLISECONDS);
});

export async function enter() {
  await setUpForm();
  await refresh();
}

function choose(key) {
  chosen = key;
  return refresh();
}

async function remove(key) {
  await request(`runs/${key}`, { method: "DELETE" });
  await refresh();
}

$("#plan").onsubmit = (event) => {
  event.preventDefault();
  return whileBusy($("#start"), async () => {
    try {
      $("#plan-error").textContent = "";
      await choose((await post("runs", readPlan())).key);
      $("#run-card").scrollIntoView({ block: "nearest", behavior: "smooth" });
    } catch (error) {
      $("#plan-error").textContent = error.message;
    }
  });
};

$("#stop").onclick = async () => {
  stopping = running().key;
  await post(`runs/${stopping}/stop`);
};
