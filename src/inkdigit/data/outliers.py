"""Values in a table that lie far outside their column, such as -999999 for "not measured"."""

from dataclasses import dataclass

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.table import listed
from inkdigit.data.images.pixels import spread

OUTLIER_WIDTHS = (
    20  # widths of a column's core beyond it; a log-normal tail of deviation 1 seldom gets there
)
FEWEST_ROWS = 20  # fewer may lie close together by chance
FEWEST_DISTINCT = 10  # values; of fewer, the extremes are no rarer than the rest
SAMPLED_VALUES = 500_000
SAMPLED_ROWS = 200, 2000  # at least, and at most


@dataclass(frozen=True)
class Outliers:
    table: Array
    is_outlier: Array  # for each of its values

    @classmethod
    def of(cls, table: Array) -> "Outliers | None":
        """None if there are none. Images have none, and a sparse matrix is not searched."""
        if not isinstance(table, np.ndarray) or table.ndim != 2 or len(table) < FEWEST_ROWS:
            return None
        count = int(np.clip(SAMPLED_VALUES // table.shape[1], *SAMPLED_ROWS))
        low, high = core(table[spread(len(table), count)].astype(float))
        reach = np.where(high > low, OUTLIER_WIDTHS * (high - low), np.inf)
        if (table.min(axis=0) >= low - reach).all() and (table.max(axis=0) <= high + reach).all():
            return None
        return cls(table, (table < low - reach) | (table > high + reach))

    def winsorised(self) -> Array:
        """The table, with each outlier moved to the nearest other value of its column."""
        others = np.ma.masked_array(self.table, self.is_outlier)
        return self.table.clip(others.min(axis=0).data, others.max(axis=0).data)

    def in_words(self, features: tuple[str, ...], ids: Array | None = None) -> str:
        rows = np.flatnonzero(self.is_outlier.any(axis=1))
        first, *rest = (rows + 1 if ids is None else ids[rows]).tolist()
        column = int(self.is_outlier[rows[0]].argmax())
        text = (
            f"Example {first!r} has {self.table[rows[0], column]:.7g} in column "
            f"{features[column] if features else column + 1!r}, far outside the other values there."
        )
        return text + f" Such values are also in {len(rest):,} more: {listed(rest)}." * bool(rest)


def core(rows: Array) -> tuple[Array, Array]:
    """For each column, a range over the middle half of its rows and most of its distinct values.

    The second keeps a column that is mostly 0 from having every other value called an outlier.
    """
    rows = np.sort(rows, axis=0)
    ranks = (np.diff(rows, axis=0, prepend=rows[:1]) > 0).cumsum(axis=0)
    distinct = ranks[-1] + 1
    trimmed = np.where(distinct < FEWEST_DISTINCT, np.inf, np.ceil(distinct / 10))
    is_core = (ranks >= trimmed) & (ranks < distinct - trimmed)
    is_core[len(rows) // 4 : -(len(rows) // 4)] = True
    return rows.min(0, where=is_core, initial=np.inf), rows.max(0, where=is_core, initial=-np.inf)
