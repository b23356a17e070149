"""Small pictures that are cropped around one line, and so need no finder."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import Entry
from inkdigit.reading.geometry import resized
from inkdigit.reading.recognition import Recogniser, trimmed
from inkdigit.reading.recognition.decoding import likeliest
from inkdigit.reading.writing import Writing, parts_of, with_odds

TALLEST = 128  # pixels; in a taller picture, a glance could miss fine writing
LOWEST_PAGE = 40  # pixels; a lower picture has no room for a second line
GLANCE_HEIGHT = 64  # pixels; enough to tell one line from two
LEAST_FILL = 0.2  # of a field's height, by its writing
STROKE = np.ones((15, 15), np.uint8)  # wider than any stroke at a glance
SECOND_LINE = 0.6  # of the main mark's height; a lower mark above or below it is no line
MOST_PIECES = 3  # that the finder may make of one large number
UNEVEN = 0.2  # of its ink's darkness: how much a close-up's paper may vary
LEAST_CLOSE_UP = 0.6  # the probability that a whole photo needs, to be taken for one number
RIM = 0.15  # of a field, on each side, where its borders and its neighbours lie
FIELD_ODDS = 4.0  # of a number, since someone cropped the picture to have it read
PLAINLY = 2.0  # times further that light ink must stand out, as most ink is dark


class Glance(NamedTuple):
    writing: Writing  # in pixels of the picture
    is_one_line: bool  # or else the finder should have a look


def read_field(recogniser: Recogniser, grey: Array) -> Glance:
    grey = dark_on_light(grey)
    ink, crop = ink_of(grey), trimmed(grey)
    x, y, width, height = np.array(cv2.boundingRect(ink)) * len(grey) / len(ink)
    entry = Entry(x, y, x + width, y + height) if width else Entry(0, 0, *grey.shape[::-1])
    (line,) = recogniser.read([crop])
    writing = Writing(
        entry,
        with_odds(line.whole, FIELD_ODDS),
        parts=parts_of(line, crop, entry, 0, grey.shape[1]),
    )
    return Glance(writing, is_one_line(ink) or "½" in writing.text)  # a fraction has two levels


def close_up(recogniser: Recogniser, grey: Array, found: list[Writing]) -> Writing | None:
    """A larger picture that one number fills, if it reads better whole than the finder read it."""
    found = [each for each in found if each.text]
    if len(found) > MOST_PIECES or not is_on_paper(grey):
        return None
    whole, is_field = read_field(recogniser, resized(grey, TALLEST / len(grey)))
    if not is_field or whole.parts:
        return None
    own, *others = (likeliest(each.hypotheses)[1] * each.is_number for each in (whole, *found))
    if own <= max(min(others, default=0), LEAST_CLOSE_UP):
        return None
    entry, zoom = whole.entry, len(grey) / TALLEST
    box = zoom * np.array([entry.left, entry.top, entry.right, entry.bottom])
    return replace(whole, entry=Entry(*box))


def is_on_paper(grey: Array) -> bool:
    """Whether thin strokes are what stands out, as they do not in a photo of a flower."""
    small = dark_on_light(resized(grey, GLANCE_HEIGHT / len(grey)))
    ground = cv2.morphologyEx(small, cv2.MORPH_CLOSE, STROKE)
    low, high = np.percentile(ground, [15, 85])
    return bool(high - low < UNEVEN * np.percentile(ground - small, 99))


def dark_on_light(grey: Array) -> Array:
    """Most of a field is paper, and its ink lies further from that than anything else."""
    top, left = (round(RIM * side) for side in grey.shape)
    inside = grey[top : len(grey) - top, left : grey.shape[1] - left]
    darkest, lightest = np.percentile(inside, [1, 99])
    paper = np.median(grey)
    return 255 - grey if lightest - paper > PLAINLY * (paper - darkest) else grey


def ink_of(grey: Array) -> Array:
    """A small mask of the writing, less lines that run along the field and the sides of its box."""
    small = resized(grey, min(GLANCE_HEIGHT / len(grey), 1))
    ink = cv2.morphologyEx(cv2.blur(small, (3, 3)), cv2.MORPH_BLACKHAT, STROKE)
    height, edge = len(ink), len(ink) // 6
    along, upright = np.ones((1, int(0.9 * height) | 1)), np.ones((int(0.7 * height) | 1, 1))
    across, down = (
        cv2.morphologyEx(ink, cv2.MORPH_OPEN, k, borderValue=(0,)) for k in (along, upright)
    )
    down[:, edge : -edge or None] = 0
    ink = cv2.subtract(ink, cv2.dilate(np.maximum(across, down), np.ones((3, 3))))
    return cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1]


def is_one_line(ink: Array) -> bool:
    """Whether one line of writing fills the picture, leaving aside slivers and specks."""
    _, top, _, heights, areas = cv2.connectedComponentsWithStats(ink)[2][1:].T
    if len(ink) <= LOWEST_PAGE:
        return True
    if heights.max(initial=0) < LEAST_FILL * len(ink):
        return False
    bottom, main = top + heights, np.argmax(areas * heights)
    is_large = (heights > SECOND_LINE * heights[main]) & (areas > areas[main] / 8)
    is_apart = (bottom <= top[main]) | (top >= bottom[main])
    is_whole = (top > 1) & (bottom < len(ink) - 1)
    return not (is_large & is_apart & is_whole).any()
