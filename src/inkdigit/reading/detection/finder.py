"""The network that turns a picture into maps of its rules and its text."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from inkdigit import models
from inkdigit.nn import Array
from inkdigit.reading.detection.maps import PAPER_LEVEL, STRIDE, Map, contrast_of
from inkdigit.reading.inference import Predictor

SHIPPED = Path(__file__).with_name("finder.safetensors")
SIDES = 64, 192, 416  # of a tile, in pixels; each is a multiple of what the network halves away
# Pixels at a tile's edge that see too little around them, and are left to the next tile.
TILE_MARGIN = 32
PATIENCE = 45  # tiles: a page, or about two seconds in NumPy


class Finder:
    def __init__(self, model: models.Model) -> None:
        self.model, self.predictor = model, Predictor(model.network, PATIENCE)

    @staticmethod
    @cache
    def load() -> "Finder":
        return Finder(models.load(SHIPPED))

    def maps(self, grey: Array) -> Array:
        """Probabilities from 0 to 255, as (Map, height / STRIDE, width / STRIDE)."""
        contrast, (height, width) = contrast_of(grey), (-(-n // STRIDE) for n in grey.shape)
        maps = np.zeros((len(Map), height, width), np.uint8)
        for (top, down, rows), (left, across, columns) in product(*map(tiles, grey.shape)):
            tile = contrast[top : top + down, left : left + across]
            if np.ptp(tile) > 2:  # or there is nothing to see
                short = 0, down - len(tile), 0, across - tile.shape[1]
                tile = cv2.copyMakeBorder(tile, *short, cv2.BORDER_CONSTANT, value=(PAPER_LEVEL,))
                part = maps[:, top // STRIDE :, left // STRIDE :][:, rows, columns]
                logits = self.predictor.logits(tile)[rows, columns][
                    : part.shape[1], : part.shape[2]
                ]
                part[:] = cv2.split(cv2.convertScaleAbs(np.tanh(logits / 2), None, 127.5, 127.5))
        return maps


def tiles(length: int) -> Iterator[tuple[int, int, slice]]:
    """Where each tile starts, its side, and the part of its maps that is kept."""
    for start in range(0, max(length - 2 * TILE_MARGIN, 1), SIDES[-1] - 2 * TILE_MARGIN):
        side = next((n for n in SIDES if start + n >= length), SIDES[-1])
        end = side if start + side >= length else side - TILE_MARGIN
        yield start, side, slice(TILE_MARGIN // STRIDE if start else 0, end // STRIDE)
