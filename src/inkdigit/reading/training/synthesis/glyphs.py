"""Single characters as curves, traced from data sets and fonts, so that any pen can draw them."""

import string
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from inkdigit.errors import needs_extra
from inkdigit.nn import Array
from inkdigit.reading.training.synthesis.pen_paths import PATHS, draw_path

TRACING_HEIGHT = 48
CHARACTERS = string.digits + string.ascii_letters + "-.,éñ$%€£°½#&@+*():/?=<>"
# Of its height; ink of this radius hides a loop, so that a 3 is traced as a 9.
MOST_STROKE_RADIUS = 0.135
VARIANTS = 400  # of each pen path


@dataclass(frozen=True)
class Glyph:
    """x starts at 0; y is 0 at the top of a digit and 1 on the baseline."""

    points: Array
    ends: tuple[int, ...]  # of each curve, in `points`
    is_outline: bool  # to be filled; otherwise a path for a pen

    @classmethod
    def of(cls, curves: Sequence[Array], is_outline: bool = False) -> "Glyph":
        points = np.concatenate(curves).astype(np.float32)
        points[:, 0] -= points[:, 0].min()
        return cls(points, tuple(np.cumsum([len(c) for c in curves]).tolist()), is_outline)


Hand = dict[str, list[Glyph]]  # glyphs that may stand side by side, by character
Inks = dict[str, list[Array]]  # pictures of characters, light on black and cut to their ink
T = TypeVar("T")


def trace(ink: Array, top: float, height: float, *, as_outline: bool) -> Glyph | None:
    """Follow the edge of a boolean picture's ink, or else the middle of its strokes."""
    if not as_outline:
        with needs_extra("teach", "training a reader from nothing"):
            from skimage.morphology import skeletonize
        ink = skeletonize(ink)
    shape = np.pad(ink, 1).astype(np.uint8)
    contours, _ = cv2.findContours(shape, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    curves = []
    for contour in contours:
        loop = np.pad(contour[:, 0].astype(np.float32), [(1, 2), (0, 0)], "wrap")
        smooth = (loop[:-2] + loop[1:-1] + loop[2:]) / 3
        curves.append((np.vstack([smooth[:-1:2], smooth[:1]]) - (0, top + 1)) / height)
    return Glyph.of(curves, as_outline) if curves else None


def traced(inks: Inks, *, as_outline: bool = False) -> Hand:
    hand = defaultdict(list)
    for character, image in ((name, each) for name, own in inks.items() for each in own):
        if len(image) < 0.4 * image.shape[1] or len(image) < 8:
            continue
        zoom = TRACING_HEIGHT / len(image)
        large = cv2.resize(np.pad(image, 1), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        is_fine = len(image) > 24  # a thin pencil line breaks up at a higher threshold
        ink = large > large.max() * (0.22 if is_fine else 0.4 if as_outline else 0.5)
        radius = cv2.distanceTransform(ink.view(np.uint8), cv2.DIST_L2, 3).max()
        if radius > MOST_STROKE_RADIUS * TRACING_HEIGHT and not as_outline:
            continue
        if glyph := trace(without_specks(ink), zoom, TRACING_HEIGHT, as_outline=as_outline):
            hand[character].append(glyph)
    return dict(hand)


def on_the_line(letters: Hand) -> Hand:
    """Letters that were each traced to a digit's height, at their own sizes and levels."""

    def placed(letter: str, glyph: Glyph) -> Glyph:
        size = 0.65 if letter in "acemnorsuvwxz" else 1
        drop = 0.35 if letter in "gpqy" else 1 - size
        return Glyph(glyph.points * size + (0, drop), glyph.ends, glyph.is_outline)

    return {letter: [placed(letter, each) for each in own] for letter, own in letters.items()}


def without_specks(ink: Array) -> Array:
    """A pen would draw a speck as a decimal point, which the label would then deny."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    is_stroke = boxes[1:, 2:4].max(axis=1) > TRACING_HEIGHT / 5
    return np.append(False, is_stroke).take(labels.astype(int))


def font_glyphs(path: Path, characters: str = CHARACTERS, *, as_outline: bool = False) -> Hand:
    font = ImageFont.truetype(path, 80)
    _, top, _, bottom = font.getbbox("8", anchor="ls")
    hand = {}
    for character in characters:
        picture = Image.new("L", (180, 180))
        ImageDraw.Draw(picture).text((40, 120), character, 255, font, anchor="ls")
        ink = np.asarray(picture) > 127
        if glyph := trace(ink, 120 + top, bottom - top, as_outline=as_outline):
            hand[character] = [glyph]
    return hand


def pen_glyphs(rng: Generator) -> dict[str, list[list[Glyph]]]:
    """For each digit and each way of writing it, many performances."""
    return {
        digit: [[Glyph.of(draw_path(path, rng)) for _ in range(VARIANTS)] for path in paths]
        for digit, paths in PATHS.items()
    }


def recorded_glyph(strokes: Sequence[Sequence[float]]) -> Glyph:
    """From a tablet's record of a pen: each stroke as x, y, x, y and so on."""
    curves = [np.reshape(stroke, (-1, 2)).astype(np.float32) for stroke in strokes]
    points = np.concatenate(curves)
    top, height = points[:, 1].min(), max(np.ptp(points[:, 1]), 1)
    return Glyph.of([(curve - (0, top)) / height for curve in curves])


def merged(hands: Iterable[dict[str, list[T]]]) -> dict[str, list[T]]:
    result: dict[str, list[T]] = defaultdict(list)
    for hand in hands:
        for character, glyphs in hand.items():
            result[character] += glyphs
    return dict(result)
