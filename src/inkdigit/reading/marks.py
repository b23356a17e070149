"""The separate marks on a sheet: characters, runs of joined characters, points and specks."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.grids import Grid
from inkdigit.reading.ink import blobs_of, box
from inkdigit.reading.sheet import Sheet


def marks_of(sheet: Sheet, grids: list[Grid]) -> tuple[Array, Array]:
    """A picture of labels from 1, and each mark's (left, top, right, bottom)."""
    skip = sheet.height / 7  # a pen that skips leaves a character in pieces
    mask = cv2.morphologyEx(sheet.writing, cv2.MORPH_CLOSE, box(skip, 3))
    labels, boxes, areas = blobs_of(mask)
    tall = np.flatnonzero(boxes[:, 3] - boxes[:, 1] > 1.3 * sheet.height).tolist()
    cuts = [
        (index, row) for index in tall for row in gaps_between_lines(boxes, index, sheet.height)
    ]
    for index, (start, end) in cuts:
        left, _, right, _ = boxes[index]
        own = labels[start:end, left:right] == index + 1
        row = own.sum(axis=1).argmin()
        mask[start + row, left:right][own[row]] = 0
    rings = [index + 1 for index in tall if is_ring(labels, boxes, index)]
    if rings:
        mask[np.isin(labels, rings)] = 0
    for grid in grids:
        is_bridge = np.append(False, bridges(grid, boxes, sheet.height))
        rules = grid.draw(np.zeros_like(mask), across=True)
        mask[is_bridge[labels] & (rules > 0)] = 0
        near = cv2.dilate(rules, box(sheet.height / 5, sheet.height / 5))
        is_remnant = np.bincount(labels[near > 0], minlength=len(areas) + 1)[1:] > 0.8 * areas
        mask[np.append(False, is_remnant)[labels]] = 0
    return blobs_of(mask)[:2] if cuts or rings or grids else (labels, boxes)


def is_ring(labels: Array, boxes: Array, index: int) -> bool:
    """Whether a mark is a circle or a box that was drawn around some writing."""
    left, top, right, bottom = boxes[index]
    is_within = (boxes[:, :2] > (left, top)).all(axis=1) & (boxes[:, 2:] < (right, bottom)).all(1)
    inner = boxes[is_within & (boxes[:, 3] - boxes[:, 1] > 0.28 * (bottom - top))]
    for x, y in (inner[:, :2] + inner[:, 2:]) // 2:
        rays = labels[y, left:x], labels[y, x:right], labels[top:y, x], labels[y:bottom, x]
        if all(index + 1 in ray for ray in rays):
            return True
    return False


def bridges(grid: Grid, boxes: Array, height: float) -> Array:
    """Which marks join the writing of two cells, and are not one character that strays."""
    low, high = boxes[:, :2], boxes[:, 2:]
    inset = np.minimum((high - low) / 2, (0.5 * height, 0.65 * height))
    return np.asarray((grid.locate(low + inset) != grid.locate(high - inset)).any(axis=1))


def gaps_between_lines(boxes: Array, index: int, height: float) -> list[tuple[int, int]]:
    """The rows in which to cut a tall mark, if its neighbours show that it joins several lines."""
    left, top, right, bottom = boxes[index]
    heights, middles = boxes[:, 3] - boxes[:, 1], (boxes[:, 1] + boxes[:, 3]) / 2
    distances = np.maximum(left - boxes[:, 2], boxes[:, 0] - right)
    is_usual = (heights > 0.55 * height) & (heights < 1.5 * height)
    is_beside = is_usual & (top < middles) & (middles < bottom)
    for reach in (2, 4, 7) if bottom - top < 2.6 * height else (2,):  # or it may be large writing
        levels = np.sort(middles[is_beside & (distances < reach * height)])
        steps = np.flatnonzero(np.diff(levels) > 0.6 * height)
        if len(steps):
            gaps = (levels[steps] + levels[steps + 1]) / 2
            return [(int(gap - height / 4), int(gap + height / 4) + 1) for gap in gaps]
    return []
