"""Reading a page: find its writing, recognise each stretch, and put the numbers in order."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.decoding import decode
from inkdigit.reading.finding import find_field, find_phrases, in_lines
from inkdigit.reading.pictures import Source, name_of, open_pages
from inkdigit.reading.recogniser import Recogniser, place_of
from inkdigit.reading.regions import Region, box_around
from inkdigit.reading.results import Number, Page
from inkdigit.reading.sheet import Sheet
from inkdigit.reading.strips import OTHER

WIDEST_FIELD = 6  # heights; a cropped field no wider than this is taken to hold one number


def read(picture: Source, *, table: bool = False, model: str | Path | None = None) -> Page:
    """The numbers in a picture: a path, an open binary file, a Pillow image or an array."""
    with open_pages(picture) as pages:
        require(
            len(pages) == 1, f"{name_of(picture)}: has {len(pages):,} pages; use read_pages for it"
        )
        page = Reader(Recogniser.load(model), table).read_page(pages[0])
    return replace(page, file=path_of(picture))


def read_pages(
    picture: Source, *, table: bool = False, model: str | Path | None = None
) -> Iterator[Page]:
    """Like `read`, for a file with any number of pages. Each is read when it is asked for."""
    reader = Reader(Recogniser.load(model), table)
    with open_pages(picture) as pages:
        for index in range(len(pages)):
            yield replace(reader.read_page(pages[index]), file=path_of(picture), page=index + 1)


def path_of(picture: Source) -> str | None:
    return os.fspath(picture) if isinstance(picture, str | os.PathLike) else None


@dataclass(frozen=True)
class Reading:
    """A number or, with the text OTHER, a word."""

    text: str
    confidence: float
    ink: Array  # points in the picture


@dataclass(frozen=True)
class Reader:
    """The settings that pages are read with."""

    recogniser: Recogniser = field(default_factory=Recogniser.load)
    table: bool = False

    def read_page(self, image: Image.Image) -> Page:
        """Read one page from `open_pages`."""
        sheet = Sheet.of(np.asarray(image.convert("L")))
        phrases = find_phrases(sheet)
        if whole := find_field(sheet, phrases):
            width, height = whole.size
            readings = self.read_region(sheet, whole, as_one=width <= WIDEST_FIELD * height)
        else:
            readings = [each for phrase in phrases for each in self.read_region(sheet, phrase)]
        return Page(numbers_in_order(sheet, readings))

    def read_region(self, sheet: Sheet, region: Region, *, as_one: bool = False) -> list[Reading]:
        line = region.cut_from(sheet.grey)
        tokens = decode(self.recogniser.frames(line), as_one=as_one)
        spans = [[place_of(frame, line) for frame in token.frames] for token in tokens]
        cuts = [0, *((a[1] + b[0]) / 2 for a, b in pairwise(spans)), line.shape[1]]
        reach = 0.6 * len(line)  # a symbol's frame lies somewhere over it, not at its edge
        return [
            Reading(
                token.text,
                round(token.probability, 4),
                region.points_between(max(left, first - reach), min(right, last + reach)),
            )
            for token, (first, last), (left, right) in zip(
                tokens, spans, pairwise(cuts), strict=False
            )
        ]


def numbers_in_order(sheet: Sheet, readings: list[Reading]) -> tuple[tuple[Number, ...], ...]:
    numbers = [Number(r.text, r.confidence, box_around(r.ink, sheet.grey.shape)) for r in readings]
    boxes = np.array([sheet.bounds_of(reading.ink) for reading in readings]).reshape(-1, 4)
    lines = (
        tuple(numbers[index] for index in line if numbers[index].text != OTHER)
        for line in in_lines(boxes)
    )
    return tuple(filter(None, lines))
