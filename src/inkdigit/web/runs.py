"""The training runs since the server started: one at a time, and each kept for comparison."""

import multiprocessing
import secrets
import threading
from contextlib import suppress
from itertools import count

from loky import cpu_count

from inkdigit.errors import InkdigitError, require
from inkdigit.models.engines import DEFAULT_THREADS
from inkdigit.web.library import Entry, Library, from_bytes
from inkdigit.web.monitor import News
from inkdigit.web.plans import Plan
from inkdigit.web.worker import work

MAX_RUNS = 20


class Run:
    def __init__(self, number: int, plan: Plan, threads: int, library: Library) -> None:
        self.key, self.library = f"run-{secrets.token_hex(6)}", library
        self.file_name = f"{plan.name}-run-{number}.safetensors"
        self.file: bytes | None = None
        self.view: News | None = None
        self.summary: News = {  # replaced and never changed, as other threads read it
            "key": self.key,
            "number": number,
            "title": str(plan),
            "command": plan.command(threads),
            "state": "running",
            "doing": "Loading the digits",
            "points": [],
        }
        context = multiprocessing.get_context("spawn")  # forking is unsafe beside threads
        self.line, far_end = context.Pipe()
        self.process = context.Process(target=work, args=(plan, threads, far_end), daemon=True)
        self.process.start()
        far_end.close()
        threading.Thread(target=self.listen, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self.summary["state"] == "running"

    def listen(self) -> None:
        try:
            while self.is_running:
                self.hear(self.line.recv())
        except (EOFError, OSError, InkdigitError):
            self.hear({"state": "failed", "error": "the training process ended unexpectedly"})
        finally:
            self.line.close()
        self.process.join()

    def hear(self, news: News) -> None:
        self.view = news.pop("view", self.view)
        if "point" in news:
            news["points"] = [*self.summary["points"], news.pop("point")]
        if file := news.pop("file", None):
            name = "Run {number}: {title}".format(**self.summary)
            self.library.add(self.key, Entry(name, from_bytes(file, name)))
            self.file = file
        self.summary = self.summary | news

    def stop(self) -> None:
        """The run ends after its next few steps, and keeps its work."""
        with suppress(OSError):  # it has ended already
            self.line.send("stop")


class Runs:
    def __init__(self, library: Library, threads: int | None = None) -> None:
        self.library, self.runs, self.numbers = library, dict[str, Run](), count(1)
        spare = max(cpu_count() - 1, 1)  # one core is left for Draw and the browser
        self.threads = threads or min(spare, DEFAULT_THREADS)

    def __contains__(self, key: str) -> bool:
        return key in self.runs

    def __getitem__(self, key: str) -> Run:
        require(key in self, "that run is no longer kept")
        return self.runs[key]

    def summaries(self) -> list[News]:
        return [run.summary for run in self.runs.values()]

    def start(self, plan: Plan) -> Run:
        plan.check()
        is_busy = any(run.is_running for run in self.runs.values())
        require(not is_busy, "a run is in progress; stop it, or wait for it to end")
        require(len(self.runs) < MAX_RUNS, f"the limit is {MAX_RUNS} runs; remove one first")
        run = Run(next(self.numbers), plan, self.threads, self.library)
        self.runs[run.key] = run
        return run

    def remove(self, key: str) -> None:
        require(not self[key].is_running, "stop the run before removing it")
        del self.runs[key]
        self.library.remove(key)

    def close(self) -> None:
        for run in self.runs.values():
            if run.is_running:
                run.process.terminate()
