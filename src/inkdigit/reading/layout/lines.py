"""Grouping writing into lines, which may drift as handwriting does."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from statistics import fmean, median

from inkdigit.reading.detection import TextBox
from inkdigit.reading.layout.thresholds import (
    CLOSE_ROW_SHARE,
    MOST_LINE_OFFSET,
    MOST_ROW_OFFSET,
    ROW_OFFSET_SHARE,
    SPARSE_ROW_SHARE,
)

Row = dict[int, list[TextBox]]  # by column


def in_lines(boxes: Iterable[TextBox]) -> list[list[TextBox]]:
    """From the top down, each from the left. An entry follows the line's last one."""
    lines: list[list[TextBox]] = []
    levels: list[float] = []
    for box in sorted(boxes, key=lambda each: each.left):
        place = bisect(levels, box.y)
        near = [i for i in (place - 1, place) if 0 <= i < len(lines) and follows(box, lines[i][-1])]
        if near:
            index = min(near, key=lambda i: abs(levels[i] - box.y))
            lines[index].append(box)
            levels[index] = box.y
        else:
            lines.insert(place, [box])
            levels.insert(place, box.y)
    return lines


def follows(b: TextBox, a: TextBox) -> bool:
    return abs(a.y - b.y) < MOST_LINE_OFFSET * max(a.height, b.height) and (
        b.x > a.right or abs(a.y - b.y) < b.height / 2
    )


def level_of(line: Sequence[TextBox]) -> float:
    return fmean(box.y for box in line)


def in_rows(columns: Sequence[Sequence[TextBox]], height: float) -> list[Row]:
    """Each row's writing, by column. The fullest column sets the rows, and the others follow
    their neighbours, so that rows may sag or climb across the page."""
    stacks = [in_lines(column) for column in columns]
    fullest = max(
        range(len(stacks)),
        key=lambda c: sum(w.is_number + 0.1 for line in stacks[c] for w in line[:1]),
    )
    steps = [level_of(b) - level_of(a) for a, b in pairwise(stacks[fullest])]
    reach = min(
        max(ROW_OFFSET_SHARE * median(steps or [0]), MOST_LINE_OFFSET * height),
        MOST_ROW_OFFSET * height,
    )
    rows: list[Row] = []

    def level_near(row: Row, column: int) -> float:
        outward = (c for step in range(len(stacks)) for c in {column - step, column + step})
        return fmean(level_of(row[c]) for c in islice(filter(row.__contains__, outward), 2))

    for column in sorted(range(len(stacks)), key=lambda c: abs(c - fullest)):
        rows.sort(key=lambda row: level_near(row, column))
        levels = [level_near(row, column) for row in rows]
        nearest = [closest(levels, level_of(line)) for line in stacks[column]] if rows else []
        offsets = [
            level_of(line) - levels[i] for line, i in zip(stacks[column], nearest, strict=False)
        ]
        drift = median(offsets) if len(offsets) > 2 and abs(median(offsets)) < reach else 0
        for line in stacks[column]:
            level = level_of(line) - drift
            if levels and abs(levels[index := closest(levels, level)] - level) < reach:
                rows[index].setdefault(column, []).extend(line)
            else:
                rows.append({column: list(line)})
    return without_slivers(
        sorted(rows, key=lambda row: level_near(row, fullest)), median(steps or [0])
    )


def without_slivers(rows: list[Row], pitch: float) -> list[Row]:
    """A note or a correction between two rows belongs to the nearer one."""
    usual = median(map(len, rows))
    kept = [row for row in rows if len(row) > SPARSE_ROW_SHARE * usual]
    levels = [row_level(row) for row in kept]
    for row in (row for row in rows if len(row) <= SPARSE_ROW_SHARE * usual):
        index = closest(levels, row_level(row))
        if abs(levels[index] - row_level(row)) > CLOSE_ROW_SHARE * pitch:
            kept.append(row)
            continue
        for column, cell in row.items():
            kept[index].setdefault(column, []).extend(cell)
    own = {id(row) for row in kept}
    return [row for row in rows if id(row) in own]


def row_level(row: Row) -> float:
    return median(box.y for cell in row.values() for box in cell)


def closest(levels: Sequence[float], level: float) -> int:
    place = bisect(levels, level)
    return min(
        {max(place - 1, 0), min(place, len(levels) - 1)}, key=lambda i: abs(levels[i] - level)
    )


def edges_between(rows: Sequence[Row]) -> list[float]:
    return [(a + b) / 2 for a, b in pairwise(sorted(map(row_level, rows)))]
