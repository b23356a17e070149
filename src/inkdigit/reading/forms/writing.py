"""Giving each stroke to its cell, and cutting out a crop of each cell's writing."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from inkdigit.nn import Array
from inkdigit.reading.forms.ink import Ink
from inkdigit.reading.forms.template import Template, grown, slices
from inkdigit.reading.results import Box

SPECK = 14  # pixels; a smaller component is dust
CORE = 0.25  # of a cell's shorter side: the margin that only overflowing strokes keep to
FAINT = 0.45  # of the strongest stroke nearby; what is fainter shows through from behind
FILL = 0.7  # of a crop's height, by its writing
WIDEST_GAP = 0.35  # of the writing's height; digits in boxes are moved this close together


@dataclass(frozen=True)
class Stroke:
    """A connected component of ink, or the part of one that lies in one cell."""

    ys: Array
    xs: Array
    strength: float

    @property
    def box(self) -> Box:
        x, y = int(self.xs.min()), int(self.ys.min())
        return Box(x, y, int(self.xs.max()) + 1 - x, int(self.ys.max()) + 1 - y)

    def where(self, kept: Array) -> "Stroke":
        return Stroke(self.ys[kept], self.xs[kept], self.strength)

    def stands_in(self, cell: Box) -> bool:
        """Whether it rises through the middle of the cell, as a digit does and a tail does not."""
        inset = CORE * min(cell.width, cell.height)
        across, down = self.xs - cell.x, self.ys - cell.y
        in_core = (abs(across - cell.width / 2) < cell.width / 2 - inset / 2) & (
            abs(down - cell.height / 2) < cell.height / 2 - inset
        )
        return len(np.unique(self.ys[in_core])) > 1.1 * inset


def around(strokes: list[Stroke]) -> Box:
    return Stroke(*(np.concatenate(each) for each in zip(*((s.ys, s.xs) for s in strokes), strict=True)), 0).box


def share_out(ink: Ink, template: Template) -> dict[int, list[Stroke]]:
    """The strokes of each cell, by its index. Those of no cell are under -1."""
    _, labels = cv2.connectedComponents(ink.strokes)
    owned = defaultdict(list)
    for label, window in enumerate(ndimage.find_objects(labels), 1):
        ys, xs = np.nonzero(labels[window] == label)
        if len(ys) < SPECK:
            continue
        ys, xs = ys + window[0].start, xs + window[1].start
        stroke = Stroke(ys, xs, float(np.percentile(ink.writing[ys, xs], 90)))
        cells = template.cells[ys, xs] - 1
        touched, counts = np.unique(cells, return_counts=True)
        owners = [int(touched[counts.argmax()])]
        if len(touched) > 1:  # writing that runs into its neighbour's is cut at the border
            standing = [i for i in touched.tolist() if i >= 0 and stroke.stands_in(template.boxes[i])]
            owners = standing or owners
        nearest = np.argmin([distance(template.boxes[i], xs, ys) for i in owners], axis=0)
        for index, owner in enumerate(owners):
            owned[owner].append(stroke.where(nearest == index))
    return owned


def distance(box: Box, xs: Array, ys: Array) -> Array:
    across = np.maximum(abs(xs - box.x - (box.width - 1) / 2) - box.width / 2, 0)
    return across + np.maximum(abs(ys - box.y - (box.height - 1) / 2) - box.height / 2, 0)


def main_strokes(strokes: list[Stroke]) -> list[Stroke]:
    """Less the faint ones, and the dots that lie away from the rest."""
    strongest = max(stroke.strength for stroke in strokes if len(stroke.xs) >= 0.2 * max(len(s.xs) for s in strokes))
    firm = [stroke for stroke in strokes if stroke.strength >= FAINT * strongest]
    tallest = max(stroke.box.height for stroke in firm)
    x, y, width, height = around([s for s in firm if s.box.height >= 0.45 * tallest])
    reach = Box(x - tallest // 2, y - tallest // 8, width + tallest, height + tallest // 4)
    return [stroke for stroke in firm if reach.holds(stroke.box)]


def crop_of(strokes: list[Stroke], cell: Box, darkness: Array) -> Array:
    """The strokes alone, dark on light, with the margins that the recogniser is used to."""
    x, y, width, height = box = around(strokes)
    mask = np.zeros((height + 6, width + 6), np.uint8)
    for stroke in strokes:
        mask[stroke.ys - y + 3, stroke.xs - x + 3] = 1
    ink = cv2.getRectSubPix(darkness, mask.shape[::-1], (x + (width - 1) / 2, y + (height - 1) / 2))
    ink = ink * cv2.blur(grown(mask, 2, 2).astype("f4"), (3, 3))
    height = max(height, min(cell.height, cell.width) // 4)  # a dash is not blown up
    gaps = ndimage.distance_transform_edt(~mask.any(axis=0))
    ink = ink[:, gaps <= max(WIDEST_GAP * height / 2, 3)]
    above, beside = max(round((height / FILL - len(ink)) / 2), 0), round(0.4 * height)
    ink = np.pad(ink, ((above, above), (beside, beside)))
    return (235 * (1 - ink)).astype(np.uint8)
