"""Writing that lies across a rule or the picture's edge: the rule is none, or it is in doubt."""

import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.layout.grid import Grid
from inkdigit.reading.layout.lines import in_lines
from inkdigit.reading.layout.linking import ACROSS_A_LINE, cut_at
from inkdigit.reading.layout.ruled import Frame
from inkdigit.reading.layout.thresholds import (
    BASELINE_SHARE,
    BODY_SHARE,
    CROSSING_REACH,
    FEWEST_ACROSS,
    LEAST_MAIN_RULE,
    MOST_OVERSHOOT,
    ON_RULE_DISTANCE,
    OUTLINE_SHARE,
)

CUT_OFF = "may be cut off by the edge of the picture"


def without_false_rules(frame: Frame, grid: Grid) -> Frame:
    """Strokes that line up, fillers and lines to write on run through most of what they part."""
    # What runs along a row that has no columns, such as a formula, says nothing of their rules.
    has_columns = [is_ruled[1:-1].any() for is_ruled in frame.is_ruled]
    found = [
        each
        for (row, _), cell in grid.cells.items()
        for each in cell
        if each.is_number and has_columns[row]
    ]
    x, width = np.reshape([(e.x, e.width) for e in found], (-1, 2)).T
    columns = [
        is_rule(
            frame.xs,
            i,
            x,
            (BODY_SHARE if drawn > LEAST_MAIN_RULE else OUTLINE_SHARE) * width,
            FEWEST_ACROSS,
        )
        for i, drawn in enumerate(frame.is_ruled.mean(axis=0))
    ]
    found = [each for each in grid.boxes if each.text]
    y, height = np.reshape([(e.y, e.height) for e in found], (-1, 2)).T
    rows = [
        is_rule(frame.ys, i, y, (BODY_SHARE if is_whole else BASELINE_SHARE) * height, 1 + is_whole)
        for i, is_whole in enumerate(frame.is_whole)
    ]
    is_ruled = np.logical_or.reduceat(frame.is_ruled, np.flatnonzero(rows[:-1]))[:, columns]
    xs, ys = np.compress(columns, frame.xs).tolist(), np.compress(rows, frame.ys).tolist()
    return Frame(xs, ys, is_ruled, frame.is_whole[rows])


def is_rule(edges: list[float], index: int, middles: Array, reaches: Array, fewest: int) -> bool:
    """Unless it crosses `fewest` entries, and half of all that stand on its two sides."""
    if index in (0, len(edges) - 1):
        return True
    distances = abs(middles - edges[index]) / reaches
    is_beside = (
        (edges[index - 1] < middles) & (middles < edges[index + 1]) & (distances < CROSSING_REACH)
    )
    return bool((distances < 1).sum() < max(fewest, is_beside.sum() / 2))


def in_own_cells(box: TextBox, frame: Frame) -> list[TextBox]:
    """Digits that fill neighbouring cells may touch, so a number is cut between cells' middles."""
    if not box.is_written_number:
        return [box]
    middles = np.convolve(frame.xs, [0.5, 0.5], "valid")
    is_covered = (box.left < middles) & (middles < box.right)
    is_drawn = frame.is_ruled[np.searchsorted(frame.ys[1:-1], box.y), 1:-1]
    rules = np.compress(is_covered[:-1] & is_covered[1:] & is_drawn, frame.xs[1:-1]).tolist()
    return list(cut_at(rules, box))


def with_overshoots_doubted(grid: Grid, frame: Frame, height: float) -> Grid:
    """A number that runs well across a rule may be two numbers, or belong on its other side."""

    def checked(box: TextBox, row: int, column: int) -> TextBox:
        past = grid.xs[column] - box.left, box.right - grid.xs[column + 1]
        is_inner = column > 0, column + 1 < grid.shape[1]
        crosses = (
            (np.array(past) > MOST_OVERSHOOT * height)
            & frame.is_ruled[row, column : column + 2]
            & is_inner
        )
        inner = grid.ys[max(row, 1) : min(row + 2, grid.shape[0])]
        is_between = any(abs(box.y - y) < ON_RULE_DISTANCE * height for y in inner)
        return box.doubted(ACROSS_A_LINE) if crosses.any() or is_between else box

    cells = {place: [checked(each, *place) for each in cell] for place, cell in grid.cells.items()}
    return Grid(grid.xs, grid.ys, cells)


def with_cut_doubted(boxes: list[TextBox], sheet: Sheet) -> list[TextBox]:
    """The picture's edge may hide a digit, unless somebody cropped it to a single line."""
    if len(in_lines(box for box in boxes if not box.is_faint)) < 2:
        return boxes
    corners = sheet.in_picture(np.array([box.corners() for box in boxes]))
    are_cut = np.any((corners < 0) | (corners > sheet.grey.shape[::-1]), axis=(1, 2)).tolist()
    return [box.doubted(CUT_OFF) if cut else box for box, cut in zip(boxes, are_cut, strict=True)]
