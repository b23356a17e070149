"""What a cell holds, given all that is written in it."""

from bisect import bisect
from collections import Counter
from dataclasses import replace
from itertools import compress
from math import prod

import numpy as np

from inkdigit.reading.detection import Sheet
from inkdigit.reading.recognition import Hypotheses, Recogniser, in_column
from inkdigit.reading.recognition.decoding import likeliest, mixed
from inkdigit.reading.recognition.evidence import doubted
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.reading.tables.grid import Grid, Place
from inkdigit.reading.tables.lines import in_lines
from inkdigit.reading.writing import Writing, around, read_entries

FILLED = 0.4  # of a column, by numbers: from here, any ink in its other cells may be one too
FARTHEST_SIGN = 3.5  # heights before its number; a dash that is further off means "none"
SIGN_BAND = 0.6  # heights around a number's middle; lower lies the line that it is written on
RIM = 0.28  # heights of the writing, inside a cell's edges, where its rules may lie


def completed(recogniser: Recogniser, sheet: Sheet, grid: Grid) -> Grid:
    return Grid(grid.xs, grid.ys, overlooked(recogniser, sheet, grid) | grid.cells)


def read_cells(recogniser: Recogniser, sheet: Sheet, grid: Grid) -> dict[Place, Hypotheses]:
    """For each cell that is not plainly empty."""
    cells = {place: without_specks(cell) for place, cell in grid.cells.items()}
    in_pieces = [place for place, cell in cells.items() if may_be_one_number(cell)]
    wholes = [around([each.entry for each in cells[place]]) for place in in_pieces]
    for place, whole in zip(in_pieces, read_entries(recogniser, sheet, wholes), strict=True):
        cells[place] = [whole] if whole.is_number else cells[place]
    found: dict[Place, Hypotheses] = {}
    for column in range(grid.shape[1]):
        places = [(row, column) for row in range(grid.shape[0]) if cells.get((row, column))]
        found |= zip(places, in_column([hypotheses_of(cells[p]) for p in places]), strict=True)
    return found | {place: doubted(found[place]) for place in after_dashes(sheet, cells)}


def after_dashes(sheet: Sheet, cells: dict[Place, list[Writing]]) -> list[Place]:
    """The cells with a dash before their number, which may be a minus sign that stands far off."""
    boxes = {}
    for place, cell in cells.items():
        if numbers := [each for each in cell if each.is_number and each.text[0] not in "+-"]:
            entry = min((each.entry for each in numbers), key=lambda entry: entry.left)
            reach, half = FARTHEST_SIGN * entry.height, SIGN_BAND * entry.height / 2
            boxes[place] = entry.left - reach, entry.y - half, entry.left, entry.y + half
    return list(compress(boxes, sheet.have_dashes(np.reshape([*boxes.values()], (-1, 4)))))


def overlooked(recogniser: Recogniser, sheet: Sheet, grid: Grid) -> dict[Place, list[Writing]]:
    """A cell is empty only if its pixels agree with the finder. What they show is doubtful."""
    reached = {
        (row, column)
        for entry in (writing.entry for writing in grid.writings)
        for row in spanned(grid.ys, entry.top, entry.bottom, entry.height / 3)
        for column in spanned(grid.xs, entry.left, entry.right, entry.height / 3)
    }
    places = [place for place in np.ndindex(grid.shape) if place not in reached]
    boxes = np.reshape(
        [(grid.xs[c], grid.ys[r], grid.xs[c + 1], grid.ys[r + 1]) for r, c in places], (-1, 4)
    )
    boxes += RIM * sheet.height * np.array([1, 1, -1, -1])
    inked = sheet.ink_in(boxes[(boxes[:, 2:] - boxes[:, :2] > sheet.height / 3).all(axis=1)])
    counts = Counter(c for (_, c), cell in grid.cells.items() if any(w.is_number for w in cell))
    found = Grid.of(grid.xs, grid.ys, read_entries(recogniser, sheet, inked)).cells
    return {
        place: [
            replace(
                each, hypotheses=doubted(each.hypotheses) if not each.is_number else each.hypotheses
            )
        ]
        for place, (each, *_) in found.items()
        if each.is_written or (each.text and counts[place[1]] > FILLED * grid.shape[0])
    }


def spanned(edges: list[float], start: float, end: float, leeway: float) -> range:
    middle = (start + end) / 2
    return range(
        bisect(edges, min(start + leeway, middle)) - 1, bisect(edges, max(end - leeway, middle))
    )


def without_specks(cell: list[Writing]) -> list[Writing]:
    """What is faint counts only where there is nothing else."""
    return [each for each in cell if not each.entry.is_faint] or cell


def may_be_one_number(cell: list[Writing]) -> bool:
    """The finder parts digits that stand far apart, and a number from its sign or its point."""
    is_one_kind = len({each.entry.is_printed for each in cell}) == 1
    is_one_line = len(cell) > 1 and is_one_kind and len(in_lines(cell)) == 1
    has_words = any(each.has_letters and not each.is_number for each in cell)
    return is_one_line and not has_words and any(each.is_number for each in cell)


def hypotheses_of(cell: list[Writing]) -> Hypotheses:
    numbers = [each for line in in_lines(cell) for each in line if each.is_number]
    others = [each for each in cell if not each.is_number]
    no_number = prod(o.hypotheses.get(NOT_A_NUMBER, 0) + o.hypotheses.get("", 0) for o in others)
    has_words = any(each.has_letters for each in others)
    if len(cell) == 1 and (numbers or cell[0].text):
        return cell[0].hypotheses
    if not numbers:
        return {NOT_A_NUMBER if any(each.text for each in cell) else "": no_number}
    if has_words and all(each.entry.is_printed for each in cell):
        return {NOT_A_NUMBER: 1.0}  # a label of several lines
    if len(numbers) > 1:  # a person must say which number is meant
        confidence = prod(likeliest(each.hypotheses)[1] for each in numbers)
        return doubted({" ".join(each.text for each in numbers): confidence})
    own = mixed([(numbers[0].hypotheses, no_number)])
    return doubted(own) if has_words else own
