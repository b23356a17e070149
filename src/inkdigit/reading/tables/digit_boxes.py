"""Boxes that take one digit each, and together hold one number."""

from collections.abc import Iterator
from itertools import dropwhile, groupby, pairwise
from math import prod

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.recognition.decoding import BEAM, is_number, likeliest
from inkdigit.reading.recognition.evidence import doubted
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.reading.tables.grid import Grid
from inkdigit.reading.writing import Writing, around

WIDEST = 3.0  # heights of the writing; a wider cell was meant for more than one digit
EVEN_ROWS = 1.15  # times; the rows of one table differ in height by less
MOSTLY = 0.7  # of the boxes
UNEVEN = 1.35  # times; boxes of one number differ in width by less


def with_boxes_joined(grid: Grid, is_ruled: Array, height: float) -> Grid:
    """Columns of marks look the same, but each of those has a heading of its own."""
    xs, cells = list(grid.xs), grid.cells
    for first, end in reversed(list(runs(grid, height))):
        is_spanned = ~is_ruled[:, first + 1 : end].any(axis=1)
        rows = [grid.row(row)[first:end] for row in np.flatnonzero(~is_spanned).tolist()]
        above = int(is_spanned.argmin()) - 1  # the row just over the boxes
        has_heading = above >= 0 and is_ruled[above, first] and any(grid.row(above)[first:end])
        is_strip = (
            all(not any(a) or not any(b) for a, b in pairwise(rows))
            and end - first == grid.shape[1]
        )
        if (has_heading or grid.shape[0] == 1 or (is_strip and is_spaced(grid))) and are_boxes(
            rows
        ):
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


def is_spaced(grid: Grid) -> bool:
    """Whether every second row is a gap between two strips of boxes."""
    heights = np.diff(grid.ys)
    return bool(len(heights) % 2 and (np.abs(np.diff(np.log(heights))) > np.log(EVEN_ROWS)).all())


def are_boxes(rows: list[list[list[Writing]]]) -> bool:
    """Whether they hold single digits, and no row of them is a row of headings."""
    for row in rows:
        labels = [
            any(w.entry.is_printed or (w.has_letters and not w.is_number) for w in cell)
            for cell in row
        ]
        if len(rows) > 1 and sum(labels) > (1 - MOSTLY) * max(sum(map(bool, row)), 3):
            return False
        texts = ["".join(each.text for each in cell) for cell in row]
        if len(rows) > 1 and len(row) > 2 and texts == [str(n + 1) for n in range(len(row))]:
            return False
    # Filler may stand before the digits. Ticks and dashes after them make these columns of marks.
    cells = (cell for row in rows for cell in dropwhile(lambda c: not digits_in(c), row) if cell)
    lengths = list(map(digits_in, cells))
    return lengths.count(1) > MOSTLY * len(lengths)


def digits_in(cell: list[Writing]) -> int:
    return sum(len(each.text) for each in cell if each.is_likely_number)


def one_number(boxes: list[list[Writing]]) -> Writing:
    """Empty boxes and filler before the digits are passed over. Among them, they cast doubt."""
    entry = around([each.entry for box in boxes for each in box])
    boxes = [[each for each in box if not each.entry.is_faint] or box for box in boxes]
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
            if is_number(b)
        }
        hypotheses = dict(sorted(grown.items(), key=lambda pair: -pair[1])[:BEAM])
    has_gap = len(inked) <= inked[-1] - inked[0] or any(boxes[inked[-1] + 1 :])
    is_crowded = any(sum(len(each.text) for each in box if each.is_number) > 1 for box in boxes)
    return Writing(entry, doubted(hypotheses) if has_gap or is_crowded else hypotheses)
