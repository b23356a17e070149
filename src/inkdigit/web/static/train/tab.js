// The Train tab: starts and stops runs, and follows them while they last.

import { coalesced, get, post, remove as discard, request } from "../api.js";
import { $, capitalised, saveAs, whileBusy, write } from "../dom.js";
import { ask, persistent } from "../messages.js";
import { showCharts } from "./charts.js";
import { readPlan, setUpForm } from "./form.js";
import "./lesson.js";
import { showRun, showRunList } from "./runs.js";
import { showView } from "./view.js";

const POLL_MILLISECONDS = 200;
let runs = [];
const hidden = new Set(JSON.parse(sessionStorage.getItem("hidden runs"))); // from the charts
let chosen = null; // a run's key
let stopping = null;
let timer = null;

const running = () => runs.find((run) => run.state === "running");

const shownRun = () => runs.find(({ key }) => key === chosen) ?? runs.at(-1);

async function look() {
  clearTimeout(timer);
  await setUpForm();
  runs = await get("runs");
  const run = shownRun();
  const view = run && !run.error && (await get(`runs/${run.key}/view`)); // a failed run kept no network
  $("#start").disabled = Boolean(running());
  $("#stop").hidden = !running();
  write($("#stop"), running() && running() !== run ? `Stop run ${running().number}` : "Stop");
  showRun(run, run?.key === stopping);
  showRunList(runs, run, hidden, { choose, remove, toggle });
  showCharts(runs.filter(({ key }) => !hidden.has(key)), run);
  showView(view);
  if (running() && !$("#train-tab").hidden) timer = setTimeout(refresh, POLL_MILLISECONDS);
}

const refresh = persistent(coalesced(look));

export const enter = refresh;

function choose(key) {
  chosen = key;
  return refresh();
}

function toggle(key) {
  if (!hidden.delete(key)) hidden.add(key);
  sessionStorage.setItem("hidden runs", JSON.stringify([...hidden]));
  return refresh();
}

async function remove({ key, number }) {
  if (!(await ask(`Remove run ${number}, with its model? This cannot be undone.`, "Remove"))) return;
  await discard(`runs/${key}`);
  await refresh();
}

$("#plan").onsubmit = (event) => {
  event.preventDefault();
  return whileBusy($("#start"), async () => {
    try {
      $("#plan-error").textContent = "";
      await choose((await post("runs", readPlan())).key);
      $("#run-card").scrollIntoView({ block: matchMedia("(max-width: 700px)").matches ? "start" : "nearest", behavior: "smooth" });
    } catch (error) {
      $("#plan-error").textContent = capitalised(error.message);
    }
  });
};

$("#download-run").onclick = async () => {
  const { key, name, number } = shownRun();
  saveAs(`${name}-run-${number}.safetensors`, await (await request(`runs/${key}/model`)).blob());
};

$("#stop").onclick = async () => {
  const { key } = running();
  await post(`runs/${key}/stop`, {});
  stopping = key;
};
