"""Whether two neighbours on a line are parts of one number, as digits in a row of boxes are."""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.maps import INSET, STRIDE
from inkdigit.reading.detection.text import TextBox
from inkdigit.reading.detection.thresholds import MOST_LEVEL_OFFSET, WIDEST_GAP


class Link(NamedTuple):
    before: TextBox
    after: TextBox
    probability: float


def links_in(linked: Array, boxes: list[TextBox]) -> list[Link]:
    """A link is as strong as the weakest point of its map, across the gap."""
    linked = cv2.dilate(linked, np.ones((3, 1), np.uint8))
    return [
        Link(*pair, float(linked[path_between(*pair, linked.shape)].min()) / 255)
        for pair in neighbours(boxes)
    ]


def neighbours(boxes: list[TextBox]) -> Iterator[tuple[TextBox, TextBox]]:
    """Each box with the next one on its line, if that is near."""
    boxes = sorted(boxes, key=lambda box: box.y)
    x, y, left = np.reshape([(box.x, box.y, box.left) for box in boxes], (-1, 3)).T
    levels = y.tolist()
    for box in boxes:
        first, end = (
            bisect(levels, box.y + side * MOST_LEVEL_OFFSET * box.height) for side in (-1, 1)
        )
        gaps = np.where(x[first:end] > box.x, left[first:end] - box.right, np.inf)
        if gaps.min(initial=np.inf) < WIDEST_GAP * box.height:
            yield box, boxes[first + gaps.argmin()]


def path_between(before: TextBox, after: TextBox, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The rows and columns of a map, from the end of one core to the start of the next."""
    start, end = before.right - INSET * before.height, after.left + INSET * after.height
    x = np.arange(int(start / STRIDE), max(int(end / STRIDE), int(start / STRIDE) + 1))
    y = np.linspace(before.y / STRIDE, after.y / STRIDE, len(x)).astype(int)
    return np.clip(y, 0, shape[0] - 1), np.clip(x, 0, shape[1] - 1)
