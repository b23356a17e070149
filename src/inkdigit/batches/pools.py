"""Sharing pages among workers, and getting them back in order even if a worker dies."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe
from multiprocessing.util import Finalize
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from loky import ProcessPoolExecutor

from inkdigit.batches.documents import PageTask
from inkdigit.batches.work import WORKERS_FILE, OpenFile, Outcome, ReadingJob, work
from inkdigit.errors import ignore_library_warnings
from inkdigit.files import write_bytes

AHEAD = 4  # pages handed out for each worker, so that one slow page leaves no core idle
WORKERS_ENVIRONMENT = {"PYTHONFAULTHANDLER": ""}  # a crash is reported with its page, in one line

Promise = Callable[[], Outcome]  # waits for the outcome, or raises BrokenExecutor


class Pool(Protocol):
    @property
    def window(self) -> int:
        """How many pages may be under way."""

    def submit(self, task: PageTask) -> Promise: ...

    def restart(self) -> None:
        """Give up all that is under way."""

    def close(self) -> None: ...


def in_order(pool: Pool, tasks: Iterable[PageTask]) -> Iterator[tuple[PageTask, Outcome]]:
    under_way: deque[tuple[PageTask, Promise]] = deque()

    def submit(task: PageTask) -> Promise:
        if task.document.error:
            return partial(Outcome.failed, task, task.document.error)
        return pool.submit(task)

    def oldest() -> tuple[PageTask, Outcome]:
        task, promise = under_way.popleft()
        try:
            return task, promise()
        except BrokenExecutor:
            outcome = alone(pool, task)
            for other, _ in [under_way.popleft() for _ in range(len(under_way))]:
                under_way.append((other, submit(other)))
            return task, outcome

    for task in tasks:
        under_way.append((task, submit(task)))
        while len(under_way) >= pool.window:
            yield oldest()
    while under_way:
        yield oldest()


def alone(pool: Pool, task: PageTask) -> Outcome:
    """A worker died. Only if it dies again with nothing else to do is this page to blame."""
    pool.restart()
    try:
        return pool.submit(task)()
    except BrokenExecutor:
        pool.restart()
        return Outcome.failed(task, "the worker that read it crashed, or ran out of memory")


class ThisProcess:
    """For a batch that would be over before workers had started."""

    window = 1

    def __init__(self, job: ReadingJob) -> None:
        self.job, self.file = job, OpenFile()

    def submit(self, task: PageTask) -> Promise:
        return partial(self.job.do, task, self.file)

    def close(self) -> None:
        self.file.clear()

    restart = close


class Processes:
    def __init__(self, job: ReadingJob, workers: int) -> None:
        self.workers, self.window = workers, AHEAD * workers
        # In a file, since a large argument would make each worker's start wait for the one before.
        self.folder = TemporaryDirectory(ignore_cleanup_errors=True)
        write_bytes(job_file := Path(self.folder.name, "job"), job.pickled())
        self.work = partial(work_from, job_file)
        self.start()

    def start(self) -> None:
        self.far_end, self.lifeline = Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(
            self.workers, initializer=set_up, initargs=(self.far_end,), env=WORKERS_ENVIRONMENT
        )

    def submit(self, task: PageTask) -> Promise:
        try:
            with interrupts_held():
                return self.executor.submit(self.work, task).result
        except BrokenExecutor:
            return broken

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self.stop()
        self.folder.cleanup()

    def stop(self) -> None:
        self.lifeline.close()
        self.executor.shutdown()
        self.far_end.close()


read_once = cache(Path.read_bytes)


def work_from(job_file: Path, task: PageTask) -> Outcome:
    return work(read_once(job_file), task)


def broken() -> Outcome:
    raise BrokenExecutor


def set_up(lifeline: Connection) -> None:
    """A worker ends when the batch lets go of the lifeline, as it does even if it is killed."""

    def watch() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ignore_library_warnings()
    Finalize(None, WORKERS_FILE.clear, exitpriority=0)  # before PDFium complains of an open file
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Workers that start now inherit this, so Ctrl-C during their imports prints no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
