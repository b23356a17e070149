"""Parting the writing from the lines that it is written on, in and between."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.ink import (
    FAINTEST,
    blobs_of,
    box,
    pen_strength,
    resized,
    stroke_width,
    strokes_in,
    writing_height,
)


def parted(ink: Array) -> tuple[Array, Array, Array]:
    """The writing, and the horizontal and vertical lines that are longer than it is tall."""
    small = resized(ink, 600 / max(ink.shape))
    pen = stroke_width((small > pen_strength(small) / 2).view(np.uint8)) * len(ink) / len(small)
    run = max(max(ink.shape) / 60, min(3.5 * pen, min(ink.shape) / 3), 13)
    level, upright = Runs(ink, run), Runs(cv2.transpose(ink), run)

    def drawn(across: Array, down: Array) -> tuple[Array, Array]:
        return level.drawn(across), cv2.transpose(upright.drawn(down))

    # The writing can be measured only without the rules, so begin with a guess at them.
    guess = max(min(ink.shape) / 5, 2 * run)
    across, down = level.lengths > guess, upright.lengths > guess
    are_few = across.sum() + down.sum() < 8
    height = height_beside(ink, *drawn(across, down), are_few) or min(ink.shape) / 2.7
    across = level.lengths > max(4 * height, 2 * run)
    down = upright.lengths > max(2.6 * height, 2 * run)
    rungs_down, rungs_across = upright.spans_over(level, across), level.spans_over(upright, down)
    pieces = (  # a faint rule comes in pieces
        across | ((level.lengths > 1.2 * height) & (rungs_across >= 0)),
        down | ((upright.lengths > 1.2 * height) & (rungs_down >= 0)),
    )
    across |= pieces[0] & (rungs_across > 0.6 * level.lengths)  # such as the sides of a box
    down |= pieces[1] & (rungs_down > 0.6 * upright.lengths)
    return without(ink, *drawn(across, down)), *drawn(*pieces)


def height_beside(ink: Array, across: Array, down: Array, are_few: bool) -> float:
    """The writing's height, given lines that, if they are few, may be a large digit's strokes."""
    rest = without(ink, across, down)
    if are_few:
        strokes = strokes_in(ink)
        if rest is ink:
            return writing_height(strokes)
        labels, boxes, areas = blobs_of(strokes & (rest > ink // 2))
        is_free = np.ones(len(boxes) + 1, bool)
        is_free[labels[cv2.dilate(np.maximum(across, down), box(9, 9)) > 0]] = False
        if len(boxes) < 24 and areas[is_free[1:]].sum() <= 0.3 * areas.sum():
            return writing_height(strokes)
    return writing_height(strokes_in(rest)) if rest.max() > 0.15 * pen_strength(ink) else 0.0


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

    def spans_over(self, others: "Runs", are_rules: Array) -> Array:
        """From the first to the last rule as dark as itself that each line meets; < 0 if none."""
        if not are_rules.any():
            return np.full(len(self.lengths), -1)
        met = cv2.transpose(others.drawn(are_rules)).ravel()[self.pixels]
        meets = 1.3 * met > self.usual[self.lines]
        lines, places = self.lines[meets], self.pixels[meets] % self.shape[1]
        first, last = np.full(len(self.lengths), self.shape[1]), np.zeros(len(self.lengths), int)
        np.minimum.at(first, lines, places)
        np.maximum.at(last, lines, places)
        return last - first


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


def without_borders(ink: Array) -> Array:
    """A cropped field's ink, less the lines that run along it and the sides of its box."""
    height, edge = len(ink), len(ink) // 6
    across = cv2.morphologyEx(ink, cv2.MORPH_OPEN, box(1, 0.9 * height), borderValue=0)
    down = cv2.morphologyEx(ink, cv2.MORPH_OPEN, box(0.7 * height, 1), borderValue=0)
    down[:, edge : -edge or None] = 0
    return cv2.subtract(ink, cv2.dilate(np.maximum(across, down), box(3, 3)))
