"""Cells as the recogniser will be shown them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.maps import STRIDE
from inkdigit.reading.detection.text import around
from inkdigit.reading.detection.thresholds import TALLEST_CROP
from inkdigit.reading.layout.crossings import with_cut_doubted
from inkdigit.reading.layout.grid import Grid
from inkdigit.reading.layout.lines import in_lines
from inkdigit.reading.layout.linking import by_column, linked
from inkdigit.reading.layout.structure import find_tables
from inkdigit.reading.layout.thresholds import (
    CELL_FILL,
    CELL_MARGIN,
    FURTHEST_INK,
    LEAST_FILL,
    NARROWEST_MARGIN,
    NEAR_IN_CELL,
    STRAY_STROKE,
    VERTICAL_MARGIN,
    WIDEST_MARGIN,
)

READ_ELSEWHERE = "has writing that was read with another cell"

Cell = tuple[TextBox, list[TextBox]]  # its bounds, and what is written in it


class Segment(NamedTuple):
    """A stretch of one line that is read in one piece."""

    box: TextBox
    frame: Array  # the corners of its crop


class Region(NamedTuple):
    bounds: TextBox
    segments: list[Segment]  # in reading order


@dataclass(frozen=True)
class Layout:
    tables: list[list[list[Region]]]  # each by row
    loose: list[Region]
    is_crop: bool = False  # somebody cropped the picture to one line

    @property
    def regions(self) -> list[Region]:
        return [region for table in self.tables for row in table for region in row] + self.loose

    @property
    def segments(self) -> list[Segment]:
        return [segment for region in self.regions for segment in region.segments]


def lay_out(sheet: Sheet) -> Layout:
    """A picture that one line fills was cropped to have that line read, so it is all one cell."""
    sheet, boxes = joined(sheet)
    height, width = np.multiply(sheet.ink.shape, STRIDE).tolist()
    is_small = len(sheet.grey) <= TALLEST_CROP
    firm = [box for box in boxes if not box.is_faint] or boxes
    firm = with_fractions(firm) if is_small else firm
    if len(in_lines(firm)) == 1 and around(firm).height > LEAST_FILL * height:
        whole = regions_of(sheet, [(TextBox(0, 0, width, height), firm)])
        return Layout([], whole, is_crop=is_small)
    return layout_of(sheet, *find_tables(sheet, boxes))


def joined(sheet: Sheet) -> tuple[Sheet, list[TextBox]]:
    """The sheet without its dividers, and its boxes with the parts of each number as one."""
    sheet = by_column(sheet)
    return sheet, with_cut_doubted(linked(sheet.boxes, sheet.links), sheet)


def layout_of(sheet: Sheet, grids: Sequence[Grid], loose: Sequence[TextBox]) -> Layout:
    cells = [
        (
            TextBox(grid.xs[c], grid.ys[r], grid.xs[c + 1], grid.ys[r + 1]),
            grid.cells.get((r, c), []),
        )
        for grid in grids
        for r, c in np.ndindex(grid.shape)
    ]
    for box in loose:
        room = FURTHEST_INK * box.height
        cells.append((TextBox(box.left - room, box.top, box.right + room, box.bottom), [box]))
    regions = iter(regions_of(sheet, cells))
    tables = [[[*islice(regions, grid.shape[1])] for _ in range(grid.shape[0])] for grid in grids]
    return Layout(tables, list(regions))


def regions_of(sheet: Sheet, cells: Sequence[Cell]) -> list[Region]:
    """A cell is empty only if its pixels agree with the finder."""
    taken = np.zeros(sheet.ink.shape, bool)
    for box in (box for _, boxes in cells for box in boxes if not box.is_faint):
        taken[box.pixels(STRIDE)] = True
    stops, reach = taken.copy(), 2 * round(STRAY_STROKE * sheet.height / STRIDE) + 1
    taken = cv2.dilate(taken.view(np.uint8), np.ones((reach, reach))) > 0
    for level, start, end, _ in sheet.vertical:
        stops[TextBox(level, start, level, end).pixels(STRIDE)] = True
    regions = []
    for bounds, boxes in cells:
        unread = (
            ink_beside(sheet, bounds, boxes, taken) if boxes else [ink_inside(sheet, bounds, taken)]
        )
        own = [segment(box, bounds, stops) for box in stretches([*boxes, *filter(None, unread)])]
        regions.append(Region(bounds, own))
    return with_emptied_doubted(regions, taken.shape)


def with_emptied_doubted(regions: list[Region], shape: tuple[int, ...]) -> list[Region]:
    """A cell is not surely empty if another cell's number lies over its middle."""
    numbers = np.zeros(shape, bool)
    for box, _ in (segment for region in regions for segment in region.segments):
        numbers[box.pixels(STRIDE)] |= box.is_written_number

    def is_emptied(cell: TextBox) -> bool:
        return bool(numbers[TextBox(cell.x, cell.y, cell.x, cell.y).pixels(STRIDE)].any())

    return [
        Region(bounds.doubted(READ_ELSEWHERE) if not own and is_emptied(bounds) else bounds, own)
        for bounds, own in regions
    ]


