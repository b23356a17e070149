"""A first look at a picture, at every scale: how large its writing is, and how it is tilted."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.maps import STRIDE, WORKING_HEIGHT, Map
from inkdigit.reading.detection.text import TextBox, boxes_in, suppressed
from inkdigit.reading.detection.thresholds import (
    BASE_MERIT,
    FEW_BOXES,
    HIGH_STRENGTH,
    LEAST_PRINT_HEIGHT,
    MAP_THRESHOLD,
    MOST_PRINT_ZOOM,
    MOST_TILT,
    MOST_ZOOM,
    NESTED_HEIGHT_SHARE,
    NESTED_MERIT_RATIO,
    PYRAMID_SIDE,
    PYRAMID_SIDE_IF_EMPTY,
    SAME_SIZE_RATIO,
    SLIGHT_SLOPE,
    SMALLEST_LEVEL,
)
from inkdigit.reading.geometry import cut, resized
from inkdigit.reading.recognition import Recogniser


class Level(NamedTuple):
    zoom: float
    maps: Array
    boxes: list[TextBox]


@dataclass(frozen=True)
class Survey:
    boxes: list[TextBox]  # of every size, in pixels of the picture
    zoom: float = 1.0  # that brings the writing to the height that the finder knows best
    tilt: float = 0.0  # degrees clockwise
    sideways: float = 0.0  # the probability that its lines run up or down
    level: Level | None = None  # that shows it well enough, so that no other look is needed


def survey(finder: Finder, recogniser: Recogniser, grey: Array) -> Survey:
    """Where the levels of the pyramid disagree, the one that sees a box best is believed."""
    found = levels(finder, grey, PYRAMID_SIDE)
    is_empty = not any(box.strength > HIGH_STRENGTH for level in found for box in level.boxes)
    if is_empty and max(grey.shape) > PYRAMID_SIDE:
        found = levels(finder, grey, PYRAMID_SIDE_IF_EMPTY)[:1] + found
    sources = {scaled(box, 1 / level.zoom): level for level in found for box in level.boxes}
    merits = {box: merit(box, level.zoom) for box, level in sources.items()}
    few = [box for box, level in sources.items() if len(level.boxes) <= FEW_BOXES]
    for box, probability in zip(few, legibilities(few, grey, recogniser), strict=True):
        merits[box] *= BASE_MERIT + probability
        if (
            sum(merits.get(each, 0) for each in sources if is_fine_print(each, box))
            > NESTED_MERIT_RATIO * merits[box]
        ):
            del merits[box]  # it is a whole sheet, seen from far off
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    if not (boxes := suppressed(ranked, np.ones(found[0].maps.shape[1:]), STRIDE / found[0].zoom)):
        return Survey([])
    best = max(found, key=lambda level: sum(merits[box] for box in boxes if sources[box] is level))
    sideways = float(best.maps[Map.SIDEWAYS][best.maps[Map.TEXT] > MAP_THRESHOLD].mean() / 255)
    if len(best.boxes) > 1:  # a few short lines may show their tilt only on a finer level
        finer = [level for level in found if level.zoom > best.zoom][-1:]
        tilt = next(filter(None, (tilt_of(each.maps) for each in (best, *finer) if each.boxes)), 0)
    else:  # a lone box is cropped along its own slope, if that is slight
        tilt = float(np.degrees(np.arctan(slope := best.boxes[0].slope))) * (
            abs(slope) > SLIGHT_SLOPE
        )
    is_seen = len(best.boxes) == 1 and sources[boxes[0]] is best and len(boxes) <= FEW_BOXES
    return Survey(boxes, min(zoom_for(boxes), MOST_ZOOM), tilt, sideways, best if is_seen else None)


def levels(finder: Finder, grey: Array, side: int) -> list[Level]:
    """From the finest. Each is half the one before."""
    found, level = list[Level](), resized(grey, min(side / max(grey.shape), 1))
    while not found or min(level.shape) >= SMALLEST_LEVEL:
        maps = finder.maps(level)
        found.append(
            Level(max(level.shape) / max(grey.shape), maps, boxes_in(maps, with_faint=False))
        )
        level = resized(level, 0.5)
    return found


def legibilities(boxes: list[TextBox], grey: Array, recogniser: Recogniser) -> list[float]:
    """From far off, a white card on a dark desk is as good a shape as the digit on it."""
    heights = [box.height for box in boxes] or [1]
    if len({box.is_light for box in boxes}) < 2 and max(heights) < SAME_SIZE_RATIO * min(heights):
        return [1.0] * len(boxes)  # there is nothing to choose
    crops = [crop_of(grey, box.frame(), box.is_light) for box in boxes]
    return [reading.best[1] for reading in recogniser.read_once(crops)]


def is_fine_print(small: TextBox, large: TextBox) -> bool:
    is_inside = large.left < small.x < large.right and large.top < small.y < large.bottom
    return (
        is_inside
        and small.strength > HIGH_STRENGTH
        and small.height < NESTED_HEIGHT_SHARE * large.height
    )


def crop_of(grey: Array, corners: Array, is_light: bool) -> Array:
    """Dark on light."""
    crop = cut(grey, corners.clip(0, grey.shape[::-1]))
    return 255 - crop if is_light else crop


def scaled(box: TextBox, zoom: float) -> TextBox:
    sides = {side: getattr(box, side) * zoom for side in ("left", "top", "right", "bottom")}
    return replace(box, **sides)


def merit(box: TextBox, zoom: float) -> float:
    """The finder judges writing best near its working height, and worse with each doubling."""
    return float(box.strength**4 * np.exp(-(np.log2(zoom * box.height / WORKING_HEIGHT) ** 2) / 8))


def usual_height(boxes: list[TextBox]) -> float:
    """Handwritten numbers count most, as they are what is to be read."""
    weights = [b.strength**8 * (0.02 + b.numeric * (1.05 - b.printed)) for b in boxes]
    return float(
        np.quantile([b.height for b in boxes], 0.4, weights=weights, method="inverted_cdf")
    )


def zoom_for(boxes: list[TextBox]) -> float:
    zoom = WORKING_HEIGHT / usual_height(boxes)
    printed = [box.height for box in boxes if box.is_printed and box.strength > HIGH_STRENGTH]
    return (
        float(np.clip(LEAST_PRINT_HEIGHT / np.median(printed), zoom, MOST_PRINT_ZOOM * zoom))
        if printed
        else zoom
    )


def tilt_of(maps: Array) -> float:
    """The angle along which the text and the rules fall into the sharpest lines."""
    y, x = np.nonzero(np.maximum(maps[Map.TEXT], maps[Map.HORIZONTAL]) > MAP_THRESHOLD)
    step = 1 + len(x) // 8000  # more points than this add nothing
    y, x = y[::step], x[::step]

    def sharpness(angle: float) -> float:
        levels = y * np.cos(np.radians(angle)) - x * np.sin(np.radians(angle))
        profile = np.bincount((2 * (levels - levels.min())).astype(int)).astype(np.float32)
        # Only its fine detail counts, or a tall, narrow table would win along any steep angle.
        fine, broad = (
            cv2.GaussianBlur(np.pad(profile, 80)[None], (0, 1), reach) for reach in (2, 20)
        )
        return float(np.square(fine - broad).sum())

    rough = max(range(-MOST_TILT, MOST_TILT + 1, 2), key=sharpness)
    best = max(np.arange(rough - 1.5, rough + 2, 0.5), key=sharpness)
    # A few digits line up along any angle by chance, so a steep one needs more to show for it.
    return float(best) if sharpness(best) > (1.05 + abs(best) / 150) * sharpness(0) else 0.0
