"""A sparse matrix that the trainer can take batches from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inkdigit.nn import Array


@dataclass(frozen=True)
class SparseRows:
    """Choosing rows keeps them sparse. `numpy.asarray` makes them dense, and applies `prepare`."""

    matrix: Any
    row_shape: tuple[int, ...]
    prepare: Callable[[Array], Array]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.row_shape

    @property
    def dtype(self) -> np.dtype:
        return self.matrix.dtype

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: Array | slice) -> "SparseRows":
        return replace(self, matrix=self.matrix[rows])

    def take(self, rows: Array, axis: int = 0) -> "SparseRows":
        return self[rows]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.prepare(self.matrix.toarray()), dtype)
