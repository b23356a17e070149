"""Giving each stroke to its cell, and cutting out a crop of a cell's writing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from inkdigit.nn import Array
from inkdigit.reading.forms.template import Template, grown
from inkdigit.reading.results import Box

OUTSIDE = -1  # the index of no cell
SPECK = 14  # pixels; a smaller component is dust
CORE = 0.25  # of a cell's shorter side: the margin that only overflowing strokes keep to
TAIL = 0.2  # of the writing's height; a stroke that is no taller leads to a digit but is none
FAINT = 0.45  # of the strongest stroke nearby; what is fainter shows through from behind
FILL = 0.7  # of a crop's height, by its writing
WIDEST_GAP = 0.35  # of the writing's height, between the digits of one number


@dataclass(frozen=True, eq=False)
class Stroke:
    """A connected component of ink, or the part of one that lies in one cell."""

    ys: Array
    xs: Array
    strength: float

    @cached_property
    def box(self) -> Box:
        x, y = int(self.xs.min()), int(self.ys.min())
        return Box(x, y, int(self.xs.max()) + 1 - x, int(self.ys.max()) + 1 - y)

    def where(self, kept: Array) -> "Stroke":
        return Stroke(self.ys[kept], self.xs[kept], self.strength)

    def stands_in(self, cell: Box) -> bool:
        """Whether it rises through the middle of the cell, as a digit does and a tail does not."""
        inset = CORE * min(cell.width, cell.height)
        if self.box.width > max(1.5 * self.box.height, 3 * inset):  # more than one digit
            inset *= 0.6
        is_across = abs(self.xs - cell.x - cell.width / 2) < (cell.width - inset) / 2
        is_down = abs(self.ys - cell.y - cell.height / 2) < cell.height / 2 - inset
        is_firm = np.bincount(self.ys[is_across & is_down]) > 0
        return bool(is_firm.sum() > 1.1 * inset)

    def without_lead(self) -> "Stroke":
        """Less the thin stroke that comes in from the left: it is the last number's tail."""
        columns = np.arange(self.box.x, self.box.x + self.box.width)
        tops, bottoms = (f(self.ys, self.xs, columns) for f in (ndimage.minimum, ndimage.maximum))
        return self.where(self.xs >= columns[np.argmax(bottoms - tops > TAIL * self.box.height)])


def joined(strokes: list[Stroke]) -> Stroke:
    ys, xs = np.concatenate([s.ys for s in strokes]), np.concatenate([s.xs for s in strokes])
    return Stroke(ys, xs, max(stroke.strength for stroke in strokes))


