"""The places to write in on a flattened form: its ruled boxes, and its lines to write on."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkdigit.reading.detection import Entry, Rule, Sheet
from inkdigit.reading.forms.registration import darkness
from inkdigit.reading.results import Box

# In heights of the sheet's writing.
TOUCHING = 0.4  # rules that come this close meet
LONGEST_GAP = 14  # in a rule, where it is worn or covered
SMALLEST_BOX = 0.7
TALLEST_BOX = 12  # a taller one is a frame, or is for prose
SHORTEST_LINE = 3.5  # to write on
LINE_HEIGHT = 2.0  # of the space above it

FAINT = 0.5  # of the darkness of the usual rule
RECTANGULAR = 0.85  # the share of its bounds that a box fills
FEWEST_IN_TABLE = 3  # boxes in a column
SQUARE, NARROW = 1.25, 0.7  # of its height: the width of a box for one digit


def meets(level: float, along: float, others: list[Rule], near: float) -> bool:
    """Whether a rule that runs the other way passes this point, which may overshoot it."""
    return any(
        abs(r.level - along) < 2 * near and r.start - near < level < r.end + near for r in others
    )


def is_crossed(rule: Rule, others: list[Rule], near: float) -> bool:
    within = (other for other in others if rule.start - near < other.level < rule.end + near)
    return any(other.start - near < rule.level < other.end + near for other in within)


def mended(rules: list[Rule], others: list[Rule], height: float) -> Iterator[Rule]:
    """The rules of boxes, and a piece across each gap that one of them leaves in mid-air."""
    near = TOUCHING * height
    rules = [rule for rule in rules if is_crossed(rule, others, near)]
    for rule in rules:
        yield rule
        after = (r for r in rules if r.start > rule.end and abs(r.level - rule.level) < near)
        if (rest := min(after, key=lambda r: r.start, default=None)) is None:
            continue
        is_meant = all(meets(rule.level, end, others, near) for end in (rule.end, rest.start))
        if not is_meant and rest.start - rule.end < LONGEST_GAP * height:
            yield Rule((rule.level + rest.level) / 2, rule.end, rest.start)


def drawn(sheet: Sheet) -> list[Rule]:
    """The upright rules, less the faint edges of stamps, and 1s that stand above each other."""
    ink = cv2.dilate(darkness(sheet.grey, max(sheet.grey.shape) // 100 + 3), np.ones((3, 3)))
    written = [entry for entry in sheet.entries if not entry.is_printed]
    strengths = {}
    for level, start, end in sheet.vertical:
        crossed = (e for e in written if e.left < level < e.right and start < e.y < end)
        if sum(entry.height for entry in crossed) < (end - start) / 2:
            xs = level + np.linspace(-1, 1, 7) * TOUCHING * sheet.height / 2
            places = sheet.in_picture(np.dstack(np.meshgrid(xs, np.linspace(start, end, 50))))
            along = cv2.remap(ink, places.astype("f4"), None, cv2.INTER_LINEAR).max(axis=1)
            strengths[Rule(level, start, end)] = np.percentile(along, 30)
    return [rule for rule, own in strengths.items() if own > FAINT * np.median([*strengths.values()])]


def ruled_boxes(sheet: Sheet) -> list[Box]:
    """Out to the middle of their rules."""
    across = list(mended(sheet.horizontal, sheet.vertical, sheet.height))
    down = list(mended(drawn(sheet), sheet.horizontal, sheet.height))
    if not across or not down:
        return []
    near, half = round(TOUCHING * sheet.height), max(round(sheet.height / 8), 1)
    side = round(max(max(rule) for rule in across + down)) + 4 * near
    paper = np.ones((side, side), np.uint8)
    for view, rules in (paper, across), (paper.T, down):
        for level, start, end in (np.round(rule).astype(int) + 2 * near for rule in rules):
            view[level - half : level + half, start - near : end + near] = 0
    stats = cv2.connectedComponentsWithStats(paper, connectivity=4)[2][1:].tolist()
    boxes = [
        Box(x - 2 * near - half, y - 2 * near - half, width + 2 * half, height + 2 * half)
        for x, y, width, height, area in stats
        if x and area >= RECTANGULAR * width * height
    ]
    smallest, tallest = SMALLEST_BOX * sheet.height, TALLEST_BOX * sheet.height
    return [box for box in boxes if min(box[2:]) >= smallest and box.height <= tallest]


def writing_lines(sheet: Sheet) -> list[Box]:
    """The space above each solid or dotted line that follows a label and bounds no box."""
    unit, found = sheet.height, []
    for rule in sheet.horizontal:
        level, start, end = rule
        above = (level - r.level for r in sheet.horizontal if r.start < end and r.end > start)
        height = min([LINE_HEIGHT * unit, *(gap for gap in above if gap > TOUCHING * unit)])
        box = Box(*map(round, (start, level - 0.8 * height, end - start, height)))
        labels = [e for e in sheet.entries if e.is_printed and abs(e.y + unit / 2 - level) < unit]
        has_label = any(e.left < start - unit and e.right > start - 5 * unit for e in labels)
        is_long = box.width >= SHORTEST_LINE * unit and height >= SMALLEST_BOX * unit
        if has_label and is_long and not is_crossed(rule, sheet.vertical, TOUCHING * unit):
            found.append(box)
    return found


def entries_in(box: Box, sheet: Sheet) -> list[Entry]:
    firm = (entry for entry in sheet.entries if not entry.is_faint)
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


def header_of(columns: list[list[Box]], sheet: Sheet) -> dict[Box, list[Box]]:
    """The top boxes of tables in which most of those are filled, each with its column."""
    tall = {column[0]: column for column in columns if len(column) >= FEWEST_IN_TABLE}

    def is_filled(top: Box) -> bool:
        row = [other for other in tall if abs(other.y - top.y) < top.height / 2]
        return 3 * sum(bool(entries_in(box, sheet)) for box in row) >= 2 * len(row)

    return {top: column for top, column in tall.items() if is_filled(top)}


def join_combs(boxes: list[Box], sheet: Sheet) -> list[Box]:
    """A row of boxes that each take one digit holds one number, unless they are a table's."""
    headed = {box for column in header_of(columns_of(boxes), sheet).values() for box in column}

    def is_tooth(box: Box) -> bool:
        has_words = any(
            each.width > 1.5 * each.height
            for each in entries_in(box, sheet)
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
