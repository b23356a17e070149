"""Reading one page of a batch, in whichever process it falls to."""

import io
import pickle
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import lru_cache

import cloudpickle
import cv2
from PIL import Image
from threadpoolctl import threadpool_limits

from inkdigit.batches.documents import Document, PageTask
from inkdigit.batches.overlays import as_png
from inkdigit.errors import InkdigitError
from inkdigit.files.pages import Pages
from inkdigit.reading import Page, Reader, open_pages
from inkdigit.reading.corrections import corrected
from inkdigit.reading.debugging import read_in_stages
from inkdigit.reading.forms.fit import MisfitError
from inkdigit.reading.inference import Predictor
from inkdigit.reading.overlay import draw_overlay, draw_refusal
from inkdigit.reading.placing import Correction
from inkdigit.spreadsheets import Entry


@dataclass(frozen=True)
class Outcome:
    entries: Sequence[Entry]  # one for each sheet in the picture
    overlay: bytes | None = None  # PNG
    stages: Mapping[str, bytes] = field(default_factory=dict)  # likewise, by name

    @staticmethod
    def failed(task: PageTask, cause: object) -> "Outcome":
        file = task.document.file
        message = f"{file}: {str(cause).removeprefix(f'{file}: ')}"
        return Outcome([Entry.failed(file, task.page, message)])


class OpenFile:
    """Keeps the last file open, since opening a long one for each page would take square time."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # a cluster's worker may have several threads
        self.stack = ExitStack()
        self.document: Document | None = None
        self.pages: Pages = []

    def image(self, task: PageTask, content: bytes | None) -> Image.Image:
        with self.lock:
            if task.document != self.document:
                self.clear()
                source = task.document.file if content is None else io.BytesIO(content)
                self.pages = self.stack.enter_context(open_pages(source, task.document.file))
                self.document = task.document
            return self.pages[task.page - 1]

    def clear(self) -> None:
        with self.lock:
            self.document, self.pages = None, []
            self.stack.close()


@dataclass(frozen=True)
class ReadingJob:
    """What is done to every page."""

    reader: Reader
    with_crops: bool
    with_overlay: bool
    with_stages: bool = False
    corrections: Mapping[str, Sequence[Correction]] = field(default_factory=dict)  # by task

    def pickled(self) -> bytes:
        """By value where need be, as workers do not import a script that defines a reader."""
        return cloudpickle.dumps(self)

    def do(self, task: PageTask, file: OpenFile, content: bytes | None = None) -> Outcome:
        """`content` is the file's bytes, for a worker that cannot see the file."""
        try:
            return self.read(task, file.image(task, content))
        except InkdigitError as error:
            return Outcome.failed(task, error)
        except MemoryError:
            return Outcome.failed(task, "out of memory; try fewer --workers")
        except Exception as error:  # a fault of ours, on one odd page, must not cost the others
            return Outcome.failed(task, f"inkdigit failed on this page ({error!r})")

    def read(self, task: PageTask, image: Image.Image) -> Outcome:
        own = self.corrections.get(task.key)
        reader = self.reader.unchecked if own else self.reader
        try:
            pages, stages = (
                read_in_stages(reader, image)
                if self.with_stages
                else (reader.read_sheets(image), {})
            )
        except MisfitError as error:
            why = (
                as_png(draw_refusal(image, str(error), error.missed)) if self.with_overlay else None
            )
            return replace(Outcome.failed(task, error), overlay=why)
        unplaced: list[int] = []
        if own:
            found = [corrected(self.reader, page, own) for page in pages]
            pages = [each.page for each in found]
            unplaced = sorted(set.intersection(*({*each.unplaced} for each in found)))
        pages = [replace(page, file=task.document.file, page=task.page) for page in pages]
        first, *others = (self.entry_of(page, image) for page in pages)
        entries = [replace(first, unplaced=tuple(unplaced)), *others]
        overlay = as_png(draw_overlay(image, *pages)) if self.with_overlay else None
        return Outcome(entries, overlay, {name: as_png(each) for name, each in stages.items()})

    def entry_of(self, page: Page, image: Image.Image) -> Entry:
        is_part = bool(self.reader.form and self.reader.form.later_pictures)
        entry = Entry.of(page, image, is_part=is_part) if self.with_crops else Entry(page)
        return replace(entry, pages=int(page.sheet < 2))


WORKERS_FILE = OpenFile()


def work(pickled_job: bytes, task: PageTask, content: bytes | None = None) -> Outcome:
    """What a worker process runs."""
    return job_of(pickled_job).do(task, WORKERS_FILE, content)


@lru_cache(maxsize=1)
def job_of(pickled_job: bytes) -> ReadingJob:
    threadpool_limits(1)  # the other cores have pages of their own
    cv2.setNumThreads(1)
    Predictor.uses_kernels = True  # a job with workers is long enough to pay for them
    job: ReadingJob = pickle.loads(pickled_job)
    return job


def forget() -> None:
    """A cluster's workers outlive the batch, and should keep none of it."""
    WORKERS_FILE.clear()
    job_of.cache_clear()
