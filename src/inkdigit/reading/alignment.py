"""Tables without rules: words and numbers that stand in columns."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.chains import in_lines
from inkdigit.reading.regions import corners_of

Slot = tuple[Array, list[int]]  # a cell's corners, and the indices of what is written in it


def aligned_rows(boxes: Array, is_number: Array) -> list[list[Slot]]:
    """The table that these (left, top, right, bottom) boxes make, or no rows if they make none."""
    lines = list(in_lines(boxes))
    counts = [len(line) for line in lines if is_number[line].any()]
    if len(counts) < 2:
        return []
    body = [index for line in lines if is_number[line].any() for index in line]
    lean = lean_of(boxes[body])
    spans = boxes[:, [0, 2]] - lean * boxes[:, [1, 3]].mean(axis=1, keepdims=True)
    columns = columns_of(spans[body], len(counts))
    if len(columns) == 1 and len(counts) < 3:
        return []
    walls = np.array([columns[0, 0], *(columns[:-1, 1] + columns[1:, 0]) / 2, columns[-1, 1]])
    places = np.searchsorted(walls[1:-1], spans.mean(axis=1))
    straddles = ((spans[:, :1] < columns[:, 1]) & (spans[:, 1:] > columns[:, 0])).sum(axis=1) != 1

    def belongs(line: list[int]) -> bool:
        """A title or a footnote does not."""
        left, top, right, bottom = boxes[line].T
        entries = 1 + np.sum(left[1:] - right[:-1] > 0.7 * np.max(bottom - top))
        is_wide = min(entries, len(set(places[line]))) > len(columns) / 2
        return bool((is_wide or is_number[line].all()) and straddles[line].mean() < 0.5)

    kept = [number for number, line in enumerate(lines) if belongs(line)]
    lines = lines[kept[0] : kept[-1] + 1] if kept else []
    members = [index for line in lines for index in line]
    filled = sum(len(set(places[line])) for line in lines)
    is_tidy = len(lines) > 1 and filled > 0.7 * len(members) and straddles[members].mean() < 0.2
    if not is_tidy or is_number[members].sum() < 0.25 * filled:
        return []
    return [slots(line, boxes, places, walls, lean) for line in lines]


def lean_of(boxes: Array) -> float:
    """The columns' slope from the vertical: the one at which they cast the narrowest shadow."""
    levels = boxes[:, [1, 3]].mean(axis=1, keepdims=True)

    def shadow(lean: float) -> float:
        spans = boxes[:, [0, 2]] - lean * levels
        left, right = spans[np.argsort(spans[:, 0])].T
        covered = np.maximum.accumulate(np.append(left[0], right))
        return float((covered[1:] - np.maximum(left, covered[:-1])).clip(0).sum() * (1 + abs(lean)))

    return float(min(np.linspace(-0.2, 0.2, 41), key=shadow))


def columns_of(spans: Array, rows: int) -> Array:
    """The (left, right) of each stretch that several rows write in, and of any lone entry."""
    origin = spans.min()
    cells = np.round(spans - origin).astype(int)
    depth = np.zeros(cells.max() + 2, int)
    for left, right in cells:
        depth[left : right + 1] += 1
    is_column = depth > rows // 6  # so that a stray long entry does not join two columns
    for left, right in cells:
        if not is_column[left : right + 1].any():
            is_column[left : right + 1] = True
    return np.flatnonzero(np.diff(is_column, prepend=False)).reshape(-1, 2) + origin


def slots(line: list[int], boxes: Array, places: Array, walls: Array, lean: float) -> list[Slot]:
    top, bottom = boxes[line, 1].min(), boxes[line, 3].max()
    written = defaultdict(list)
    for index in line:
        written[places[index]].append(index)
    shifted = pairwise(walls + lean * (top + bottom) / 2)
    return [(corners_of(a, top, b, bottom), written[n]) for n, (a, b) in enumerate(shifted)]
