"""Grouping boxes, each (left, top, right, bottom), into phrases and lines."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from inkdigit.nn import Array


class Likeness(NamedTuple):
    """What two boxes must have in common to be linked."""

    overlap: float  # of the lower one's height, at least
    ratio: float  # of their heights, at most
    gap: float  # in heights of the taller one, at most


CHARACTERS = Likeness(overlap=0.45, ratio=2.5, gap=1.3)
PIECES = Likeness(overlap=0.7, ratio=3.5, gap=0.5)  # such as a 5 and its three small zeros


def chains_of(boxes: Array, walls: Array) -> list[Array]:
    """The indices of each run of characters that stand close together, with no wall between."""
    chains = [
        line for chain in linked(boxes, walls, CHARACTERS) for line in unstacked(boxes, chain)
    ]
    pieces = np.array([bounds(boxes[chain]) for chain in chains]).reshape(-1, 4)
    joined = (np.concatenate([chains[i] for i in group]) for group in linked(pieces, walls, PIECES))
    return [line for chain in joined for line in unstacked(boxes, chain)]


def bounds(boxes: Array) -> tuple[int, int, int, int]:
    return boxes[:, 0].min(), boxes[:, 1].min(), boxes[:, 2].max(), boxes[:, 3].max()


def linked(boxes: Array, walls: Array, alike: Likeness) -> list[Array]:
    """Link each box to its nearest neighbour on either side that is level and of like height."""
    left, top, right, bottom = boxes.T
    heights, middles = bottom - top, (left + right) / 2
    leaders = list(range(len(boxes)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    for this in range(len(boxes)):
        near = np.flatnonzero((top < bottom[this]) & (bottom > top[this]))
        overlap = np.minimum(bottom[near], bottom[this]) - np.maximum(top[near], top[this])
        lower, taller = (f(heights[near], heights[this]) for f in (np.minimum, np.maximum))
        gaps = np.maximum(left[near], left[this]) - np.minimum(right[near], right[this])
        fits = (overlap > alike.overlap * lower) & (taller < alike.ratio * lower)
        fits &= gaps < alike.gap * taller
        for side in (middles[near] > middles[this], middles[near] < middles[this]):
            if (fits & side).any():
                other = near[fits & side][gaps[fits & side].argmin()]
                start, end = sorted((int(middles[this]), int(middles[other])))
                if not walls[(top[this] + bottom[this]) // 2, start:end].any():
                    leaders[leader(this)] = leader(other)
    chains = defaultdict(list)
    for index in range(len(boxes)):
        chains[leader(index)].append(index)
    return [np.array(chain) for chain in chains.values()]


def unstacked(boxes: Array, chain: Array) -> list[Array]:
    """One tall mark can chain two lines together. Then several marks stand above others."""
    left, top, right, bottom = boxes[chain[:500]].T
    middles, height = (top + bottom) / 2, np.median(bottom - top)
    is_usual = bottom - top > 0.7 * height
    is_above = (left[:, None] < right) & (right[:, None] > left) & is_usual & is_usual[:, None]
    is_above &= middles - middles[:, None] > 0.8 * np.maximum(height, (bottom - top) / 2)
    upper, lower = np.nonzero(is_above)
    if len(set(upper)) < 2 or len(set(lower)) < 2:
        return [chain]
    cut = np.quantile((middles[upper] + middles[lower]) / 2, 0.5, method="lower")
    is_upper = boxes[chain, 1] + boxes[chain, 3] < 2 * cut
    return [*unstacked(boxes, chain[is_upper]), *unstacked(boxes, chain[~is_upper])]


def in_lines(boxes: Array) -> Iterator[list[int]]:
    """Indices of (left, top, right, bottom) boxes: lines from the top, each from the left."""
    lines: list[list[int]] = []
    for this in np.argsort(boxes[:, 0]).tolist():
        ends = boxes[[line[-1] for line in lines]]
        overlap = np.minimum(ends[:, 3], boxes[this, 3]) - np.maximum(ends[:, 1], boxes[this, 1])
        lower = np.minimum(ends[:, 3] - ends[:, 1], boxes[this, 3] - boxes[this, 1])
        shares = overlap / np.maximum(lower, 1)
        shares[ends[:, 2] > (boxes[this, 0] + boxes[this, 2]) / 2] = 0  # above it, not beside it
        if shares.max(initial=0) > 0.2:
            lines[shares.argmax()].append(this)
        else:
            lines.append([this])
    yield from sorted(lines, key=lambda line: boxes[line][:, [1, 3]].mean())
