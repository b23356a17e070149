"""Setting a page upright: the right way up is the one in which its numbers read best."""

import numpy as np

from inkdigit.nn import Array
from inkdigit.nn.sequences import BLANK
from inkdigit.reading.detection import Entry, Finder, Sheet, pose_of, sheet_of
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.recognition.decoding import decode, likeliest

MAYBE_SIDEWAYS = 0.25  # the finder's probability from which a quarter turn is tried
SAMPLE = 30  # entries that are read in each turn
AS_GIVEN = 1.4  # times better that a page must read once turned, as most come upright
SHORT, AS_GIVEN_IF_SHORT = 8, 2.5  # heights of writing in all, and the same for so little
TELLING = "23457½"  # the other digits read as well upside down
FEWEST_DIGITS, LEAST_DOUBT = 2.0, 0.1  # that any turn starts with, so that one digit decides little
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
            crops = sheet.crops(sample_of(sheet))
            scores[turns] = legibility(recogniser, crops)
            scores[turns + 2] = legibility(recogniser, [np.rot90(crop, 2) for crop in crops])
    if not scores:
        return None
    is_short = (given := sheets[0]) and sum(e.width / e.height for e in given.entries) < SHORT
    scores[0] = (AS_GIVEN_IF_SHORT if is_short else AS_GIVEN) * scores.get(0, 0)
    best = max(scores, key=scores.__getitem__)
    return sheets[best] if best in sheets else sheet_of(finder, grey, pose, best)


def sample_of(sheet: Sheet) -> list[Entry]:
    """Spread over the half of its entries that look most like numbers."""
    entries = sorted((e for e in sheet.entries if not e.is_faint), key=lambda e: -e.numeric)
    entries = entries[: max(len(entries) // 2, SAMPLE)]
    return entries[:: 1 + len(entries) // (SAMPLE + 1)]


def legibility(recogniser: Recogniser, crops: list[Array]) -> float:
    """The telling digits that are read with confidence, over the doubt about each symbol."""
    digits, doubts = FEWEST_DIGITS, []
    for frames in recogniser.frames(crops):
        text, probability = likeliest(decode(frames).whole)
        digits += probability**3 * min(sum(map(text.count, TELLING)), MOST_DIGITS)
        doubts.append(-np.log(frames.max(axis=1)).sum() / max((frames[:, BLANK] < 0.5).sum(), 1))
    return digits / (float(np.mean(doubts or [1])) + LEAST_DOUBT)
