"""Sharing pages among workers, and getting them back in order even if a worker dies."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, Protocol

from inkdigit.batches.documents import Task
from inkdigit.batches.work import Job, Outcome, Shelf, work
from inkdigit.errors import InkdigitError

AHEAD = 4  # pages handed out for each worker, so that one slow page leaves no core idle
SPAWN = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks

Promise = Callable[[], Outcome]  # waits for the outcome, or raises BrokenExecutor


class Pool(Protocol):
    @property
    def window(self) -> int:
        """How many pages may be under way."""

    def submit(self, task: Task) -> Promise: ...

    def restart(self) -> None:
        """Give up all that is under way."""

    def close(self) -> None: ...


def in_order(pool: Pool, tasks: Iterable[Task]) -> Iterator[tuple[Task, Outcome]]:
    under_way: deque[tuple[Task, Promise]] = deque()

    def submit(task: Task) -> Promise:
        if task.document.error:
            return partial(Outcome.failed, task, task.document.error)
        return pool.submit(task)

    def oldest() -> tuple[Task, Outcome]:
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


def alone(pool: Pool, task: Task) -> Outcome:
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

    def __init__(self, job: Job) -> None:
        self.job, self.shelf = job, Shelf()

    def submit(self, task: Task) -> Promise:
        return partial(self.job.do, task, self.shelf)

    def close(self) -> None:
        self.shelf.clear()

    restart = close


class Processes:
    def __init__(self, job: Job, workers: int) -> None:
        self.workers, self.window = workers, AHEAD * workers
        # Shared, since a large argument would make each worker's start wait for the one before.
        self.job = SPAWN.RawArray("c", len(pickled := pickle.dumps(job)))
        self.job.raw = pickled
        self.start()

    def start(self) -> None:
        self.far_end, self.lifeline = SPAWN.Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(self.workers, SPAWN, set_up, (self.job, self.far_end))

    def submit(self, task: Task) -> Promise:
        try:
            with interrupts_held():
                return self.executor.submit(work_here, task).result
        except BrokenExecutor:
            return broken

    def restart(self) -> None:
        self.close()
        self.start()
        try:
            with interrupts_held():
                sign_of_life = self.executor.submit(os.getpid)
            sign_of_life.result()
        except BrokenExecutor:
            raise InkdigitError(
                "the workers cannot start; a Python script must start a batch "
                'under `if __name__ == "__main__":`'
            ) from None

    def close(self) -> None:
        self.lifeline.close()
        self.executor.shutdown()
        self.far_end.close()


def broken() -> Outcome:
    raise BrokenExecutor


workers_job = b""


def set_up(job: Any, lifeline: Connection) -> None:
    """A worker ends when the batch lets go of the lifeline, as it does even if it is killed."""
    global workers_job
    workers_job = job.raw

    def watch() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def work_here(task: Task) -> Outcome:
    return work(workers_job, task)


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
