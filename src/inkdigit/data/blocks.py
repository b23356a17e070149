"""Turns a block of delimited lines into columns."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.table import narrowed
from inkdigit.errors import InkdigitError, require

Line = tuple[int, str]  # its number, and its text

THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
MARKS = {
    ",": re.compile(r"(?<![^;|\s])(-?\d+,\d+)(?![^;|\s])"),
    ".": re.compile(r"(?<![^;|\s])(-?[1-9]\d{0,2}\.\d{3})(?![^;|\s])"),
}
CHARACTERS_IN_CACHE = 100_000


def cells(line: str, separator: str) -> list[str]:
    line = line.strip().replace("\t", " ") if separator == " " else line
    return [c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


class BlockParser:
    """Turns lines into columns: quickly by NumPy where it can, and else cell by cell."""

    def __init__(self, separator: str, width: int) -> None:
        self.separator, self.width = separator, width
        self.texts: set[int] = set()  # the columns that have held text so far
        self.marks: dict[str, str] = {}  # where each of MARKS was first seen

    def columns(self, block: list[Line]) -> list[Array]:
        lines = [text for _, text in block]
        if (matrix := self.as_bytes(lines)) is not None:
            return [column.copy() for column in matrix.T]
        if self.separator != ",":
            self.check_marks(block)
        if self.separator == ";" and not self.texts:
            lines = [line.replace(",", ".") for line in lines]
        for dtype in np.uint8, np.float64:
            with suppress(ValueError, OverflowError):
                return self.quickly(lines, dtype)
        return self.carefully(block)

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

    def as_bytes(self, lines: list[str]) -> Array | None:
        step = max(CHARACTERS_IN_CACHE // len(lines[0]), 1)
        matrix = np.empty((len(lines), self.width), np.uint8)
        for start in range(0, len(lines), step):
            values = plain_bytes(lines[start : start + step], self.separator, self.width)
            if values is None:
                return None
            matrix[start : start + step] = values
        return matrix

    def quickly(self, lines: list[str], dtype: type) -> list[Array]:
        texts: dict[int, list[str]] = {index: [] for index in self.texts}

        def set_aside(index: int, cell: str) -> int:
            texts[index].append(cell.strip())
            return 0

        matrix: Array = np.loadtxt(
            lines,
            dtype,
            comments=None,
            delimiter=self.separator.strip(" ") or None,
            converters={i: partial(set_aside, i) for i in texts},
            quotechar='"',
            ndmin=2,
        )
        require(matrix.shape == (len(lines), self.width), "ragged")
        columns = [c.copy() if dtype is np.uint8 else narrowed(c) for c in matrix.T.copy()]
        for index, column in texts.items():
            columns[index] = np.array([cell.strip('"') for cell in column], object)
        return columns

    def carefully(self, block: list[Line]) -> list[Array]:
        rows = [cells(text, self.separator) for _, text in block]
        for (number, _), row in zip(block, rows, strict=True):
            while len(row) > self.width and not row[-1]:
                row.pop()
            if len(row) != self.width:
                raise InkdigitError(f"line {number} has {len(row)} values, not {self.width}")
        return [self.column(index, column) for index, column in enumerate(zip(*rows, strict=True))]

    def column(self, index: int, column: Sequence[str]) -> Array:
        with_commas = [cell for cell in column if "," in cell]
        may_be_thousands = self.separator != ";" and all(map(THOUSANDS.fullmatch, with_commas))
        if index not in self.texts:
            with suppress(ValueError):
                numbers = column if may_be_thousands else [c.replace(",", ".") for c in column]
                return narrowed(np.array(numbers, float))
        self.texts.add(index)
        return np.array(column, object)


def plain_bytes(lines: list[str], separator: str, width: int) -> Array | None:
    """The values, if the lines hold nothing but `width` numbers from 0 to 255 each.

    Rows of pixels are most of what is read, and this is several times faster than a general parser.
    """
    text = "\n\n\n" + "".join(lines)  # so that every character has three before it
    characters = np.frombuffer(text.encode(), np.uint8)
    digits = characters - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit
    ends = ~is_digit[3:]
    has_three = is_digit[2:-1] & is_digit[1:-2] & is_digit[:-3]
    if (ends & ~is_digit[2:-1]).any() or (has_three & is_digit[3:]).any():
        return None  # a cell is empty, or has four digits
    places = np.flatnonzero(ends)
    if len(places) != len(lines) * width:
        return None
    is_separated = np.count_nonzero(characters == ord(separator)) == len(lines) * (width - 1)
    if not (is_separated and (characters[3:][places[width - 1 :: width]] == ord("\n")).all()):
        return None
    below_100, hundreds = digits[2:-1] + 10 * digits[1:-2], digits[:-3] * has_three
    if ((hundreds > 2) | ((hundreds == 2) & (below_100 > 55))).any():
        return None
    return (below_100 + 100 * hundreds).take(places).reshape(len(lines), width)
