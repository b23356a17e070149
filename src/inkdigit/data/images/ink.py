"""Finds what is drawn in a picture, whatever the paper, the light and the pen's colour."""

from collections.abc import Sequence

import cv2
import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.images.pixels import MIN_CONTRAST, border

MIN_SIGNAL_TO_NOISE = 5  # times the paper's own roughness, which ink must exceed
STROKE_THRESHOLD = 0.3  # of the ink's full strength: where a stroke ends
COARSE_SIDE = 64  # pixels; light changes slowly, so it is measured on a small copy
WIDEST_PEN = 0.4  # of the picture's shorter side; a wider dark area is a shadow or a desk
BORDER_TOLERANCE = 12  # grey levels within which a border counts as one colour
RULE_LENGTH = 0.9  # of the picture's side: parallel lines that long are printed on the paper
RULE_TILT = 0.2  # radians from level or upright, at most
RULE_WIDTH = 0.04  # of the picture's side, at most
PEN_CONTRAST_RATIO = 1.3  # times the rules' contrast, beyond which it is the pen
RULED_SIDE = 200  # pixels of the copy in which rules are sought
SPECK_SHARE = 0.02  # of the main mark's ink: a smaller mark is dirt
PART_SHARE = 0.25  # of the main mark's ink: so large a mark belongs to it from further away
SHEET_FILL = 0.85  # the share of its box that a sheet on a desk fills, and a stroke does not
MIN_SPAN = 5  # pixels that a mark must span


def find_ink(picture: Array) -> Array | None:
    """The writing in a (height, width, channels) picture, cropped, from 0 to 1. None if blank."""
    ink = contrast(without_desk(picture.astype(np.float32)))
    least = max(MIN_CONTRAST, MIN_SIGNAL_TO_NOISE * grain(picture))
    if ink.max() >= least:
        ink = without_rules(without_rules(ink).T).T
    peak = cv2.blur(ink, (2, 2)).max()
    if peak < least:
        return None
    marks = (ink / np.quantile(ink[ink > peak / 3], 0.75)).clip(0, 1)
    marks = main_marks(marks)
    left, top, width, height = cv2.boundingRect((marks > STROKE_THRESHOLD).astype(np.uint8))
    if max(width, height) < min(MIN_SPAN, max(marks.shape) / 4):
        return None
    return np.pad(marks, 1)[top : top + height + 2, left : left + width + 2]


def shrunk(picture: Array, side: int) -> Array:
    """With a shorter side of at most `side`."""
    scale = min(side / min(picture.shape[:2]), 1)
    return scaled_to(picture, [round(length * scale) for length in picture.shape[:2]])


def scaled_to(picture: Array, size: Sequence[int]) -> Array:
    how = cv2.INTER_AREA if size[0] < len(picture) else cv2.INTER_LINEAR
    result = cv2.resize(picture.astype(np.float32), (size[1], size[0]), interpolation=how)
    return result.reshape(*size[:2], *picture.shape[2:])


def grain(picture: Array) -> float:
    """The deviation of the paper's noise, from the smallest steps, which ink has no part in."""
    steps = np.abs(np.diff(picture[::3].astype(np.float32), axis=1, prepend=0))
    return float(np.quantile(steps, 0.25)) / 0.45  # that quartile, for noise of deviation 1


