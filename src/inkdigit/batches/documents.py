"""Which files a batch reads, and in what order."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from natsort import natsort_keygen, ns

from inkdigit.errors import InkdigitError
from inkdigit.files.folders import walk
from inkdigit.files.pages import SUFFIXES
from inkdigit.reading import open_pages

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
class PageTask:
    """One page to read."""

    document: Document
    page: int

    @property
    def key(self) -> str:
        return f"{self.document.file} {self.page} {self.document.stamp}"

    @property
    def title(self) -> str:
        return self.document.file + f", page {self.page}" * (self.document.pages > 1)


def tasks_of(documents: Iterable[Document]) -> Iterator[PageTask]:
    return (PageTask(each, page + 1) for each in documents for page in range(each.pages))


class Search:
    """Files stay in the order given. A folder gives its pictures, with page 2 before page 10."""

    def __init__(self, is_output: Callable[[Path], bool]) -> None:
        self.is_output = is_output
        self.skipped: list[Path] = []  # files in folders that are not named like pictures

    def documents(self, path: str) -> list[Document]:
        if not path or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
            return [Document.at(path)]
        root, found = Path(path), dict[Path, Document]()

        def unlisted(error: OSError) -> None:
            folder = error.filename
            found[Path(folder)] = Document(folder, error=f"{folder}: {error.strerror}")

        for file in sorted(filterfalse(self.is_output, walk(root, unlisted)), key=order_of):
            if file.suffix.lower() in SUFFIXES:
                found[file] = Document.at(str(file))
            else:
                self.skipped.append(file)
        documents = [found[file] for file in sorted(found, key=order_of)]
        return documents or [Document(path, error=f"{path}: has no pictures in it")]


def order_of(file: Path) -> list[tuple[object, str]]:
    """Without its suffix, so that scan.jpg comes before scan (2).jpg."""
    return [*((natural(name), name) for name in file.parent.parts), (natural(file.stem), file.name)]
