"""A pool of Dask workers. They are sent the model and the files, so they need share no disk."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from weakref import WeakSet

from inkdigit.batches.documents import Document, PageTask
from inkdigit.batches.pools import AHEAD, Promise
from inkdigit.batches.work import Outcome, ReadingJob, forget, work
from inkdigit.errors import InkdigitError, naming, needs_extra, require

with needs_extra("cluster", "--scheduler"):
    from distributed import Client, Future, KilledWorker
    from distributed.comm import get_address_host_port

MAX_FILE_BYTES = 2**30  # a file is held whole, here, by the scheduler and by workers
CONNECT_SECONDS = 10
RECOUNT_SECONDS = 5  # workers come and go


class Cluster:
    def __init__(self, job: ReadingJob, address: str, on_note: Callable[[str], None]) -> None:
        try:
            get_address_host_port(address)
        except (ValueError, NotImplementedError):
            raise InkdigitError(f"{address!r} is not an address like tcp://host:8786") from None
        self.address, self.pickled_job, self.on_note = address, job.pickled(), on_note
        with self.talking():
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        self.futures: WeakSet[Future] = WeakSet()
        self.job: Future | None = None
        self.last_sent: dict[Document, Future] = {}
        self.threads = 1
        self.recount()

    def recount(self) -> None:
        with self.talking():
            threads = sum(self.client.nthreads().values())
        if self.threads and not threads:
            self.on_note(f"{self.address} has no workers; waiting for one")
        self.threads, self.counted = threads, time.monotonic()

    @property
    def window(self) -> int:
        if time.monotonic() > self.counted + RECOUNT_SECONDS:
            self.recount()
        return AHEAD * max(self.threads, 1)

    def submit(self, task: PageTask) -> Promise:
        document = task.document
        try:
            content = self.last_sent.get(document) or content_of(document)
        except InkdigitError as error:
            return partial(Outcome.failed, task, error)
        # Unlike scattered data, a task's result is made again if its worker dies.
        self.job = self.job or self.call(bytes, self.pickled_job)
        if document.pages > 1 and document not in self.last_sent:
            content = self.call(bytes, content)
            self.last_sent = {document: content}
        return partial(self.outcome, self.call(work, self.job, task, content))

    def call(self, function: Callable[..., object], *arguments: object) -> Future:
        with self.talking():
            self.futures.add(future := self.client.submit(function, *arguments, pure=False))
        return future

    def outcome(self, future: Future) -> Outcome:
        while True:
            with self.talking(), suppress(TimeoutError):
                try:
                    return future.result(RECOUNT_SECONDS)
                except KilledWorker:
                    break
            self.recount()
        raise BrokenExecutor

    def restart(self) -> None:
        with self.talking():
            self.client.cancel(list(self.futures))
        self.job, self.last_sent = None, {}

    def close(self) -> None:
        with suppress(InkdigitError), self.talking():
            if self.client.status == "running":
                self.restart()
                self.client.run(forget, on_error="ignore")
        self.client.close()

    @contextmanager
    def talking(self) -> Iterator[None]:
        """Dask raises many kinds of exception, and passes on those of its workers."""
        try:
            yield
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InkdigitError(
                f"{self.address}: the cluster failed ({cause}); is its scheduler running, "
                "with this version of inkdigit on every machine?"
            ) from error


def content_of(document: Document) -> bytes:
    path = Path(document.file)
    with naming(document.file):
        is_small = path.stat().st_size <= MAX_FILE_BYTES
        require(is_small, "is over the 1 GiB limit for a file that is sent to a cluster")
        return path.read_bytes()
