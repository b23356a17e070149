"""The form's picture, prepared once: where its cells lie, and which of its ink is print."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.registration import (
    FEWEST_MATCHES,
    Landmarks,
    darkness,
    smoothed,
)
from inkdigit.reading.geometry import resized
from inkdigit.reading.results import Box

SIDE = 2400  # pixels on the longer side of the frame that sheets are read in
MOST_ZOOM = 2  # enlarging a small picture further would only cost time
STROKE = 25  # pixels of the frame; no pen is wider
TOLERANCE = 5  # pixels of the frame by which a registered rule may be off
INKED = 30  # the darkness, out of 255, from which a pixel is ink
LONG = 90  # pixels of the frame; a straight line this long is a rule
FAR = 0.05  # how much print that is far from every field counts in registration


def opened(picture: Array, height: int, width: int) -> Array:
    """Only what a bar of this size fits in. Odd sizes keep it in its place."""
    return cv2.morphologyEx(picture, cv2.MORPH_OPEN, np.ones((height | 1, width | 1), np.uint8))


def grown(picture: Array, rows: int, columns: int) -> Array:
    return cv2.dilate(picture, np.ones((2 * rows + 1, 2 * columns + 1), np.uint8))


def level_rules(ink: Array, length: int) -> Array:
    """A mask of the thin level lines of this length, though they be a little tilted or broken."""
    ridges = ink - opened(ink, 15, 1)
    joined = cv2.morphologyEx(grown(ridges, 1, 0), cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    lines = opened(joined, 1, length)
    # Strokes that happen to line up are much darker in some places than in others.
    is_ridge = lines > np.maximum(grown(lines, 3, 0) // 2, cv2.blur(joined, (length, 1)) // 3)
    return (is_ridge & (np.minimum(lines, ridges) > INKED // 2)).astype(np.uint8)


def upright_rules(ink: Array, length: int) -> Array:
    return cv2.transpose(level_rules(cv2.transpose(ink), length))


def slices(box: Box, margin: int = 0) -> tuple[slice, slice]:
    x, y, width, height = box
    rows = slice(max(y - margin, 0), max(y + height + margin, 0))
    return rows, slice(max(x - margin, 0), max(x + width + margin, 0))


def words_in(ink: Array) -> list[tuple[Box, Array]]:
    soft = cv2.blur(ink, (3, 3))
    *_, stats, _ = cv2.connectedComponentsWithStats(grown((soft > INKED).astype(np.uint8), 2, 5))
    boxes = (Box(*box) for box in stats[1:, :4].tolist())
    return [(box, soft[slices(box)].copy()) for box in boxes]


@dataclass(init=False)
class Template:
    """Its maps cover a window around the fields, in the frame that sheets are laid in."""

    shape: tuple[int, ...]  # of the frame
    window: tuple[slice, slice]
    boxes: list[Box]  # of the cells, in the window
    cells: Array  # at each pixel, its cell's index plus one, or 0
    ink: Array
    level: Array  # a mask of the rules that run across
    upright: Array
    on_rules: Array  # a mask that covers both
    words: list[tuple[Box, Array]]  # the rest of its ink, printed or written
    landmarks: Landmarks
    focus: Array  # how much each pixel of the landmarks' picture counts

    def __init__(self, picture: Array, boxes: Sequence[Box]) -> None:
        scale = min(SIDE / max(picture.shape), MOST_ZOOM)
        frame = resized(picture, scale)
        placed = (np.array(boxes) * scale).round().astype(int)
        margin = max(int(np.median(placed[:, 2:].min(axis=1))), LONG)
        start = np.maximum(placed[:, :2].min(axis=0) - margin, 0)
        end = (placed[:, :2] + placed[:, 2:]).max(axis=0) + margin
        self.shape, self.window = frame.shape, slices(Box(*start, *end - start))
        self.boxes = [Box(*box) for box in (placed - [*start, 0, 0]).tolist()]
        self.ink = darkness(frame[self.window], STROKE)
        self.cells = np.zeros(self.ink.shape, np.int16)
        for index, box in sorted(enumerate(self.boxes), key=lambda c: -c[1].width * c[1].height):
            self.cells[slices(box)] = index + 1
        self.find_rules()

        # A filled sheet's own writing would draw the writing of other sheets towards it.
        self.on_rules = is_rule = grown(self.level | self.upright, 2, 2) > 0
        self.words = words_in(self.ink * ~is_rule)
        self.landmarks = Landmarks.of(picture, ignored=self.in_frame((self.cells > 0) & ~is_rule))
        near = cv2.resize(self.in_frame(self.cells > 0), self.landmarks.ink.shape[::-1])
        self.focus = np.maximum(smoothed(grown(near, 8, 8), 4), FAR)

    def find_rules(self) -> None:
        """Long lines, and shorter ones that cross a whole cell, as those between digits do."""
        self.level, self.upright = level_rules(self.ink, LONG), upright_rules(self.ink, LONG)
        for box in self.boxes:
            near = slices(box, TOLERANCE)
            if box.width < LONG:
                self.level[near] |= level_rules(self.ink[near], box.width)
            if box.height < LONG:
                self.upright[near] |= upright_rules(self.ink[near], box.height)

    def in_frame(self, mask: Array) -> Array:
        whole = np.zeros(self.shape, np.float32)
        whole[self.window] = mask
        return whole

    @property
    def has_landmarks(self) -> bool:
        return len(self.landmarks.points) >= 2 * FEWEST_MATCHES
