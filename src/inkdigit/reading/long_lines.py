"""Recognising a very long line a stretch at a time, so that memory stays flat."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.recogniser import FRAMES_A_COLUMN, STRIDE, Recogniser
from inkdigit.reading.strips import HEIGHT, MARGIN

STRETCH = 40 * HEIGHT  # columns, at the standard height
OVERLAP = 2 * HEIGHT  # further than the network sees to either side


def frames_of(recogniser: Recogniser, line: Array) -> Array:
    width = round(line.shape[1] * HEIGHT / len(line))
    if width <= STRETCH:
        return recogniser.frames(line)
    line = cv2.resize(line, (width, HEIGHT), interpolation=cv2.INTER_AREA)
    parts = []
    for start in range(0, width, STRETCH):
        left, end = max(start - OVERLAP, 0), start + STRETCH
        frames = recogniser.frames(line[:, left : end + OVERLAP])
        first, last = ((x - left + MARGIN) * FRAMES_A_COLUMN // STRIDE for x in (start, end))
        parts.append(frames[first if start else 0 : last if end < width else None])
    return np.concatenate(parts)
