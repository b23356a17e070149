"""Entries: the numbers, words and phrases on a page, each a stretch of one line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import LIKELY, components
from inkdigit.reading.detection.maps import CORE, INSET, STRIDE, Map, to_height
from inkdigit.reading.recognition.crops import MARGIN_BESIDE

FAINT = 40  # on the map of text; from here to LIKELY, there may be writing
FEWEST_PIXELS, FEWEST_FAINT = 3, 6  # of a core on the map, and of a faint one
LEAST_PART = 0.55  # heights; less than this across a rule is a stroke that overshoots
REACH = 0.36  # heights past each end of a core, within which another one continues it
LEVEL = 0.1  # heights above and below its middle, likewise
NARROWEST_MARGIN, WIDEST_MARGIN = 0.25, 0.7  # heights beside an entry, in its crop
CLEARANCE = 0.1  # heights that a crop keeps from a rule or a neighbour
WAIST = 0.6  # of the width above and below it, where the cores of two lines touch
RULED_THROUGH = 0.7  # of a core's height, by a rule that parts it
SLOPED = 2.5  # heights; a shorter core shows its writer's wobble, not a slope
CERTAIN = 0.85  # the strength of an entry that is plainly text
TEXTURE, FEWEST_SPECKS = 10, 300  # weak entries for each of those, and besides, on no real page
ECHO = 0.5  # the share of an entry that, if it lies in stronger ones, makes it theirs


class Core(NamedTuple):
    """The pixels that the map of text marks in the middle of an entry."""

    x: Array
    y: Array
    is_cut: bool = False


@dataclass(frozen=True)
class Entry:
    left: float
    top: float
    right: float
    bottom: float
    slope: float = 0.0
    strength: float = 1.0  # the finder's probability that this is text
    printed: float = 0.0  # and that it is print,
    numeric: float = 0.5  # and a number
    is_light: bool = False  # on a dark ground
    is_cut: bool = False  # from a neighbour, at a rule that the writing seemed to run across
    margins: tuple[float, float] = MARGIN_BESIDE, MARGIN_BESIDE  # heights that a crop takes in

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def is_faint(self) -> bool:
        return self.strength <= LIKELY / 255

    @property
    def is_printed(self) -> bool:
        return self.printed > 0.5


def entries_in(maps: Array) -> list[Entry]:
    """In pixels of the picture that the maps are of."""
    text = maps[Map.TEXT]
    cores = []
    for x, y in components(text > LIKELY, FEWEST_PIXELS):
        for line in unstacked(maps, x, y):
            parts = list(between_rules(maps, *line))
            cores += [Core(*part, is_cut=len(parts) > 1) for part in parts]
    near = cv2.dilate((text > LIKELY).view(np.uint8), np.ones((3, 3), np.uint8))
    cores += [Core(x, y) for x, y in components((text > FAINT) & (near == 0), FEWEST_FAINT)]
    entries = [entry_of(maps, core) for core in joined(maps, cores)]
    return without_echoes(without_texture(entries), text.shape)


def without_texture(entries: list[Entry]) -> list[Entry]:
    """Speckle and halftone give weak entries by the thousand, and none of them is writing."""
    firm = [entry for entry in entries if entry.strength > CERTAIN]
    return firm if len(entries) > TEXTURE * len(firm) + FEWEST_SPECKS else entries


def joined(maps: Array, cores: list[Core]) -> Iterator[Core]:
    """Cores that nearly touch along a line, with no rule between, are pieces of one entry."""
    canvas, middles = np.zeros(maps.shape[1:], np.uint8), []
    for x, y, _ in cores:
        height, level = height_at(maps, x, y), round(y.mean())
        reach, half = round(REACH * height), int(LEVEL * height)
        canvas[
            max(level - half, 0) : level + half + 1, max(x.min() - reach, 0) : x.max() + reach + 1
        ] = 1
        middles.append((level, int(x.mean())))
    canvas[maps[Map.VERTICAL] > FAINT] = 0
    labels, groups = cv2.connectedComponents(canvas, connectivity=4)[1], defaultdict(list)
    for index, (core, middle) in enumerate(zip(cores, middles, strict=True)):
        groups[labels[middle] or -1 - index].append(core)
    for group in groups.values():
        xs, ys, cuts = zip(*group, strict=True)
        yield Core(np.concatenate(xs), np.concatenate(ys), any(cuts))


def without_echoes(entries: list[Entry], shape: tuple[int, ...]) -> list[Entry]:
    """A weak core within a stronger entry is a part of the same writing."""
    taken, kept = np.zeros(shape, bool), []
    for entry in sorted(entries, key=lambda entry: -entry.strength):
        left, top, right, bottom = (
            max(round(n / STRIDE), 0) for n in (entry.left, entry.top, entry.right, entry.bottom)
        )
        place = taken[top : bottom + 1, left : right + 1]
        if place.mean() < ECHO:
            place[:] = True
            kept.append(entry)
    return kept


def with_margins(entries: list[Entry], vertical: Array) -> list[Entry]:
    """The finder may stop short of a faint digit or a sign, so crops take the room they have."""
    taken = vertical > LIKELY
    for entry in (each for each in entries if not each.is_faint):
        top, bottom = (
            max(round((entry.y + side * entry.height / 3) / STRIDE), 0) for side in (-1, 1)
        )
        taken[
            top : bottom + 1, max(round(entry.left / STRIDE), 0) : round(entry.right / STRIDE)
        ] = True

    def margins(entry: Entry) -> tuple[float, float]:
        row = taken[min(int(entry.y / STRIDE), len(taken) - 1)]
        left, right = max(round(entry.left / STRIDE), 0), round(entry.right / STRIDE)
        reach = round((WIDEST_MARGIN + CLEARANCE) * entry.height / STRIDE)
        sides = row[max(left - reach, 0) : left][::-1], row[right : right + reach]
        rooms = [
            np.append(side, True).argmax() * STRIDE / entry.height - CLEARANCE for side in sides
        ]
        before, after = np.clip(rooms, NARROWEST_MARGIN, WIDEST_MARGIN).tolist()
        return before, after

    return [replace(entry, margins=margins(entry)) for entry in entries]


def height_at(maps: Array, x: Array, y: Array) -> float:
    """In pixels of the map."""
    return float(to_height(maps[Map.HEIGHT, y, x].mean() / 255)) / STRIDE


def unstacked(maps: Array, x: Array, y: Array) -> list[tuple[Array, Array]]:
    """The cores of crowded lines may touch. Then they are parted where they are narrowest."""
    height, top = height_at(maps, x, y), y.min()
    margin = max(round(CORE * height), 1)
    widths = np.bincount(y - top)
    if len(widths) < max(height, 2 * margin + 1):
        return [(x, y)]
    waist = margin + int(widths[margin:-margin].argmin())
    if widths[waist] > WAIST * min(widths[:waist].max(), widths[waist + 1 :].max()):
        return [(x, y)]
    sides = y < top + waist, y > top + waist
    return [line for side in sides for line in unstacked(maps, x[side], y[side])]


def between_rules(maps: Array, x: Array, y: Array) -> Iterator[tuple[Array, Array]]:
    """A core is cut at each vertical rule that has a character's width of it on both sides."""
    is_ruled = maps[Map.VERTICAL, y, x] > LIKELY
    if is_ruled.any():
        least, left = LEAST_PART * height_at(maps, x, y) * (1 - 2 * INSET), x.min()
        shares = np.bincount(x - left, is_ruled) / np.bincount(x - left).clip(1)
        for place in np.flatnonzero(shares > RULED_THROUGH) + left:
            if place - x.min() > least + 1 and x.max() - place > least + 1:
                yield x[x < place], y[x < place]
                x, y = x[x > place + 1], y[x > place + 1]
    yield x, y


def entry_of(maps: Array, core: Core) -> Entry:
    x, y, is_cut = core
    values = maps[:, y, x] / 255
    weights = values[Map.TEXT] / values[Map.TEXT].sum()
    means = values @ weights
    height = float(to_height(means[Map.HEIGHT]))
    left, right = float(x.min() * STRIDE), float((x.max() + 1) * STRIDE)
    slope, offsets = 0.0, x - x @ weights
    if right - left > SLOPED * height:
        slope = float((weights * offsets) @ y / (weights @ offsets**2))
    middle = (float(y @ weights) + 0.5) * STRIDE
    return Entry(
        left - INSET * height,
        middle - height / 2,
        right + INSET * height,
        middle + height / 2,
        slope,
        float(values[Map.TEXT].max()),
        float(means[Map.PRINTED]),
        float(means[Map.NUMBER]),
        bool(means[Map.LIGHT] > 0.5),
        is_cut,
    )
