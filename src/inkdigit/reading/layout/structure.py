"""Finding a sheet's tables. Rules come first, and alignment supplies the ones that are missing."""

from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

import numpy as np

from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.layout.aligned import aligned_grids
from inkdigit.reading.layout.crossings import (
    in_own_cells,
    with_overshoots_doubted,
    without_false_rules,
)
from inkdigit.reading.layout.grid import Grid, Place
from inkdigit.reading.layout.lines import edges_between, in_lines, in_rows
from inkdigit.reading.layout.linking import with_digits_joined
from inkdigit.reading.layout.parts import with_next_rows, with_parts_joined
from inkdigit.reading.layout.ruled import Frame, covered, find_frames
from inkdigit.reading.layout.thresholds import (
    FEWEST_IN_LIST,
    LEAST_GUTTER,
    MOST_CROWDED,
    MOST_OVERSHOOT,
    MOST_STRADDLING,
    THINNEST_CELL,
)


def find_tables(sheet: Sheet, boxes: list[TextBox]) -> tuple[list[Grid], list[TextBox]]:
    """The tables from the top down, and the writing that is in none."""
    grids, free = [], dict.fromkeys(boxes)
    frames = find_frames(sheet.horizontal, sheet.vertical, sheet.height)
    # A small table may stand inside the frame of a whole form.
    for frame in sorted(frames, key=lambda f: (f.xs[-1] - f.xs[0]) * (f.ys[-1] - f.ys[0])):
        grid = Grid.of(frame.xs, frame.ys, free)
        claimed, grid = grid.boxes, with_digits_joined(grid)
        if not is_respected(grid, sheet.height):
            continue
        frame = without_false_rules(frame, grid)
        parts = [part for box in grid.boxes for part in in_own_cells(box, frame)]
        grid = with_overshoots_doubted(Grid.of(frame.xs, frame.ys, parts), frame, sheet.height)
        # One ruled row or column may be part of a table that alignment will show.
        is_table = min(grid.shape) > 1 or (
            len(grid.cells) > 1
            and (frame.is_closed or grid.shape[1] > 2)
            and any(box.is_number for box in claimed)
        )
        for box in claimed:
            del free[box]
        if is_table:
            grid = with_rows_split(with_columns_split(grid, sheet.height), sheet.height)
            grids.append(without_slivers(grid, sheet, frame))
        else:
            free |= dict.fromkeys(grid.boxes)
    for grid in aligned_grids(list(free), sheet.height):
        grids.append(grid)
        for box in grid.boxes:
            del free[box]
    grids = [with_next_rows(grid, free) for grid in with_parts_joined(grids, sheet.height)]
    for grid in grids:  # or its cell would be given as empty
        for place, boxes in Grid.of(grid.xs, grid.ys, free).cells.items():
            grid.cells.setdefault(place, []).extend(boxes)
            for box in boxes:
                del free[box]
    return sorted(grids, key=lambda grid: (grid.ys[0], grid.xs[0])), list(free)


def without_slivers(grid: Grid, sheet: Sheet, frame: Frame) -> Grid:
    """Less the empty rows and columns that nobody could write in, and empty open sides.

    The edge of the paper may close a side, but the rows' rules stop short of it.
    """
    rows, columns = ({place[axis] for place in grid.cells} for axis in (0, 1))
    open_ends = [end for end in (0, -1) if not frame.is_whole[end]]
    rules = [line for line in sheet.horizontal if frame.ys[0] <= line.level <= frame.ys[-1]]
    counts = covered(rules, np.array(grid.xs[:-1]), np.array(grid.xs[1:]))
    is_margin = counts < np.median(counts) / 2
    open_sides = [side for side in (0, -1) if is_margin[side] or not frame.is_ruled[:, side].any()]

    def kept(edges: list[float], used: set[int], dropped: list[int]) -> list[int]:
        sizes = np.diff(edges)
        is_roomy = sizes > min(THINNEST_CELL * sheet.height, np.median(sizes) / 1.5)
        is_roomy[dropped] = False
        return [index for index in range(len(sizes)) if index in used or is_roomy[index]]

    down, across = kept(grid.ys, rows, open_ends), kept(grid.xs, columns, open_sides)
    cells = {
        (bisect(down, r) - 1, bisect(across, c) - 1): cell for (r, c), cell in grid.cells.items()
    }
    xs = [*(grid.xs[column] for column in across), grid.xs[across[-1] + 1]]
    return Grid(xs, [*(grid.ys[row] for row in down), grid.ys[down[-1] + 1]], cells)