def strokes_in(mask: Array, darkness: Array) -> Iterator[Stroke]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    for label, (x, y, width, height, area) in enumerate(stats[1:].tolist(), 1):
        if area >= SPECK:
            ys, xs = np.nonzero(labels[y : y + height, x : x + width] == label)
            yield Stroke(ys + y, xs + x, float(np.sort(darkness[ys + y, xs + x])[area * 9 // 10]))


def share_out(mask: Array, darkness: Array, template: Template) -> dict[int, list[Stroke]]:
    """The strokes of each cell, by its index. Each goes to where most of it lies."""
    owned = defaultdict(list)
    for stroke in strokes_in(mask, darkness):
        touched, counts = np.unique(template.cells[stroke.ys, stroke.xs] - 1, return_counts=True)
        owners = [
            i for i in touched.tolist() if i != OUTSIDE and stroke.stands_in(template.boxes[i])
        ]
        if len(owners) < 2:
            owned[owners[0] if owners else int(touched[counts.argmax()])].append(stroke)
            continue
        # Writing that runs into its neighbour's is cut at the border.
        nearest = np.argmin([distances(template.boxes[i], stroke) for i in owners], axis=0)
        for index in np.unique(nearest):
            part, cell = stroke.where(nearest == index), template.boxes[owners[index]]
            comes_from_left = stroke.box.x < part.box.x <= cell.x + 1
            owned[owners[index]].append(part.without_lead() if comes_from_left else part)
    return dict(owned)


def distances(box: Box, stroke: Stroke) -> Array:
    across = abs(stroke.xs - box.x - (box.width - 1) / 2) - box.width / 2
    down = abs(stroke.ys - box.y - (box.height - 1) / 2) - box.height / 2
    return np.maximum(across, 0) + np.maximum(down, 0)


def take_overflow(owned: dict[int, list[Stroke]], boxes: list[Box]) -> set[int]:
    """Move digits that ran over a border back to their number. Gives the cells that this touched."""
    touched, outside = set(), owned.setdefault(OUTSIDE, [])
    for index in sorted(owned.keys() - {OUTSIDE}):
        cell = boxes[index]
        beside = [
            i
            for i in owned
            if i not in (index, OUTSIDE) and is_next_to(boxes[i], cell, cell.height)
        ]
        while owned[index]:
            number = joined(main_strokes(owned[index]))
            gap = WIDEST_GAP * number.box.height
            loose = [
                (OUTSIDE, [stroke]) for stroke in outside if is_next_to(stroke.box, number.box, gap)
            ]
            loose += [
                (i, owned[i])
                for i in beside
                if owned[i] and hugs(joined(owned[i]).box, boxes[i], cell)
            ]
            spilt = [(i, strokes) for i, strokes in loose if continues(joined(strokes), number)]
            if not spilt:
                break
            source, strokes = spilt[0]
            owned[index] += strokes
            owned[source][:] = [stroke for stroke in owned[source] if stroke not in strokes]
            touched |= {index, source}
    return touched - {OUTSIDE}


def is_next_to(one: Box, other: Box, gap: float) -> bool:
    is_level = other.y < one.y + one.height / 2 < other.y + other.height
    return is_level and max(one.x - other.x - other.width, other.x - one.x - one.width) < gap


def hugs(writing: Box, its_cell: Box, other_cell: Box) -> bool:
    """Whether it keeps to the third of its cell that is nearest the other."""
    middle = (writing.x + writing.width / 2 - its_cell.x) / its_cell.width
    return (middle if other_cell.x < its_cell.x else 1 - middle) < 1 / 3


def continues(stroke: Stroke, number: Stroke) -> bool:
    """Whether it is the smaller part of the same number: as tall, as dark and close by."""
    is_as_tall = 0.6 < stroke.box.height / number.box.height < 1.4
    is_smaller = len(stroke.xs) < 0.8 * len(number.xs)
    is_close = is_next_to(stroke.box, number.box, WIDEST_GAP * number.box.height)
    return is_as_tall and is_smaller and is_close and stroke.strength > FAINT * number.strength


def main_strokes(strokes: list[Stroke]) -> list[Stroke]:
    """Less the faint ones, and the dots that lie away from the rest."""
    largest = max(len(stroke.xs) for stroke in strokes)
    strongest = max(stroke.strength for stroke in strokes if 5 * len(stroke.xs) >= largest)
    firm = [stroke for stroke in strokes if stroke.strength >= FAINT * strongest]
    tallest = max(stroke.box.height for stroke in firm)
    x, y, width, height = joined([s for s in firm if s.box.height >= 0.45 * tallest]).box
    reach = Box(x - tallest, y - tallest // 8, width + 2 * tallest, height + tallest // 3)
    return [stroke for stroke in firm if reach.holds(stroke.box)]


def crop_of(writing: Stroke, cell: Box, darkness: Array) -> Array:
    """The writing alone, dark on light, with the margins that the recogniser is used to."""
    x, y, width, height = writing.box
    mask = np.zeros((height + 6, width + 6), np.uint8)
    mask[writing.ys - y + 3, writing.xs - x + 3] = 1
    ink = cv2.getRectSubPix(darkness, mask.shape[::-1], (x + (width - 1) / 2, y + (height - 1) / 2))
    ink = ink * cv2.blur(grown(mask, 2, 2).astype("f4"), (3, 3))
    height = max(height, round(CORE * min(cell.height, cell.width)))  # a dash is not blown up
    gaps = ndimage.distance_transform_edt(~mask.any(axis=0))
    ink = ink[:, gaps <= max(WIDEST_GAP * height / 2, 3)]  # digits in boxes stand far apart
    above, beside = max(round((height / FILL - len(ink)) / 2), 0), round(0.4 * height)
    return (255 - np.pad(ink, ((above, above), (beside, beside)))).astype(np.uint8)
