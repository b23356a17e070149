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
    """For a sheet from `Sheet.of_field`. None if it seems to hold more than one line."""
    height = len(sheet.writing)
    _, boxes, areas = blobs_of(sheet.writing)
    top, bottom = boxes[:, 1], boxes[:, 3]
    is_tiny = len(sheet.grey) <= LOWEST_PAGE
    ink = sheet.in_picture(np.argwhere(sheet.writing)[:, ::-1] + 0.5)
    if (bottom - top).max(initial=0) < LEAST_FILL * height:
        return band(sheet, 0, len(sheet.grey), ink) if is_tiny else None
    main = np.argmax(areas * (bottom - top))
    is_level = (bottom > top[main]) & (top < bottom[main])
    is_inside = (top > 1) & (bottom < height - 1)
    is_character = bottom - top > max(0.3 * (bottom - top)[main], 5)
    is_large = (bottom - top > 0.5 * (bottom - top)[main]) & (areas > areas[main] / 8)
    is_stacked = is_large.any() and top[is_large].max() >= bottom[is_large].min()
    if not is_tiny and (is_stacked or (is_character & is_inside & ~is_level).any()):
        return None
    is_own = is_level | (is_inside & (areas > areas[main] / 12))
    first, last = top[is_own].min() * sheet.scale, bottom[is_own].max() * sheet.scale
    return band(sheet, first, last, ink[(first < ink[:, 1]) & (ink[:, 1] < last)])


def band(sheet: Sheet, top: float, bottom: float, ink: Array) -> Region:
    """These rows of the picture and a margin, from side to side."""
    height, width = sheet.grey.shape
    middle, half = (top + bottom) / 2, (0.5 + MARGIN_ABOVE) * max(bottom - top, 0.35 * height)
    top, bottom = max(round(middle - half), 0), min(round(middle + half), height)
    return Region(corners_of(0, top, width, bottom), ink)


def find_field(sheet: Sheet, phrases: list[Region]) -> Region | None:
    """The one line of a larger picture that is cropped around it, from side to side."""
    height = len(sheet.grey)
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
    return band(sheet, top, bottom, np.concatenate([p.ink for p in compress(phrases, is_level)]))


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
    is_level = [start < bottom + 0.1 * sheet.height and end > top - 0.1 * sheet.height for start, end in spans]
    ink = np.concatenate([phrase.ink for phrase in compress(phrases, is_level)])
    x, y = mapped(ink, np.linalg.inv(cell.to_picture)).T
    tall = max(np.ptp(y), 0.6 * sheet.height * sheet.scale)
    middle, half = (y.min() + y.max()) / 2, (0.5 + MARGIN_ABOVE) * tall
    left = min(max(0, x.min() - MARGIN_IN_CELL * tall), x.min() - 0.1 * tall)
    right = max(min(width, x.max() + MARGIN_IN_CELL * tall), x.max() + 0.1 * tall)
    return Region(
        mapped(corners_of(left, middle - half, right, middle + half), cell.to_picture), ink
    )
