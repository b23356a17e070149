"""Telling the writing on a registered sheet from the form's own rules and print."""

from dataclasses import dataclass

import cv2
import numpy as np
import scipy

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

STRETCH = 16  # pixels of a rule that are straight, however the paper is bent
SAME_PRINT = 0.9  # the correlation that print reaches from sheet to sheet, and a hand does not
SAME_LABEL = 0.6  # is enough outside the cells, where nothing is lost by a mistake
LEAST_WRITING = 100  # pixels; one small digit has more
NOISE = 0.03  # the share of the ink that differs between two photos of one sheet
WATERMARK = 0.4  # of the pen's darkness: the most that is put down to the form's background
OUTLINE = 0.22  # of the pen's darkness, at the edge of a stroke


@dataclass(frozen=True)
class Ink:
    """Maps of the template's window."""

    darkness: Array  # without the rules
    ruled: Array  # the same, with the level rules, which a stroke may run along
    strokes: Array  # a mask of the writing
    printed: Array  # a mask of the form's words, such as a "/20" in a cell
    rules: Array  # a mask of the form's rules that this sheet has too
    pen: float  # the darkness of a firm stroke

    @staticmethod
    def of(sheet: Array, template: Template) -> "Ink":
        narrowest, lowest = np.min(template.boxes, axis=0)[2:].tolist()
        sideways = cv2.transpose(darkness(sheet, STROKE)), cv2.transpose(template.upright)
        ruled, upright = map(cv2.transpose, without_rules(*sideways, lowest))
        ink, level = without_rules(ruled, template.level, narrowest)
        soft, in_cells = cv2.blur(ink, (3, 3)), template.cells > 0
        background, inked = grown(template.ink, 2, 2), in_cells & (soft > INKED)
        firm = in_cells & (cv2.subtract(soft, grown(background, 3, 3)) > INKED)
        # With nothing new in its cells, it may be the very sheet that the form's picture shows.
        is_original = firm.sum() < max(LEAST_WRITING, NOISE * inked.sum())
        firm, printed = inked if is_original else firm, shared_print(soft, template, is_original)
        pen = float(np.percentile(ink[firm], 75)) if firm.sum() >= LEAST_WRITING else 3.0 * INKED
        grain = np.percentile(ink[in_cells][::7], 75)
        floor = int(max(OUTLINE * pen, INKED / 2) + grain)
        inked = soft > np.clip(background, floor, max(int(WATERMARK * pen), floor))
        strokes, printed = ((inked & mask).astype(np.uint8) for mask in (~printed, printed))
        return Ink(ink, ruled, strokes, printed, level | upright, pen)


def without_rules(ink: Array, rules: Array, shortest: int) -> tuple[Array, Array]:
    """Less the level rules, but not the strokes that cross them; and where the rules were found."""
    stretches = opened(grown(ink, 1, 3), 1, STRETCH + 6)
    found = rules & (grown(stretches, TOLERANCE - 1, TOLERANCE) > INKED // 3)
    # A rule is what most of a long run of pixels has. What is darker or thicker is a pen on it.
    coarse = cv2.resize(ink, (max(ink.shape[1] // 8, 1), len(ink)), interpolation=cv2.INTER_AREA)
    usual = scipy.ndimage.median_filter(coarse.ravel(), 2 * LONG // 8).reshape(coarse.shape)
    usual = cv2.resize(usual, ink.shape[::-1]) * grown(rules, TOLERANCE, TOLERANCE)
    # The dividers of a low box are too short for that, and the form's picture may lack a rule.
    long = opened(grown(rules, 2, 0), 1, LONG)
    unbroken = np.minimum(opened(grown(ink, 1, 0), 1, min(shortest, LONG)), ink)
    short = unbroken * grown(rules & ~grown(long, 2, 0), TOLERANCE, 0)
    lines = np.maximum.reduce(
        [usual, short, np.minimum(opened(grown(ink, 1, 0), 1, 3 * LONG), ink)]
    )
    is_rule = lines > np.maximum(grown(lines, 3, 0) // 5, INKED // 3)
    is_rule = grown(is_rule.astype(np.uint8), 1, 2) > 0
    rest = np.where(is_rule, cv2.addWeighted(ink, 1, grown(lines, 1, 4), -1.15, -INKED / 3), ink)
    bridged = rest
    for slant in (-1, 0, 1):
        bar = cv2.line(np.zeros((13, 13), np.uint8), (6 - 5 * slant, 0), (6 + 5 * slant, 12), 1)
        bridged = np.maximum(bridged, cv2.morphologyEx(rest, cv2.MORPH_CLOSE, bar))
    return np.minimum(bridged, ink), found


def shared_print(soft: Array, template: Template, only_labels: bool) -> Array:
    """A mask of the words of the form's picture that this sheet has too, stroke for stroke."""
    is_print = np.zeros(soft.shape, bool)
    for box, word in template.words:
        near = slices(box, TOLERANCE)
        _, best, _, (x, y) = cv2.minMaxLoc(
            cv2.matchTemplate(soft[near], word, cv2.TM_CCOEFF_NORMED)
        )
        in_cell = template.cells[slices(box)][word > INKED].any()
        if best >= (SAME_PRINT if in_cell else SAME_LABEL) and not (in_cell and only_labels):
            is_print[near][y : y + box.height, x : x + box.width] |= grown(word, 2, 2) > INKED
    return is_print
