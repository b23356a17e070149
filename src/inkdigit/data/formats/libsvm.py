"""LIBSVM and SVMlight text: a label, then `index:value` for each input that is not 0."""

import re
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from math import isqrt, prod
from typing import IO

import numpy as np

from inkdigit.data.formats.sources import check_size, head
from inkdigit.data.formats.table import Table, narrowed
from inkdigit.data.images.pixels import SMALLEST_SIDE, is_smooth, spread
from inkdigit.data.images.spec import InputSpec
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import filled_lines

FIRST_ROW = re.compile(
    rb"^[^\s,;:#]+[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+\d+:|\s*$)", re.MULTILINE
)
MAX_INDEX = 200_000
SIDES_TRIED = 4  # an image's last rows may be blank in every example, and so never be listed


@dataclass
class SparseTable(Table):
    """Column n + 1 holds index n. The file says neither where indices start nor where they end."""

    highest: int = 0
    has_zero: bool = False


def is_libsvm(file: IO[bytes]) -> bool:
    start = head(file)
    return b"\0" not in start and bool(FIRST_ROW.search(start))


def read_libsvm(text: IO[str]) -> SparseTable:
    numbers, labels, counts, indices, values = [], [], [], array("q"), array("d")
    for number, line in filled_lines(text, []):
        if not (words := line.partition("#")[0].split()):
            continue
        pairs = [word.partition(":") for word in words[1:] if not word.startswith("qid:")]
        try:
            indices.extend(int(index) for index, _, _ in pairs)
            values.extend(float(value) for _, _, value in pairs)
        except (ValueError, OverflowError):
            raise InkdigitError(f"line {number} is not a label and index:value pairs") from None
        require("," not in words[0], f"line {number} has several labels; one is needed")
        check_size(16 * len(values))
        numbers.append(number)
        labels.append(words[0])
        counts.append(len(pairs))
    columns = np.array(indices)
    require(
        0 <= columns.min() <= columns.max() <= MAX_INDEX, f"has an index outside 0 to {MAX_INDEX:,}"
    )
    check_size(8 * len(labels) * (highest := int(columns.max())))
    matrix = np.zeros((highest + 1, len(labels)))
    matrix[columns, np.repeat(np.arange(len(labels)), counts)] = values
    table = [np.array(labels, object), *map(narrowed, matrix)]
    return SparseTable(
        table, (), np.array(numbers), label=0, highest=highest, has_zero=0 in columns
    )


def widen(contents: Mapping[str, object], like: InputSpec | None, notes: list[str]) -> None:
    """Give all the sparse tables the same columns: a model's, a square image's, or those used."""
    tables = [table for table in contents.values() if isinstance(table, SparseTable)]
    if not tables:
        return
    first = 0 if any(t.has_zero for t in tables) or (like and like.features[:1] == ("0",)) else 1
    used = max(table.highest for table in tables) + 1 - first
    is_table = like and len(like.shape) == 1
    width = max(used, prod(like.shape)) if like and is_table else image_width(tables[0], used)
    notes.append(f"Read the sparse rows as {width:,} inputs, with indices from {first}.")
    for table in tables:
        zeros = np.zeros(len(table), np.uint8)
        table.columns[1:] = (table.columns[1 + first :] + [zeros] * width)[:width]
        table.names = ("label", *map(str, range(first, first + width)))


def image_width(table: SparseTable, used: int) -> int:
    """The size of the square image that the rows hold, or `used` if they hold none."""
    least = max(isqrt(used - 1) + 1, SMALLEST_SIDE)
    if used < SMALLEST_SIDE * (SMALLEST_SIDE - 1):
        return used
    rows = table.matrix(range(1, len(table.columns)), spread(len(table)))
    means = rows.mean(axis=0)

    def margins(side: int) -> float:
        """At the true width, the blank margins line up from row to row."""
        return float(np.pad(means, (0, -len(means) % side)).reshape(-1, side).mean(axis=0).std())

    side = least if least**2 == used else max(range(least, least + SIDES_TRIED), key=margins)
    return side**2 if is_smooth(np.pad(rows[:, -used:], [(0, 0), (0, side**2 - used)])) else used
