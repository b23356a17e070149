"""What a spreadsheet needs of a page, and what both kinds of spreadsheet have in common."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from inkdigit.escaping import storable
from inkdigit.files import replacing
from inkdigit.reading import Box, Cell, Number, Page

Rows = tuple[tuple[Number, ...], ...]
Target = str | os.PathLike[str] | BinaryIO

CROP_SIZE = (360, 64)  # pixels, at most


@dataclass(frozen=True)
class Entry:
    """A page with small pictures of its doubtful cells, or the reason that it was not read."""

    page: Page
    crops: Mapping[Box, bytes] = field(default_factory=dict)  # JPEG
    error: str | None = None

    @staticmethod
    def of(page: Page, image: Image.Image) -> "Entry":
        """`image` is the upright picture that the page was read from."""
        return Entry(page, {cell.box: crop(image, cell) for cell in Entry(page).doubtful})

    @staticmethod
    def failed(file: str, number: int, error: object) -> "Entry":
        return Entry(Page((), file=file, page=number), error=str(error))

    @property
    def blocks(self) -> list[Rows]:
        """The rows of each table, and then the lines of any numbers that are in none."""
        tables = [table.rows for table in self.page.tables or ()]
        return [rows for rows in (*tables, self.page.outside_tables) if rows]

    @property
    def cells(self) -> list[Number]:
        return [cell for rows in self.blocks for row in rows for cell in row]

    @property
    def doubtful(self) -> list[Number]:
        return [cell for cell in self.cells if not cell.sure]

    @property
    def remark(self) -> str:
        """What is amiss with the page as a whole, if anything."""
        if self.error:
            return "not read: " + storable(self.error.removeprefix(f"{self.page.file}: "))
        if self.page.tables == ():
            return "no table found"
        return "" if self.blocks else "no numbers found"

    @property
    def name(self) -> str:
        return storable(self.page.file or "")

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"file": self.page.file, "page": self.page.page, "error": self.error}
        return self.page.as_json()


def crop(image: Image.Image, number: Number) -> bytes:
    """With a margin, which shows a stroke or a decimal point that the box cut off."""
    box = number.box
    margin = 2 if isinstance(number, Cell) else box.height // 4 + 2
    left = min(max(box.x - margin, 0), image.width - 1)
    top = min(max(box.y - margin, 0), image.height - 1)
    right = max(min(box.x + box.width + margin, image.width), left + 1)
    bottom = max(min(box.y + box.height + margin, image.height), top + 1)
    piece = image.crop((left, top, right, bottom)).convert("RGB")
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
