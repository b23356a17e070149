"""Columns of values, as a text or Parquet file holds them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.errors import InkdigitError, require

COLUMNS_AT_ONCE = 16
ROWS_AT_ONCE = 2000  # not a power of two, which would make transposing thrash the cache
NAMES_SHOWN = 8
FAR_FROM_ZERO = 4096  # times a column's range; float32 then tells only 2,000 of its values apart
# What people call their labels, surest first.
LABEL_NAMES = (
    {"label", "labels", "target", "targets", "lbl", "lbls", "gnd"},
    {"class", "digit"},
    {"y", "category", "species", "variety", "outcome", "diagnosis"},
)
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}
BOOLEANS = {"false": 0, "true": 1}  # as pandas, R and Excel write them, in any letter case
# A cell such as 007, or too long for a float: it may be a name, which must stay as it is written.
CODE = re.compile(r"0\d+|\d{16,}")


@dataclass
class DataTable:
    columns: list[Array]  # numbers, or objects where a column has any text
    names: tuple[str, ...] = ()  # none without a header
    lines: Array | None = None  # in a text file, each row's line number
    notes: list[str] = field(default_factory=list)
    written: dict[int, Array] = field(default_factory=dict)  # the text of numbers such as 007
    empty_lines: list[int] = field(default_factory=list)  # rows of empty cells among the others
    # What the file itself says of its columns:
    label: int | None = None
    index: set[int] = field(default_factory=set)  # they name the rows
    pictures: set[int] = field(default_factory=set)  # they were picture files

    def __len__(self) -> int:
        return len(self.columns[0])

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def as_written(self, column: int) -> Array:
        """For a label or an id, in which leading zeros count."""
        return self.written.get(column, self.columns[column])

    def title(self, column: int) -> str:
        name = self.names[column] if self.names else ""
        return f"column {name!r}" if name else f"column {column + 1}"

    def find(self, wanted: str) -> int:
        """The column with this name or number, counting from 1; or the first or last."""
        keys, count = [name.casefold() for name in self.names], len(self.columns)
        if wanted in self.names:
            return self.names.index(wanted)
        if wanted.casefold() in keys:
            return keys.index(wanted.casefold())
        number = int(wanted) if wanted.isdecimal() else {"first": 1, "last": count}.get(wanted, 0)
        known = f"its columns are {listed(self.names)}" if self.names else f"it has {count} columns"
        require(1 <= number <= count, f"has no column {wanted!r}; {known}")
        return number - 1

    def matrix(self, chosen: Sequence[int], rows: Array | slice = slice(None)) -> Array:
        """These columns side by side. Each must hold numbers only."""
        for index in chosen:
            self.check_numbers(index)
        columns = [self.columns[index][rows] for index in chosen]
        dtype = np.result_type(*{column.dtype for column in columns})
        matrix = np.empty((len(columns[0]), len(columns)), dtype)
        for start in range(0, len(matrix), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            for left in range(0, len(columns), COLUMNS_AT_ONCE):
                some = slice(left, left + COLUMNS_AT_ONCE)
                matrix[part, some] = np.array([column[part] for column in columns[some]], dtype).T
        return matrix

    def check_numbers(self, index: int) -> None:
        column, hint = self.columns[index], ""
        if column.dtype.kind in "biu":
            return
        if column.dtype.kind == "f":
            is_good = np.isfinite(column)
        else:
            if str(column[0]).lower() in BOOLEANS:
                column = np.array(
                    [BOOLEANS.get(str(cell).lower(), cell) for cell in column], object
                )
            is_good = np.array([is_number(str(cell)) for cell in column])
        if not is_good.all():
            row = int(is_good.argmin())
            cell = str(column[row])[:40]
            if is_good.mean() < 0.5:
                hint = "; leave the column out with --ignore, or name it with --labels"
            fault = f"{cell!r} is not a number" if cell else "the value is missing"
            fault = fault.replace("'nan' is not a number", "the value is missing (NaN)")
            raise InkdigitError(f"{self.place(row)}, {self.title(index)}: {fault}{hint}")
        if column.dtype.kind != "f":
            self.columns[index] = narrowed(column.astype(float))


def trained_order(names: Sequence[str], features: Sequence[str], notes: list[str]) -> list[int]:
    """Where each column that a model was trained on is among these names, in any letter case."""
    keys, wanted = ([name.casefold() for name in each] for each in (names, features))
    if keys == wanted:
        return list(range(len(keys)))
    places, counts = {key: index for index, key in enumerate(keys)}, Counter(keys)
    missing = [name for name in features if name.casefold() not in places]
    require(not missing, f"lacks columns that the model was trained on: {listed(missing)}")
    require(len(set(wanted)) == len(wanted), "its columns differ from those of the model")
    repeated = [name for name in features if counts[name.casefold()] > 1]
    require(not repeated, f"has more than one column named {listed(repeated)}")
    notes.append(f"Took the model's {len(features)} columns by name.")
    return [places[key] for key in wanted]


def is_number(text: str) -> bool:
    try:
        return bool(abs(float(text)) < np.inf)
    except ValueError:
        return False


def is_whole(values: Array) -> bool:
    if values.dtype.kind != "f":
        return values.dtype.kind in "biu"
    return bool((values == np.rint(values)).all() and np.abs(values).max(initial=0) < 2**53)


def narrowed(values: Array) -> Array:
    """A copy in a small type: whole numbers keep their values, and most others become float32."""
    with np.errstate(all="ignore"):  # what overflows is refused later, with its row
        if not is_whole(values):
            return values.astype(np.float64 if needs_float64(values) else np.float32)
        if ((small := values.astype(np.uint8)) == values).all():
            return small
        fitting = (kind for kind in (np.int16, np.int32) if (values.astype(kind) == values).all())
        return values.astype(next(fitting, np.int64))


def needs_float64(values: Array) -> bool:
    """Whether a column's values lie so close together, for their size, that float32 blurs them."""
    if values.dtype.itemsize < 4 or values.dtype == np.float32 or values.ndim > 2:
        return False
    low, high = values.min(axis=0).astype(float), values.max(axis=0).astype(float)
    is_far = (np.abs(high) > FAR_FROM_ZERO * (high - low)) & (np.abs(high) > 1)
    return bool((is_far & (np.abs(high) < np.finfo("f4").max)).any())


def listed(names: Sequence[object]) -> str:
    return ", ".join(map(repr, names[:NAMES_SHOWN])) + (", ..." * (len(names) > NAMES_SHOWN))
