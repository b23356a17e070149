"""Carrying a checked workbook's corrections to the pages of a batch."""

import hashlib
import os
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from inkdigit.batches.documents import Document, PageTask, tasks_of
from inkdigit.errors import InkdigitError, require
from inkdigit.escaping import storable
from inkdigit.reading.placing import Correction
from inkdigit.spreadsheets import Entry
from inkdigit.spreadsheets.checked import Checked, Source
from inkdigit.spreadsheets.entries import digest_of


@lru_cache(maxsize=1)  # a file's pages come one after another
def digest_for(document: Document) -> str:
    with suppress(InkdigitError):  # one that cannot be opened is reported as its pages are read
        return "" if document.error else digest_of(Path(document.file))
    return ""


def check_replaceable(out: Path, carried: Checked) -> None:
    if out.suffix.lower() == ".xlsx" and zipfile.is_zipfile(out):
        require(
            Checked.load(out, is_ours=False).is_within(carried),
            f"{out}: holds corrections, so it is not replaced; "
            f"give it as --corrections, with another name for --out",
        )


def key_of(checked: Checked) -> str | None:
    return hashlib.sha256(repr(checked.pages).encode()).hexdigest() if checked.pages else None


class Carrier:
    """A photo is known by its content, so it may be renamed, and a namesake gets nothing."""

    def __init__(self, checked: Checked, documents: Sequence[Document]) -> None:
        self.corrections: dict[str, list[Correction]] = {}  # by the key of a task
        self.unplaced = [f"{each} is where nothing was read" for each in checked.strays]
        tasks = defaultdict(list)
        for task in tasks_of(documents if checked.pages else ()):
            path = os.path.abspath(storable(task.document.file))  # noqa: PTH100
            for name in digest_for(task.document), path, Path(path).name:
                tasks[name, task.page].append(task)
        for source, own in checked.pages.items():
            found = tasks[source.digest, source.page] if source.digest else by_name(source, tasks)
            for task in found:
                self.corrections.setdefault(task.key, []).extend(own)
            if not found:
                self.report(
                    f"{source.file}, page {source.page}", own, "the photo is missing or changed"
                )

    def account_for(self, task: PageTask, entry: Entry) -> None:
        own = self.corrections.get(task.key, [])
        if entry.error or entry.page.same_as:
            self.report(task.title, own, entry.remark)
        else:
            self.report(task.title, [own[i] for i in entry.unplaced], "no cell is there now")

    def report(self, title: str, lost: Sequence[Correction], why: str) -> None:
        self.unplaced += [f"{title}: {each.text!r} ({why})" for each in lost]


def by_name(source: Source, tasks: dict[tuple[str, int], list[PageTask]]) -> list[PageTask]:
    """The web app knows a file by its name alone, which will do if no other has it."""
    namesakes = tasks[source.file, source.page]
    found = tasks[os.path.abspath(source.file), source.page]  # noqa: PTH100
    return found or (namesakes if len(namesakes) == 1 else [])
