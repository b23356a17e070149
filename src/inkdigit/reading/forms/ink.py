"""Telling the writing on a registered sheet from the form's own rules and print."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.registration import darkness
from inkdigit.reading.forms.template import (
    INKED,
    LONG,
    STROKE,
    TOLERANCE,
    Template,
    grown,
    opened,
    slices,
)
from inkdigit.reading.results import Box

STRETCH = 31  # pixels of a rule that are straight, however the paper is bent
SAME_PRINT = 0.9  # the correlation that print reaches from sheet to sheet, and a hand does not
WATERMARK = 0.4  # of the pen's darkness: the most that is put down to the form's background


@dataclass(frozen=True)
class Ink:
    """Darkness from 0 to 1, over the template's window."""

    writing: Array
    printed: Array  # the print inside cells, such as "/20", which `writing` lacks
    strokes: Array  # a mask of the writing
    pen: float  # the darkness of a firm stroke
    rules_found: Array  # a mask of the form's rules that the sheet has too

    @staticmethod
    def of(sheet: Array, template: Template) -> "Ink":
        ink = darkness(sheet, STROKE)
        ink, found_level = without_rules(ink, template.level)
        ink, found_upright = (each.T.copy() for each in without_rules(ink.T.copy(), template.upright.T.copy()))
        is_print = shared_print(ink, template)
        writing = ink * ~is_print
        inside = writing[template.cells > 0]
        grain = float(np.percentile(inside[::7], 75))
        new = inside[inside > INKED + grown(template.ink, 1, 1)[template.cells > 0]]
        pen = float(np.percentile(new, 75)) if len(new) > STROKE else float(inside.max())
        background = np.minimum(grown(template.ink, 2, 2), WATERMARK * pen)
        floor = max(0.22 * pen, INKED / 2) + grain
        strokes = cv2.blur(writing, (3, 3)) > np.maximum(floor, background)
        printed = ink * (is_print & (template.cells > 0))
        return Ink(writing, printed, strokes.astype(np.uint8), pen, found_level | found_upright)


def without_rules(ink: Array, rules: Array) -> tuple[Array, Array]:
    """Less the level rules, but not the strokes that cross them; and where the rules were found."""
    near = grown(rules, TOLERANCE, TOLERANCE) > 0
    stretches = opened(ink, 1, STRETCH)
    found = (rules > 0) & (grown(stretches, TOLERANCE, 0) > INKED / 3)
    # A rule's darkness is what most of its length has. What is darker than that is a pen on it.
    lines = np.maximum(stretches * near, opened(ink, 1, 3 * LONG))
    is_rule = grown((lines > np.maximum(INKED / 3, 0.25 * grown(lines, 3, 0))).astype(np.uint8), 1, 2) > 0
    rest = np.where(is_rule, np.maximum(ink - 1.3 * grown(lines, 1, STRETCH // 2) - INKED / 2, 0), ink)
    bridged = rest
    for slant in (-1, 0, 1):
        bar = cv2.line(np.zeros((15, 15), np.uint8), (7 - 6 * slant, 0), (7 + 6 * slant, 14), 1)
        bridged = np.maximum(bridged, cv2.morphologyEx(rest, cv2.MORPH_CLOSE, bar))
    return np.where(is_rule, np.minimum(bridged, ink), ink), found


def shared_print(ink: Array, template: Template) -> Array:
    """A mask of the words of the form's picture that this sheet has too, stroke for stroke."""
    is_print = np.zeros(ink.shape, bool)
    soft = cv2.blur(ink, (3, 3))
    for box, word in template.words:
        around = soft[slices(box, TOLERANCE)]
        *_, (x, y) = found = cv2.minMaxLoc(cv2.matchTemplate(around, word, cv2.TM_CCOEFF_NORMED))
        is_outside = not template.cells[slices(box)].any()
        if found[1] >= (SAME_PRINT - 0.3 * is_outside):
            is_print[slices(box, TOLERANCE)][y : y + box.height, x : x + box.width] |= grown(word, 1, 1) > INKED / 2
    return is_print
