"""Inserting, deleting, splitting and merging the rows and columns of a table.

Each edit is written for rows, and serves columns when the table is transposed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.reading.quads import in_own_axes
from inkdigit.reading.results import Box, Cell, Table

Row = tuple[Cell, ...]

SPACER = 0.08  # of a row's height, on each side of the rule where an empty row is put in
ROOM = 0.4  # of a row's height; a wider gap between two rows has room for writing
THINNEST = 0.1  # of a row's height, for either part when it is split


@dataclass(frozen=True)
class TableEdit:
    """Of the row or the column of one cell, whose indices are from 0."""

    kind: Literal["before", "after", "split", "merge", "delete"]  # the first two insert
    axis: Literal["row", "column"]
    table: int
    row: int
    column: int
    point: tuple[float, float] = (0, 0)  # in that cell, through which it is split

    def applied(self, tables: Sequence[Table]) -> list[Table]:
        """The new cells are empty. A table that loses its last row or column is gone."""
        rows = [*tables[self.table].rows] if 0 <= self.table < len(tables) else []
        index, other = self.row, self.column
        require(0 <= index < len(rows) and 0 <= other < len(rows[0]), "there is no such cell")
        if self.axis == "column":
            rows, index, other = transposed(rows), other, index
        match self.kind:
            case "before" | "after":
                index += self.kind == "after"
                rows.insert(index, row_before(rows, index))
            case "split":
                rows[index : index + 1] = split(rows[index], other, np.array(self.point))
            case "merge":
                require(index + 1 < len(rows), f"the last {self.axis} has none to be merged with")
                rows[index : index + 2] = [merged(*rows[index : index + 2])]
            case "delete":
                del rows[index]
        edited = Table(tuple(transposed(rows) if self.axis == "column" else rows))
        return [*tables[: self.table], *[edited] * bool(rows), *tables[self.table + 1 :]]


def transposed(rows: Sequence[Row]) -> list[Row]:
    def mirrored(cell: Cell) -> Cell:
        first, *others = cell.frame(0)
        return replace(cell, corners=(first, *others[::-1]))

    return [tuple(map(mirrored, column)) for column in zip(*rows, strict=True)]


def level(cell: Cell, share: float) -> Array:
    """The ends of a line across the cell, this far down it."""
    a, b, c, d = np.array(cell.frame(0), float)
    return np.array([a + share * (d - a), b + share * (c - b)])


def cell_between(top: Array, bottom: Array, is_spacer: bool) -> Cell:
    corners = tuple((round(x), round(y)) for x, y in np.vstack([top, bottom[::-1]]).tolist())
    return Cell("", 1.0, Box.around(corners), corners, is_spacer=is_spacer)


def sliced(row: Row, start: float, end: float) -> Row:
    return tuple(cell_between(level(c, start), level(c, end), c.is_spacer) for c in row)


def split(row: Row, column: int, point: Array) -> list[Row]:
    share = float(in_own_axes(row[column].frame(0), point)[1].clip(THINNEST, 1 - THINNEST))
    return [sliced(row, 0, share), sliced(row, share, 1)]


def merged(upper: Row, lower: Row) -> Row:
    return tuple(
        cell_between(level(a, 0), level(b, 1), a.is_spacer and b.is_spacer)
        for a, b in zip(upper, lower, strict=True)
    )


def row_before(rows: Sequence[Row], index: int) -> Row:
    """Beyond the table's edge, in a gap, or else a thin one that stays empty."""
    if index == 0:
        return sliced(rows[0], -1, 0)
    if index == len(rows):
        return sliced(rows[-1], 1, 2)
    above, below = rows[index - 1], rows[index]
    gap = in_own_axes(above[0].frame(0), level(below[0], 0).mean(axis=0))[1] - 1
    overlap = 0 if gap > ROOM else SPACER
    are_spacers = (all(cell.is_spacer for cell in column) for column in zip(*rows, strict=True))
    return tuple(
        cell_between(level(a, 1 - overlap), level(b, overlap), overlap > 0 or is_spacer)
        for a, b, is_spacer in zip(above, below, are_spacers, strict=True)
    )
