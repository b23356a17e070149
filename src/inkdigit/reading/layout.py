"""Putting what was read in its place: in lines, and in the cells of tables."""

from itertools import pairwise
from math import prod

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.alignment import aligned_rows
from inkdigit.reading.chains import in_lines
from inkdigit.reading.grids import Grid
from inkdigit.reading.readings import Reading
from inkdigit.reading.regions import Region, box_around
from inkdigit.reading.results import NOT_A_NUMBER, Cell, Number, Table
from inkdigit.reading.sheet import Sheet
from inkdigit.reading.recognition.notation import LETTER as OTHER

WIDEST_GAP = 0.9  # within a field's one number, in heights of the writing


def boxes_of(sheet: Sheet, inked: list[Reading] | list[Region]) -> Array:
    return np.array([sheet.bounds_of(each.ink) for each in inked]).reshape(-1, 4)


def stand_apart(sheet: Sheet, readings: list[Reading]) -> bool:
    """Whether a line's readings are separate things, and not one loosely written number."""
    boxes = boxes_of(sheet, readings)
    height = (boxes[:, 3] - boxes[:, 1]).max()
    has_word = any(each.text == OTHER and each.confidence >= 0.5 for each in readings)
    return has_word or any(b[0] - a[2] > WIDEST_GAP * height for a, b in pairwise(boxes))


def numbers_in_order(sheet: Sheet, readings: list[Reading]) -> tuple[tuple[Number, ...], ...]:
    numbers = [
        Number(each.text, round(each.confidence, 4), box_around(each.ink, sheet.grey.shape))
        for each in readings
    ]
    order = in_lines(boxes_of(sheet, readings)) if len(readings) != 1 else [[0]]
    lines = (tuple(numbers[i] for i in line if numbers[i].text != OTHER) for line in order)
    return tuple(filter(None, lines))


def share_out(
    sheet: Sheet, grid: Grid, phrases: list[Region]
) -> tuple[list[list[tuple[Array, list[Region]]]], list[Region]]:
    """Rows of cells, each as its corners and its phrases; and the phrases outside the grid."""
    height, width = grid.shape
    rows: list[list[tuple[Array, list[Region]]]] = [
        [(grid.cell(row, column), []) for column in range(width)] for row in range(height)
    ]
    boxes, outside = boxes_of(sheet, phrases), list[Region]()
    places = grid.locate((boxes[:, :2] + boxes[:, 2:]) / 2)
    for phrase, (row, column), is_inside in zip(phrases, places, grid.holds(places), strict=True):
        (rows[row][column][1] if is_inside else outside).append(phrase)
    return rows, outside


def spills(sheet: Sheet, row: list[list[Region]]) -> set[int]:
    """The cells whose writing comes so near a neighbour's that it may run across the rule."""
    boxes = [boxes_of(sheet, phrases) for phrases in row]
    gaps = (b[:, 0].min(initial=1e9) - a[:, 2].max(initial=-1e9) for a, b in pairwise(boxes))
    narrow = [column for column, gap in enumerate(gaps) if gap < 0.25 * sheet.height]
    return {*narrow, *(column + 1 for column in narrow)}


def table_of(sheet: Sheet, rows: list[list[tuple[Array, list[Reading]]]]) -> Table | None:
    """None if it is blank, or if most cells hold several numbers, as beside a page's margin."""
    cells = tuple(tuple(cell_of(sheet, *cell) for cell in row) for row in rows)
    texts = [cell.text for row in cells for cell in row if cell.text]
    return Table(cells) if sum(" " in text for text in texts) < len(texts) / 2 else None


def cell_of(sheet: Sheet, corners: Array, readings: list[Reading]) -> Cell:
    box = box_around(sheet.in_picture(corners), sheet.grey.shape)
    numbers = [each.text for each in readings if each.text not in ("", OTHER)]
    words = sum(each.text == OTHER for each in readings)
    confidence = prod((each.confidence for each in readings), start=1.0)
    if numbers and (words or len(numbers) > 1):  # a person must say which number is meant
        confidence /= 2
    text = " ".join(numbers) or (NOT_A_NUMBER if words else "")
    return Cell(text, round(confidence, 4), box)


def table_by_alignment(sheet: Sheet, readings: list[Reading]) -> Table | None:
    is_number = np.array([each.text != OTHER for each in readings])
    rows = aligned_rows(boxes_of(sheet, readings), is_number)
    return table_of(sheet, [[(at, [readings[i] for i in own]) for at, own in row] for row in rows])
