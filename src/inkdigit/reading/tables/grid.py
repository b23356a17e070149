"""A table on the flat sheet."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from inkdigit.reading.writing import Writing

Place = tuple[int, int]  # row and column


@dataclass(frozen=True)
class Grid:
    xs: list[float]  # the edges of its columns
    ys: list[float]  # and of its rows
    cells: dict[Place, list[Writing]]  # those that are not empty

    @staticmethod
    def of(xs: list[float], ys: list[float], writings: Iterable[Writing]) -> "Grid":
        """Each piece of writing goes to the cell under its middle, if there is one."""
        cells = defaultdict(list)
        for writing in writings:
            x, y = writing.entry.x, writing.entry.y
            if xs[0] <= x < xs[-1] and ys[0] <= y < ys[-1]:
                cells[bisect(ys, y) - 1, bisect(xs, x) - 1].append(writing)
        return Grid(xs, ys, dict(cells))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def writings(self) -> list[Writing]:
        return [writing for cell in self.cells.values() for writing in cell]

    def row(self, index: int) -> list[list[Writing]]:
        return [self.cells.get((index, column), []) for column in range(self.shape[1])]

    def column(self, index: int) -> list[list[Writing]]:
        return [self.cells.get((row, index), []) for row in range(self.shape[0])]
