"""Setting a page upright: the right way up is the one in which its numbers read best."""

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
from inkdigit.reading.recognition import Recogniser


def detect(grey: Array, finder: Finder, recogniser: Recogniser, turns: int | None = None) -> Sheet:
    """`turns` is the quarter turns clockwise that set it upright, if they are known."""
    if not (seen := survey(finder, recogniser, grey)).boxes:
        return Sheet(grey, np.zeros((1, 1), np.uint8))
    if turns is not None:
        return sheet_of(finder, grey, seen, turns)
    given = sheet_of(finder, grey, seen, 0)
    length = sum(box.width / box.height for box in given.boxes if not box.is_faint)
    # A 6 upside down is a 9, so a lone number is taken as it comes.
    if seen.level and length < SHORT:
        return given
    sheets = {0: given}
    if seen.sideways > MAYBE_SIDEWAYS:
        sheets[1] = sheet_of(finder, grey, seen, 1)
    scores = {}
    for quarters, sheet in sheets.items():
        crops = sheet.crops(sample_of(sheet))
        scores[quarters] = recogniser.legibility(crops)
        scores[quarters + 2] = recogniser.legibility([np.rot90(crop, 2) for crop in crops])
    scores[0] *= AS_GIVEN_IF_SHORT if length < SHORT else AS_GIVEN
    best = max(scores, key=scores.__getitem__)
    return sheets.get(best) or sheet_of(finder, grey, seen, best)


def sample_of(sheet: Sheet) -> list[TextBox]:
    """Spread over the half of its boxes that look most like numbers."""
    boxes = sorted((box for box in sheet.boxes if not box.is_faint), key=lambda box: -box.numeric)
    boxes = boxes[: max(len(boxes) // 2, SAMPLE)]
    return boxes[:: 1 + len(boxes) // (SAMPLE + 1)]
