"""What a spreadsheet needs of a page, and what both kinds of spreadsheet have in common."""

import io
import math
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
from inkdigit.reading.results import NOT_A_NUMBER, Corners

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
        """`image` is the picture that the page was read from."""
        return Entry(page, {c.box: crop(image, c, page.turned) for c in Entry(page).doubtful})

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
        if not any(cell.text not in ("", NOT_A_NUMBER) for cell in self.cells):
            return "no numbers found"
        return "no table found" if self.page.tables == () else ""

    @property
    def name(self) -> str:
        return storable(self.page.file or "")

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"file": self.page.file, "page": self.page.page, "error": self.error}
        return self.page.as_json()


def straightened(image: Image.Image, corners: Corners) -> Image.Image:
    first, second, third, fourth = corners
    size = max(round(math.dist(first, second)), 1), max(round(math.dist(first, fourth)), 1)
    quad = (*first, *fourth, *third, *second)  # Pillow goes round the other way
    return image.transform(size, Image.Transform.QUAD, quad, Image.Resampling.BILINEAR, 1, "white")


def with_margin(image: Image.Image, box: Box, margin: int) -> Image.Image:
    left = min(max(box.x - margin, 0), image.width - 1)
    top = min(max(box.y - margin, 0), image.height - 1)
    right = max(min(box.x + box.width + margin, image.width), left + 1)
    bottom = max(min(box.y + box.height + margin, image.height), top + 1)
    return image.crop((left, top, right, bottom))


def crop(image: Image.Image, number: Number, turned: int = 0) -> bytes:
    """Upright. A margin shows a stroke or a decimal point that a number's box cut off."""
    if isinstance(number, Cell) and number.corners:
        piece = straightened(image, number.corners)
    else:
        height = number.box.width if turned % 180 else number.box.height
        margin = 2 if isinstance(number, Cell) else height // 4 + 2
        piece = with_margin(image, number.box, margin).rotate(-turned, expand=True)
    piece = piece.convert("RGB")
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
