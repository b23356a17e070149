"""LIBSVM and SVMlight text: a label, then `index:value` for each input that is not 0."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import isqrt, prod
from typing import IO

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.delimited import blocks
from inkdigit.data.formats.sources import check_size, head
from inkdigit.data.formats.table import DataTable, narrowed
from inkdigit.data.images.pixels import SMALLEST_SIDE, is_smooth, spread
from inkdigit.data.images.spec import InputSpec
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import filled_lines

FIRST_ROW = re.compile(
    rb"^[^\s,;:#]+[ \t]+(qid:\d+[ \t]+)?\d+:[-+.\deE]+([ \t]+\d+:|\s*$)", re.MULTILINE
)
PAIR = [("index", np.int64), ("value", np.float64)]
BLOCK_CHARACTERS = 2**17  # each word becomes an object, and few of those fit in the cache
MAX_INDEX = 200_000
SIDES_TRIED = 4  # an image's last rows may be blank in every example, and so never be listed


@dataclass
class SparseTable(DataTable):
    """Column n + 1 holds index n. The file says neither where indices start nor where they end."""

    highest: int = 0
    has_zero: bool = False


def is_libsvm(file: IO[bytes]) -> bool:
    start = head(file)
    return b"\0" not in start and bool(FIRST_ROW.search(start))


def read_libsvm(text: IO[str]) -> SparseTable:
    numbers, labels, counts, pieces, size = [], [], [], [], 0
    for block in blocks(filled_lines(text, []), BLOCK_CHARACTERS):
        rows = [(number, words) for number, line in block if (words := words_of(line))]
        pieces.append(pairs_of(rows))
        check_size(size := size + pieces[-1].nbytes)
        for number, words in rows:
            if "," in words[0]:
                raise InkdigitError(f"line {number} has several labels; one is needed")
            numbers.append(number)
            labels.append(words[0])
            counts.append(len(words) - 1)
    columns, values = (np.concatenate([piece[name] for piece in pieces]) for name, _ in PAIR)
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


def words_of(line: str) -> list[str]:
    words = line.partition("#")[0].split()
    return [word for word in words if not word.startswith("qid:")] if "qid:" in line else words


def pairs_of(rows: list[tuple[int, list[str]]]) -> Array:
    """Each row is a line's number and its words. A fault is found by halving the rows."""
    if not (pairs := [pair for _, words in rows for pair in words[1:]]):
        return np.empty(0, PAIR)
    try:
        return np.loadtxt(pairs, PAIR, comments=None, delimiter=":", ndmin=1, max_rows=len(pairs))
    except ValueError:
        require(len(rows) > 1, f"line {rows[0][0]} is not a label and index:value pairs")
    return np.concatenate([pairs_of(rows[: len(rows) // 2]), pairs_of(rows[len(rows) // 2 :])])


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
