"""Turns a block of delimited lines into columns."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.table import CODE, narrowed
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import Line, split_line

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
ARROW_BLOCK = 2**23 + 2**18  # bytes for each of its threads; smaller blocks of wide rows are slow
CHARACTERS_IN_CACHE = 100_000


class BlockParser:
    """Turns lines into columns: quickly by Arrow where it can, and else cell by cell."""

    def __init__(self, separator: str, width: int) -> None:
        self.separator, self.width = separator, width
        self.texts: set[int] = set()  # the columns that have held text so far
        self.marks: dict[str, str] = {}  # where each of MARKS was first seen

    def columns(self, block: list[Line]) -> list[Array]:
        lines = [text for _, text in block]
        if columns := self.as_pixels(lines):
            return columns
        if self.separator != ",":
            self.check_marks(block)
        self.find_codes(lines)
        with suppress(ValueError):
            return self.quickly(lines)
        return self.carefully(block)

    def find_codes(self, lines: list[str]) -> None:
        """Keep the columns that hold any `CODE` as text."""
        samples = lines
        if self.width >= FEWEST_PIXELS:
            samples = [f"{line[:EDGE_CHARACTERS]}.{line[-EDGE_CHARACTERS:]}" for line in lines]
        if may_hold_code("\n".join(samples)):
            for line in compress(lines, map(may_hold_code, samples)):
                row = split_line(line, self.separator)[: self.width]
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

    def as_pixels(self, lines: list[str]) -> list[Array] | None:
        """For rows of bytes, between a first and last cell that may be anything: an id, a label."""
        if self.width < FEWEST_PIXELS or self.texts - {0, self.width - 1}:
            return None
        step = max(CHARACTERS_IN_CACHE // len(lines[0]), 1)
        matrix = np.empty((len(lines), self.width - 2), np.uint8)
        firsts, lasts = [], []
        for start in range(0, len(lines), step):
            middles = []
            for line in lines[start : start + step]:
                first, _, rest = line.partition(self.separator)
                middle, _, last = rest.rpartition(self.separator)
                firsts.append(first.strip())
                middles.append(middle)
                lasts.append(last.strip())
            values = plain_bytes(middles, self.separator, self.width - 2)
            if values is None:
                return None
            matrix[start : start + step] = values
        if '"' in "".join(firsts + lasts) or (self.separator == " " and "" in firsts + lasts):
            return None
        pixels = (column.copy() for column in matrix.T)
        return [self.column(0, firsts), *pixels, self.column(self.width - 1, lasts)]

    def quickly(self, lines: list[str]) -> list[Array]:
        import pyarrow as pa
        import pyarrow.csv

        if self.separator == " ":
            lines = [" ".join(line.split()) + "\n" for line in lines]
        types = {
            str(i): pa.string() if i in self.texts else pa.float64() for i in range(self.width)
        }
        has_commas = self.separator == ";" and "," in self.marks
        table = pyarrow.csv.read_csv(
            pa.py_buffer(b"".join(map(str.encode, lines))),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=ARROW_BLOCK),
            pyarrow.csv.ParseOptions(delimiter=self.separator),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[], decimal_point=",."[not has_commas]
            ),
        )
        require(table.num_rows == len(lines), "a quotation mark joined two lines")
        return [
            np.array([cell.strip().strip('"') for cell in column.to_pylist()], object)
            if index in self.texts
            else narrowed(np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks]))
            for index, column in enumerate(table.columns)
        ]

    def carefully(self, block: list[Line]) -> list[Array]:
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


def may_hold_code(text: str) -> bool:
    """Several times faster than a search for `CODE`."""
    outline = f" {text}".encode().translate(OUTLINE)
    return b" 00" in outline or b" 01" in outline or b" " + b"1" * 16 in outline.replace(b"0", b"1")


def plain_bytes(lines: list[str], separator: str, width: int) -> Array | None:
    """The values, if the lines hold nothing but `width` numbers from 0 to 255 each.

    Rows of pixels are most of what is read, and this is several times faster than a general parser.
    """
    text = "\n".join(["\n\n", *lines, ""])  # so that every character has three before it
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
