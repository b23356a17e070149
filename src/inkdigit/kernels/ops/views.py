"""Matrices as the kernels see them, whether they are slices, transposed or kept in panels.

Panels are (panels, rows, columns of a panel). A thread that has some of the columns then has a
stretch of memory to itself. If the threads took turns along each row, a core would fetch ahead into
its neighbour's share, and take it from that neighbour's cache.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.plan import table
from inkdigit.nn import Array


class Operand(NamedTuple):
    """Within a panel, the entries follow one another along the rows, unless it is transposed."""

    data: Floats
    rows: Ints
    columns: Ints
    stride: int  # of the other axis
    is_transposed: int


@dataclass(frozen=True)
class View:
    """Entry (i, j) is data.flat[rows[i] + columns[j]]."""

    data: Array
    rows: Array
    columns: Array
    is_transposed: bool = False

    @staticmethod
    def of(x: Array, width: int | None = None) -> "View":
        """A matrix, or the first `width` columns of some panels."""
        height, each = x.shape[-2:]
        panel, column = np.divmod(np.arange(width or each), each)
        return View(x, np.arange(height) * each, panel * height * each + column)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def T(self) -> "View":
        return View(self.data, self.columns, self.rows, not self.is_transposed)

    def __getitem__(self, chosen: tuple[slice, slice]) -> "View":
        """A slice of panels must start where a panel does."""
        return View(self.data, self.rows[chosen[0]], self.columns[chosen[1]], self.is_transposed)

    def operand(self) -> list[Operand]:
        tables = table(self.rows), table(self.columns)
        return [Operand(self.data, *tables, self.data.shape[-1], self.is_transposed)]
