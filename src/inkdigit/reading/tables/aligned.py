"""Tables without rules: numbers that stand in columns. Lengths are in heights of the writing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from inkdigit.reading.tables.grid import Grid
from inkdigit.reading.tables.lines import LEVEL, edges_between, in_lines, in_rows, row_level
from inkdigit.reading.writing import Writing

LONGEST_SKIP = 7  # down a column, from one number to the next
STRAY = 1.5  # how far beside its column a number may stand, where its cell is empty
PROSE_GAP = 1.0  # a number this close after a word is part of a sentence
PROSE_WIDTH = 4  # an entry that is this much wider than a column runs across it
NEAR = 0.25  # entries that miss each other by less stand under one another
FURTHEST_HEADER = 1.7  # rows above the first
FEWEST = 3  # numbers in a table
LEAST_FILLED = 0.4  # of the rows, by a column that has only words


@dataclass
class Column:
    writings: list[Writing]

    def __post_init__(self) -> None:
        entries = [writing.entry for writing in self.writings]
        self.left, self.right = median(e.left for e in entries), median(e.right for e in entries)
        self.top, self.bottom = min(e.top for e in entries), max(e.bottom for e in entries)

    def distance(self, left: float, right: float) -> float:
        """Negative where they overlap."""
        return max(self.left, left) - min(self.right, right)


def aligned_grids(writings: list[Writing], height: float) -> Iterator[Grid]:
    """The largest first, so that it has the first claim on the words around it."""
    numbers = [each for each in writings if each.is_likely_number]
    free = dict.fromkeys(writings)
    for block in sorted(blocks(chains(numbers, writings, height)), key=len, reverse=True):
        block = [
            Column(own) for column in block if (own := [w for w in column.writings if w in free])
        ]
        if block and (grid := grid_of(block, list(free), height)):
            for writing in grid.writings:
                del free[writing]
            yield grid


def chains(numbers: list[Writing], everything: list[Writing], height: float) -> list[Column]:
    """Each number is linked to the nearest one under it, unless a line of prose lies between."""
    boxes = np.array([(w.entry.left, w.entry.y, w.entry.right) for w in everything]).reshape(-1, 3)
    order = np.argsort(boxes[:, 1])
    left, y, right = boxes[order].T
    chain_of = {writing: [writing] for writing in numbers}
    taken = set()
    for writing in sorted(numbers, key=lambda each: each.entry.y):
        entry = writing.entry
        near = slice(*np.searchsorted(y, entry.y + height * np.array([LEVEL, LONGEST_SKIP])))
        overlap = np.minimum(right[near], entry.right) - np.maximum(left[near], entry.left)
        for index in order[near][overlap > -NEAR * height]:
            below = everything[index]
            if below.entry.width > entry.width + PROSE_WIDTH * height:
                break
            if below in chain_of:
                if below not in taken:
                    taken.add(below)
                    chain_of[writing].append(below)
                    chain_of[below] = chain_of[writing]
                break
    return [
        Column(chain) for chain in {id(c): c for c in chain_of.values()}.values() if len(chain) > 1
    ]


def blocks(columns: list[Column]) -> list[list[Column]]:
    """Columns that run side by side."""
    found: list[list[Column]] = []
    for column in sorted(columns, key=lambda column: column.top - column.bottom):
        for block in found:
            shared = min(block[0].bottom, column.bottom) - max(block[0].top, column.top)
            if shared > (column.bottom - column.top) / 2:
                block.append(column)
                break
        else:
            found.append([column])
    return found


def merged(columns: list[Column]) -> list[Column]:
    """From the left, with those that stand under one another as one."""
    found: list[Column] = []
    for column in sorted(columns, key=lambda column: -len(column.writings)):
        for index, other in enumerate(found):
            if other.distance(column.left, column.right) < 0:
                found[index] = Column(other.writings + column.writings)
                break
        else:
            found.append(column)
    return sorted(found, key=lambda column: column.left)


def grid_of(block: list[Column], others: list[Writing], height: float) -> Grid | None:
    columns = merged(block)
    own = {writing for column in columns for writing in column.writings}
    if len(own) < FEWEST:
        return None
    rows = in_rows([column.writings for column in columns], height)
    levels = list(map(row_level, rows))
    pitch = median([b - a for a, b in pairwise(levels)] or [2 * height])
    others = [writing for writing in others if writing not in own]
    beside = [w for w in others if levels[0] - pitch / 2 < w.entry.y < levels[-1] + pitch / 2]
    if is_prose(own, beside, height):
        return None
    columns = with_neighbours(columns, beside, levels, height)
    own = {writing for column in columns for writing in column.writings}
    for side, level in (-1, levels[0]), (1, levels[-1]):
        extend(columns, [w for w in others if w not in own], level, side * pitch, height)
    rows = in_rows([column.writings for column in columns], height)
    entries = [writing.entry for column in columns for writing in column.writings]
    walls = [(a.right + b.left) / 2 for a, b in pairwise(columns)]
    xs = [
        min(e.left for e in entries) - height / 2,
        *walls,
        max(e.right for e in entries) + height / 2,
    ]
    ys = [
        min(e.top for e in entries) - height / 4,
        *edges_between(rows),
        max(e.bottom for e in entries) + height / 4,
    ]
    return Grid(xs, ys, {(r, c): cell for r, row in enumerate(rows) for c, cell in row.items()})


def is_prose(numbers: set[Writing], beside: list[Writing], height: float) -> bool:
    """Numbers in sentences stand under one another only by chance."""
    count = sum(bool(number.parts) and number.has_letters for number in numbers)
    for line in in_lines([*numbers, *(each for each in beside if each.has_letters)]):
        for a, b in pairwise(line):
            count += (
                b in numbers
                and a not in numbers
                and b.entry.left - a.entry.right < PROSE_GAP * height
            )
    return count > len(numbers) / 2


def with_neighbours(
    columns: list[Column], beside: list[Writing], levels: list[float], height: float
) -> list[Column]:
    """What else lies in the table's rows joins its columns, or makes columns of its own."""
    rest, extra = [], defaultdict(list)
    for writing in beside:
        entry = writing.entry
        distances = [column.distance(entry.left, entry.right) for column in columns]
        index = int(np.argmin(distances))
        is_free = all(
            abs(other.entry.y - entry.y) > LEVEL * height for other in columns[index].writings
        )
        if distances[index] < (STRAY * height if is_free and writing.is_number else NEAR * height):
            extra[index].append(writing)
        elif min(abs(entry.y - level) for level in levels) < LEVEL * height:
            rest.append(Column([writing]))
    for index, writings in extra.items():
        columns[index].writings.extend(writings)

    def is_wanted(column: Column) -> bool:
        is_among = columns[0].left < column.left < columns[-1].right
        if any(writing.is_likely_number for writing in column.writings):
            return is_among or len(levels) < 2 * FEWEST or len(column.writings) > 1
        return len(column.writings) >= max(LEAST_FILLED * len(levels), 2)

    return sorted(columns + list(filter(is_wanted, merged(rest))), key=lambda column: column.left)


def extend(
    columns: list[Column], others: list[Writing], level: float, pitch: float, height: float
) -> None:
    """Take in the line past the last one if it keeps to the columns, as a header does."""
    left, right = columns[0].left, columns[-1].right
    near = [
        writing
        for writing in others
        if 0.5 < (writing.entry.y - level) / pitch < FURTHEST_HEADER
        and writing.entry.right > left
        and writing.entry.left < right
    ]
    if not near:
        return
    line = in_lines(near)[0 if pitch > 0 else -1]
    distances = np.array([[c.distance(w.entry.left, w.entry.right) for c in columns] for w in line])
    places = distances.argmin(axis=1)
    fits = ((distances < 0).sum(axis=1) <= 1) & (distances.min(axis=1) < STRAY * height)
    if fits.all() and (len(set(places)) > len(columns) / 2 or all(w.is_number for w in line)):
        for writing, place in zip(line, places, strict=True):
            columns[place].writings.append(writing)
