"""A table's cells, parted into its headings and its body."""

from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import TYPE_CHECKING

from inkdigit.reading.results.cells import Cell
from inkdigit.reading.results.columns import distinct, valued
from inkdigit.reading.results.frames import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_HEADERS = 3  # rows


@dataclass(frozen=True)
class Table:
    rows: tuple[tuple[Cell, ...], ...]  # all of one length
    names: tuple[str, ...] = ()  # that the user gave its columns, or "" for each that has none

    @property
    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self.rows]

    @property
    def headers(self) -> int:
        """How many rows at the top are headings: they have words where the rest have numbers."""

        counts = [
            sum(c.kind == "number" for c in column) for column in zip(*self.rows, strict=True)
        ]

        def is_header(row: tuple[Cell, ...]) -> bool:
            kinds = [cell.kind for cell, n in zip(row, counts, strict=True) if 2 * n >= max(counts)]
            return kinds.count("other") > kinds.count("number") / 2

        return len(list(takewhile(is_header, self.rows[: min(MAX_HEADERS, len(self.rows) - 1)])))

    @property
    def headings(self) -> list[str]:
        """For each column its name, or else the words over it, or else its number."""
        header = self.rows[: self.headers]
        words = (
            " ".join(row[c].text for row in header if row[c].is_words)
            for c in range(len(self.rows[0]))
        )
        pairs = enumerate(zip_longest(self.names, words), 1)
        return distinct(name or written or str(number) for number, (name, written) in pairs)

    @property
    def body(self) -> dict[int, tuple[Cell, ...]]:
        """Its rows by number, from 1. A header row stays if it may hold a number."""
        headers = self.headers
        rows = enumerate(zip(*map(valued, zip(*self.rows, strict=True)), strict=True), 1)
        return {
            number: row
            for number, row in rows
            if number > headers or any(cell.kind == "number" or not cell.sure for cell in row)
        }

    def to_pandas(self) -> "DataFrame":
        """Its body under its headings, with each row's doubts in a last column."""
        return data_frame(self.headings, self.body.values())

    def __str__(self) -> str:
        rows = [[cell.marked_text for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(f"| {' | '.join(map(str.rjust, row, widths))} |" for row in rows)
