"""Tracing a table's rules as curves. Lengths are in `unit`, about the height of the writing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.ink import blobs_of, box


@dataclass(frozen=True)
class Rule:
    """A line that may bend: its `levels` at evenly spread `places` along it, with gaps."""

    places: Array
    levels: Array

    @cached_property
    def trend(self) -> Array:
        return np.polyfit(self.places, self.levels, 1)

    def at(self, places: Array) -> Array:
        bends = self.levels - np.polyval(self.trend, self.places)
        return np.polyval(self.trend, places) + np.interp(places, self.places, bends)

    def joined(self, other: "Rule") -> "Rule":
        places, first = np.unique(np.append(self.places, other.places), return_index=True)
        return Rule(places, np.append(self.levels, other.levels)[first])


def meshes(across: Array, down: Array, unit: float) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """The horizontal and the vertical rules of each group that hangs together."""
    groups, boxes, _ = blobs_of(cv2.dilate((across | down).view(np.uint8), box(unit / 2, unit / 2)))
    for label, (left, top, right, bottom) in enumerate(boxes, 1):
        if min(right - left, bottom - top) > 2 * unit:
            window = np.s_[top:bottom, left:right]
            own = groups[window] == label
            yield (
                rules_of(across[window] & own, (left, top), unit),
                rules_of((down[window] & own).T, (top, left), unit),
            )


def rules_of(mask: Array, origin: tuple[int, int], unit: float) -> list[Rule]:
    """The horizontal lines of a mask. Pieces that continue one another make one rule.

    Short ones are left out: they are strokes that touch a rule.
    """
    step = max(int(unit / 4), 2)
    labels, boxes, _ = blobs_of(np.ascontiguousarray(mask).view(np.uint8))
    rules: list[Rule] = []
    for index in np.argsort(boxes[:, 0] - boxes[:, 2]):
        left, top, right, bottom = boxes[index]
        if right - left < unit:
            break
        places = np.arange(-(-left // step) * step, right, step)
        pixels = labels[top:bottom, places] == index + 1
        levels = np.arange(top, bottom) @ pixels / pixels.sum(axis=0) + 0.5
        steady = cv2.medianBlur(levels.astype(np.float32)[None], 5)[0]  # where writing touches
        piece = Rule(places + origin[0], steady + origin[1])
        for number, rule in enumerate(rules):
            if np.abs(rule.at(piece.places) - piece.levels).min() < 0.5 * unit:
                rules[number] = rule.joined(piece)
                break
        else:
            rules.append(piece)
    lengths = sorted(len(rule.places) for rule in rules)  # the longest may be the page's margin
    return [rule for rule in rules if len(rule.places) > 0.45 * lengths[-2:][0]]


def crossings(across: list[Rule], down: list[Rule]) -> Array:
    x = np.tile([rule.levels.mean() for rule in down], (len(across), 1))
    for _ in range(3):
        y = np.array([rule.at(row) for rule, row in zip(across, x, strict=True)])
        x = np.array([rule.at(column) for rule, column in zip(down, y.T, strict=True)]).T
    return np.stack([x, y], axis=2)


def reaches(rule: Rule, places: Array, unit: float) -> Array:
    return np.abs(rule.places - places[:, None]).min(axis=1) < unit