def without_desk(picture: Array) -> Array:
    """If a light sheet lies on something darker, all around it becomes paper too."""
    if min(picture.shape[:2]) < COARSE_SIDE:
        return picture
    coarse = shrunk(picture, COARSE_SIDE)
    _, light = cv2.threshold(coarse.mean(axis=2).clip(0, 255).astype("u1"), 0, 1, cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return picture
    outline = max(outlines, key=cv2.contourArea)
    sheet = cv2.fillConvexPoly(np.zeros_like(light), cv2.convexHull(outline), 1)
    narrow, wide = sorted(cv2.minAreaRect(outline)[1])
    is_solid = narrow > max(wide / 2, COARSE_SIDE / 4)
    is_solid &= light[sheet > 0].sum() > SHEET_FILL * (narrow + 1) * (wide + 1)
    # The lit side of a shadow reaches the edge, and a square of squared paper has others around it.
    if not is_solid or border(sheet[None]).mean() > 0.25 or light[sheet == 0].mean() > 0.25:
        return picture
    inside = cv2.erode(sheet, np.ones((5, 5), np.uint8))
    paper = np.median(coarse[inside > 0], axis=0)
    return np.where(scaled_to(inside, picture.shape)[..., None] > 0.5, picture, paper)


def contrast(picture: Array) -> Array:
    """How far each pixel is from the paper around it, towards the colour of the ink."""
    coarse = shrunk(picture, COARSE_SIDE)
    reach = int(WIDEST_PEN * min(coarse.shape[:2])) | 1
    is_small = max(picture.shape) < COARSE_SIDE  # it has no shadows, and its pen may be very wide
    edge = border(coarse[None])[0]
    paper = np.median(edge, axis=0)
    if not is_small and np.mean(np.abs(edge - paper).max(axis=1) < BORDER_TOLERANCE) < 0.9:
        paper = np.atleast_3d(cv2.medianBlur(coarse.clip(0, 255).astype(np.uint8), reach))
        paper = scaled_to(paper, picture.shape)
    difference = (picture - paper).mean(axis=2)
    if (difference**2 * difference).sum() > 0:  # the ink is what departs furthest from the paper
        picture, coarse = 255 - picture, 255 - coarse
    if is_small:
        return (np.quantile(picture, 0.75, axis=(0, 1)) - picture).max(axis=2).clip(0).astype("f4")
    paper = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    ink = (scaled_to(np.atleast_3d(paper), picture.shape) - picture).max(axis=2)
    return (ink - np.quantile(ink[::2, ::2], 0.4)).clip(0)


def without_rules(ink: Array) -> Array:
    """Without level rules, as on lined paper. A single line may be part of a close-cut digit."""
    if min(ink.shape) < COARSE_SIDE:
        return ink
    small = shrunk(ink, RULED_SIDE)
    height, width = small.shape
    marks = cv2.dilate(
        (small > STROKE_THRESHOLD / 2 * small.max()).astype("u1"), np.ones((2, 1), np.uint8)
    )
    level = {"min_theta": np.pi / 2 - RULE_TILT, "max_theta": np.pi / 2 + RULE_TILT}
    lines = cv2.HoughLines(marks, 1, 1 / width, int(RULE_LENGTH * width), **level)  # type: ignore[call-overload]
    if lines is None or not len(lines):
        return ink
    distances, angles = lines.reshape(-1, lines.shape[-1]).T[:2]
    ends = np.array([(distances - x * np.cos(angles)) / np.sin(angles) for x in (0, width)])
    if np.ptp(ends.mean(axis=0)) < 2 * RULE_WIDTH * height:
        return ink
    band = np.zeros_like(marks)
    for left, right in ends.T.round().astype(int).tolist():
        cv2.line(band, (0, left), (width, right), 1, 3)
    rise = round(float(np.median(np.abs(ends[1] - ends[0])))) + 1
    band[:rise] = band[-rise:] = 1  # a tilted rule may leave the picture there, and so be short
    is_ruled = scaled_to(band, ink.shape) > 0
    darkest = np.quantile(ink[is_ruled & (ink > STROKE_THRESHOLD / 2 * small.max())], 0.75)
    # The pen is darker than a rule, or else it is taller where it crosses one.
    tall = np.ones((int(RULE_WIDTH * len(ink)) | 1, 1), np.uint8)
    crossing = cv2.morphologyEx(ink, cv2.MORPH_OPEN, tall, borderValue=0)
    return np.where(is_ruled & (ink < PEN_CONTRAST_RATIO * darkest), crossing, ink)


def main_marks(marks: Array) -> Array:
    """The heaviest mark and its loose parts, such as the bar of a 5, without dirt."""
    count, numbers, boxes, _ = cv2.connectedComponentsWithStats(
        (marks > STROKE_THRESHOLD).astype(np.uint8)
    )
    masses = np.bincount(numbers.ravel(), marks.ravel() ** 2)
    masses[0] = 0
    starts, ends = boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]
    kept = np.arange(count) == masses.argmax()
    while True:
        start, end = starts[kept].min(axis=0), ends[kept].max(axis=0)
        gaps = np.maximum(starts - end, start - ends).max(axis=1) / (end - start).max()
        joins = np.where(masses > PART_SHARE * masses.max(), gaps < 1, gaps < 0.25)
        joins &= (masses > SPECK_SHARE * masses.max()) & ~kept
        if not joins.any():
            return marks * cv2.dilate(kept[numbers].astype(np.uint8), np.ones((3, 3), np.uint8))
        kept |= joins
