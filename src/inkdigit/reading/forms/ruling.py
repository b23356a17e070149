"""The rules that bound a form's boxes: the finder's, checked against the pixels and mended."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import scipy

from inkdigit.nn import Array
from inkdigit.reading.detection import RulingLine, Sheet
from inkdigit.reading.forms.registration import darkness
from inkdigit.reading.results import Box

# In heights of the sheet's writing.
TOUCHING = 0.4  # rules that come this close meet
LONGEST_GAP = 14  # in a rule, where it is worn or covered
TALLEST_ROW = 5

FAINT = 0.5  # of the darkness of the usual rule; a stamp's edge has less
FADED = 0.3  # of a rule's length: how much of its end the finder may miss
SAMPLES = 40  # along a rule


@dataclass(frozen=True)
class Ruling:
    across: list[RulingLine]
    down: list[RulingLine]
    sheet: Sheet
    ink: Array  # the darkness of its picture

    @staticmethod
    def of(sheet: Sheet) -> "Ruling":
        near, stroke = TOUCHING * sheet.height, max(sheet.grey.shape) // 100 + 3
        ink = cv2.dilate(darkness(sheet.grey, stroke), np.ones((3, 3)))
        down = [*firm(sheet, ink), *dividers(sheet, ink)]
        across = list(mended(sheet.horizontal, down, sheet.height))
        sides = [rule for rule in open_sides(across, down, near) if not is_drawn(rule, down, near)]
        return Ruling(across, [*mended(down, across, sheet.height), *sides], sheet, ink)

    def has_ink(self, box: Box) -> bool:
        """By the pixels, since the finder may pass over a lone small digit."""
        x, y, width, height = box
        inset = min(width, height) / 5
        xs, ys = np.arange(x + inset, x + width - inset), np.arange(y + inset, y + height - inset)
        inside, top = (
            sampled(self.ink, self.sheet, xs, own) for own in (ys, np.arange(y - inset, y + inset))
        )
        return bool((inside > FAINT * np.median(top.max(axis=0))).sum() > self.sheet.height)


def sampled(ink: Array, sheet: Sheet, xs: Array, ys: Array) -> Array:
    places = sheet.in_picture(np.dstack(np.meshgrid(xs, ys)))
    return cv2.remap(ink, places.astype("f4"), None, cv2.INTER_LINEAR)


def firm(sheet: Sheet, ink: Array) -> list[RulingLine]:
    """The finder's upright rules that are about as dark as the rest."""
    beside = np.linspace(-0.5, 0.5, 7) * TOUCHING * sheet.height
    strips = (
        sampled(ink, sheet, x + beside, np.linspace(start, end, SAMPLES))
        for x, start, end, _ in sheet.vertical
    )
    strengths = [np.percentile(strip.max(axis=1), 30) for strip in strips]
    pairs = zip(sheet.vertical, strengths, strict=True)
    return [rule for rule, own in pairs if own > FAINT * np.median(strengths)]


def dividers(sheet: Sheet, ink: Array) -> Iterator[RulingLine]:
    """Evenly spaced lines from one level rule to the next, which the finder may take for 1s."""
    near = TOUCHING * sheet.height
    for top, start, end, _ in sheet.horizontal:
        below = [
            r
            for r in sheet.horizontal
            if r.level > top + 2 * near and r.start < end and r.end > start
        ]
        if not below or (lower := min(below)).level - top > TALLEST_ROW * sheet.height:
            continue
        beyond = 1.3 * (lower.level - top)  # the finder may lose the last box
        xs = np.arange(max(start, lower.start) - beyond, min(end, lower.end) + beyond, 0.5)
        along = sampled(ink, sheet, xs, top + np.linspace(-near, near, 9) / 2).max(axis=0)
        strip = sampled(ink, sheet, xs, np.linspace(top, lower.level, SAMPLES))
        unbroken = np.percentile(cv2.dilate(strip, np.ones((1, 5))), 4, axis=0)
        least = max(1.3 * FAINT * np.percentile(along, 70), 10)
        peaks = scipy.signal.find_peaks(unbroken, prominence=least, distance=max(4 * near, 1))[0]
        gaps = np.diff(peaks)
        if len(gaps) >= 2 and np.median(abs(gaps - np.median(gaps))) < 0.1 * np.median(gaps):
            yield from (RulingLine(float(xs[peak]), top, lower.level) for peak in peaks)


def is_drawn(rule: RulingLine, others: list[RulingLine], near: float) -> bool:
    return passes(others, rule.level, (rule.start + rule.end) / 2, near)


def passes(rules: list[RulingLine], level: float, along: float, near: float) -> bool:
    """Whether any of them passes this point, which may be the end of a rule that overshoots it."""
    return any(
        abs(r.level - level) < 2 * near and r.start - near < along < r.end + near for r in rules
    )


def is_crossed(rule: RulingLine, others: list[RulingLine], near: float) -> bool:
    within = (other for other in others if rule.start - near < other.level < rule.end + near)
    return any(other.start - near < rule.level < other.end + near for other in within)


def lengthened(rule: RulingLine, others: list[RulingLine], near: float) -> RulingLine:
    """A long rule that fades out just short of a border runs on to it."""
    level, start, end, _ = rule
    borders = [other.level for other in others if other.start - near < level < other.end + near]
    reach = FADED * (end - start)
    before = max((x for x in borders if start - reach < x < start + 2 * near), default=start)
    after = min((x for x in borders if end - 2 * near < x < end + reach), default=end)
    return RulingLine(level, min(before, start), max(after, end))


def mended(rules: list[RulingLine], others: list[RulingLine], unit: float) -> Iterator[RulingLine]:
    """The rules of boxes, and a piece across each gap that one of them leaves in mid-air."""
    near = TOUCHING * unit
    rules = [rule for rule in rules if is_crossed(rule, others, near)]
    for rule in rules:
        yield lengthened(rule, others, near)
        after = (r for r in rules if r.start > rule.end and abs(r.level - rule.level) < near)
        if rest := min(after, key=lambda r: r.start, default=None):
            is_meant = all(passes(others, end, rule.level, near) for end in (rule.end, rest.start))
            if not is_meant and rest.start - rule.end < LONGEST_GAP * unit:
                yield RulingLine((rule.level + rest.level) / 2, rule.end, rest.start)


def open_sides(
    across: list[RulingLine], down: list[RulingLine], near: float
) -> Iterator[RulingLine]:
    """Where two rules of one table end together, as they do if its border is faint or left out."""
    for divider in down:
        crossing = sorted(rule for rule in across if is_crossed(rule, [divider], near))
        for upper, lower in pairwise(crossing):
            for a, b in zip(upper[1:], lower[1:], strict=True):
                if abs(a - b) < 2 * near and lower.level - upper.level > near:
                    yield RulingLine((a + b) / 2, upper.level, lower.level)
