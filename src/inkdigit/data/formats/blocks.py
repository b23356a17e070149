"""Turns a block of delimited lines into columns."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.table import CODE, COLUMNS_AT_ONCE, narrowed
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import Line, is_numeric, split_line

THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
MARKS = {
    ",": re.compile(r"(?<![^;|\s])(-?\d+,\d+)(?![^;|\s])"),
    ".": re.compile(r"(?<![^;|\s])(-?[1-9]\d{0,2}\.\d{3})(?![^;|\s])"),
}
# Other digits than 0 become 1, signs become points, and all else becomes a space.
OUTLINE = bytes(
    dict(zip(b"0123456789.+-", b"0111111111...", strict=True)).get(c, ord(" ")) for c in range(256)
)
EDGE_CHARACTERS = 48  # of a wide row, in which its id and label are sought
FEWEST_PIXELS = 64
LINES_AT_ONCE = 1000  # that are searched; few enough to stay in the cache


class BlockParser:
    """Turns lines into columns: by NumPy, or cell by cell if the lines are irregular."""

    def __init__(self, separator: str, width: int) -> None:
        self.separator, self.width = separator, width
        self.texts: set[int] = set()  # the columns that have held text so far
        self.marks: dict[str, str] = {}  # where each of MARKS was first seen

    def columns(self, block: list[Line]) -> list[Array]:
        lines = [text for _, text in block]
        if self.separator != ",":
            self.check_marks(block)
        self.find_codes(lines)
        # Pixels are most of what is read, and bytes are parsed twice as fast as floats.
        for number_type in (np.float64,) if self.has_commas else (np.uint8, np.float64):
            with suppress(ValueError):
                return self.with_loadtxt(lines, number_type)
        return self.line_by_line(block)

    @property
    def has_commas(self) -> bool:
        return self.separator == ";" and "," in self.marks

    def find_codes(self, lines: list[str]) -> None:
        """Keep the columns that hold any `CODE` as text."""
        samples = lines
        if self.width >= FEWEST_PIXELS:
            samples = [f"{line[:EDGE_CHARACTERS]}.{line[-EDGE_CHARACTERS:]}" for line in lines]
        for first in range(0, len(lines), LINES_AT_ONCE):
            for number in may_hold_codes(samples[first : first + LINES_AT_ONCE]):
                row = split_line(lines[first + number], self.separator)[: self.width]
                self.texts.update(i for i, cell in enumerate(row) if CODE.fullmatch(cell))

    def check_marks(self, block: list[Line]) -> None:
        """Beside decimal commas, 1.065 may well be a thousand and sixty-five."""
        for mark, pattern in MARKS.items():
            if mark not in self.marks and (mark == "," or self.marks):
                matches = ((n, pattern.search(text)) for n, text in block if mark in text)
                if found := next((f"line {n} has {m[1]}" for n, m in matches if m), None):
                    self.marks[mark] = found
        require(
            len(self.marks) < 2,
            f"{' but '.join(self.marks.values())}; use one decimal mark, and none for thousands",
        )

    def with_loadtxt(self, lines: list[str], number_type: type) -> list[Array]:
        first = split_line(lines[0], self.separator)
        require(len(first) == self.width, "the first line has another width")
        types = [
            number_type if is_numeric(cell) and index not in self.texts else object
            for index, cell in enumerate(first)
        ]
        numeric = [index for index, kind in enumerate(types) if kind is not object]
        rows = np.loadtxt(
            lines,
            [("", kind, (len(list(run)),)) for kind, run in groupby(types)],
            comments=None,
            delimiter=None if self.separator == " " else self.separator,
            converters=dict.fromkeys(numeric, with_decimal_comma) if self.has_commas else None,
            quotechar='"',
            ndmin=1,
            max_rows=len(lines),  # or it would copy the rows as they grow
        )
        require(len(rows) == len(lines), "a quotation mark joined two lines")
        columns = (column for run in rows.dtype.names or () for column in columns_of(rows[run]))
        return [
            self.column(index, [cell.strip().strip('"') for cell in column])
            if column.dtype == object
            else narrowed(column)
            for index, column in enumerate(columns)
        ]

    def line_by_line(self, block: list[Line]) -> list[Array]:
        rows = [split_line(text, self.separator) for _, text in block]
        for (number, _), row in zip(block, rows, strict=True):
            while len(row) > self.width and not row[-1]:
                row.pop()
            if len(row) != self.width:
                raise InkdigitError(f"line {number} has {len(row)} values, not {self.width}")
        return [self.column(index, column) for index, column in enumerate(zip(*rows, strict=True))]

    def column(self, index: int, column: Sequence[str]) -> Array:
        with_commas = [cell for cell in column if "," in cell]
        may_be_thousands = self.separator != ";" and all(map(THOUSANDS.fullmatch, with_commas))
        if index not in self.texts and not any(map(CODE.fullmatch, column)):
            with suppress(ValueError):
                numbers = column if may_be_thousands else [c.replace(",", ".") for c in column]
                return narrowed(np.array(numbers, float))
        self.texts.add(index)
        return np.array(column, object)


def columns_of(rows: Array) -> Iterator[Array]:
    """Contiguous copies, made a few at a time so that they are used while in the cache."""
    for left in range(0, rows.shape[1], COLUMNS_AT_ONCE):
        yield from rows[:, left : left + COLUMNS_AT_ONCE].T.copy()


def may_hold_codes(lines: list[str]) -> list[int]:
    """Which lines may. It is many times faster than a search for `CODE`."""
    text = " ".join(["", *lines, " " * 16]).encode("ascii", "replace")
    outline = np.frombuffer(text.translate(OUTLINE), np.uint8)
    is_digit = starts_long = outline >= ord("0")
    for run in 1, 2, 4, 8:  # to 16 digits
        starts_long = starts_long[:-run] & starts_long[run:]
    starts_code = starts_long | ((outline[:-15] == ord("0")) & is_digit[1:-14])
    places = np.flatnonzero((outline[:-16] == ord(" ")) & starts_code[1:])
    ends = np.cumsum([len(line) + 1 for line in lines]) if places.size else places
    return np.unique(np.searchsorted(ends, places, "right")).tolist()


def with_decimal_comma(cell: str) -> float:
    return float(cell.replace(",", "."))
