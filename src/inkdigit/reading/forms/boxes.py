"""The places to write in on a flattened form: its ruled boxes, and its lines to write on."""

import cv2
import numpy as np

from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.forms.ruling import TOUCHING, Ruling, is_drawn
from inkdigit.reading.results import Box

# In heights of the sheet's writing.
REACH = 0.75  # by which a rule is lengthened, to close its corners
SMALLEST_BOX = 0.7
TALLEST_BOX = 12  # a taller one is a frame, or is for prose
SHORTEST_LINE = 3.5  # to write on
LINE_HEIGHT = 2.0  # of the space above it

RECTANGULAR = 0.85  # the share of its bounds that a box fills
FEWEST_IN_TABLE = 3  # boxes in a column
SQUARE, NARROW = 1.25, 0.7  # of its height: the width of a box for one digit


def ruled_boxes(ruling: Ruling) -> list[Box]:
    """Out to the middle of their rules."""
    if not ruling.across or not ruling.down:
        return []
    near, half = round(REACH * ruling.sheet.height), max(round(ruling.sheet.height / 8), 1)
    side = round(max(map(max, ruling.across + ruling.down))) + 4 * near
    paper = np.ones((side, side), np.uint8)
    for view, rules in (paper, ruling.across), (paper.T, ruling.down):
        for level, start, end in (np.round(rule[:3]).astype(int) + 2 * near for rule in rules):
            view[level - half : level + half, start - near : end + near] = 0
    stats = cv2.connectedComponentsWithStats(paper, connectivity=4)[2][1:].tolist()
    boxes = [
        Box(x - 2 * near - half, y - 2 * near - half, width + 2 * half, height + 2 * half)
        for x, y, width, height, area in stats
        if x and area >= RECTANGULAR * width * height
    ]
    smallest, tallest = SMALLEST_BOX * ruling.sheet.height, TALLEST_BOX * ruling.sheet.height
    return [box for box in boxes if min(box[2:]) >= smallest and box.height <= tallest]


def writing_lines(ruling: Ruling) -> list[Box]:
    """The space above each solid or dotted line that follows a label and bounds no box."""
    sheet, unit, found = ruling.sheet, ruling.sheet.height, []
    for rule in sheet.horizontal:
        level, start, end, _ = rule
        above = (level - r.level for r in sheet.horizontal if r.start < end and r.end > start)
        height = min([LINE_HEIGHT * unit, *(gap for gap in above if gap > TOUCHING * unit)])
        box = Box(*map(round, (start, level - 0.8 * height, end - start, height)))
        labels = [e for e in sheet.boxes if e.is_printed and abs(e.y + unit / 2 - level) < unit]
        has_label = any(
            start - 5 * unit < e.right < start + 3 * unit and e.left < start - unit for e in labels
        )
        is_long = box.width >= SHORTEST_LINE * unit and height >= SMALLEST_BOX * unit
        if has_label and is_long and not is_drawn(rule, ruling.across, TOUCHING * unit / 2):
            found.append(box)
    return found


def text_in(box: Box, sheet: Sheet) -> list[TextBox]:
    firm = (each for each in sheet.boxes if not each.is_faint)
    return [e for e in firm if 0 < e.x - box.x < box.width and 0 < e.y - box.y < box.height]


def is_above(upper: Box, lower: Box) -> bool:
    """Whether they are neighbours in one column."""
    edges = upper.x - lower.x, upper.x + upper.width - lower.x - lower.width
    return (
        max(map(abs, (*edges, upper.y + upper.height - lower.y))) <= min(*upper[2:], *lower[2:]) / 4
    )


def is_before(left: Box, right: Box) -> bool:
    return is_above(*(Box(box.y, box.x, box.height, box.width) for box in (left, right)))


def around(boxes: list[Box]) -> Box:
    corners = np.array([box.corners for box in boxes]).reshape(-1, 2)
    return Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())


def columns_of(boxes: list[Box]) -> list[list[Box]]:
    columns: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.y):
        if own := next((column for column in columns if is_above(column[-1], box)), None):
            own.append(box)
        else:
            columns.append([box])
    return columns


def without_strays(boxes: list[Box]) -> list[Box]:
    """Where 1s or a crease have cut a row or two of a column into pieces, those are one box."""
    columns = columns_of(boxes)
    pieces = sorted(box for column in columns if len(column) < FEWEST_IN_TABLE for box in column)
    for column in (column for column in columns if len(column) >= FEWEST_IN_TABLE):
        while True:
            x, y, width, height = last = column[-1]
            row = [box for box in pieces if Box(x, y + height, width, height).holds(box)]
            if not row or not is_above(last, whole := around(row)) or whole.height > 1.3 * height:
                break
            pieces = [box for box in pieces if box not in row]
            column.append(whole)
    return pieces + [box for column in columns if len(column) >= FEWEST_IN_TABLE for box in column]


def header_of(columns: list[list[Box]], ruling: Ruling) -> dict[Box, list[Box]]:
    """The top boxes of tables in which most of those are filled, each with its column."""
    tall = {column[0]: column for column in columns if len(column) >= FEWEST_IN_TABLE}

    filled = set(filter(ruling.has_ink, tall))

    def is_heading(top: Box) -> bool:
        row = {other for other in tall if abs(other.y - top.y) < top.height / 2}
        return 3 * len(row & filled) >= 2 * len(row)

    return {top: column for top, column in tall.items() if is_heading(top)}


def join_combs(boxes: list[Box], ruling: Ruling) -> list[Box]:
    """A row of boxes that each take one digit holds one number, unless they are a table's."""
    headed = {box for column in header_of(columns_of(boxes), ruling).values() for box in column}

    def is_tooth(box: Box) -> bool:
        has_words = any(
            each.width > 1.5 * each.height
            for each in text_in(box, ruling.sheet)
            if each.is_printed and each.width < box.width
        )
        return box.width < (NARROW if box in headed else SQUARE) * box.height and not has_words

    teeth = sorted(filter(is_tooth, boxes))
    combs: list[list[Box]] = []
    for box in teeth:
        alike = (comb for comb in combs if abs(comb[-1].width - box.width) < box.width / 4)
        if own := next((comb for comb in alike if is_before(comb[-1], box)), None):
            own.append(box)
        else:
            combs.append([box])
    return [box for box in boxes if box not in teeth] + list(map(around, combs))
