"""A stack of filled sheets, laid over one another. What most of them share is the blank form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image

from inkdigit.nn import Array
from inkdigit.reading.detection import Finder, Sheet, TextBox
from inkdigit.reading.detection.pyramid import Survey, scaled
from inkdigit.reading.detection.sheet import sheet_of
from inkdigit.reading.forms.alignment import aligned
from inkdigit.reading.forms.ink import (
    INK_THRESHOLD,
    TOLERANCE,
    best_match,
    blobs_in,
    darkness,
    grown,
    level_rules,
    paper_of,
    slices,
    upright_rules,
)
from inkdigit.reading.forms.ruling import SHORTEST_RULE, SHORTEST_UPRIGHT
from inkdigit.reading.recognition import Recogniser

Item = TypeVar("Item")

MOST_SHEETS = 9  # more of them cost time, and seldom show another field
FIRST_ZOOM = 0.45  # of the frame, at which usual handwriting suits the finder
PRINT_TOLERANCE = 2  # pixels of the frame by which the print of two sheets may miss each other
LEAST_RULED_SHARE = 0.65  # of the sheets show a rule; fewer have a stroke in the very same place
SAME_WORD = 0.75  # the correlation that print keeps from sheet to sheet, and one number does not
LEAST_PRINT_DARKNESS = 0.5  # of its darkness on one sheet, that print keeps on the others
PEN_THRESHOLD = 45  # the darkness, out of 255, under which writing may show through from the back
PRINT_OVERLAP = 0.95  # of a stroke; handwriting overlaps in less, even where the digit is the same


@dataclass(frozen=True)
class SheetStack:
    """But for the picture, all is in the frame that forms are read in."""

    picture: Image.Image  # the best sheet, upright and flat; with others, less its handwriting
    source: int | None  # the index of the sheet that the picture is, if it is left as it was
    ink: Array  # the darkness of the print
    sheet: Sheet  # what the finder sees in the picture
    writing: list[list[TextBox]]  # on each sheet
    misfits: list[int]  # the indices of the sheets of some other form

    @staticmethod
    def of(images: Sequence[Image.Image], finder: Finder, recogniser: Recogniser) -> "SheetStack":
        picture, frames, misfits = aligned(images, finder, recogniser)
        greys = list(map(grey_of, frames))
        if len(frames) == 1:
            source = next((n for n, image in enumerate(images) if image is picture), None)
            sheet = seen(finder, darkest(frames[0]))
            ink = darkness(darkest(frames[0]))
            return SheetStack(
                picture, source, ink, sheet, [handwriting(sheet, recogniser)], misfits
            )
        inks = list(map(darkness, greys))
        # Each sheet's print is grown, so that it covers that of the others.
        wide = [
            grown(darkness(darkest(frame)), PRINT_TOLERANCE, PRINT_TOLERANCE) for frame in frames
        ]
        ruled = cv2.erode(
            quantile(wide, 1 - LEAST_RULED_SHARE), np.ones((2 * PRINT_TOLERANCE + 1,) * 2)
        )
        # Where the others are creased they miss a rule, but no pen stroke is as long.
        own_rules = level_rules(inks[0], 2 * SHORTEST_RULE) | upright_rules(
            inks[0], 2 * SHORTEST_RULE
        )
        ruled = np.maximum(ruled, inks[0] * grown(own_rules, 1, 1))
        is_print = print_among(inks, on_rules := frames_in(ruled))
        blank = np.where(is_print[..., None], frames[0], paper_of(frames[0]))
        printed = grown(inks[0] * is_print, TOLERANCE, TOLERANCE)
        by_rules, writing = grown(on_rules.view(np.uint8), TOLERANCE, TOLERANCE) > 0, []
        for grey, ink in zip(greys, inks, strict=True):
            texts = handwriting(seen(finder, grey), recogniser)
            writing.append([text for text in texts if is_new(text, ink, printed, by_rules)])
        picture = Image.fromarray(blank).resize(picture.size, Image.Resampling.LANCZOS)
        return SheetStack(picture, None, ruled, seen(finder, darkest(blank)), writing, misfits)


def sample_of(sheets: Sequence[Item]) -> list[Item]:
    """From all through the stack."""
    count = min(len(sheets), MOST_SHEETS)
    return [sheets[n * len(sheets) // count] for n in range(count)]


def frames_in(ink: Array) -> Array:
    """A mask of its rules. An upright line that meets no level one is a 1 on many sheets."""
    level = level_rules(ink, SHORTEST_RULE)
    _, joined = cv2.connectedComponents(grown(level | upright_rules(ink, SHORTEST_UPRIGHT), 2, 2))
    return np.isin(joined, np.unique(joined[level > 0]))


def print_among(inks: list[Array], on_rules: Array) -> Array:
    """A mask of all but the first sheet's own writing: the words that most others do not have."""
    own, *others = (cv2.blur(ink * ~on_rules, (3, 3)) for ink in inks)
    is_ink, is_pen = (own > INK_THRESHOLD).astype(np.uint8), np.zeros(own.shape, np.uint8)
    for box in blobs_in(grown(is_ink, 2, TOLERANCE)):
        near, word = slices(box, TOLERANCE), own[slices(box)]
        if np.median([best_match(other[near], word)[0] for other in others]) < SAME_WORD:
            is_pen[slices(box)] = is_ink[slices(box)]
    # Letters that the pen came near are in such a word too, but every sheet has all of them.
    is_shared = (
        quantile([grown(each, PRINT_TOLERANCE, PRINT_TOLERANCE) for each in others], 0)
        > LEAST_PRINT_DARKNESS * own
    )
    _, strokes = cv2.connectedComponents(is_pen)
    shares = np.bincount(strokes.ravel(), is_shared.ravel()) / np.bincount(strokes.ravel()).clip(1)
    is_pen &= (shares < PRINT_OVERLAP)[strokes]
    return (grown(is_pen, TOLERANCE, TOLERANCE) == 0) | on_rules | (is_ink > is_pen)


