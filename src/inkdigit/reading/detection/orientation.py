"""Setting a page upright: the right way up is the one in which its numbers read best."""

from dataclasses import replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.maps import STRIDE
from inkdigit.reading.detection.pyramid import survey
from inkdigit.reading.detection.sheet import Sheet, sheet_of
from inkdigit.reading.detection.text import TextBox
from inkdigit.reading.detection.thresholds import (
    FAINT_THRESHOLD,
    FIRST_SAMPLE,
    FULL_SAMPLE,
    SHORT_LENGTH,
    SIDEWAYS_WEIGHT,
    SMALLEST_LEVEL,
    TALLEST_CROP,
    UPRIGHT_PRIOR,
    UPRIGHT_PRIOR_IF_SHORT,
    UPRIGHT_RATIO,
)
from inkdigit.reading.recognition import Recogniser


def detect(grey: Array, finder: Finder, recogniser: Recogniser, turns: int | None = None) -> Sheet:
    """`turns` is the quarter turns clockwise that set it upright, if they are known."""
    if turns is not None:
        return turned(grey, finder, recogniser, turns)
    if not (seen := survey(finder, recogniser, grey)).boxes:
        return whole_picture(grey)
    given = sheet_of(finder, grey, seen)
    length = sum(box.width / box.height for box in given.boxes if not box.is_faint)
    # A 6 upside down is a 9, so a lone number is taken as it comes.
    if seen.level and length < SHORT_LENGTH:
        return given
    favour = UPRIGHT_PRIOR_IF_SHORT if length < SHORT_LENGTH else UPRIGHT_PRIOR
    upright, upside_down = both_ways_up(given, FIRST_SAMPLE, recogniser)
    if favour * upright > (UPRIGHT_RATIO + SIDEWAYS_WEIGHT * seen.sideways) * upside_down:
        return given
    # The finder frames upright writing best, so each turn is judged on a sheet of its own.
    sheets = [given, *(turned(grey, finder, recogniser, quarters) for quarters in (1, 2, 3))]
    if sum(bool(each.boxes) for each in sheets) < 2:  # writing shows upside down too
        return given
    own, opposite = np.transpose([both_ways_up(each, FULL_SAMPLE, recogniser) for each in sheets])
    # A stray box lowers both of a sheet's scores, so it cannot favour the opposite turn.
    scores = np.sqrt(own * np.roll(opposite, 2))
    level, sideways = 2 - seen.sideways, 1 + seen.sideways
    return sheets[np.argmax(np.multiply(scores, [favour * level, sideways, level, sideways]))]


def turned(grey: Array, finder: Finder, recogniser: Recogniser, turns: int) -> Sheet:
    """The sheet that an upright photo would give, with a matrix that leads back to this one."""
    upright, back = grey, np.eye(3)
    for _ in range(turns):
        back = back @ [[0, 1, 0], [-1, 0, len(upright)], [0, 0, 1]]
        upright = cv2.rotate(upright, cv2.ROTATE_90_CLOCKWISE)
    seen = survey(finder, recogniser, upright)
    sheet = sheet_of(finder, upright, seen) if seen.boxes else whole_picture(upright)
    return replace(sheet, grey=grey, turns=turns, to_picture=back @ sheet.to_picture)


def whole_picture(grey: Array) -> Sheet:
    """A small picture was cropped to be read, so it is read though the finder sees nothing."""
    height, width = grey.shape
    is_light = bool(grey.mean() > np.median(grey))  # most of it is paper
    box = TextBox(0, 0, width, height, strength=FAINT_THRESHOLD / 255, is_light=is_light)
    ink = np.ones((-(-height // STRIDE), -(-width // STRIDE)), np.uint8)
    return Sheet(grey, ink, [box] if SMALLEST_LEVEL <= height <= TALLEST_CROP else [])


def both_ways_up(sheet: Sheet, size: int, recogniser: Recogniser) -> tuple[float, float]:
    """The legibility of the boxes that look most like numbers, as they are and upside down."""
    firm = (box for box in sheet.boxes if not box.is_faint)
    crops = sheet.crops(sorted(firm, key=lambda box: -box.numeric)[:size])
    return recogniser.legibility(crops), recogniser.legibility([np.rot90(c, 2) for c in crops])
