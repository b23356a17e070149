"""Delimited text, as programs and spreadsheets save it."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.formats.blocks import BlockParser
from inkdigit.data.formats.sources import check_size, head
from inkdigit.data.formats.table import LABEL_NAMES, MISSING, DataTable, is_number, listed, narrowed
from inkdigit.errors import require
from inkdigit.files.text import (
    SAMPLE_LINES,
    SEPARATORS,
    Line,
    filled_lines,
    is_numeric,
    separator_of,
    split_line,
)

BLOCK_CHARACTERS = 2**24


def is_text(file: IO[bytes]) -> bool:
    """UTF-16 counts too, so that its error says how to save it."""
    start = head(file)
    return b"\0" not in start or start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def read_delimited(text: IO[str]) -> DataTable:
    empty_lines: list[int] = []
    lines = filled_lines(text, empty_lines)
    sample = list(islice(lines, SAMPLE_LINES))
    require(sample, "is empty")
    separator = separator_of([text for _, text in sample], (*SEPARATORS, " "))
    rows = [split_line(text, separator) for _, text in sample]
    names, start = find_header(rows, width := usual_width(rows))
    has_numbers = width == 1 or any(map(is_numeric, rows[-1]))
    require(
        start < len(sample) and (has_numbers or len(sample) > 1),
        "has a header but no rows of numbers",
    )

    table = parse(chain([sample[start:]], blocks(lines)), separator, width, names)
    first, last = sample[start - 1][0] if start else 0, np.asarray(table.lines)[-1]
    table.empty_lines = [number for number in empty_lines if first < number < last]
    return tidied(table)


def parse(
    rows: Iterable[list[Line]], separator: str, width: int, names: tuple[str, ...]
) -> DataTable:
    parser = BlockParser(separator, width)
    pieces: list[list[Array]] = [[] for _ in range(width)]
    numbers = []
    for block in rows:
        numbers.append(np.array([number for number, _ in block]))
        for piece, column in zip(pieces, parser.columns(block), strict=True):
            piece.append(column)
    require(numbers, "has a header but no rows of numbers")
    columns = [np.concatenate(pieces.pop(0)) for _ in range(width)]
    return DataTable(columns, names, np.concatenate(numbers))


def tidied(table: DataTable) -> DataTable:
    """Without the empty columns that a trailing separator leaves, and with 007 as a number too."""
    names = table.names
    kept = [i for i, c in enumerate(table.columns) if c.dtype != object or (c != "").any()]
    if empty := [names[i] for i in sorted({*range(len(names))} - {*kept}) if names[i]]:
        table.notes.append(f"Left out {listed(empty)}, in which there are no values.")
    table.names = tuple(names[i] for i in kept) if names else ()
    table.columns = [table.columns[i] for i in kept]
    for index, column in enumerate(table.columns):
        if column.dtype == object and all(is_number(str(cell)) for cell in column):
            table.written[index], table.columns[index] = column, narrowed(column.astype(float))
    return table


def blocks(lines: Iterator[Line], characters: int | None = None) -> Iterator[list[Line]]:
    block, size, total = [], 0, 0
    for line in lines:
        block.append(line)
        size += len(line[1])
        if size > (characters or BLOCK_CHARACTERS):
            check_size(total := total + size)
            yield block
            block, size = [], 0
    if block:
        yield block


def usual_width(rows: list[list[str]]) -> int:
    """That of most rows of numbers. A header has a vote too, and a tie goes to the later row."""
    data = [row for row in reversed(rows) if len(row) > 1 and any(map(is_numeric, row))]
    if 4 * len(data) < len(rows):
        return len(rows[-1])
    widths = Counter(map(len, data))
    widths.update(len(row) for row in rows if row not in data and len(row) in widths)
    return widths.most_common()[0][0]


def find_header(rows: list[list[str]], width: int) -> tuple[tuple[str, ...], int]:
    """The columns' names, if any, and the first row of data. Titles above them are skipped."""
    body = [row for row in rows[len(rows) // 2 :] if len(row) == width]
    numeric = [i for i in range(width) if 2 * sum(is_numeric(r[i]) for r in body) > len(body)]
    names: tuple[str, ...] = ()
    for index, row in enumerate(rows):
        filled = [cell for cell in row if cell]
        if len(row) == width and is_header(row, numeric, body, is_first=not names):
            names = (row[0].lstrip("# "), *row[1:])
        elif len(filled) > 1 and row[0] == "#" and len(row) == width + 1:  # numpy.savetxt's
            names = tuple(row[1:])
        elif 2 * sum(map(is_numeric, filled)) >= len(numeric) and not row[0].startswith("#"):
            return names, index
        elif names or (2 * sum(map(is_numeric, filled)) > len(filled) > 0):
            return names, index  # a faulty row, to be reported as one
        elif len(row) == width - 1 and len(filled) > 2:  # R gives its row names no heading
            names = ("", *row)
    return names, len(rows)


def is_header(row: list[str], numeric: list[int], body: list[list[str]], is_first: bool) -> bool:
    headings = [i for i, cell in enumerate(row) if cell.lower() in chain(*LABEL_NAMES[:2])]
    if is_first and any(all(r is row or r[i] != row[i] for r in body) for i in headings):
        return True
    words = sum(not is_numeric(row[i]) and row[i].lower() not in MISSING for i in numeric)
    if 2 * words > len(numeric):
        return True
    # pandas numbers the columns that have no names.
    counted = [int(cell) for cell in row if cell.isdecimal()]
    counts_up = len(counted) > 2 and counted[0] <= 1 and (np.diff(counted) != 1).sum() <= 1
    if not (is_first and counts_up and len(counted) >= len(row) - 2):
        return False
    has_fractions = any(not r[i].isdecimal() for r in body for i in numeric if row[i].isdecimal())
    is_exact = counted == list(range(len(counted)))
    return len(counted) >= 16 or (is_exact and (has_fractions or words > 0 or not row[0]))
