"""Reading a page: find its writing, recognise each entry, and put the numbers in their places."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.files.pages import Source, name_of, open_pages
from inkdigit.nn import Array
from inkdigit.reading import fields
from inkdigit.reading.detection import Sheet
from inkdigit.reading.detection.sheet import frame_of
from inkdigit.reading.expectations import Expectation
from inkdigit.reading.forms import Form, Rule, read_sheet
from inkdigit.reading.forms.columns import with_rules
from inkdigit.reading.geometry import box_around, ink_box
from inkdigit.reading.orientation import upright_sheet
from inkdigit.reading.recognition import Hypotheses, Recogniser, choose
from inkdigit.reading.recognition.decoding import is_number, likeliest
from inkdigit.reading.results import Cell, Number, Page, Table
from inkdigit.reading.tables import Grid, find_tables
from inkdigit.reading.tables.cells import completed, read_cells
from inkdigit.reading.tables.lines import in_lines
from inkdigit.reading.words import with_words
from inkdigit.reading.writing import Writing, around, has_writing, read_entries

SMALLEST = 7  # pixels; lower writing cannot be read


def read(
    picture: Source,
    *,
    table: bool = False,
    model: str | Path | None = None,
    form: Form | str | Path | None = None,
    words: bool = False,
) -> Page:
    """The numbers in a picture: a path, an open binary file, a Pillow image or an array."""
    with open_pages(picture) as pages:
        require(
            len(pages) == 1, f"{name_of(picture)}: has {len(pages):,} pages; use read_pages for it"
        )
        page = reader_for(model, table, form, words).read_page(pages[0])
    return replace(page, file=path_of(picture))


def read_pages(
    picture: Source,
    *,
    table: bool = False,
    model: str | Path | None = None,
    form: Form | str | Path | None = None,
    words: bool = False,
) -> Iterator[Page]:
    """Like `read`, for a file with any number of pages. Each is read when it is asked for."""
    reader = reader_for(model, table, form, words)
    with open_pages(picture) as pages:
        for index in range(len(pages)):
            yield replace(reader.read_page(pages[index]), file=path_of(picture), page=index + 1)


def reader_for(
    model: str | Path | None, table: bool, form: Form | str | Path | None, words: bool
) -> "Reader":
    form = form if form is None or isinstance(form, Form) else Form.load(form)
    return Reader(Recogniser.load(model), table, form=form, words=words)


def path_of(picture: Source) -> str | None:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


@dataclass(frozen=True)
class Reader:
    """The settings that pages are read with."""

    recogniser: Recogniser = field(default_factory=Recogniser.load)
    table: bool = False
    expected: Expectation | None = None
    form: Form | None = field(default=None, kw_only=True)
    columns: Mapping[int, Rule] = field(default_factory=dict, kw_only=True)  # of tables, from 1
    words: bool = field(default=False, kw_only=True)

    def read_page(self, image: Image.Image) -> Page:
        """Read one page from `open_pages`."""
        if self.form:
            page = read_sheet(self.form, image, self.recogniser)
        else:
            page = with_rules(self.read_freely(image), self.columns)
        return with_words(page, image) if self.words else page

    def read_freely(self, image: Image.Image) -> Page:
        page = self.read_grey(np.asarray(image if image.mode == "L" else image.convert("L")))
        return replace(page, tables=(page.tables or ()) if self.table else None)

    def read_grey(self, grey: Array) -> Page:
        if len(grey) < SMALLEST:
            return Page(())
        glance = fields.read_field(self.recogniser, grey) if len(grey) <= fields.TALLEST else None
        if glance and glance.is_one_line:
            return self.field_page(glance.writing, grey)
        sheet = upright_sheet(self.recogniser, grey)
        writings = read_entries(self.recogniser, sheet, sheet.entries) if sheet else []
        writings = [each for each in writings if each.is_written]
        if glance and not any(each.is_likely_number for each in writings):
            return self.field_page(glance.writing, grey)  # its second line was a mark
        if not glance and (found := fields.close_up(self.recogniser, grey, writings)):
            return self.field_page(found, grey)
        return self.sheet_page(sheet, writings) if sheet and has_writing(writings) else Page(())

    def field_page(self, writing: Writing, grey: Array) -> Page:
        line = tuple(
            self.number(each, frame_of(each.entry, tight=True), grey) for each in writing.numbers
        )
        return Page((line,) if line else ())

    def sheet_page(self, sheet: Sheet, writings: list[Writing]) -> Page:
        return self.page_of(sheet, *find_tables(sheet, writings))

    def page_of(self, sheet: Sheet, grids: list[Grid], free: list[Writing]) -> Page:
        """`free` is the writing that is in none of the grids."""
        tables, placed = [], [each for each in free if each.parts or not each.is_noise]
        for grid in (completed(self.recogniser, sheet, each) for each in grids):
            cells = read_cells(self.recogniser, sheet, grid)
            tables.append(self.table_of(sheet, grid, cells))
            for place, hypotheses in cells.items():
                text, own = likeliest(hypotheses)[0], grid.cells.get(place, [])
                if is_number(text) and " " not in text:
                    pieces = [each for each in own if each.is_number] or own
                    placed.append(Writing(around([each.entry for each in pieces]), hypotheses))
                elif is_number(text) or not self.table:
                    placed += own
        numbers = [number for each in placed for number in each.numbers]
        frames = np.reshape([frame_of(each.entry, tight=True) for each in numbers], (-1, 4, 2))
        corners = dict(zip(numbers, sheet.in_picture(frames), strict=True))
        lines = (
            tuple(self.number(n, corners[n], sheet.grey) for n in line)
            for line in in_lines(numbers)
        )
        return Page(tuple(lines), tuple(tables), turned=90 * sheet.turns)

    def table_of(self, sheet: Sheet, grid: Grid, cells: dict[tuple[int, int], Hypotheses]) -> Table:
        crossings = sheet.in_picture(np.stack(np.meshgrid(grid.xs, grid.ys), axis=2))

        def cell(row: int, column: int) -> Cell:
            corners = crossings[
                [row, row, row + 1, row + 1], [column, column + 1, column + 1, column]
            ]
            hypotheses = cells.get((row, column), {"": 1.0})
            points = tuple((x, y) for x, y in corners.round().astype(int).tolist())
            box = box_around(corners, sheet.grey.shape)
            return Cell(*self.chosen(hypotheses), box, points, tuple(hypotheses.items()))

        rows, columns = map(range, grid.shape)
        return Table(tuple(tuple(cell(row, column) for column in columns) for row in rows))

    def number(self, writing: Writing, corners: Array, grey: Array) -> Number:
        return Number(*self.chosen(writing.hypotheses), ink_box(corners, grey))

    def chosen(self, hypotheses: Hypotheses) -> tuple[str, float]:
        text, confidence = choose(hypotheses, self.expected.allows if self.expected else None)
        return text, round(float(confidence), 4)
