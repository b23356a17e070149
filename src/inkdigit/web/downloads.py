"""Checked sheets, as the page sends them back, and the files that are made of them."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Sequence
from typing import Annotated

from PIL import Image
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import require
from inkdigit.escaping import storable
from inkdigit.reading import Box, Cell, Page, Table, open_pages
from inkdigit.reading.quantities import NUMBER
from inkdigit.spreadsheets import WRITERS, Entry
from inkdigit.spreadsheets.entries import crop

MAX_COLUMNS = 1000
CROPS_FOLDER = "checked-crops"
PNG = b"\x89PNG"
BLANK = Cell("", 1.0, Box(0, 0, 0, 0))

Text = Annotated[str, Field(max_length=200)]


class Item(BaseModel):
    text: Text
    confidence: Annotated[float, Field(ge=0, le=1)]  # 1 once a person has checked it
    box: Box
    crop: Base64Bytes | None = None  # if it is doubtful

    @property
    def cell(self) -> Cell:
        return Cell(storable(self.text), self.confidence, self.box)


Rows = list[Annotated[list[Item], Field(min_length=1, max_length=MAX_COLUMNS)]]


class Sheet(BaseModel):
    file: Annotated[str, Field(max_length=255)]
    page: Annotated[int, Field(ge=1, le=10**6)]
    error: Annotated[str, Field(max_length=1000)] | None = None
    tables: list[Rows] = []
    lines: Rows = []

    @property
    def entry(self) -> Entry:
        if self.error:
            return Entry.failed(self.file, self.page, self.error)
        lines = tuple(tuple(item.cell for item in line) for line in self.lines)
        page = Page(lines, tuple(map(table_of, self.tables)) or None, self.file, self.page)
        items = (item for rows in [*self.tables, self.lines] for row in rows for item in row)
        return Entry(page, {item.box: thumbnail(item.crop) for item in items if item.crop})


class Example(BaseModel):
    text: Text
    crop: Base64Bytes


def table_of(rows: Rows) -> Table:
    width = max(map(len, rows))
    return Table(tuple((*(i.cell for i in row), *[BLANK] * (width - len(row))) for row in rows))


def picture(content: bytes) -> Image.Image:
    require(content.startswith(PNG), "a crop is not a PNG picture")
    with open_pages(io.BytesIO(content), "a crop") as pages:
        return pages[0]


def thumbnail(content: bytes) -> bytes:
    image = picture(content)
    return crop(image, Cell("", 0, Box(0, 0, *image.size)), margin=0)


def spreadsheet(sheets: Sequence[Sheet], suffix: str) -> bytes:
    WRITERS[suffix]((sheet.entry for sheet in sheets), file := io.BytesIO())
    return file.getvalue()


def crops_folder(examples: Sequence[Example]) -> bytes:
    """A zip of what `fine-tune` takes. Names follow content, so that folders can be merged."""
    labelled = {
        f"{hashlib.sha256(example.crop).hexdigest()[:16]}.png": example
        for example in examples
        if not example.text or NUMBER.fullmatch(example.text)
    }
    require(labelled, "no numbers are checked yet; confirm or correct some first")
    csv.writer(labels := io.StringIO()).writerows(
        [("file", "text"), *((name, example.text) for name, example in labelled.items())]
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(f"{CROPS_FOLDER}/labels.csv", labels.getvalue())
        for name, example in labelled.items():
            picture(example.crop).save(png := io.BytesIO(), "PNG")
            archive.writestr(f"{CROPS_FOLDER}/{name}", png.getvalue())
    return file.getvalue()
