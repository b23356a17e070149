"""A table is found in parts where a fold divides it, or where only some of its rules show."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise, permutations
from statistics import fmean, median

import numpy as np

from inkdigit.reading.detection import TextBox
from inkdigit.reading.layout.grid import Grid, Place
from inkdigit.reading.layout.thresholds import (
    FEWEST_SHARED,
    MOST_ROW_MISMATCH,
    NEARLY_ALL,
    WIDEST_GUTTER,
)


def with_parts_joined(grids: list[Grid], height: float) -> list[Grid]:
    for main, part in permutations(grids, 2):
        if main.shape[0] >= part.shape[0] and continues(main, part, height):
            whole = joined(main, part)
        elif cells := gaps_filled(main, part):
            whole = Grid(main.xs, main.ys, main.cells | cells)
        else:
            continue
        others = [grid for grid in grids if grid is not main and grid is not part]
        return with_parts_joined([*others, whole], height)
    return grids


def with_next_rows(grid: Grid, free: Collection[TextBox]) -> Grid:
    """A table goes on past its last rule for as long as the lines there are filled as it is."""
    rows = Counter(
        row for (row, _), cell in grid.cells.items() if any(box.is_written_number for box in cell)
    )
    pitch, ys = float(np.median(np.diff(grid.ys))), [*grid.ys]
    entries = [box for box in free if box.is_written_number]

    def is_filled(top: float, bottom: float) -> bool:
        return len(Grid.of(grid.xs, [top, bottom], entries).cells) > median(rows.values()) / 2

    while rows[0] and is_filled(ys[0] - pitch, ys[0]):
        ys.insert(0, ys[0] - pitch)
    above = len(ys) - len(grid.ys)
    while rows[grid.shape[0] - 1] and is_filled(ys[-1], ys[-1] + pitch):
        ys.append(ys[-1] + pitch)
    return Grid(grid.xs, ys, {(r + above, c): cell for (r, c), cell in grid.cells.items()})


def gaps_filled(main: Grid, part: Grid) -> dict[Place, list[TextBox]]:
    """The main table's empty cells that hold the part's writing, if each piece has one to itself.

    Scraps of squared paper may rule off a few cells, which would else be given as empty.
    """
    cells = Grid.of(main.xs, main.ys, part.boxes).cells
    return cells if len(cells.keys() - main.cells.keys()) == len(part.boxes) else {}


def continues(main: Grid, part: Grid, height: float) -> bool:
    """Whether the part lies beside the main table or within it, and has its rows."""
    if max(main.xs[0], part.xs[0]) - min(main.xs[-1], part.xs[-1]) > WIDEST_GUTTER * height:
        return False
    middles, own = (np.convolve(grid.ys, [0.5, 0.5], "valid") for grid in (main, part))
    shared = (abs(own[:, None] - middles) < MOST_ROW_MISMATCH * np.diff(main.ys)).any(axis=0).sum()
    return bool(shared >= max(FEWEST_SHARED, NEARLY_ALL * len(own)))


def joined(main: Grid, part: Grid) -> Grid:
    """Where both have columns, those of the narrower hold. The gutter makes no column."""
    inner, outer = sorted((main, part), key=lambda grid: grid.xs[-1] - grid.xs[0])
    middles = [
        fmean([box.x for cell in outer.column(index) for box in cell] or sides)
        for index, sides in enumerate(pairwise(outer.xs))
    ]
    before = [x for x, middle in zip(outer.xs, middles, strict=False) if middle < inner.xs[0]]
    after = [x for x, middle in zip(outer.xs[1:], middles, strict=True) if middle > inner.xs[-1]]
    xs = [*before, *inner.xs, *after]
    xs[0], xs[-1] = min(xs[0], outer.xs[0]), max(xs[-1], outer.xs[-1])
    ys = [min(main.ys[0], part.ys[0]), *main.ys[1:-1], max(main.ys[-1], part.ys[-1])]
    return Grid.of(xs, ys, main.boxes + part.boxes)
