"""The frames of ruled tables: which rules belong together, and which part rows and columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import RulingLine
from inkdigit.reading.layout.thresholds import (
    FEWEST_ROW_RULES,
    LEAST_COLUMN_RULE,
    LEAST_MAIN_RULE,
    LEAST_OVERHANG,
    LEAST_ROW_RULE,
    MESH_STRIDE,
    MOST_NEW_RULES,
    MOST_RULE_GAP,
    NEARLY_ALL,
    OPEN_SIDE_MARGIN,
    SAME_RULE_DISTANCE,
    TALL_ROW_RATIO,
)


@dataclass(frozen=True)
class Frame:
    xs: list[float]
    ys: list[float]
    is_ruled: Array  # (rows, len(xs)): whether each edge is drawn in each row
    is_whole: Array  # (len(ys),): whether each edge is drawn across nearly all of the table

    @property
    def is_closed(self) -> bool:
        return bool(self.is_ruled[:, [0, -1]].mean() > NEARLY_ALL)


def find_frames(
    horizontal: list[RulingLine], vertical: list[RulingLine], height: float
) -> Iterator[Frame]:
    for across, down in meshes(horizontal, vertical, height):
        yield from frames_of(lines_of(across, height), lines_of(down, height), height)


def meshes(
    horizontal: list[RulingLine], vertical: list[RulingLine], height: float
) -> list[tuple[list[RulingLine], list[RulingLine]]]:
    """The horizontal and the vertical rules of each group that hangs together."""
    if not horizontal or not vertical:
        return []
    ends = [[(r.start, r.level), (r.end, r.level)] for r in horizontal]
    ends += [[(r.level, r.start), (r.level, r.end)] for r in vertical]
    points = (np.array(ends) / MESH_STRIDE).astype(np.int32)
    canvas = np.zeros(points.max(axis=(0, 1))[::-1] + 1, np.uint8)
    cv2.polylines(canvas, list(points), False, (1,))
    reach = round(MOST_RULE_GAP * height / MESH_STRIDE) + 1
    labels = cv2.connectedComponents(cv2.dilate(canvas, np.ones((reach, reach), np.uint8)))[1]
    groups: dict[int, tuple[list[RulingLine], list[RulingLine]]] = defaultdict(lambda: ([], []))
    for index, (rule, (x, y)) in enumerate(zip(horizontal + vertical, points[:, 0], strict=True)):
        groups[labels[y, x]][index >= len(horizontal)].append(rule)
    return [group for group in groups.values() if all(group)]


def lines_of(rules: list[RulingLine], height: float) -> list[list[RulingLine]]:
    """Rules that continue one another, in order of level. The longest piece comes first."""
    lines: list[list[RulingLine]] = []
    for rule in sorted(rules, key=lambda rule: rule.start - rule.end):
        line = min(lines, key=lambda line: abs(line[0].level - rule.level), default=None)
        if line and abs(line[0].level - rule.level) < SAME_RULE_DISTANCE * height:
            line.append(rule)
        else:
            lines.append([rule])
    return sorted(lines, key=lambda line: line[0].level)


def covered(line: list[RulingLine], starts: Array, ends: Array) -> Array:
    """The share of each stretch that the line is drawn along."""
    drawn = sum((np.minimum(ends, r.end) - np.maximum(starts, r.start)).clip(0) for r in line)
    return drawn / (ends - starts)


def with_open_sides(
    levels: list[float], others: list[list[RulingLine]], height: float
) -> list[float]:
    """Where the crossing lines run on past the outermost level, their ends make one more."""
    longest = max(sum(r.end - r.start for r in line) for line in others)
    long = [line for line in others if sum(r.end - r.start for r in line) > longest / 2]
    first = median(min(r.start for r in line) for line in long)
    last = median(max(r.end for r in line) for line in long)
    before, after = (
        levels[0] - first > LEAST_OVERHANG * height,
        last - levels[-1] > LEAST_OVERHANG * height,
    )
    return [
        *[first - OPEN_SIDE_MARGIN * height] * before,
        *levels,
        *[last + OPEN_SIDE_MARGIN * height] * after,
    ]


def with_room(edges: list[float], levels: list[float]) -> list[float]:
    """A hand stops its lines short, so an open row or column is nearly as wide as the others."""
    (first, *inner, last), usual = edges, NEARLY_ALL * median(np.diff(levels).tolist() or [0])
    return [
        first if first in levels else min(first, edges[1] - usual),
        *inner,
        last if last in levels else max(last, edges[-2] + usual),
    ]


def frames_of(
    across: list[list[RulingLine]], down: list[list[RulingLine]], height: float
) -> Iterator[Frame]:
    """Tables with different columns often share their rules, so a mesh may hold several."""
    ys = np.array(with_open_sides([line[0].level for line in across], down, height))
    is_ruled = np.array([covered(line, ys[:-1], ys[1:]) > 0.5 for line in down]).T
    for rows, columns in sections(is_ruled, np.diff(ys), 0, len(ys) - 1):
        top, bottom = ys[rows.start], ys[rows.stop]
        inside = [line for line in across if top <= line[0].level <= bottom]
        if len(inside) < FEWEST_ROW_RULES:
            continue
        levels = [down[column][0].level for column in columns]
        xs = with_open_sides(levels, inside, height)
        if len(xs) < 2:
            continue
        left, right = np.array(xs[:1]), np.array(xs[-1:])
        shares = {line[0].level: covered(line, left, right)[0] for line in inside}
        if max(shares.values()) < LEAST_MAIN_RULE:
            continue
        long = {level for level, share in shares.items() if share > LEAST_ROW_RULE}
        edges = np.array(sorted({top, bottom} | long))
        drawn = {down[c][0].level: covered(down[c], edges[:-1], edges[1:]) > 0.5 for c in columns}
        open_side = np.zeros(len(edges) - 1, bool)
        is_whole = np.array([shares.get(y, 0) > LEAST_MAIN_RULE for y in edges])
        is_drawn = np.array([drawn.get(x, open_side) for x in xs]).T
        yield Frame(with_room(xs, levels), with_room(edges.tolist(), [*shares]), is_drawn, is_whole)


def sections(
    is_ruled: Array, heights: Array, first: int, end: int
) -> Iterator[tuple[slice, Array]]:
    """Runs of rows that share their vertical rules, and those rules. The main table comes first."""
    rows = is_ruled[first:end]
    if not rows.any():
        return
    seed = first + int((rows @ rows.sum(axis=0)).argmax())
    own = is_ruled[seed]
    tall = TALL_ROW_RATIO * max(np.median(heights[first:end]), heights[seed])

    def belongs(row: int) -> bool:
        shared, foreign = (is_ruled[row] & own).sum(), (is_ruled[row] & ~own).sum()
        is_boxed_in = shared > 2 or (heights[row] < tall and shared >= min(own.sum(), 2))
        return bool(is_boxed_in and foreign <= max(MOST_NEW_RULES * own.sum(), shared == own.sum()))

    top, bottom = seed, seed + 1
    while top > first and belongs(top - 1):
        top -= 1
    while bottom < end and belongs(bottom):
        bottom += 1
    counts, lengths = is_ruled[top:bottom].mean(axis=0), heights[top:bottom] @ is_ruled[top:bottom]
    shares = np.maximum(counts, lengths / heights[top:bottom].sum())
    yield (
        slice(top, bottom),
        np.flatnonzero((shares > LEAST_COLUMN_RULE) | (own & (counts * (bottom - top) > 2))),
    )
    yield from sections(is_ruled, heights, first, top)
    yield from sections(is_ruled, heights, bottom, end)
