"""Parting the writing from the lines that it is written on, in and between."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.ink import FAINTEST, blobs_of, box, pen_strength, strokes_in, writing_height


def parted(ink: Array) -> tuple[Array, Array, Array]:
    """The writing, and the horizontal and vertical lines that are longer than it is tall."""
    run = max(max(ink.shape) / 60, 13)
    level, upright = Runs(ink, run), Runs(cv2.transpose(ink), run)

    def drawn(across: Array, down: Array) -> tuple[Array, Array]:
        return level.drawn(across), cv2.transpose(upright.drawn(down))

    # The writing can be measured only without the rules, so begin with a guess at them.
    guess = max(min(ink.shape) / 5, 2 * run)
    height = height_beside(ink, *drawn(level.lengths > guess, upright.lengths > guess))
    height = height or min(ink.shape) / 2.7
    across = level.lengths > max(4 * height, 2 * run)
    down = upright.lengths > max(2.6 * height, 2 * run)
    down |= (upright.lengths > 1.2 * height) & upright.rungs_between(level, across)
    across |= (level.lengths > 1.2 * height) & level.rungs_between(upright, down)
    pieces = across | (level.lengths > 1.2 * height), down | (upright.lengths > 1.5 * height)
    return without(ink, *drawn(across, down)), *drawn(*pieces)  # a faint rule comes in pieces


def height_beside(ink: Array, across: Array, down: Array) -> float:
    """The writing's height, given lines that are either rules or the strokes of large digits."""
    rest = without(ink, across, down)
    if rest.max() < 0.15 * pen_strength(ink):
        return 0.0
    writing = strokes_in(rest)
    if rest is ink:
        return writing_height(writing)
    labels, boxes, areas = blobs_of(writing)
    is_free = np.ones(len(boxes) + 1, bool)
    is_free[labels[cv2.dilate(np.maximum(across, down), box(9, 9)) > 0]] = False
    are_stubs = len(boxes) < 16 and areas[is_free[1:]].sum() < 0.3 * areas.sum()
    return writing_height(strokes_in(ink) if are_stubs else writing)


class Runs:
    """Ink that keeps roughly level for `run` pixels, joined into lines that may bend or slope."""

    def __init__(self, ink: Array, run: float) -> None:
        level = cv2.morphologyEx(cv2.dilate(ink, box(3, 1)), cv2.MORPH_OPEN, box(1, run))
        straight = cv2.morphologyEx(level, cv2.MORPH_OPEN, box(1, 3 * run))  # past darker strokes
        is_line = crests(level) | crests(straight)
        labels, boxes, areas = blobs_of(is_line.view(np.uint8))
        self.shape, self.pixels = ink.shape, np.flatnonzero(is_line)
        self.lines, darkness = labels.ravel()[self.pixels] - 1, level.ravel()[self.pixels]
        lengths = boxes[:, 2] - boxes[:, 0]
        self.lengths = np.where(areas < lengths**2 / 8, lengths, 0)
        self.usual = np.bincount(self.lines, darkness, len(boxes)) / areas
        # What is much darker than the rest of its line is a stroke that runs along it.
        self.darkness = np.minimum(darkness, 1.5 * self.usual[self.lines])

    def drawn(self, is_chosen: Array) -> Array:
        rules, shown = np.zeros(self.shape, np.uint8), is_chosen[self.lines]
        rules.ravel()[self.pixels[shown]] = self.darkness[shown]
        return rules

    def rungs_between(self, others: "Runs", are_rules: Array) -> Array:
        """Which lines run from one of these rules to another, and are no darker than they."""
        if not are_rules.any():
            return np.zeros(len(self.lengths), bool)
        met = cv2.transpose(others.drawn(are_rules)).ravel()[self.pixels]
        meets = 1.3 * met > self.usual[self.lines]
        lines, places = self.lines[meets], self.pixels[meets] % self.shape[1]
        first, last = np.full(len(self.lengths), self.shape[1]), np.zeros(len(self.lengths), int)
        np.minimum.at(first, lines, places)
        np.maximum.at(last, lines, places)
        return last - first > 0.6 * self.lengths


def crests(level: Array) -> Array:
    return level > np.maximum(cv2.dilate(level, box(7, 1)) // 3, FAINTEST // 3)


def without(ink: Array, across: Array, down: Array) -> Array:
    """The ink less the rules, with the strokes that crossed them made whole again."""
    rules = cv2.dilate(np.maximum(across, down), box(3, 3))
    if not rules.any():
        return ink
    rest = cv2.subtract(ink, cv2.multiply(rules, 1.3))
    bridged = np.maximum(
        cv2.morphologyEx(rest, cv2.MORPH_CLOSE, box(11, 1)),
        cv2.morphologyEx(rest, cv2.MORPH_CLOSE, box(1, 11)),
    )
    return np.minimum(ink, bridged)
