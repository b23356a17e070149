"""Long work in a process of its own, so that it cannot hold up the server.

The worker writes its news in a folder, so the news outlasts both it and the server.
"""

import json
import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import portalocker

from inkdigit.errors import InkdigitError, ignore_library_warnings
from inkdigit.files import write_bytes

News = dict[str, Any]

LOCK_SECONDS = 30  # that a worker waits for its lock, which a server holds only to test it


class Job:
    """The server's side. Its `state` is running, finished, stopped, failed or interrupted."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.model = folder, folder / "model.safetensors"
        self.process: BaseProcess | None = None

    def start(self, news: News, task: Callable[..., News], *arguments: object) -> None:
        """`task` is called with a `Reporter` and these arguments, and gives the last news."""
        self.write("news", news | {"state": "running"})
        context = multiprocessing.get_context("spawn")  # forking is unsafe beside threads
        self.process = context.Process(target=work, args=(self.folder, task, arguments))
        self.process.start()

    def read(self, name: str) -> News | None:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / f"{name}.json").read_bytes())
        return None

    def write(self, name: str, news: News) -> None:
        write_bytes(self.folder / f"{name}.json", json.dumps(news).encode())

    def lock(self, seconds: float) -> portalocker.Lock:
        return portalocker.Lock(self.folder / "lock", timeout=seconds, fail_when_locked=not seconds)

    @property
    def has_worker(self) -> bool:
        """It may be another server's, or one that is saving its work after its server died."""
        if self.process:
            return self.process.is_alive()
        try:
            with self.lock(0):
                return False
        except portalocker.LockException:
            return True

    def news(self) -> News:
        news = self.read("news") or {}
        if news.get("state") != "running" or self.has_worker:
            return news
        news = self.read("news") or {}  # it may have finished just now
        return news | {"state": "interrupted"} if news.get("state") == "running" else news

    def stop(self) -> None:
        """The work ends after its next few steps."""
        (self.folder / "stop").touch()

    def end(self, seconds: float) -> None:
        """If this server started it: stop it, and if that takes longer than this, kill it."""
        if self.process and self.process.is_alive():
            self.stop()
            self.process.join(seconds)
            self.process.kill()
            self.process.join()


class Reporter(Job):
    """The worker's side."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.told = self.read("news") or {}

    def tell(self, news: News) -> None:
        """Gives what has changed. A `view` is large, and so has a file of its own."""
        if "view" in news:
            self.write("view", news["view"])
        self.told |= {name: value for name, value in news.items() if name != "view"}
        self.write("news", self.told)

    def should_stop(self) -> bool:
        server = multiprocessing.parent_process()
        return (self.folder / "stop").exists() or not (server and server.is_alive())


def work(folder: Path, task: Callable[..., News], arguments: tuple[object, ...]) -> None:
    reporter = Reporter(folder)
    ignore_library_warnings()
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        signal.signal(signal.Signals[name], lambda *_: reporter.stop())  # so that the work is kept
    with reporter.lock(LOCK_SECONDS):
        try:
            reporter.tell({"state": "finished"} | task(reporter, *arguments))
        except InkdigitError as error:
            reporter.tell({"state": "failed", "error": str(error)})
