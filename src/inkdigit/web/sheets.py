"""An uploaded file's pages, each read and set out for a person to check."""

import traceback
from base64 import b64encode
from collections import defaultdict
from collections.abc import Generator, Mapping
from io import BytesIO
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import InkdigitError, require
from inkdigit.files.pages import Pages
from inkdigit.files.pictures import check_size
from inkdigit.reading import Box, Cell, Form, Number, Page, Reader, mending, open_pages
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.forms.review import reviewed
from inkdigit.spreadsheets import Entry
from inkdigit.web.uploads import in_plain_words

Json = dict[str, Any]
Text = Annotated[str, Field(max_length=1000)]
Pixel = Annotated[int, Field(gt=-(10**6), lt=10**6)]
Point = tuple[Pixel, Pixel]
Corners = tuple[Point, Point, Point, Point]

MAX_PAGES = 200  # in one file; the browser keeps them all
MAX_CELLS = 20_000  # of a mended page
LONGEST_SIDE = 3000  # pixels, in the copy that is shown, cropped and mended
FAINTEST = 1e-4  # a reading that is less probable plays no part in a check


def read_upload(
    reader: Reader, content: bytes, name: str, first: int = 1, last: int = MAX_PAGES
) -> Generator[Json]:
    """Each page in turn. A file or a page that fails gives an `error` in its place."""
    try:
        with open_pages(BytesIO(content), name) as pages:
            require(
                len(pages) <= MAX_PAGES,
                f"{name}: is over the limit of {MAX_PAGES} pages here; use inkdigit read for it",
            )
            require(first <= len(pages), f"{name}: has no page {first}")
            for index in range(first - 1, min(last, len(pages))):
                yield {"page": index + 1, "pages": len(pages)} | read_page(reader, pages, index)
    except InkdigitError as error:
        yield {"page": first, "error": in_plain_words(error)}


def read_page(reader: Reader, pages: Pages, index: int) -> Json:
    found: Json = {}
    try:
        image = pages[index]
        found = {"size": image.size, "picture": b64encode(as_jpeg(shrunk(image))).decode()}
        return found | {"reading": read(reader, image)}
    except InkdigitError as error:
        return {"error": in_plain_words(error)}
    except Exception:  # a broken answer would be asked for again and again, and hold up the rest
        traceback.print_exc()
        return found | {"error": "met a fault in inkdigit, which the server's terminal shows"}


def shrunk(image: Image.Image) -> Image.Image:
    copy = image.copy()
    copy.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return copy


def as_jpeg(image: Image.Image) -> bytes:
    image.save(file := BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def read(reader: Reader, image: Image.Image) -> Json:
    """A page that is not of the form keeps its picture, as other settings may suit it."""
    try:
        if not reader.form:
            return set_out(reader.read_page(image))
        page = reader.decide(reader.trace(image))
    except InkdigitError as error:
        return {"error": str(error)}
    page = reader.worded(page, image)
    fields = [Unchecked.of(cell) for own in (page.fields or {}).values() for cell in own]
    found = {"turned": page.turned, "fingerprint": page.fingerprint}
    review = Review(fields=fields, said=[None] * len(fields)).of(reader.form)
    return found | {"fields": [cell.model_dump() for cell in fields], "review": review}


class Again(BaseModel):
    """A page that the browser has kept, and whatever a person has said of its layout."""

    picture: Base64Bytes
    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]
    turned: Literal[0, 90, 180, 270] | None = None
    tables: list[list[list[Corners]]] | None = None
    area: tuple[Pixel, Pixel, Pixel, Pixel] | None = None

    def read(self, reader: Reader) -> Json:
        check_size(*self.size)
        with open_pages(BytesIO(self.picture), "the page") as pages:
            image = pages[0].resize(self.size)  # places stay in the original's pixels
        if self.turned is None or reader.form:
            return read(reader, image)
        if self.area:
            return set_out(mending.read_area(reader, image, self.turned, Box(*self.area)))
        if self.tables is None:
            return set_out(mending.read_turned(reader, image, self.turned))
        widths = [[len(row) for row in rows] for rows in self.tables]
        require(all(len({*own}) == 1 and own[0] for own in widths), "a table has uneven rows")
        require(sum(map(sum, widths)) <= MAX_CELLS, f"the limit is {MAX_CELLS:,} cells on a page")
        return set_out(mending.read_layouts(reader, image, self.turned, self.tables))


