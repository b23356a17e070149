"""What a spreadsheet needs of a page, and what both kinds of spreadsheet have in common."""

import hashlib
import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from inkdigit.errors import naming
from inkdigit.escaping import storable
from inkdigit.files import replacing
from inkdigit.reading import Box, Cell, Number, Page
from inkdigit.reading.results import NOT_A_NUMBER, Table, Verdict
from inkdigit.reading.straightening import upright_piece

Rows = tuple[tuple[Number, ...], ...]
Target = str | os.PathLike[str] | BinaryIO

CROP_SIZE = (360, 64)  # pixels, at most
LABEL_COLUMNS = 2  # of words, that are enough to tell a row from the next


@dataclass(frozen=True)
class Entry:
    """A page with small pictures of its doubts and words, or the reason that it was not read."""

    page: Page
    crops: Mapping[Box, bytes] = field(default_factory=dict)  # JPEG
    error: str | None = None
    digest: str = ""  # of its file, by which corrections find it again
    unplaced: tuple[int, ...] = ()  # of the corrections that it was given
    pages: int = 1  # the pictures that it accounts for: none for a second sheet, more for a booklet
    sources: Mapping[Box, str] = field(default_factory=dict)  # a booklet's: each digest and page

    @staticmethod
    def of(page: Page, image: Image.Image, *, is_part: bool = False) -> "Entry":
        """`image` is the picture that it was read from. Any cell of a part may yet fail a check."""
        shown = page.cells if is_part else Entry(page).shown
        return Entry(page, {cell.box: crop(image, cell, page.turned) for cell in shown})

    @staticmethod
    def failed(file: str, number: int, error: object) -> "Entry":
        return Entry(Page((), file=file, page=number), error=str(error))

    @cached_property
    def blocks(self) -> list[Rows]:
        """A second photo of a sheet has none, or its numbers would be counted twice."""
        return [] if self.page.same_as else self.page.blocks

    @property
    def cells(self) -> list[Number]:
        return [cell for rows in self.blocks for row in rows for cell in row]

    @cached_property
    def labels(self) -> set[Number]:
        """The headers and names that were not read as text."""
        cells = [cell for table in self.page.tables or () for cell in labels_of(table)]
        cells += [cell for own in (self.page.fields or {}).values() for cell in own]
        return {cell for cell in cells if cell.text == NOT_A_NUMBER}

    @property
    def words(self) -> set[Number]:
        """Those that were read as text. Even a sure one may be wrong, so its picture is kept."""
        return {cell for cell in self.cells if isinstance(cell, Cell) and cell.is_words}

    @property
    def shown(self) -> set[Number]:
        """The cells whose pictures are kept."""
        return self.doubtful | self.labels | self.words

    @cached_property
    def doubtful(self) -> set[Number]:
        return {cell for cell in self.cells if not cell.sure}

    @property
    def remark(self) -> str:
        """What is amiss with the page as a whole, if anything."""
        if self.error:
            return "not read: " + storable(self.error.removeprefix(f"{self.page.file}: "))
        if self.page.same_as:
            return "same sheet as " + storable(self.page.same_as)
        if self.page.remark:
            return self.page.remark
        is_form = bool(self.page.fields)  # whose options and names are answers too
        if all(
            isinstance(cell, Cell) and cell.kind != "number" and not (is_form and cell.is_words)
            for cell in self.cells
        ):
            return "no numbers found"
        if not self.page.fields and (failed := [v for v in self.page.checks if not v.passed]):
            return "; ".join(storable(f"fails {v.check}{rows_in(v)}") for v in failed)
        return "no table found" if self.page.tables == () else ""

    @property
    def name(self) -> str:
        return storable(self.page.file or "") + self.page.sheet_name

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"file": self.page.file, "page": self.page.page, "error": self.error}
        return self.page.as_json()


def rows_in(verdict: Verdict) -> str:
    return f" in row {', '.join(map(str, verdict.rows))}" if verdict.rows else ""


def digest_of(path: Path) -> str:
    with naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def labels_of(table: Table) -> list[Cell]:
    """Its headers, its first column, and its first columns of words."""

    def has_words(column: tuple[Cell, ...]) -> bool:
        kinds = [cell.kind for cell in column]
        return kinds.count("other") > max(2 * kinds.count("number"), len(kinds) / 3)

    columns = list(zip(*table.rows[table.headers :], strict=True))
    worded = list(filter(has_words, columns))[:LABEL_COLUMNS]
    first = [cell for column in columns[:1] for cell in column if cell.sure]
    return first + [cell for cells in (*table.rows[: table.headers], *worded) for cell in cells]


def crop(image: Image.Image, number: Number, turned: int = 0, margin: float | None = None) -> bytes:
    """By default with a margin, which shows a stroke or a decimal point that the box cut off."""
    if margin is None:
        margin = 0.25 if not isinstance(number, Cell) else 0 if number.kind == "other" else 0.15
    piece = upright_piece(image, number, turned, margin).convert("RGB")
    scale = min(CROP_SIZE[0] / piece.width, CROP_SIZE[1] / piece.height)
    piece = piece.resize((max(round(piece.width * scale), 1), max(round(piece.height * scale), 1)))
    piece.info = {}  # a photo's comment has no place in a workbook
    piece.save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


@contextmanager
def opened(target: Target) -> Iterator[BinaryIO]:
    """A path is replaced in one step. An open file is left open."""
    if isinstance(target, str | os.PathLike):
        with replacing(Path(target)) as draft, draft.open("wb") as file:
            yield file
    else:
        yield target
