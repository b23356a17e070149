"""Telling ink from paper, whatever the light, the pen and the desk."""

import cv2
import numpy as np

from inkdigit.nn import Array

FAINTEST = 9  # grey levels; anything fainter is the paper's own


def resized(grey: Array, scale: float) -> Array:
    """Shrunk by `scale`, but never enlarged."""
    while scale <= 0.5 and min(grey.shape) > 1:  # halving is many times faster than other ratios
        grey, scale = (
            cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            2 * scale,
        )
    height, width = (max(round(side * scale), 1) for side in grey.shape)
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA) if scale < 1 else grey


def box(height: float, width: float) -> Array:
    """A kernel with odd sides, so that it shifts nothing."""
    return np.ones((int(height) | 1, int(width) | 1), np.uint8)


def darkness(grey: Array, widest: float) -> Array:
    """How much darker than the paper each stroke is. Anything wider than `widest` is shade."""
    pad = int(widest) // 2 + 1  # without it, a strip of desk along an edge would be a stroke
    padded = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    return cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, box(widest, widest))[pad:-pad, pad:-pad]


def is_light_on_dark(grey: Array) -> bool:
    """Strokes are the thin things that stand out from the local median, at whatever scale."""
    dark = light = 0.0
    for side in (400, 100, 20) if min(grey.shape) > 150 else (24,):
        grey = resized(grey, side / min(grey.shape))
        median = cv2.medianBlur(grey, 15)
        below = np.minimum(cv2.subtract(median, grey), darkness(grey, 11)).astype(np.float32)
        above = np.minimum(cv2.subtract(grey, median), darkness(255 - grey, 11)).astype(np.float32)
        dark += float(np.vdot(below, below * below))
        light += float(np.vdot(above, above * above))
    return light > 2 * dark


def stroke_width(mask: Array) -> float:
    """The median along the strokes' length, so that a blot counts for little."""
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    spine = depth[(depth >= cv2.dilate(depth, box(3, 3))) & (mask > 0)]
    return min(2 * float(np.median(spine)), min(mask.shape)) if spine.size else 1.0


def ink_of(grey: Array) -> Array:
    """The strokes' darkness, less the grain of whatever they lie on."""
    short = min(grey.shape)
    small = resized(grey, 300 / short)
    rough = darkness(small, min(small.shape) / 2.5)
    _, strokes = cv2.threshold(rough, 0, 1, cv2.THRESH_OTSU)
    width = stroke_width(strokes) * short / min(small.shape)
    widest = max(min(4 * width, short / 2), short / 50, 9)
    if short > 200:
        grey = cv2.GaussianBlur(grey, (3, 3), 0)
    ink = darkness(grey, widest)
    paper = cv2.add(grey, ink)
    ink = cv2.subtract(ink, cv2.multiply(grain_of(ink, max(4 * widest, short / 16)), 2.8))
    return evenly_lit(ink, paper, widest) if short > 200 else ink


def evenly_lit(ink: Array, paper: Array, reach: float) -> Array:
    """Ink in shadow made as dark as the rest, and none along the sheet's edge on a dark desk."""
    step = max(int(reach / 4), 1)
    light = paper[::step, ::step].astype(np.float32)
    share = light / max(float(np.percentile(light, 90)), 1)
    gain = np.interp(share, [0.2, 0.4, 1], [0.7, 1.7, 1]).astype(np.float32)
    gain[cv2.erode(light, box(5, 5)) < 0.4 * cv2.dilate(light, box(5, 5))] = 0
    return cv2.multiply(ink, cv2.resize(gain, ink.shape[::-1]), dtype=cv2.CV_8U)


def grain_of(ink: Array, reach: float) -> Array:
    """A low local quantile: near zero on paper, written on or not, and high on cloth or wood."""
    step = max(int(reach / 15), 1)
    samples = cv2.erode(ink[::step, ::step], np.ones((1, 2), np.uint8))
    median = cv2.medianBlur(np.pad(samples, 7, "reflect"), 15)[7:-7, 7:-7]
    # Dense writing shrinks away, and a desk's grain spreads, or it would fringe the sheet.
    median = cv2.dilate(cv2.erode(median, box(7, 7)), box(17, 17))
    return cv2.resize(median, ink.shape[::-1], interpolation=cv2.INTER_LINEAR)


def pen_strength(ink: Array) -> float:
    """How dark the page's writing is."""
    threshold, _ = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)
    strokes = ink[ink > max(threshold, FAINTEST)]
    return float(np.percentile(strokes, 75)) if strokes.size else 255.0


def strokes_in(ink: Array) -> Array:
    """A mask of the writing. Faint ink counts where it continues a stroke that is not faint."""
    pen = pen_strength(ink)
    nearby = cv2.dilate(ink, box(7, 7))
    mask = (ink > max(0.2 * pen, FAINTEST / 2)) & (ink > nearby // 3)
    labels, boxes, _ = blobs_of(mask.view(np.uint8))
    kept = np.zeros(len(boxes) + 1, np.uint8)
    kept[labels[mask & (ink > max(0.35 * pen, FAINTEST))]] = 1
    return kept[labels]


def blobs_of(mask: Array) -> tuple[Array, Array, Array]:
    """A picture of labels from 1, and each blob's (left, top, right, bottom) and area."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    corner, size, areas = stats[1:, :2], stats[1:, 2:4], stats[1:, 4]
    return labels, np.hstack([corner, corner + size]), areas


def writing_height(mask: Array) -> float:
    """The height of a typical character, or 0 if nothing is shaped like one."""
    _, boxes, areas = blobs_of(mask)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    likely = (heights >= 6) & (widths < 8 * heights)
    if not likely.any():
        return 0.0
    weights = np.minimum(areas, heights * np.sqrt(areas))[likely]
    return float(np.quantile(heights[likely], 0.5, weights=weights, method="inverted_cdf"))
