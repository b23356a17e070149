"""Setting a page upright: the right way up is the one in which its numbers read best."""

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import Finder, Sheet, pose_of, sheet_of
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.recognition.decoding import decode, is_number, likeliest

MAYBE_SIDEWAYS = 0.25  # the finder's probability from which a quarter turn is tried
SAMPLE = 30  # entries that are read in each turn
AS_GIVEN = 1.2  # times better that a page must read once turned, as most come upright
FEWEST_DIGITS = 2.5  # more that it must show then, as a lone 6 reads as well as a 9
MOST_DIGITS = 3  # that one entry counts for


def upright_sheet(recogniser: Recogniser, grey: Array) -> Sheet | None:
    """None if the picture has no writing."""
    finder = Finder.load()
    if not (pose := pose_of(finder, grey)):
        return None
    sheets = {
        turns: sheet_of(finder, grey, pose, turns)
        for turns in range(1 + (pose.sideways > MAYBE_SIDEWAYS))
    }
    scores = {}
    for turns, sheet in sheets.items():
        if sheet:
            entries = sorted(sheet.entries, key=lambda entry: -(entry.numeric + 1) * entry.strength)
            crops = sheet.crops(entries[:SAMPLE])
            scores[turns] = legibility(recogniser, crops)
            scores[turns + 2] = legibility(recogniser, [np.rot90(crop, 2) for crop in crops])
    if not scores:
        return None
    scores[0] = AS_GIVEN * scores.get(0, 0) + FEWEST_DIGITS
    best = max(scores, key=scores.__getitem__)
    return sheets[best] if best in sheets else sheet_of(finder, grey, pose, best)


def legibility(recogniser: Recogniser, crops: list[Array]) -> float:
    """About how many digits are read with confidence."""
    found = (likeliest(decode(frames).whole) for frames in recogniser.frames(crops))
    return sum(p**3 * min(len(text), MOST_DIGITS) for text, p in found if is_number(text))
