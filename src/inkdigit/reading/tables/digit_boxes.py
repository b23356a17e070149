"""Boxes that take one digit each, and together hold one number."""

from collections.abc import Iterator
from itertools import groupby
from math import prod

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.recognition.decoding import likeliest
from inkdigit.reading.recognition.evidence import doubted
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.reading.tables.grid import Grid
from inkdigit.reading.writing import Writing, around

WIDEST = 3.0  # heights of the writing; a wider cell was meant for more than one digit
UNEVEN = 1.35  # times; boxes of one number differ in width by less


def with_boxes_joined(grid: Grid, is_ruled: Array, height: float) -> Grid:
    """Columns of marks look the same, but each of those has a heading of its own."""
    xs, cells = list(grid.xs), grid.cells
    for first, end in reversed(list(runs(grid, height))):
        is_spanned = ~is_ruled[:, first + 1 : end].any(axis=1)
        rows = [grid.row(row)[first:end] for row in np.flatnonzero(~is_spanned)]
        has_heading = any(any(grid.row(row)[first:end]) for row in np.flatnonzero(is_spanned))
        is_shared = grid.shape[0] == 1 or has_heading
        if is_shared and all(map(is_one_digit, (cell for row in rows for cell in row))):
            joined: dict[tuple[int, int], list[Writing]] = {}
            for (row, column), cell in cells.items():
                place = column if column < first else max(first, column - (end - first - 1))
                joined.setdefault((row, place), []).extend(cell)
            for row in np.flatnonzero(~is_spanned).tolist():
                if (row, first) in joined:
                    joined[row, first] = [one_number(grid.row(row)[first:end])]
            xs[first + 1 : end], cells = [], joined
    return Grid(xs, grid.ys, cells)


def runs(grid: Grid, height: float) -> Iterator[tuple[int, int]]:
    """The first and the end of each run of narrow columns of one width."""
    widths = np.diff(grid.xs)
    is_alike = (np.abs(np.diff(np.log(widths))) < np.log(UNEVEN)) & (widths[1:] < WIDEST * height)
    for is_run, pairs in groupby(range(len(is_alike)), key=is_alike.__getitem__):
        if is_run:
            indices = list(pairs)
            yield indices[0], indices[-1] + 2


def is_one_digit(cell: list[Writing]) -> bool:
    """Or no digit. Print and words are headings."""
    return (
        all(not (each.entry.printed > 0.9 or len(each.text) > 2 or each.parts) for each in cell)
        and sum(len(each.text) for each in cell if each.is_number) <= 1
    )


def one_number(boxes: list[list[Writing]]) -> Writing:
    """Empty boxes and filler before the digits are passed over. Among them, they cast doubt."""
    entry = around([each.entry for box in boxes for each in box])
    digits = [next((each for each in box if each.is_number), None) for box in boxes]
    inked = [index for index, digit in enumerate(digits) if digit]
    rest = [each for box in boxes for each in box if not each.is_number]
    no_digit = prod(likeliest(each.hypotheses)[1] for each in rest)
    if not inked:
        return Writing(entry, {NOT_A_NUMBER: no_digit})
    hypotheses = {"": no_digit}
    for digit in filter(None, digits):
        grown = {
            a + b: p * q
            for a, p in hypotheses.items()
            for b, q in digit.hypotheses.items()
            if b.isdigit()
        }
        hypotheses = dict(sorted(grown.items(), key=lambda pair: -pair[1])[:8])
    has_gap = len(inked) <= inked[-1] - inked[0] or any(boxes[inked[-1] + 1 :])
    return Writing(entry, doubted(hypotheses) if has_gap else hypotheses)
