"""Reading a page: find its writing, recognise each stretch, and put the numbers in order."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK
from inkdigit.reading.decoding import decode, pieces
from inkdigit.reading.expectations import Expectation
from inkdigit.reading.fields import field_at_a_glance, find_field, find_in_cell, is_one_line
from inkdigit.reading.finding import SMALLEST, find_phrases
from inkdigit.reading.forms import Form, Rule, read_sheet
from inkdigit.reading.forms.columns import with_rules
from inkdigit.reading.grids import find_grids
from inkdigit.reading.ink import is_light_on_dark
from inkdigit.reading.layout import (
    numbers_in_order,
    share_out,
    spills,
    stand_apart,
    table_by_alignment,
    table_of,
)
from inkdigit.reading.pictures import Source, name_of, open_pages
from inkdigit.reading.readings import (
    Reading,
    amid_words,
    doubted,
    mean_confidence,
    with_suspicion,
)
from inkdigit.reading.recognition.recogniser import Recogniser, place_of
from inkdigit.reading.regions import Region
from inkdigit.reading.results import Page, Table
from inkdigit.reading.sheet import Sheet
from inkdigit.reading.recognition.crops import trimmed
from inkdigit.reading.recognition.notation import ALPHABET, END
from inkdigit.reading.recognition.notation import LETTER as OTHER
from inkdigit.reading.words import with_words

SMALL_FIELD = 128  # pixels; in a taller picture, a glance could miss fine writing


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
        if image.height < SMALLEST:
            return Page((), () if self.table else None)
        grey = np.asarray(image.convert("L"))
        if is_light_on_dark(grey):
            grey = 255 - grey
        sheet, readings, tables = Sheet.of_field(grey), list[Reading](), list[Table]()
        crop = field_at_a_glance(sheet)
        if crop and len(grey) <= SMALL_FIELD:
            readings = self.read_field(sheet, crop, trimmed(grey))
        else:
            glance, sheet = sheet, Sheet.of(grey)
            readings, tables = self.read_sheet(sheet)
            # With nothing written on the sheet, what the glance saw was its outline on a desk.
            if crop and not tables and 0 < (so_far := mean_confidence(readings)) < 0.6:
                whole = self.read_field(glance, crop, trimmed(grey))  # patterned paper misleads
                is_number = all(each.text != OTHER for each in whole)  # two lines blur into a word
                if is_number and mean_confidence(whole) > so_far + 0.1:
                    readings = whole
        readings = [each for each in readings if each.text]
        if self.table and not tables and (table := table_by_alignment(sheet, readings)):
            tables.append(table)
        return Page(numbers_in_order(sheet, readings), tuple(tables) if self.table else None)

    def read_sheet(self, sheet: Sheet) -> tuple[list[Reading], list[Table]]:
        """All that is written on it, and its ruled tables."""
        grids = find_grids(sheet)
        phrases = find_phrases(sheet, grids)
        if not grids and (crop := find_field(sheet, phrases)):
            return self.read_field(sheet, crop, crop.cut_from(sheet.grey)), []
        readings, tables = [], []
        for grid in grids:
            in_cells, phrases = share_out(sheet, grid, phrases)
            rows = [self.read_row(sheet, row) for row in in_cells]
            readings += [each for row in rows for _, cell in row for each in cell]
            if table := table_of(sheet, rows):
                tables.append(table)
        return readings + self.read_lines(sheet, phrases), tables

    def read_row(
        self, sheet: Sheet, row: list[tuple[Array, list[Region]]]
    ) -> list[tuple[Array, list[Reading]]]:
        cells, spilling = [], spills(sheet, [phrases for _, phrases in row])
        for column, (corners, phrases) in enumerate(row):
            readings = self.read_cell(sheet, corners, phrases)
            cells.append(
                (corners, list(map(doubted, readings)) if column in spilling else readings)
            )
        return cells

    def read_cell(self, sheet: Sheet, corners: Array, phrases: list[Region]) -> list[Reading]:
        if not is_one_line(sheet, phrases):
            return self.read_lines(sheet, phrases)
        region = find_in_cell(sheet, corners, phrases)
        if not region:
            return []
        readings = self.read_field(sheet, region, region.cut_from(sheet.grey))
        if not readings[0].text and not all(phrase.is_suspect for phrase in phrases):
            return [doubted(readings[0])]  # yet there is ink
        return readings

    def read_field(self, sheet: Sheet, region: Region, line: Array) -> list[Reading]:
        """A field holds one number, unless it plainly holds more."""
        frames = self.recogniser.frames([line])[0]
        if len(list(pieces(frames, as_one=False))) > 1:
            apart = self.decoded(frames, line, region, as_one=False)
            if len(apart) > 1 and stand_apart(sheet, apart):
                return apart
        return self.decoded(frames, line, region, as_one=True)

    def read_lines(self, sheet: Sheet, regions: list[Region]) -> list[Reading]:
        readings = []
        for region in regions:
            for each in self.read_line(sheet, region):
                words = region.words_in(each.ink) if each.has_digits else []
                if len(words) < 2:
                    readings.append(each)
                    continue
                for word in words:  # prose runs together, and may hide a number
                    readings += map(amid_words, self.read_line(sheet, word))
        return readings

    def read_line(self, sheet: Sheet, region: Region) -> list[Reading]:
        line = region.cut_from(sheet.grey)
        return self.decoded(self.recogniser.frames([line])[0], line, region, as_one=False)

    def decoded(self, frames: Array, line: Array, region: Region, *, as_one: bool) -> list[Reading]:
        tokens = decode(frames, as_one=as_one, expected=self.expected)
        if not tokens:
            nothing = np.prod(frames[:, BLANK] + frames[:, ALPHABET.index(END)])
            return [Reading("", float(nothing), region.corners)]
        spans = [[place_of(frame, line) for frame in token.frames] for token in tokens]
        inks = region.ink_of(spans)
        found = [
            Reading(t.text, t.probability, ink, t.has_digits)
            for t, ink in zip(tokens, inks, strict=True)
        ]
        return [with_suspicion(each) for each in found] if region.is_suspect else found
