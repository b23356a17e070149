"""The form's own print and rules, as they show on a registered sheet."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.ink import INK_THRESHOLD, TOLERANCE, best_match, grown, opened, slices
from inkdigit.reading.forms.ruling import BORDER_SHARE
from inkdigit.reading.forms.template import Template
from inkdigit.reading.results import Box

SAME_PRINT = 0.9  # the correlation that print reaches from sheet to sheet, and a hand does not
SAME_LABEL = 0.6  # is enough outside the cells, where nothing is lost by a mistake
LEAST_WRITING = 100  # pixels; one small digit has more
STRAIGHT_LENGTH = 22  # pixels of a rule that are straight, however the paper is bent
RULES_IN_PLACE = 0.6  # the share of a cell's rules that must be found where the form has them


def shared_print(ink: Array, template: Template) -> Array:
    """A mask of the words of the form's picture that this sheet has too, stroke for stroke."""
    off_rules, is_print = ~template.ruling.on_rules, np.zeros(ink.shape, bool)
    soft = cv2.blur(ink, (3, 3)) * off_rules
    for box, word in template.words:
        best, x, y = best_match(soft[near := slices(box, TOLERANCE)], word)
        in_cell = template.in_cells[slices(box)][word > INK_THRESHOLD].any()
        if best >= (SAME_PRINT if in_cell else SAME_LABEL):
            is_print[near][y : y + box.height, x : x + box.width] |= (
                grown(word, 2, 2) > INK_THRESHOLD
            )
    return is_print & off_rules


def is_original(ink: Array, template: Template) -> bool:
    """With nothing new in its cells, it may be the very sheet that the form's picture shows."""
    is_new = cv2.subtract(cv2.blur(ink, (3, 3)), grown(template.ink, 5, 5)) > INK_THRESHOLD
    return bool(np.count_nonzero(is_new & template.in_cells) < LEAST_WRITING)


def is_in_place(box: Box, ink: Array, template: Template) -> bool:
    near, ruling = slices(box, TOLERANCE), template.ruling
    sides, rim = ruling.upright[near].T.copy(), TOLERANCE + round(BORDER_SHARE * min(box[2:]))
    sides[rim:-rim] = 0  # what stands between them may be someone's 1
    for rules, own in (ruling.level[near], ink[near]), (sides, ink[near].T):
        stretches = opened(grown(np.ascontiguousarray(own), 1, 3), 1, STRAIGHT_LENGTH)
        found = rules & (grown(stretches, TOLERANCE - 1, TOLERANCE) > INK_THRESHOLD // 3)
        for half in np.array_split(np.stack([found, rules]), 2, axis=1):  # each side by itself
            if half[0].sum() < RULES_IN_PLACE * half[1].sum() - min(box[2:]) / 2:
                return False
    return True
