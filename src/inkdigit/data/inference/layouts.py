"""Runs of columns that belong together: pixels named by their place, and one-hot labels."""

import re

import numpy as np

from inkdigit.data.formats.table import DataTable
from inkdigit.data.images.pixels import SMALLEST_SIDE, spread, square_side

NUMBER = re.compile(r"\d+")
PIXEL_NAME = re.compile(r"(pix(el)?|px)[ _.]?#")
GRID_NAME = re.compile(
    r"#x#|(pix(el)?|px?)[ _.]?#\W?[_x]?#|(r|row|y|c|col|x)_?#[ _.]?(c|col|x|r|row|y)_?#"
)
COLUMN_FIRST = ("c", "x")
LABEL_STEM = re.compile(r"((label|target|class|digit)[ _.]|y_?(?=\d+$))")
MOST_ONE_HOT = 300  # columns


def in_named_order(
    table: DataTable, columns: list[int], notes: list[str]
) -> tuple[list[int], tuple[int, ...]]:
    """Pixel columns in the order that their names give, and the image's shape if they give it.

    Programs that sort columns put pixel10 before pixel2.
    """
    patterns = {NUMBER.sub("#", table.names[i].casefold()) for i in columns}
    pattern = patterns.pop()
    if patterns or not (PIXEL_NAME.fullmatch(pattern) or len(columns) >= SMALLEST_SIDE**2):
        return columns, ()
    places = {i: [*map(int, NUMBER.findall(table.names[i]))] for i in columns}
    grid: tuple[int, ...] = ()
    if GRID_NAME.fullmatch(pattern):
        places = {i: p[::-1] if pattern.startswith(COLUMN_FIRST) else p for i, p in places.items()}
        sides = tuple(len(set(axis)) for axis in zip(*places.values(), strict=True))
        grid = sides if np.prod(sides) == len(columns) else ()
    ordered = sorted(columns, key=places.__getitem__)
    if ordered != columns:
        notes.append("Put the columns in the order of the numbers in their names.")
    return ordered, grid


def one_hot_columns(
    table: DataTable, columns: list[int], shape: tuple[int, ...] | None
) -> list[int]:
    """A run at either end with a single 1 in each row, if it must be the labels.

    Features are coded that way too, so the run must be named as labels are, or leave just the
    number of columns that a model takes or that make a square image.
    """
    inputs, is_table = shape and np.prod(shape), shape is not None and len(shape) == 1
    if len(columns) == inputs or square_side(len(columns) - 1):
        return []
    rows = spread(len(table))
    for inward in columns[::-1], columns:
        total = np.zeros(len(rows))
        for count, index in enumerate(inward[: min(MOST_ONE_HOT, len(inward) - 1)], 1):
            column = table.columns[index][rows]
            if column.dtype.kind not in "biuf" or not np.isin(column, (0, 1)).all():
                break
            if (total := total + column).max() > 1:
                break
            run, left = sorted(inward[:count]), len(columns) - count
            is_named = table.names and all(LABEL_STEM.match(table.names[i].lower()) for i in run)
            leaves_inputs = left == inputs or (square_side(left) and not is_table)
            if count > 1 and total.all() and (is_named or leaves_inputs):
                return run
    return []