class Unchecked(BaseModel):
    """A form's cell before its checks. The page keeps it, to have them run again."""

    text: Text
    confidence: float
    corners: Corners
    alternatives: Annotated[list[tuple[Text, float]], Field(max_length=1000)]
    is_words: bool
    note: Text

    @staticmethod
    def of(cell: Cell) -> "Unchecked":
        likely = [pair for pair in cell.hypotheses if pair[1] >= FAINTEST]
        return Unchecked.model_validate(vars(cell) | {"alternatives": likely, "note": cell.note})

    @property
    def cell(self) -> Cell:
        return Cell(
            *(self.text, self.confidence, Box.around(self.corners), self.corners),
            doubts=doubts_in(self.note),
            hypotheses=(*self.alternatives,),
            is_words=self.is_words,
        )


def doubts_in(note: str) -> tuple[str, ...]:
    return tuple(filter(None, note.split("; ")))


class Review(BaseModel):
    fields: list[Unchecked]  # in the order of the form's cells
    said: list[Text | None]  # for each, what a person has said that it holds

    def of(self, form: Form | None) -> Json:
        if not form or not len(form.boxes) == len(self.fields) == len(self.said):
            raise InkdigitError("that sheet was read with another form")
        cells = {place: each.cell for place, each in zip(form.boxes, self.fields, strict=True)}
        texts = zip(form.boxes, self.said, strict=True)
        entry = Entry(reviewed(form, cells, {p: text for p, text in texts if text is not None}))
        checked = (cell for own in (entry.page.fields or {}).values() for cell in own)
        found = zip(form.boxes, checked, strict=True)
        return {
            "cells": [
                described(cell, entry) | of_field(form, place, cell) for place, cell in found
            ],
            "checks": [verdict.as_json() for verdict in entry.page.checks],
        }


class Typed(BaseModel):
    """What a person is typing, into a form's cell of this index or a table's column from 1."""

    text: Text
    field: Annotated[int, Field(ge=0)] | None = None
    column: int | None = None

    def objection(self, reader: Reader) -> str:
        names = [name for name, _ in reader.form.boxes] if reader.form else []
        rules = [reader.expected, reader.columns.get(self.column or 0)]
        if reader.form and self.field is not None and self.field < len(names):
            rules = [reader.form.fields[names[self.field]].rule]
        objections = (rule.objection(self.text) for rule in rules if rule and rule.kind != "words")
        return next(filter(None, objections), "")


def of_field(form: Form, place: Place, cell: Cell) -> Json:
    (name, row), rule = place, form.fields[place[0]].rule
    objection = "" if cell.is_words else rule.objection(cell.text)
    known = {"objection": objection, "takes_words": rule.kind in ("words", "tick")}
    known |= {"details": cell.details, "is_words": cell.is_words}
    label = f"{name}[{row + 1}]" if form.fields[name].rows > 1 else name
    return {"label": label, "value": cell.value} | {key: v for key, v in known.items() if v}


def described(number: Number, entry: Entry) -> Json:
    corners = number.frame(entry.page.turned)
    found: Json = {"text": number.text, "confidence": number.confidence, "sure": number.sure}
    found |= {"note": "; ".join(number.doubts)} if number.doubts else {}
    found |= {"others": [text for text, _ in number.alternatives]} if number.alternatives else {}
    return found | {"corners": corners} | ({"is_label": True} if number in entry.labels else {})


def set_out(page: Page) -> Json:
    """Each number once: in its table's cell, with `ink` for the writing's own box, or in a line."""
    entry, boxes = Entry(page), defaultdict(list)
    for number in page.numbers:
        boxes[number.text].append(number.box)
    tables = [
        [
            [described(cell, entry) | of_cell(cell, boxes) | heading for cell in row]
            for index, row in enumerate(table.rows)
            for heading in [{"is_heading": True} if index < table.headers else {}]
        ]
        for table in page.tables or ()
    ]
    lines = [[described(n, entry) | {"ink": n.box} for n in line] for line in page.outside_tables]
    return {"turned": page.turned, "tables": tables, "lines": lines}


def of_cell(cell: Cell, boxes: Mapping[str, list[Box]]) -> Json:
    if cell.is_words:
        return {"is_words": True}
    own = [box for text in cell.text.split() for box in boxes.get(text, ()) if cell.box.holds(box)]
    # On a tilted page, a cell's upright box may hold a neighbour's equal number too.
    is_clear = own and len(own) == len(cell.text.split())
    return (
        {"ink": Box.around([corner for box in own for corner in box.corners])} if is_clear else {}
    )
