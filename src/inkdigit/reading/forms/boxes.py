"""Finding the places to write in on a form: its ruled boxes, and its lines to write on."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.forms.template import INKED, grown, level_rules, opened, slices, upright_rules
from inkdigit.reading.results import Box

# In pixels of the frame, whose longer side is about 2,400.
SHORTEST_RULE = 45
SMALLEST_BOX = 22
GAP = 12  # in a rule, or between edges that are meant to meet
DOT_GAP = 13  # between the dots of a line to write on
SHORTEST_LINE = 110
LINE_HEIGHT = 60  # of the writing above such a line
RECTANGULAR = 0.8  # the share of its bounds that a box fills, though a little tilted


def ruling_of(ink: Array) -> Array:
    """A mask of the rules that meet others, which the strokes of writing seldom do at both ends."""
    level, upright = level_rules(ink, SHORTEST_RULE), upright_rules(ink, SHORTEST_RULE * 3 // 4)
    level, upright = grown(level, 1, GAP // 2), grown(upright, GAP // 2, 1)
    long = opened(grown(level, 2, 0), 1, 2 * SHORTEST_RULE)
    upright = meeting(upright, long | opened(level, 1, SHORTEST_RULE + GAP))
    return meeting(level, upright) | long & level | upright


def meeting(rules: Array, others: Array) -> Array:
    """The rules that meet others in two places or more."""
    count, labels = cv2.connectedComponents(rules)
    _, crossings = cv2.connectedComponents(rules & others)
    _, firsts = np.unique(crossings[crossings > 0], return_index=True)
    meetings = np.bincount(labels[crossings > 0][firsts], minlength=count)
    return (meetings >= 2)[labels].astype(np.uint8)


def ruled_boxes(ruling: Array) -> list[Box]:
    """Out to the middle of their rules."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(1 - ruling, connectivity=4)
    height, width = ruling.shape
    return [
        Box(x - 2, y - 2, wide + 4, tall + 4)
        for x, y, wide, tall, area in stats[1:].tolist()
        if min(wide, tall) >= SMALLEST_BOX and area >= RECTANGULAR * wide * tall
        if min(x, y, width - x - wide, height - y - tall) > 2 and tall < height / 5
    ]


def writing_lines(ink: Array, boxes: list[Box]) -> list[Box]:
    """The space above each solid or dotted line that follows a label and bounds no box."""
    inked = (ink > INKED).astype(np.uint8)
    dashes = inked & ~grown(opened(inked, 9, 1), 0, 1)
    closed = cv2.morphologyEx(grown(dashes, 1, 0), cv2.MORPH_CLOSE, np.ones((1, DOT_GAP), np.uint8))
    lines = cv2.morphologyEx(opened(closed, 1, SHORTEST_LINE), cv2.MORPH_CLOSE, np.ones((3, 91)))
    for box in boxes:
        lines[slices(box, GAP)] = 0
    found = []
    for x, y, width, height, _ in cv2.connectedComponentsWithStats(lines)[2][1:].tolist():
        space = Box(x, max(y + height // 2 + GAP - LINE_HEIGHT, 0), width, LINE_HEIGHT)
        label = inked[slices(Box(x - 2 * LINE_HEIGHT, y - 2 * GAP, 2 * LINE_HEIGHT, 2 * GAP))]
        is_text = inked[slices(Box(x, y - GAP, width, GAP - 2))].mean() > 0.25 if y > GAP else True
        if width >= SHORTEST_LINE and label.size and label.mean() > 0.03 and not is_text:
            found.append(space)
    return found


def is_above(upper: Box, lower: Box) -> bool:
    """Whether they are neighbours in one column."""
    edges = upper.x - lower.x, upper.x + upper.width - lower.x - lower.width
    return max(map(abs, (*edges, upper.y + upper.height - lower.y))) <= GAP + upper.width // 50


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


def join_combs(boxes: list[Box], written: set[Box]) -> list[Box]:
    """A row of narrow boxes holds one number, unless each has a heading of its own."""
    headed = {
        box for column in columns_of(boxes) if column[1:] and column[0] in written for box in column
    }
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.x):
        is_tooth = box.width < (0.7 if box in headed else 1.25) * box.height
        alike = (
            row
            for row in rows
            if is_before(row[-1], box) and abs(row[-1].width - box.width) < box.width / 4
        )
        if is_tooth and (own := next(alike, None)):
            own.append(box)
        else:
            rows.append([box])
    return list(map(around, rows))