def is_new(text: TextBox, ink: Array, printed: Array, by_rules: Array) -> bool:
    """Whether most of its ink is far darker than the form's print there.

    Ink by a rule has no say, or all that is written in a low row would be print.
    """
    own, under = ink[at := text.pixels(1)], printed[at]
    is_ink = (own > PEN_THRESHOLD) & ~by_rules[at]
    new = np.count_nonzero(is_ink & (under < LEAST_PRINT_DARKNESS * own))
    return bool(new > max(is_ink.sum() / 2, text.height))


def grey_of(colour: Array) -> Array:
    return cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)


def darkest(colour: Array) -> Array:
    """Of its channels. Even yellow rules show in it."""
    red, green, blue = cv2.split(colour)
    return cv2.min(cv2.min(red, green), blue)


def quantile(pictures: list[Array], share: float) -> Array:
    """For each pixel. An exchange sort of whole pictures is many times faster than NumPy's."""
    ranked = list(pictures)
    for i, j in combinations(range(len(ranked)), 2):
        ranked[i], ranked[j] = cv2.min(ranked[i], ranked[j]), cv2.max(ranked[i], ranked[j])
    return ranked[int(share * len(ranked))]


def seen(finder: Finder, frame: Array) -> Sheet:
    return sheet_of(finder, frame, Survey([], FIRST_ZOOM), is_flat=True)


def handwriting(sheet: Sheet, recogniser: Recogniser) -> list[TextBox]:
    """The recogniser tells numbers from words better than the finder does."""
    boxes = [box for box in sheet.boxes if not box.is_printed and not box.is_faint]
    return [
        replace(scaled(box, sheet.to_picture[0, 0]), numeric=1 - own.no_number, text=own.best[0])
        for box, own in zip(boxes, recogniser.read(sheet.crops(boxes)), strict=True)
    ]
