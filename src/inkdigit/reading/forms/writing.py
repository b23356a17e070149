"""Giving each stroke of a sheet to its cell."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.template import TOLERANCE, Template, grown, slices
from inkdigit.reading.results import Box

OUTSIDE = -1  # the index of no cell
SPECK = 14  # pixels; a smaller component is dust
SCRAP = 0.95  # a component with this much of it on the rules is what is left of one
CORE = 0.25  # of a cell's shorter side: the margin that only overflowing strokes keep to
TAIL = 0.2  # of the writing's height; a stroke that is no taller leads to a digit but is none
LONGEST_TAIL = 0.15  # of that height; the rest of a flourish is cut off
FAINT = 0.35  # of the strongest stroke nearby; what is fainter shows through from behind
STRAIGHT = 0.1  # of its length: the breadth of a straight line
SLASH = 25, 50  # degrees from upright, leaning back and leaning forwards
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

    @property
    def is_slash(self) -> bool:
        """Whether it is one straight line that leans as no 1 does: the cell is struck through."""
        (thin, long), axes = np.linalg.eigh(np.cov(self.xs, self.ys))
        across, down = axes[:, 1]
        lean = np.degrees(np.arctan2(abs(across), abs(down)))
        return bool(thin < STRAIGHT**2 * long and lean > SLASH[int(across * down < 0)])

    @cached_property
    def body(self) -> Box:
        """Its box, less the flat strokes that lead in and trail off."""
        x, y, width, height = self.box
        tops, bottoms = np.full(width, y + height), np.full(width, y)
        np.minimum.at(tops, self.xs - x, self.ys)
        np.maximum.at(bottoms, self.xs - x, self.ys)
        tall = np.flatnonzero(bottoms - tops > TAIL * height)
        return Box(x + int(tall[0]), y, int(np.ptp(tall)) + 1, height) if len(tall) else self.box


def joined(strokes: list[Stroke]) -> Stroke:
    ys, xs = np.concatenate([s.ys for s in strokes]), np.concatenate([s.xs for s in strokes])
    return Stroke(ys, xs, max(stroke.strength for stroke in strokes))


def strokes_in(mask: Array, darkness: Array, template: Template) -> Iterator[Stroke]:
    """A stroke is whole, though it was cut where it crossed an upright rule."""
    bridges = grown(mask, TOLERANCE, 2 * TOLERANCE) & grown(template.upright, 0, 2 * TOLERANCE)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.maximum(mask, bridges))
    for label, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = slices(Box(x, y, width, height))
        ys, xs = np.nonzero((labels[window] == label) & mask[window])
        if len(ys) >= SPECK and template.near_rules[window][ys, xs].mean() < SCRAP:
            strength = np.sort(darkness[window][ys, xs])[len(ys) * 9 // 10]
            yield Stroke(ys + y, xs + x, float(strength))


def share_out(mask: Array, darkness: Array, template: Template) -> dict[int, list[Stroke]]:
    """The strokes of each cell, by its index. Each goes to where most of it lies."""
    owned, boxes = defaultdict(list), template.boxes
    for stroke in strokes_in(mask, darkness, template):
        touched, counts = np.unique(template.cells[stroke.ys, stroke.xs] - 1, return_counts=True)
        owners = [i for i in touched.tolist() if i != OUTSIDE and stroke.stands_in(boxes[i])]
        if len(owners) < 2:
            owned[owners[0] if owners else int(touched[counts.argmax()])].append(stroke)
            continue
        # Writing that runs into its neighbour's is cut at the border.
        nearest = np.argmin([distances(boxes[i], stroke) for i in owners], axis=0)
        for index in np.unique(nearest):
            part = stroke.where(nearest == index)
            if stroke.box.x < boxes[owners[index]].x - TOLERANCE:  # the last number's tail leads in
                is_lead = part.xs < part.body.x
                owned[OUTSIDE] += [part.where(is_lead)] if is_lead.any() else []
                part = part.where(~is_lead)
            owned[owners[index]].append(part)
    return dict(owned)


def owners_of(owned: dict[int, list[Stroke]], template: Template) -> Array:
    """At each pixel, the index of the cell that it belongs to."""
    owners = template.cells - 1
    for index, strokes in owned.items():
        for stroke in strokes:
            owners[stroke.ys, stroke.xs] = index
    return owners


def distances(box: Box, stroke: Stroke) -> Array:
    across = abs(stroke.xs - box.x - (box.width - 1) / 2) - box.width / 2
    down = abs(stroke.ys - box.y - (box.height - 1) / 2) - box.height / 2
    return np.maximum(across, 0) + np.maximum(down, 0)


def take_overflow(owned: dict[int, list[Stroke]], boxes: list[Box]) -> set[int]:
    """Move digits that ran over a border back to their number. Gives the cells concerned."""
    touched, outside = set(), owned.setdefault(OUTSIDE, [])
    for index in sorted(owned.keys() - {OUTSIDE}):
        cell = boxes[index]
        beside = [
            i
            for i in owned
            if i not in (index, OUTSIDE) and is_next_to(boxes[i], cell, cell.height)
        ]
        while owned[index]:
            number = writing_of(owned[index])
            gap = WIDEST_GAP * number.box.height
            loose = [
                (OUTSIDE, [stroke]) for stroke in outside if is_next_to(stroke.box, number.box, gap)
            ]
            loose += [
                (i, owned[i])
                for i in beside
                if owned[i] and hugs(joined(owned[i]).body, boxes[i], cell)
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
    is_close = is_next_to(stroke.body, number.body, WIDEST_GAP * number.box.height)
    is_as_dark = stroke.strength > FAINT * number.strength
    return is_as_tall and is_smaller and is_close and is_as_dark and not stroke.is_slash


def writing_of(strokes: list[Stroke]) -> Stroke:
    """Less the faint strokes, the dots that lie away from the rest, and a closing flourish."""
    largest = max(len(stroke.xs) for stroke in strokes)
    strongest = max(stroke.strength for stroke in strokes if 5 * len(stroke.xs) >= largest)
    firm = [stroke for stroke in strokes if stroke.strength >= FAINT * strongest]
    tallest = max(stroke.box.height for stroke in firm)
    x, y, width, height = joined([s for s in firm if s.box.height >= 0.45 * tallest]).box
    reach = Box(x - tallest, y - tallest // 8, width + 2 * tallest, height + tallest // 3)
    number = joined([stroke for stroke in firm if reach.holds(stroke.box)])
    return number.where(number.xs < number.body.x + number.body.width + LONGEST_TAIL * height)
