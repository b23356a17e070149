"""Checked sheets, as the page sends them back, and the files that are made of them."""

import csv
import hashlib
import io
import zipfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Annotated

from PIL import Image
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import require
from inkdigit.escaping import storable
from inkdigit.reading import Box, Cell, Constraint, Form, Page, Reader, Table, open_pages
from inkdigit.reading.quantities import NUMBER
from inkdigit.reading.results import MOST_OFFERED, Verdict
from inkdigit.reading.results.cells import OFFERED
from inkdigit.reading.table_checks import named
from inkdigit.spreadsheets import WRITERS, Entry
from inkdigit.spreadsheets.entries import crop
from inkdigit.web.sheets import Corners, Text, doubts_in

MAX_COLUMNS = 1000
CROPS_FOLDER = "checked-crops"


class Item(BaseModel):
    text: Text
    confidence: Annotated[float, Field(ge=0, le=1)]  # 1 unless it is still a doubt
    note: Annotated[str, Field(max_length=10_000)] = ""
    value: float | Text | None = None
    is_words: bool = False
    corners: Corners | None = None
    others: Annotated[list[Text], Field(max_length=MOST_OFFERED)] = []  # likely readings
    read_as: Text | None = None  # if a person has said what it holds
    crop: Base64Bytes | None = None  # of a doubt or a heading


Rows = list[Annotated[list[Item], Field(min_length=1, max_length=MAX_COLUMNS)]]


class Sheet(BaseModel):
    file: Annotated[str, Field(max_length=255)]
    page: Annotated[int, Field(ge=1, le=10**6)]
    error: Text | None = None
    tables: list[Rows] = []
    lines: Rows = []
    fields: list[Item] = []
    checks: list[Verdict] = []
    same_as: Text | None = None
    digest: Text = ""

    def entry(self, reader: Reader) -> Entry:
        if self.error:
            return Entry.failed(self.file, self.page, self.error)
        crops, numbers = {}, count()

        def cell(item: Item) -> Cell:
            box = Box.around(item.corners) if item.corners else Box(next(numbers), 0, 0, 0)
            if item.crop:
                crops[box] = thumbnail(item.crop)
            known = item.model_dump(include={"is_words", "value", "read_as"})
            known["hypotheses"] = tuple((text, OFFERED) for text in item.others)
            return Cell(
                storable(item.text),
                item.confidence,
                box,
                item.corners or (),
                doubts=doubts_in(item.note),
                **known,
            )

        def cells(rows: Rows) -> tuple[tuple[Cell, ...], ...]:
            return tuple(tuple(map(cell, row)) for row in rows)

        is_even = all(len({*map(len, rows)}) == 1 for rows in self.tables)
        require(is_even, f"{self.file}: a table has uneven rows")
        tables = tuple(by_column(Table(cells(rows)), reader.columns) for rows in self.tables)
        page = Page(cells(self.lines), tables or None, self.file, self.page, same_as=self.same_as)
        if form := reader.form:
            require(len(self.fields) == len(form.boxes), f"{self.file}: is of another form")
            fields = by_field(form, list(map(cell, self.fields)))
            page = replace(page, fields=fields, checks=tuple(self.checks))
        return Entry(page, crops, digest=self.digest)


def informed(cell: Cell, rule: Constraint | None) -> Cell:
    """With what its rule knows of it. Whether it is a doubt is settled."""
    known = rule.judged(cell) if rule else cell
    return replace(
        cell, details=known.details, value=known.value if cell.value is None else cell.value
    )


def by_field(form: Form, cells: list[Cell]) -> dict[str, tuple[Cell, ...]]:
    fields = dict.fromkeys(form.fields, tuple[Cell, ...]())
    for (name, _), cell in zip(form.boxes, cells, strict=True):
        fields[name] += (informed(cell, form.fields[name].rule),)
    return fields


def by_column(table: Table, columns: Mapping[int, Constraint]) -> Table:
    headers = table.headers
    body = (
        tuple(informed(cell, columns.get(n)) for n, cell in enumerate(row, 1))
        for row in table.rows[headers:]
    )
    return named(Table((*table.rows[:headers], *body)), columns)


class Example(BaseModel):
    text: Text
    crop: Base64Bytes


def picture(content: bytes) -> Image.Image:
    with open_pages(io.BytesIO(content), "a crop") as pages:
        return pages[0]


def thumbnail(content: bytes) -> bytes:
    image = picture(content)
    return crop(image, Cell("", 0, Box(0, 0, *image.size)), margin=0)


def spreadsheet(sheets: Sequence[Sheet], suffix: str, reader: Reader) -> bytes:
    entries = (sheet.entry(reader) for sheet in sheets)
    WRITERS[suffix](entries, file := io.BytesIO(), reader.form)
    return file.getvalue()


def crops_folder(examples: Sequence[Example]) -> dict[str, bytes]:
    """The files that `fine-tune` takes. Names follow content, so that folders can be merged."""
    require(examples, "no numbers are checked yet; confirm or correct some first")
    files, rows, seen = {}, [("file", "text")], Counter[str]()
    for example in examples:
        require(not example.text or NUMBER.fullmatch(example.text), "a label is not a number")
        seen[stem := hashlib.sha256(example.crop).hexdigest()[:16]] += 1
        name = f"{stem}-{seen[stem]}.png" if seen[stem] > 1 else f"{stem}.png"
        picture(example.crop).save(png := io.BytesIO(), "PNG")
        files[name] = png.getvalue()
        rows.append((name, example.text))
    csv.writer(labels := io.StringIO()).writerows(rows)
    return {"labels.csv": labels.getvalue().encode()} | files


def crops_zip(examples: Sequence[Example]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in crops_folder(examples).items():
            archive.writestr(f"{CROPS_FOLDER}/{name}", content)
    return file.getvalue()
