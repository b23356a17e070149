"""A first look at a picture, at every scale: how large its writing is, and how it is tilted."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.maps import STRIDE, WORKING_HEIGHT, Map
from inkdigit.reading.detection.text import TextBox, boxes_in, suppressed
from inkdigit.reading.detection.thresholds import (
    CERTAIN,
    COARSEST,
    FINEST,
    FINEST_IF_EMPTY,
    LEAST_PRINT,
    LIKELY,
    MOST_FOR_PRINT,
    MOST_ZOOM,
    SLOPED,
    STEEPEST,
)
from inkdigit.reading.geometry import resized

Level = tuple[float, Array, list[TextBox]]  # its zoom, its maps and its boxes


@dataclass(frozen=True)
class Survey:
    boxes: list[TextBox]  # of every size, in pixels of the picture
    zoom: float = 1.0  # that brings the writing to the height that the finder knows best
    tilt: float = 0.0  # degrees clockwise
    sideways: float = 0.0  # the probability that its lines run up or down


def survey(finder: Finder, grey: Array) -> Survey:
    """Where the levels of the pyramid disagree, the one that sees a box best is believed."""
    found = levels(finder, grey, FINEST)
    if not any(box.strength > CERTAIN for *_, boxes in found for box in boxes):
        found += levels(finder, grey, FINEST_IF_EMPTY)[: max(grey.shape) > FINEST]
    scores = {
        scaled(box, 1 / zoom): (merit(box), level)
        for level, (zoom, _, boxes) in enumerate(found)
        for box in boxes
    }
    zoom, finest, _ = max(found, key=lambda level: level[0])
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    if not (boxes := suppressed(ranked, finest.shape[1:], STRIDE / zoom)):
        return Survey([])
    merits, levels_of = np.transpose([scores[box] for box in boxes])
    maps = found[np.bincount(levels_of.astype(int), merits).argmax()][1]
    sideways = float(maps[Map.SIDEWAYS][maps[Map.TEXT] > LIKELY].mean() / 255)
    is_lone = len(boxes) == 1 and boxes[0].width < SLOPED * boxes[0].height
    tilt = 0.0 if is_lone else tilt_of(maps, sideways > 0.5)
    return Survey(boxes, min(zoom_for(boxes), MOST_ZOOM), tilt, sideways)


def levels(finder: Finder, grey: Array, side: int) -> list[Level]:
    """From the finest. Each is half the one before."""
    found, level = list[Level](), resized(grey, min(side / max(grey.shape), 1))
    while not found or min(level.shape) >= COARSEST:
        maps = finder.maps(level)
        found.append((max(level.shape) / max(grey.shape), maps, boxes_in(maps, with_faint=False)))
        level = resized(level, 0.5)
    return found


def scaled(box: TextBox, zoom: float) -> TextBox:
    sides = {side: getattr(box, side) * zoom for side in ("left", "top", "right", "bottom")}
    return replace(box, **sides)


def merit(box: TextBox) -> float:
    """The finder judges writing best near its working height, and worse with each doubling."""
    return float(box.strength**4 * np.exp(-(np.log2(box.height / WORKING_HEIGHT) ** 2) / 8))


def usual_height(boxes: list[TextBox]) -> float:
    """Handwritten numbers count most, as they are what is to be read."""
    weights = [b.strength**8 * (0.02 + b.numeric * (1.05 - b.printed)) for b in boxes]
    return float(
        np.quantile([b.height for b in boxes], 0.4, weights=weights, method="inverted_cdf")
    )


def zoom_for(boxes: list[TextBox]) -> float:
    zoom = WORKING_HEIGHT / usual_height(boxes)
    printed = [box.height for box in boxes if box.is_printed and box.strength > CERTAIN]
    return (
        float(np.clip(LEAST_PRINT / np.median(printed), zoom, MOST_FOR_PRINT * zoom))
        if printed
        else zoom
    )


def tilt_of(maps: Array, is_sideways: bool) -> float:
    """The angle along which the text and the rules fall into the sharpest lines."""
    lines = np.maximum(maps[Map.TEXT], maps[Map.VERTICAL if is_sideways else Map.HORIZONTAL])
    y, x = np.nonzero((np.rot90(lines) if is_sideways else lines) > LIKELY)
    step = 1 + len(x) // 8000  # more points than this add nothing
    y, x = y[::step], x[::step]

    def sharpness(angle: float) -> float:
        levels = y * np.cos(np.radians(angle)) - x * np.sin(np.radians(angle))
        profile = np.bincount((2 * (levels - levels.min())).astype(int) + 8).astype(np.float32)
        return float(np.square(cv2.GaussianBlur(np.pad(profile, (0, 8))[None], (0, 1), 2)).sum())

    rough = max(range(-STEEPEST, STEEPEST + 1, 2), key=sharpness)
    best = max(np.arange(rough - 1.5, rough + 2, 0.5), key=sharpness)
    # A few digits line up along any angle by chance, so a steep one needs more to show for it.
    return float(best) if sharpness(best) > (1.05 + abs(best) / 150) * sharpness(0) else 0.0
