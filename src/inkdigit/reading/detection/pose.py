"""A first look at a picture: how large its writing is, how it is tilted, and which way is up."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection.components import LIKELY
from inkdigit.reading.detection.entries import CERTAIN, Entry, entries_in
from inkdigit.reading.detection.finder import Finder
from inkdigit.reading.detection.maps import WORKING_HEIGHT, Map
from inkdigit.reading.geometry import resized

SIDES = 1100, 300, 100, 2200  # pixels on the longer side at each look: the last is for tiny writing
MOST_ZOOM = 3.0  # enlarging further shows nothing new
ENOUGH = 8  # certain entries, after which there is no need to look at another size
TALLEST = 56  # pixels; the finder has seen little writing that is taller
LEAST_PRINT = 8.5  # pixels; print is kept this tall, however large the handwriting beside it
MOST_FOR_PRINT = 1.6  # times that a page is enlarged for that
STEEPEST = 42  # degrees of tilt


@dataclass(frozen=True)
class Pose:
    zoom: float  # that brings the writing to the height that the finder knows best
    tilt: float  # degrees clockwise
    sideways: float  # the probability that its lines run up or down


def pose_of(finder: Finder, grey: Array) -> Pose | None:
    """None if no writing shows at any size."""
    looks: list[tuple[float, float, Array, list[Entry]]] = []
    for zoom in dict.fromkeys(min(side / max(grey.shape), MOST_ZOOM) for side in SIDES):
        if looks and zoom > looks[0][1]:
            break
        maps = finder.maps(resized(grey, zoom))
        entries = [e for e in entries_in(maps) if not e.is_faint and e.height < TALLEST]
        certain = [entry for entry in entries if entry.strength > CERTAIN]
        if entries:
            evidence = (
                sum(entry.width * entry.strength**8 * fitness(entry) for entry in entries) / zoom
            )
            looks.append((evidence, zoom, maps, certain or entries))
        if len(certain) >= ENOUGH:
            looks = looks[-1:]
            break
    if not looks:
        return None
    _, zoom, maps, entries = max(looks, key=lambda look: look[0])
    sideways = float(maps[Map.SIDEWAYS][maps[Map.TEXT] > LIKELY].mean() / 255)
    return Pose(min(zoom * zoom_for(entries), MOST_ZOOM), tilt_of(maps, sideways > 0.5), sideways)


def fitness(entry: Entry) -> float:
    """The finder judges writing best near its working height, and worse with each doubling."""
    return float(np.exp(-(np.log2(entry.height / WORKING_HEIGHT) ** 2) / 2))


def usual_height(entries: list[Entry]) -> float:
    """Handwritten numbers count most, as they are what is to be read."""
    weights = [0.03 + entry.numeric * (1.1 - entry.printed) for entry in entries]
    heights = [entry.height for entry in entries]
    return float(np.quantile(heights, 0.4, weights=weights, method="inverted_cdf"))


def zoom_for(entries: list[Entry]) -> float:
    zoom = WORKING_HEIGHT / usual_height(entries)
    printed = [entry.height for entry in entries if entry.is_printed]
    if len(printed) < ENOUGH:
        return zoom
    return float(np.clip(LEAST_PRINT / np.median(printed), zoom, MOST_FOR_PRINT * zoom))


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
