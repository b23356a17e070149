"""The picture of one page of a form, prepared once: where its cells lie, and what is printed."""

from collections.abc import Mapping
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.forms.features import FEWEST_MATCHES
from inkdigit.reading.forms.flow import smoothed
from inkdigit.reading.forms.ink import (
    INK_THRESHOLD,
    TOLERANCE,
    blobs_in,
    darkness,
    frame_scale,
    grown,
    level_rules,
    slices,
    upright_rules,
)
from inkdigit.reading.forms.registration import Landmarks
from inkdigit.reading.forms.ruling import SHORTEST_RULE, Ruling, dividers_in
from inkdigit.reading.geometry import resized
from inkdigit.reading.results import Box

THINNEST = 10  # pixels of the frame, for a word
FAR_PRINT_WEIGHT = 0.05  # how much print that is far from every field counts in registration


class Template:
    """Its maps cover a window around the fields, in the frame that sheets are laid in."""

    def __init__(self, picture: Array, boxes: Mapping[Place, Box]) -> None:
        scale = frame_scale(picture.shape)
        self.picture, self.frame = picture, resized(picture, scale)
        whole = Box(0, 0, *picture.shape[::-1])  # a page may have no fields
        placed = (np.array([*boxes.values()] or [whole]) * scale).round().astype(int)
        margin = max(int(np.median(placed[:, 2:].min(axis=1))), SHORTEST_RULE)
        start = np.maximum(placed[:, :2].min(axis=0) - margin, 0)
        end = (placed[:, :2] + placed[:, 2:]).max(axis=0) + margin
        self.window = slices(Box(*start.tolist(), *(end - start).tolist()))
        in_window = (Box(*box) for box in (placed - [*start, 0, 0]).tolist())
        self.boxes = dict(zip(boxes, in_window, strict=False))
        self.ink = darkness(self.frame[self.window])
        self.in_cells = np.zeros(self.ink.shape, bool)
        for box in self.boxes.values():
            self.in_cells[slices(box)] = True

    @cached_property
    def ruling(self) -> Ruling:
        """Long lines, and shorter ones that cross a whole cell, as those between digits do."""
        level, upright = (
            level_rules(self.ink, SHORTEST_RULE),
            upright_rules(self.ink, SHORTEST_RULE),
        )
        for box in self.boxes.values():
            near = slices(box, TOLERANCE)
            if box.width < SHORTEST_RULE:
                level[near] |= level_rules(self.ink[near], box.width)
            upright[near] |= dividers_in(self.ink[near], level[near], box.height)
        return Ruling(level, upright, []).with_phrases(self.ink * ~self.in_cells)

    @cached_property
    def words(self) -> list[tuple[Box, Array]]:
        """Its ink but for the rules, printed or written. A mere bar may be a short divider."""
        soft = cv2.blur(self.ink * ~self.ruling.on_rules, (3, 3))
        boxes = blobs_in(grown((soft > INK_THRESHOLD).astype(np.uint8), 2, TOLERANCE))
        return [
            (box, soft[slices(box)].copy()) for box in boxes if box.width > THINNEST + 2 * TOLERANCE
        ]

    @cached_property
    def landmarks(self) -> Landmarks:
        """A filled sheet's own writing would draw the writing of other sheets towards it."""
        written = self.in_frame(self.in_cells & ~self.ruling.on_rules)
        return Landmarks.of(self.picture, ignored=written)

    @cached_property
    def focus(self) -> Array:
        """How much each pixel of the landmarks' picture counts."""
        near = cv2.resize(self.in_frame(self.in_cells), self.landmarks.ink.shape[::-1])
        return np.maximum(smoothed(grown(near, 8, 8), 4), FAR_PRINT_WEIGHT)

    def in_frame(self, mask: Array) -> Array:
        whole = np.zeros(self.frame.shape, np.float32)
        whole[self.window] = mask
        return whole

    @property
    def has_landmarks(self) -> bool:
        return len(self.landmarks.features.points) >= 2 * FEWEST_MATCHES
