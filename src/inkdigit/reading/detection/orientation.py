"""Setting a page upright: the right way up is the one in which its numbers read best."""

from collections.abc import Callable

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.pyramid import survey
from inkdigit.reading.detection.sheet import Sheet, sheet_of
from inkdigit.reading.detection.text import TextBox
from inkdigit.reading.detection.thresholds import (
    AS_GIVEN,
    AS_GIVEN_IF_SHORT,
    MAYBE_SIDEWAYS,
    SAMPLE,
    SHORT,
)

Legibility = Callable[[list[Array]], float]  # of some crops; a positive number


def detect(grey: Array, finder: Finder, upright: int | Legibility) -> Sheet:
    """`upright` is the quarter turns clockwise that set it upright, or else a way to tell."""
    if not (seen := survey(finder, grey)).boxes:
        return Sheet(grey, np.zeros((1, 1), np.uint8))
    if isinstance(upright, int):
        return sheet_of(finder, grey, seen, upright)
    given, legibility = sheet_of(finder, grey, seen, 0), upright
    length = sum(box.width / box.height for box in given.boxes if not box.is_faint)
    # A 6 upside down is a 9, so a lone number is taken as it comes.
    if len(seen.boxes) < 2 and length < SHORT:
        return given
    sheets = {0: given}
    if seen.sideways > MAYBE_SIDEWAYS:
        sheets[1] = sheet_of(finder, grey, seen, 1)
    scores = {}
    for quarters, sheet in sheets.items():
        crops = sheet.crops(sample_of(sheet))
        scores[quarters] = legibility(crops)
        scores[quarters + 2] = legibility([np.rot90(crop, 2) for crop in crops])
    scores[0] *= AS_GIVEN_IF_SHORT if length < SHORT else AS_GIVEN
    best = max(scores, key=scores.__getitem__)
    return sheets.get(best) or sheet_of(finder, grey, seen, best)


def sample_of(sheet: Sheet) -> list[TextBox]:
    """Spread over the half of its boxes that look most like numbers."""
    boxes = sorted((box for box in sheet.boxes if not box.is_faint), key=lambda box: -box.numeric)
    boxes = boxes[: max(len(boxes) // 2, SAMPLE)]
    return boxes[:: 1 + len(boxes) // (SAMPLE + 1)]
