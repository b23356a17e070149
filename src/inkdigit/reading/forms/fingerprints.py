"""Knowing a sheet that was photographed twice, by the very strokes of its handwriting."""

from dataclasses import replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.ink import EDGE_DARKNESS, INK_THRESHOLD
from inkdigit.reading.results import Page

LENGTH = 512  # numbers; likenesses are then good to about 0.02
CELL = 2  # pixels of the frame on a side of one sample
# The likeness of two photos of one sheet; one hand's same numbers stay under 0.6.
SAME_SHEET_LIKENESS = 0.8


def fingerprint_of(writing: Array) -> str:
    """A count sketch of its strokes, in hexadecimal: it keeps the angles between pictures."""
    if writing.max() < INK_THRESHOLD:
        return ""
    ink = np.zeros((len(writing) // CELL + 1, writing.shape[1] // CELL + 1), np.float32)
    ys, xs = np.nonzero(
        writing > EDGE_DARKNESS * np.percentile(writing[writing >= INK_THRESHOLD], 75)
    )
    ink[ys // CELL, xs // CELL] = 1
    detail = (cv2.GaussianBlur(ink, (0, 0), 1.2) - cv2.blur(ink, (15, 15))).ravel()
    slots = np.random.default_rng(0).integers(2 * LENGTH, size=len(detail))
    added, taken = np.bincount(slots, detail, 2 * LENGTH).reshape(2, LENGTH)
    sketch = added - taken
    return (sketch * 127 / abs(sketch).max()).astype(np.int8).tobytes().hex()


class Duplicates:
    """Remembers the sheets that it is shown, in 2 kB each."""

    def __init__(self) -> None:
        self.titles: list[str] = []
        self.sketches = np.empty((64, LENGTH), np.float32)

    def marked(self, page: Page, title: str) -> Page:
        if not page.fingerprint:
            return page
        sketch = np.frombuffer(bytes.fromhex(page.fingerprint), np.int8).astype(np.float32)
        sketch, count = sketch / np.linalg.norm(sketch), len(self.titles)
        likenesses = self.sketches[:count] @ sketch
        if count and likenesses.max() >= SAME_SHEET_LIKENESS:
            return replace(page, same_as=self.titles[likenesses.argmax()])
        if count == len(self.sketches):
            self.sketches = np.vstack([self.sketches, self.sketches])
        self.sketches[count] = sketch
        self.titles.append(title)
        return page