def ink_inside(sheet: Sheet, cell: TextBox, taken: Array) -> TextBox | None:
    """The finder may pass over a lone stroke, or a printed digit beside large handwriting."""
    rim = CELL_MARGIN * min(sheet.height, CELL_FILL * cell.height)
    inside = TextBox(cell.left + rim, cell.top + rim, cell.right - rim, cell.bottom - rim)
    return sheet.ink_in(inside, taken, CELL_FILL * min(sheet.height, cell.height))


def ink_beside(
    sheet: Sheet, cell: TextBox, boxes: list[TextBox], taken: Array
) -> Iterator[TextBox | None]:
    """Before a handwritten number, it may be a digit or a minus sign.

    After one, it counts only up to a rule: in the open, it is more often the desk.
    """
    rim = CELL_MARGIN * sheet.height
    for box in (box for box in boxes if box.is_written_number):
        near, inset = WIDEST_MARGIN * box.height / 2, CELL_MARGIN * box.height
        sides = [(cell.left + rim, box.left - near)]
        if any(abs(n.level - cell.right) < rim and n.start < box.y < n.end for n in sheet.vertical):
            sides.append((box.right + near, cell.right - rim))
        for left, right in sides:
            place = TextBox(left, box.top + inset, right, box.bottom - inset)
            yield sheet.ink_in(place, taken, min(box.height, sheet.height))


def stretches(boxes: list[TextBox]) -> Iterator[TextBox]:
    """A cell's near neighbours are read together, as they may be a number and its sign."""
    for line in in_lines(with_fractions(boxes)):
        group = line[:1]
        for box in line[1:]:
            pair = group[-1], box
            gap = (box.left - group[-1].right) / max(each.height for each in pair)
            if any(each.is_faint for each in pair):  # the other's crop would show it anyway
                is_near = gap < WIDEST_MARGIN
            else:
                is_near = gap < NEAR_IN_CELL and box.is_printed == group[-1].is_printed
            if not is_near:
                yield joined_up(group)
                group = []
            group.append(box)
        yield joined_up(group)


def with_fractions(cell: list[TextBox]) -> list[TextBox]:
    """The finder may take a stacked half for two lines."""
    for top, bottom in permutations(cell, 2):
        is_under = (
            top.y < bottom.y < top.bottom + bottom.height
            and top.left < bottom.x < top.right + bottom.width
        )
        if (
            bottom.text == "2"
            and top.text.endswith(("1", "½"))
            and is_under
            and bottom.y > top.bottom - top.height / 4
        ):
            return [around([top, bottom]), *(box for box in cell if box not in (top, bottom))]
    return cell


def joined_up(boxes: list[TextBox]) -> TextBox:
    """Numbers that share only a cell, and no link, may be one or several."""
    is_several = sum(box.is_number for box in boxes) > 1
    return replace(around(boxes), whole=0.5) if is_several else around(boxes)


def segment(box: TextBox, cell: TextBox, taken: Array) -> Segment:
    """The finder may stop short of a faint digit or a sign, so a crop takes the room it has."""
    row = taken[int(np.clip(box.y / STRIDE, 0, len(taken) - 1))]
    own, reach = box.pixels(STRIDE)[1], round(WIDEST_MARGIN * box.height / STRIDE)
    sides = row[max(own.start - reach, 0) : own.start][::-1], row[own.stop : own.stop + reach]
    free = [STRIDE * (side.argmax() if side.any() else reach) for side in sides]
    rooms = np.minimum(free, (box.left - cell.left, cell.right - box.right))
    before, after = np.maximum(rooms, NARROWEST_MARGIN * box.height)
    return Segment(box, box.corners(before, after, VERTICAL_MARGIN * box.height))
