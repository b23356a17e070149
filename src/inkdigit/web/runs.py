"""The training runs: one at a time, and each kept in a folder of its own for comparison."""

import re
import secrets
import shutil
from pathlib import Path

from loky import cpu_count

from inkdigit.errors import naming, require
from inkdigit.models.engines import DEFAULT_THREADS
from inkdigit.web.jobs import Job, News
from inkdigit.web.plans import RunPlan
from inkdigit.web.worker import follow

MAX_RUNS = 20
FORMAT = 1  # of a run's folder
KEY = re.compile(r"run-[0-9a-f]{12}")
SAVING_SECONDS = 60  # that a run is given to save its work when the server ends


class Run(Job):
    def summary(self) -> News:
        return self.news() | {"key": self.folder.name}

    def view(self) -> News | None:
        return self.read("view")


class Runs:
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.folder, self.started = folder, dict[str, Run]()
        spare = max(cpu_count() - 1, 1)  # one core is left for Draw and the browser
        self.threads = threads or min(spare, DEFAULT_THREADS)

    def __contains__(self, key: str) -> bool:
        return bool(KEY.fullmatch(key)) and (self.folder / key).is_dir()

    def __getitem__(self, key: str) -> Run:
        require(key in self, "that run is no longer kept")
        return self.started.get(key) or Run(self.folder / key)

    def summaries(self) -> list[News]:
        keys = (path.name for path in self.folder.glob("run-*") if path.name in self)
        found = (self[key].summary() for key in keys)
        return sorted((s for s in found if s.get("format") == FORMAT), key=lambda s: s["number"])

    def start(self, plan: RunPlan) -> Run:
        plan.check()
        earlier = self.summaries()
        is_busy = any(summary["state"] == "running" for summary in earlier)
        require(not is_busy, "a run is in progress; stop it, or wait for it to end")
        require(len(earlier) < MAX_RUNS, f"the limit is {MAX_RUNS} runs; remove one first")
        run = Run(self.folder / f"run-{secrets.token_hex(6)}")
        with naming(self.folder):
            run.folder.mkdir(0o700, parents=True)
        news: News = {
            "format": FORMAT,
            "number": earlier[-1]["number"] + 1 if earlier else 1,
            "name": plan.name,
            "title": str(plan),
            "command": plan.command(self.threads),
            "doing": "Loading the digits",
            "points": [],
            "loss": "cross-entropy",  # runs without this have points of their own training loss
        }
        self.started[run.folder.name] = run
        run.start(news, follow, plan, self.threads)
        return run

    def remove(self, key: str) -> None:
        require(self[key].news().get("state") != "running", "stop the run before removing it")
        self[key].end(0)
        with naming(self.folder / key):
            shutil.rmtree(self.folder / key)
        self.started.pop(key, None)

    def close(self) -> None:
        for run in self.started.values():
            run.end(SAVING_SECONDS)
