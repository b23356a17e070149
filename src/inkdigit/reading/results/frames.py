"""Rows of cells as pandas data frames."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from inkdigit.errors import needs_extra
from inkdigit.reading.results.cells import Number, is_number
from inkdigit.reading.results.columns import distinct, doubts_of

if TYPE_CHECKING:
    from pandas import DataFrame


def data_frame(headings: Sequence[str], rows: Iterable[Sequence[Number | None]]) -> "DataFrame":
    with needs_extra("pandas", "to_pandas"):
        import pandas

    def record(row: Sequence[Number | None]) -> list[float | str | None]:
        cells = list(zip_longest(headings, row))
        values = [cell.stored if cell and is_number(cell.text) else None for _, cell in cells]
        return [*values, doubts_of((name, cell) for name, cell in cells if cell)]

    return pandas.DataFrame(map(record, rows), columns=distinct([*headings, "doubts"]))


def stacked(frames: Sequence["DataFrame"]) -> "DataFrame":
    """One below another, numbered from 1 in a first column."""
    import pandas

    joined = pandas.concat(dict(enumerate(frames, 1)), names=distinct(["table"], chain(*frames)))
    return joined.reset_index(level=0).reset_index(drop=True)
