"""Framing the one line of a cropped field, or of a table's cell."""

from dataclasses import replace
from itertools import compress

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.finding import MARGIN_ABOVE
from inkdigit.reading.ink import FAINTEST, blobs_of
from inkdigit.reading.regions import Region, corners_of, mapped
from inkdigit.reading.sheet import Sheet

LOWEST_PAGE = 40  # pixels; a lower picture has no room for a second line
LEAST_FILL = 0.25  # of a cropped field's height, by its writing
MARGIN_IN_CELL = 0.6  # heights; walls keep the neighbours out, so leave room for a faint digit


def field_at_a_glance(sheet: Sheet) -> Region | None:
    """The whole of a sheet from `Sheet.of_field`, unless it seems to hold more than one line."""
    if len(sheet.grey) > LOWEST_PAGE and not is_filled_by_one_line(sheet.writing):
        return None
    y, x = np.divmod(np.flatnonzero(sheet.writing.view(bool)), sheet.writing.shape[1])
    ink = sheet.in_picture(np.stack([x, y], axis=1) + 0.5)
    return Region(corners_of(0, 0, *sheet.grey.shape[::-1]), ink)


def is_filled_by_one_line(writing: Array) -> bool:
    _, boxes, areas = blobs_of(writing)
    top, bottom = boxes[:, 1], boxes[:, 3]
    heights = bottom - top
    if heights.max(initial=0) < LEAST_FILL * len(writing):
        return False
    main = np.argmax(areas * heights)
    is_large = (heights > 0.5 * heights[main]) & (areas > areas[main] / 8)
    is_apart = (bottom <= top[main]) | (top >= bottom[main])
    is_whole = (heights > max(0.3 * heights[main], 5)) & (top > 1) & (bottom < len(writing) - 1)
    return bool(top[is_large].max() < bottom[is_large].min() and not (is_apart & is_whole).any())


def find_field(sheet: Sheet, phrases: list[Region]) -> Region | None:
    """The one line of a larger picture that is cropped around it, from side to side."""
    height, width = sheet.grey.shape
    spans = np.array([[p.ink[:, 1].min(), p.ink[:, 1].max()] for p in phrases]).reshape(-1, 2)
    heights = spans[:, 1] - spans[:, 0]
    if heights.max(initial=0) < LEAST_FILL * height or not is_one_line(sheet, phrases):
        return None
    top, bottom = spans[heights.argmax()]
    is_level = (spans[:, 1] > top) & (spans[:, 0] < bottom)
    is_cut_off = (spans[:, 0] < 0.03 * height) | (spans[:, 1] > 0.97 * height)
    if not (is_level | is_cut_off).all():
        return None
    top, bottom = spans[is_level, 0].min(), spans[is_level, 1].max()
    margin = MARGIN_ABOVE * (bottom - top)
    corners = corners_of(0, max(top - margin, 0), width, min(bottom + margin, height))
    return Region(corners, np.concatenate([phrase.ink for phrase in compress(phrases, is_level)]))


def is_one_line(sheet: Sheet, phrases: list[Region]) -> bool:
    """Leaving aside slivers and specks."""
    if len(phrases) < 2:
        return True
    top, bottom = np.array([sheet.bounds_of(phrase.ink)[[1, 3]] for phrase in phrases]).T
    is_main = bottom - top > 0.6 * (bottom - top).max()
    return bool(top[is_main].max() < bottom[is_main].min())


def find_in_cell(sheet: Sheet, corners: Array, phrases: list[Region]) -> Region | None:
    """A cell from wall to wall, at a height that suits its one line. None if it is clean."""
    cell = Region(sheet.in_picture(corners), np.empty((0, 2)))
    width, _ = cell.size
    if not phrases:
        inner = Region((corners + corners.mean(axis=0)) / 2, cell.ink)
        is_clean = inner.cut_from(sheet.ink).max() <= FAINTEST
        return None if is_clean else replace(cell, is_suspect=True)
    _, top, _, bottom = sheet.bounds_of(max((phrase.ink for phrase in phrases), key=len))
    spans = (sheet.bounds_of(phrase.ink)[[1, 3]] for phrase in phrases)
    is_level = [
        start < bottom + 0.1 * sheet.height and end > top - 0.1 * sheet.height
        for start, end in spans
    ]
    ink = np.concatenate([phrase.ink for phrase in compress(phrases, is_level)])
    x, y = mapped(ink, cell.from_picture).T
    tall = max(np.ptp(y), 0.75 * sheet.height * sheet.scale)
    middle, half = (y.min() + y.max()) / 2, (0.5 + MARGIN_ABOVE) * tall
    left = min(max(0, x.min() - MARGIN_IN_CELL * tall), x.min() - 0.1 * tall)
    right = max(min(width, x.max() + MARGIN_IN_CELL * tall), x.max() + 0.1 * tall)
    return Region(
        mapped(corners_of(left, middle - half, right, middle + half), cell.to_picture), ink
    )
