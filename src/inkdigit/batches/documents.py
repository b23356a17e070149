"""Which files a batch reads, and in what order."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from natsort import natsort_keygen, ns

from inkdigit.errors import InkdigitError
from inkdigit.reading import open_pages
from inkdigit.reading.pictures import SUFFIXES

CLUTTER = {"__macosx", "@eadir", "thumbs.db", "desktop.ini"}  # left by systems, not by people
natural = natsort_keygen(alg=ns.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    file: str
    pages: int = 1
    stamp: str = ""  # changes when the file does
    error: str | None = None

    @staticmethod
    def at(file: str) -> "Document":
        try:
            with open_pages(file) as pages:
                status, count = Path(file).stat(), len(pages)
        except InkdigitError as error:
            return Document(file, error=str(error))
        if not count:
            return Document(file, error=f"{file}: has no pages")
        return Document(file, count, f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")


@dataclass(frozen=True, slots=True)
class Task:
    """One page to read."""

    document: Document
    page: int

    @property
    def key(self) -> str:
        return f"{self.document.file} {self.page} {self.document.stamp}"

    @property
    def title(self) -> str:
        return self.document.file + f", page {self.page}" * (self.document.pages > 1)


def tasks_of(documents: Iterable[Document]) -> Iterator[Task]:
    return (Task(each, page + 1) for each in documents for page in range(each.pages))


class Search:
    """Files stay in the order given. A folder gives its pictures, with page 2 before page 10."""

    def __init__(self, is_output: Callable[[Path], bool]) -> None:
        self.is_output = is_output
        self.skipped: list[Path] = []  # files in folders that are not named like pictures

    def documents(self, path: str) -> list[Document]:
        if not path or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
            return [Document.at(path)]
        return list(self.walk(Path(path), ())) or [
            Document(path, error=f"{path}: has no pictures in it")
        ]

    def walk(self, folder: Path, above: tuple[Path, ...]) -> Iterator[Document]:
        if folder.resolve() in above:  # a link back up
            return
        try:
            children = [(child, child.is_dir()) for child in folder.iterdir()]
        except OSError as error:
            yield Document(str(folder), error=f"{folder}: {error.strerror}")
            return
        for child, is_folder in sorted(children, key=lambda each: order_of(*each)):
            if child.name.startswith(".") or child.name.lower() in CLUTTER:
                continue
            if is_folder:
                yield from self.walk(child, (*above, folder.resolve()))
            elif self.is_output(child):
                continue
            elif child.suffix.lower() in SUFFIXES:
                yield Document.at(str(child))
            else:
                self.skipped.append(child)


def order_of(path: Path, is_folder: bool) -> tuple[object, ...]:
    """Without its suffix, so that scan.jpg comes before scan (2).jpg."""
    return natural(path.name if is_folder else path.stem), path.name