def is_respected(grid: Grid, height: float) -> bool:
    """Whether the writing keeps to the cells: on squared paper, or beside a margin, it does not."""
    numbers = {place: [w for w in cell if w.is_number] for place, cell in grid.cells.items()}
    numbers = {place: cell for place, cell in numbers.items() if cell}
    if not numbers:
        return bool(grid.cells)
    crowded = straddling = 0
    for (_, column), cell in numbers.items():
        crowded += (
            sum(len(line) > 1 and bool(gaps_in(line, height)) for line in in_lines(cell))
            > len(in_lines(cell)) / 2
        )
        left, right = (
            grid.xs[column] - MOST_OVERSHOOT * height,
            grid.xs[column + 1] + MOST_OVERSHOOT * height,
        )
        straddling += any(w.left < left or w.right > right for w in cell)
    return crowded <= MOST_CROWDED * len(numbers) and straddling <= MOST_STRADDLING * len(numbers)


def gaps_in(line: list[TextBox], height: float) -> list[tuple[float, float]]:
    """The wide gaps of a line that have a number on one side, and no mere mark on the other."""
    pairs = pairwise(each for each in line if each.text)
    return [
        (a.right, b.left)
        for a, b in pairs
        if (a.is_number or b.is_number) and b.left - a.right > LEAST_GUTTER * height
    ]


def with_columns_split(grid: Grid, height: float) -> Grid:
    """A gap that most lines of a column share is a rule that was not drawn, or not seen."""
    xs = list(grid.xs)
    for column in range(grid.shape[1]):
        lines = [line for cell in grid.column(column) for line in in_lines(cell)]
        words = [each for line in lines for each in line if each.is_words]
        lines = [line for line in lines if any(each.is_number for each in line)]
        gaps = [gap for line in lines for gap in gaps_in(line, height)]
        found = [each for line in lines for each in line if each.is_number]
        xs += [
            x
            for x in gutters(gaps, max(len(lines) / 2, 2))
            if crossing(found, x) < len(lines) / 3 and crossing(words, x) < len(lines)
        ]
    return grid if len(xs) == len(grid.xs) else Grid.of(sorted(xs), grid.ys, grid.boxes)


def crossing(boxes: list[TextBox], x: float) -> int:
    return sum(box.left < x < box.right for box in boxes)


def gutters(gaps: list[tuple[float, float]], fewest: float) -> Iterator[float]:
    while gaps:
        starts, ends = np.array(gaps).T
        counts = ((starts <= starts[:, None]) & (starts[:, None] < ends)).sum(axis=1)
        if counts.max() < fewest:
            return
        place = starts[counts.argmax()]
        yield (place + median(end for start, end in gaps if start <= place < end)) / 2
        gaps = [(start, end) for start, end in gaps if not start <= place < end]


def with_rows_split(grid: Grid, height: float) -> Grid:
    """Numbers that stand one under another, with lines beside them too, are rows of their own."""
    ys, cells = grid.ys[:1], dict[Place, list[TextBox]]()
    for index, bottom in enumerate(grid.ys[1:]):
        row = grid.row(index)
        depths = [len(in_lines(w for w in cell if w.is_number)) for cell in row]
        stacks = sum(len(in_lines(w for w in cell if w.text)) > 1 for cell in row)
        is_split = sum(depth > 1 for depth in depths) > 1 or max(depths) >= FEWEST_IN_LIST + (
            stacks < 2
        )
        is_split |= stacks > len(row) / 2 and sum(map(bool, depths)) > 1  # under their headings
        parts = in_rows(row, height) if is_split else [dict(enumerate(row))]
        for offset, part in enumerate(parts):
            cells |= {(len(ys) - 1 + offset, column): cell for column, cell in part.items() if cell}
        ys += [*(edges_between(parts) if is_split else ()), bottom]
    return Grid(grid.xs, ys, cells)
