"""A table on the flat sheet."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from inkdigit.reading.detection import TextBox

Place = tuple[int, int]  # row and column


@dataclass(frozen=True)
class Grid:
    xs: list[float]  # the edges of its columns
    ys: list[float]  # and of its rows
    cells: dict[Place, list[TextBox]]  # those that are not empty

    @staticmethod
    def of(xs: list[float], ys: list[float], boxes: Iterable[TextBox]) -> "Grid":
        """Each piece of writing goes to the cell under its middle, if there is one."""
        cells = defaultdict(list)
        for box in boxes:
            x, y = box.x, box.y
            if xs[0] <= x < xs[-1] and ys[0] <= y < ys[-1]:
                cells[bisect(ys, y) - 1, bisect(xs, x) - 1].append(box)
        return Grid(xs, ys, dict(cells))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def boxes(self) -> list[TextBox]:
        return [box for cell in self.cells.values() for box in cell]

    def row(self, index: int) -> list[list[TextBox]]:
        return [self.cells.get((index, column), []) for column in range(self.shape[1])]

    def column(self, index: int) -> list[list[TextBox]]:
        return [self.cells.get((row, index), []) for row in range(self.shape[0])]
