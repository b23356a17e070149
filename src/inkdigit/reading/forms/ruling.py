"""A form's print, parted into its rules and its phrases."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.fields import divided
from inkdigit.reading.forms.ink import (
    INK_THRESHOLD,
    TOLERANCE,
    blobs_in,
    grown,
    slices,
    upright_rules,
)
from inkdigit.reading.results import Box

SHORTEST_RULE = 90  # pixels of the frame; a straight line this long is a rule
SHORTEST_UPRIGHT = 45  # and an upright one this long may be the side of a low box
WORD_GAP = 8  # pixels of the frame, on each side of a word: the words of a phrase stand closer
SMALLEST_PRINT = 9  # pixels of the frame; what is lower is a speck, or a scrap of a rule
WIDEST_TOOTH = 3  # of its height: a wider box is not for one digit
WIDTH_TOLERANCE = 0.25  # the share by which the boxes of one number may differ in width
LEAST_RULE_SHARE = 0.7  # of a box's side, that a rule runs along if it parts a loosely drawn box
INK_VARIATION = 0.33  # the share by which a blurred rule's ink varies along it
BORDER_SHARE = 0.3  # of a box's shorter side: a rule this near to its edge is its border


@dataclass(frozen=True, eq=False)
class Ruling:
    level: Array  # a mask of the rules that run across
    upright: Array
    phrases: list[Box]

    @cached_property
    def on_rules(self) -> Array:
        return grown(self.level | self.upright, 2, 2) > 0

    def with_phrases(self, ink: Array) -> "Ruling":
        """No phrase reaches across a rule."""
        is_ink = (cv2.blur(ink, (3, 3)) > 2 * INK_THRESHOLD) & ~self.on_rules
        joined = (grown(is_ink.astype(np.uint8), 0, WORD_GAP) > 0) & ~self.on_rules
        return replace(self, phrases=[b for b in blobs_in(joined) if b.height >= SMALLEST_PRINT])

    def is_comb(self, teeth: list[Box]) -> bool:
        """Whether boxes side by side are for the digits of one number.

        The cells of a table may be as narrow, but each has a heading of its own.
        """
        widths = [box.width for box in teeth]
        return (
            max(widths) < WIDEST_TOOTH * teeth[0].height
            and min(widths) > (1 - WIDTH_TOLERANCE) * max(widths)
            and not all(self.has_heading(box, teeth[1].x) for box in teeth)
        )

    def has_heading(self, box: Box, rule: int) -> bool:
        """Above it, as far up as the rule at this x runs and a little further."""
        strip = self.upright[: box.y + 1, max(rule - 2 * TOLERANCE, 0) : rule + 2 * TOLERANCE]
        gaps = np.flatnonzero(grown(strip, 2 * TOLERANCE, 0).max(axis=1) == 0)
        top = gaps.max(initial=0) - box.height / 2
        return any(
            top < y + height <= box.y + TOLERANCE
            and box.x - TOLERANCE <= x
            and x + width <= box.x + box.width + TOLERANCE
            for x, y, width, height in self.phrases
        )

    def parts_of(self, box: Box) -> list[Box]:
        """As the upright rules part it."""
        inner = crossings(self.upright[slices(box)].T, box, BORDER_SHARE * box.height)
        edges = pairwise([0, *inner, box.width])
        return [Box(box.x + left, box.y, right - left, box.height) for left, right in edges]

    def teeth_in(self, box: Box) -> int | None:
        """How many boxes of one digit it has, if it is a comb. A faint divider may be missed."""
        parts = self.parts_of(box)
        teeth = divided(box, round(box.width / min(part.width for part in parts)), is_across=True)
        is_even = all(
            min(abs(p.x - t.x) for t in teeth) < WIDTH_TOLERANCE * teeth[0].width for p in parts
        )
        is_comb = len(parts) > max(len(teeth) / 2, 1) and is_even and self.is_comb(teeth)
        return len(teeth) if is_comb else None

    def key_for(self, box: Box, ink: Array) -> str:
        """If a rule parts the box, the key of a field that has such parts: "rows" or "digits"."""
        level = crossings(self.level[slices(box)], box)
        # One line that is off the middle is there to be written on.
        if len(level) > 1 or any(abs(y / box.height - 0.5) < 0.1 for y in level):
            return "rows"
        strips = (ink[slices(part._replace(width=1), TOLERANCE)] for part in self.parts_of(box)[1:])
        return "digits" if any(map(is_even_stroke, strips)) and not self.teeth_in(box) else ""


def dividers_in(ink: Array, level: Array, height: int) -> Array:
    """A mask of the upright lines that run from rule to rule in a box, as a tall 1 does not."""
    lines, ends = (
        upright_rules(ink, round(LEAST_RULE_SHARE * height)),
        grown(level, TOLERANCE, TOLERANCE),
    )
    ends[: 2 * TOLERANCE] = ends[-2 * TOLERANCE :] = 1
    for line in blobs_in(lines):
        lines[slices(line)] *= ends[slices(line)][[0, -1]].any(axis=1).all()
    return lines


def is_even_stroke(strip: Array) -> bool:
    """Whether it is the same from top to bottom, as a rule is and a tall digit is not."""
    usual = np.median(strip, axis=0)
    return bool(np.median(abs(strip - usual).sum(axis=1)) < INK_VARIATION * usual.sum())


def crossings(rules: Array, box: Box, gap: float = 0) -> list[int]:
    """The rows of a box's mask in which a rule runs from side to side, but for its border.

    Two that are within `gap` are one, as the facing sides of two digit boxes are.
    """
    shares = grown(np.ascontiguousarray(rules), 2, 0).mean(axis=1, keepdims=True)
    is_ruled = (shares > LEAST_RULE_SHARE).astype(np.uint8)
    rim = BORDER_SHARE * min(box.width, box.height)
    runs = blobs_in(grown(is_ruled, max(TOLERANCE, round(gap / 2)), 0))
    middles = (run.y + run.height // 2 for run in runs)
    return [y for y in middles if rim < y < len(rules) - rim]
