"""Tables without rules: numbers that stand in columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from inkdigit.reading.detection import TextBox
from inkdigit.reading.detection.text import around
from inkdigit.reading.layout.grid import Grid
from inkdigit.reading.layout.lines import edges_between, in_lines, in_rows, level_of, row_level
from inkdigit.reading.layout.thresholds import (
    COLUMN_TOLERANCE,
    FEWEST_NUMBERS,
    FURTHEST_HEADER,
    LEAST_FILLED,
    LONGEST_SKIP,
    MOST_COLUMN_OFFSET,
    MOST_LINE_OFFSET,
    PROSE_GAP,
    PROSE_WIDTH,
    SECTION_GAP,
)


@dataclass
class AlignedColumn:
    boxes: list[TextBox]

    def __post_init__(self) -> None:
        found = self.boxes
        self.left, self.right = median(e.left for e in found), median(e.right for e in found)
        self.top, self.bottom = min(e.top for e in found), max(e.bottom for e in found)

    def distance(self, left: float, right: float) -> float:
        """Negative where they overlap."""
        return max(self.left, left) - min(self.right, right)


def aligned_grids(boxes: list[TextBox], height: float) -> Iterator[Grid]:
    """The largest first, so that it has the first claim on the words around it."""
    numbers = [each for each in boxes if each.is_number]
    free = dict.fromkeys(boxes)
    found = (
        columns_of(section, boxes, height)
        for block in blocks(columns_of(numbers, boxes, height))
        for section in sections([box for column in block for box in column.boxes], boxes)
    )
    for block in sorted(found, key=len, reverse=True):
        block = [
            AlignedColumn(own)
            for column in block
            if (own := [w for w in column.boxes if w in free])
        ]
        if block and (grid := grid_of(block, list(free), height)):
            for box in grid.boxes:
                del free[box]
            yield grid


def columns_of(
    numbers: list[TextBox], everything: list[TextBox], height: float
) -> list[AlignedColumn]:
    """Each number is linked to the nearest one under it, unless a line of prose lies between."""
    boxes = np.array([(w.left, w.y, w.right) for w in everything]).reshape(-1, 3)
    order = np.argsort(boxes[:, 1])
    left, y, right = boxes[order].T
    column_of = {box: [box] for box in numbers}
    taken = set()
    for box in sorted(numbers, key=lambda each: each.y):
        near = slice(
            *np.searchsorted(y, box.y + height * np.array([MOST_LINE_OFFSET, LONGEST_SKIP]))
        )
        overlap = np.minimum(right[near], box.right) - np.maximum(left[near], box.left)
        for index in order[near][overlap > -COLUMN_TOLERANCE * height]:
            below = everything[index]
            if below.width > box.width + PROSE_WIDTH * height:
                break
            if below in column_of:
                if below not in taken:
                    taken.add(below)
                    column_of[box].append(below)
                    column_of[below] = column_of[box]
                break
    return [
        AlignedColumn(own)
        for own in {id(c): c for c in column_of.values()}.values()
        if len(own) > 1
    ]


def blocks(columns: list[AlignedColumn]) -> list[list[AlignedColumn]]:
    """Columns that run side by side."""
    found: list[list[AlignedColumn]] = []
    for column in sorted(columns, key=lambda column: column.top - column.bottom):
        for block in found:
            shared = min(block[0].bottom, column.bottom) - max(block[0].top, column.top)
            if shared > (column.bottom - column.top) / 2:
                block.append(column)
                break
        else:
            found.append([column])
    return found


def sections(numbers: list[TextBox], everything: list[TextBox]) -> list[list[TextBox]]:
    """A wide gap with a heading in it starts another table, whose columns may differ."""
    lines, whole = in_lines(numbers), around(numbers)
    usual = median(map(len, lines))
    full = [line for line in lines if len(line) > usual / 2]  # a heading may hold a number too
    levels = list(map(level_of, full))
    pitch = median(np.diff(levels).tolist() or [0])
    words = [box.y for box in everything if box.is_words and whole.left < box.x < whole.right]
    edges = [-np.inf]
    for line, (above, below) in zip(full[1:], pairwise(levels), strict=True):
        start, end = above + pitch / 2, below - pitch / 2
        is_apart = below - above > SECTION_GAP * max(pitch, line[0].height)
        if is_apart and any(start < y < end for y in words):
            edges += start, end
    spans = zip(edges[::2], [*edges[1::2], np.inf], strict=True)
    return [[b for line in lines if top < level_of(line) < end for b in line] for top, end in spans]


def merged(columns: list[AlignedColumn]) -> list[AlignedColumn]:
    """From the left, with those that stand under one another as one."""
    found: list[AlignedColumn] = []
    for column in sorted(columns, key=lambda column: -len(column.boxes)):
        for index, other in enumerate(found):
            if other.distance(column.left, column.right) < 0:
                found[index] = AlignedColumn(other.boxes + column.boxes)
                break
        else:
            found.append(column)
    return sorted(found, key=lambda column: column.left)


def grid_of(block: list[AlignedColumn], others: list[TextBox], height: float) -> Grid | None:
    columns = merged(block)
    own = {box for column in columns for box in column.boxes}
    if len(own) < FEWEST_NUMBERS:
        return None
    rows = in_rows([column.boxes for column in columns], height)
    levels = list(map(row_level, rows))
    pitch = median([b - a for a, b in pairwise(levels)] or [2 * height])
    others = [box for box in others if box not in own]
    beside = [w for w in others if levels[0] - pitch / 2 < w.y < levels[-1] + pitch / 2]
    if is_prose(own, beside, height):
        return None
    columns = with_neighbours(columns, beside, levels, height)
    own = {box for column in columns for box in column.boxes}
    for side, level in (-1, levels[0]), (1, levels[-1]):
        extend(columns, [w for w in others if w not in own], level, side * pitch, height)
    rows = in_rows([column.boxes for column in columns], height)
    found = [box for column in columns for box in column.boxes]
    walls = [(a.right + b.left) / 2 for a, b in pairwise(columns)]
    xs = [
        min(e.left for e in found) - height / 2,
        *walls,
        max(e.right for e in found) + height / 2,
    ]
    ys = [
        min(e.top for e in found) - height / 4,
        *edges_between(rows),
        max(e.bottom for e in found) + height / 4,
    ]
    return Grid(xs, ys, {(r, c): cell for r, row in enumerate(rows) for c, cell in row.items()})


def is_prose(numbers: set[TextBox], beside: list[TextBox], height: float) -> bool:
    """Numbers in sentences stand under one another only by chance."""
    count = 0
    for line in in_lines([*numbers, *(each for each in beside if each.is_words)]):
        for a, b in pairwise(line):
            count += b in numbers and a not in numbers and b.left - a.right < PROSE_GAP * height
    return count > len(numbers) / 2


def with_neighbours(
    columns: list[AlignedColumn], beside: list[TextBox], levels: list[float], height: float
) -> list[AlignedColumn]:
    """What else lies in the table's rows joins its columns, or makes columns of its own."""
    rest, extra = [], defaultdict(list)
    for box in beside:
        distances = [column.distance(box.left, box.right) for column in columns]
        index = int(np.argmin(distances))
        is_free = all(
            abs(other.y - box.y) > MOST_LINE_OFFSET * height for other in columns[index].boxes
        )
        if distances[index] < (
            MOST_COLUMN_OFFSET * height if is_free and box.is_number else COLUMN_TOLERANCE * height
        ):
            extra[index].append(box)
        elif min(abs(box.y - level) for level in levels) < MOST_LINE_OFFSET * height:
            rest.append(AlignedColumn([box]))
    for index, boxes in extra.items():
        columns[index].boxes.extend(boxes)

    def is_wanted(column: AlignedColumn) -> bool:
        is_among = columns[0].left < column.left < columns[-1].right
        if any(box.is_number for box in column.boxes):
            return is_among or len(levels) < 2 * FEWEST_NUMBERS or len(column.boxes) > 1
        return len(column.boxes) >= max(LEAST_FILLED * len(levels), 2)

    return sorted(columns + list(filter(is_wanted, merged(rest))), key=lambda column: column.left)


def extend(
    columns: list[AlignedColumn], others: list[TextBox], level: float, pitch: float, height: float
) -> None:
    """Take in the line past the last one if it keeps to the columns, as a header does."""
    left, right = columns[0].left, columns[-1].right
    near = [
        box
        for box in others
        if 0.5 < (box.y - level) / pitch < FURTHEST_HEADER and box.right > left and box.left < right
    ]
    if not near:
        return
    line = in_lines(near)[0 if pitch > 0 else -1]
    distances = np.array([[c.distance(w.left, w.right) for c in columns] for w in line])
    places = distances.argmin(axis=1)
    fits = ((distances < 0).sum(axis=1) <= 1) & (
        distances.min(axis=1) < MOST_COLUMN_OFFSET * height
    )
    if fits.all() and (len(set(places)) > len(columns) / 2 or all(w.is_number for w in line)):
        for box, place in zip(line, places, strict=True):
            columns[place].boxes.append(box)
