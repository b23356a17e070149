"""The places to write in on a flat form: its ruled boxes, and its lines to write on."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import RulingLine
from inkdigit.reading.forms.fields import divided
from inkdigit.reading.forms.ink import (
    INK_THRESHOLD,
    TOLERANCE,
    blobs_in,
    grown,
    level_rules,
    opened,
    slices,
)
from inkdigit.reading.forms.ruling import WIDEST_TOOTH, Ruling
from inkdigit.reading.results import Box

# In pixels of the frame
REACH = 8  # by which a rule is lengthened, to close its corners and its gaps
SHORTEST_RUN = 21  # of a rule, at a stretch; the edge of a stamp or a watermark is more broken
SMALLEST_BOX = 16
TALLEST_BOX = 300  # a taller one is a frame, or is for prose
SHORTEST_LINE = 80  # to write on

MOST_OVERLAP = 0.2  # of either of two places, that may lie in the other
LEAST_INKED_SHARE = 0.6  # the share of a line that has ink, if the finder did not imagine it
PALEST_RULE = 0.4  # of the darkness of the form's usual rules
FEWEST_IN_TABLE = 3  # boxes in a column
LEAST_FILL = 0.8  # the share of its bounds that a box fills
EDGE_TOLERANCE = 0.25  # of the shorter side: how far the edges of neighbours may miss each other
WIDEST_GAP = 0.4  # of its width, between two boxes of one number
ABOVE_LINE = 0.8  # the share of an underlined field that lies above its line


def overlaps(box: Box, others: Sequence[Box] | Array) -> Array:
    """For each of the others, the share of this box that lies in it."""
    others = np.reshape(others, (-1, 4))
    starts = np.maximum(others[:, :2], box[:2])
    ends = np.minimum(others[:, :2] + others[:, 2:], box.corners[2])
    return (ends - starts).clip(0).prod(axis=1) / max(box.width * box.height, 1)


def is_clear_of(box: Box, others: Sequence[Box] | Array) -> bool:
    others, area = np.reshape(others, (-1, 4)), box.width * box.height
    smaller = np.minimum(others[:, 2:].prod(axis=1), area)
    return bool((overlaps(box, others) * area < MOST_OVERLAP * smaller).all())


def around(boxes: Sequence[Box]) -> Box:
    return Box.around(corner for box in boxes for corner in box.corners)


def rules_in(ink: Array, lines: list[RulingLine], texts: list[Box], length: int) -> Array:
    """A mask of the level rules. The finder sees faint ones, and the pixels see where they run."""
    rules = level_rules(ink, length)
    rules &= opened(grown(rules, 1, 0), 1, SHORTEST_RUN)
    for x, y, width, height in texts:  # small print blurs into a bar
        rules[slices(Box(x, y + height // 6, width, height - height // 3))] = 0
    for line in lines:
        rules[slices(strip_of(line), 1)] = 1
    return rules


def without_watermark(ruling: Ruling, ink: Array) -> Ruling:
    """A pale upright line is a rule only if it runs from one rule to another, as a divider does."""
    usual = np.percentile(ink[ruling.level > 0] if ruling.level.any() else 0, 75)
    upright, near, ink = ruling.upright.copy(), grown(ruling.level, REACH, REACH), grown(ink, 0, 2)
    _, lines, stats, _ = cv2.connectedComponentsWithStats(upright)
    for number, box in enumerate(stats[1:, :4].tolist(), 1):
        is_own = lines[at := slices(Box(*box))] == number
        if np.median((ink[at] * is_own).max(axis=1)) < PALEST_RULE * usual:
            upright[at][is_own] = near[at][[0, -1]].any(axis=1).all()
    return Ruling(ruling.level, upright, [])


def strip_of(line: RulingLine) -> Box:
    return Box(round(line.start), round(line.level), round(line.end - line.start), 1)


def drawn(lines: list[RulingLine], zoom: float, ink: Array) -> list[RulingLine]:
    """Those of the finder's level lines that have ink along them, in the frame."""
    placed = (RulingLine(*(zoom * n for n in line[:3])) for line in lines)
    strips = {line: ink[slices(strip_of(line), TOLERANCE)] for line in placed}
    return [
        n
        for n, own in strips.items()
        if own.size and (own.max(axis=0) > INK_THRESHOLD // 2).mean() > LEAST_INKED_SHARE
    ]


def ruled_boxes(ruling: Ruling) -> list[Box]:
    """Out to about the middle of their rules."""
    paper = 1 - (grown(ruling.level, 1, REACH) | grown(ruling.upright, REACH, 1))
    stats = cv2.connectedComponentsWithStats(paper, connectivity=4)[2][1:].tolist()
    return [
        Box(x - 3, y - 3, width + 6, height + 6)
        for x, y, width, height, area in stats
        if min(x, y) > 0 and x + width < paper.shape[1] and y + height < len(paper)
        if area >= LEAST_FILL * width * height
        and min(width, height) >= SMALLEST_BOX
        and height <= TALLEST_BOX
    ]


def writing_lines(lines: list[RulingLine], boxes: list[Box], height: float) -> Iterator[Box]:
    """The space above each solid or dotted line that bounds no box, at most this high."""
    for level, start, end, _ in lines:
        strip = Box(*map(round, (start, level - 2 * REACH, end - start, 4 * REACH)))
        edges = [Box(b.x, y, b.width, 1) for b in boxes for y in (b.y, b.y + b.height)]
        bounded = overlaps(strip, edges).sum() * strip.height
        gaps = (level - line.level for line in lines if line.start < end and line.end > start)
        own = min([height, *(gap for gap in gaps if gap > SMALLEST_BOX)])
        if bounded < 0.5 and end - start >= SHORTEST_LINE:
            yield Box(*map(round, (start, level - ABOVE_LINE * own, end - start, own)))


def between_labels(line: Box, labels: Sequence[Box]) -> Iterator[Box]:
    """One line may run on under the next label, as in "Name .... Date ...."."""
    is_free = np.ones((1, line.width), bool)
    for x, y, width, height in labels:
        if line.y < y + height / 2 < line.y + ABOVE_LINE * line.height:
            is_free[slices(Box(x - line.x, 0, width, 1))] = False
    parts = (part for part in blobs_in(is_free) if part.width >= SHORTEST_LINE)
    return (line._replace(x=line.x + part.x, width=part.width) for part in parts)


def with_room(core: Box, others: Sequence[Box], height: int) -> Box:
    """Made this high, but no further than halfway to the boxes above and below it."""
    x, top, width, _ = core
    bottom, room = top + core.height, max(height - core.height, 0) // 2
    beside = [box for box in others if box.x < x + width and x < box.x + box.width]
    above = min([room, *((top - b.y - b.height) // 2 for b in beside if b.y + b.height <= top)])
    below = min([room, *((b.y - bottom) // 2 for b in beside if b.y >= bottom)])
    return Box(x, top - above, width, core.height + above + below)


def is_above(upper: Box, lower: Box, gap: float = 0) -> bool:
    """Whether they are neighbours in one column, with at most this gap between them."""
    slack = EDGE_TOLERANCE * min(*upper[2:], *lower[2:])
    sides = upper.x - lower.x, upper.x + upper.width - lower.x - lower.width
    return (
        max(map(abs, sides)) <= slack and -slack <= lower.y - upper.y - upper.height <= slack + gap
    )


def transposed(box: Box) -> Box:
    return Box(box.y, box.x, box.height, box.width)


def columns_of(boxes: Sequence[Box], gap: float = 0) -> list[list[Box]]:
    """`gap` is a share of a box's height."""
    columns: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.y):
        near = (column for column in columns if abs(column[-1].x - box.x) < box.width)
        fitting = (column for column in near if is_above(column[-1], box, gap * box.height))
        if own := next(fitting, None):
            own.append(box)
        else:
            columns.append([box])
    return columns


def rows_of(boxes: Sequence[Box], gap: float = 0) -> list[list[Box]]:
    return [[*map(transposed, row)] for row in columns_of([*map(transposed, boxes)], gap)]


def without_strays(boxes: list[Box], ruling: Ruling) -> list[Box]:
    """Where 1s or a crease have cut a row or two of a column into pieces, those are one box."""
    near = grown(ruling.level | ruling.upright, REACH, REACH)
    columns = columns_of(bridged(boxes, near))
    pieces = [box for column in columns if len(column) < FEWEST_IN_TABLE for box in column]
    whole = [box for column in columns if len(column) >= FEWEST_IN_TABLE for box in column]
    ends = [(own[i], step) for own in columns if own[0] in whole for i, step in ((0, -1), (-1, 1))]
    for box, step in ends:  # which grows as it goes
        slot = box._replace(y=box.y + step * box.height)
        if is_framed(slot, near) and overlaps(slot, whole).sum() < MOST_OVERLAP:
            pieces = [piece for piece in pieces if not slot.holds(piece)]
            whole.append(slot)
            ends.append((slot, step))
    lone = {column[0] for column in columns if len(column) == 1}
    for row in rows_of(pieces + whole, WIDEST_GAP):  # likewise for one of a row of digit boxes
        for pair in (pair for pair in pairwise(row) if {*pair} <= lone & {*pieces}):
            both = around(pair)
            alike = {b for b in row if abs(b.width - both.width) < EDGE_TOLERANCE * both.width}
            if alike and alike.isdisjoint(pair) and both.width < WIDEST_TOOTH * both.height:
                pieces = [piece for piece in pieces if piece not in pair] + [both]
    return pieces + whole


def bridged(boxes: list[Box], on_rules: Array) -> list[Box]:
    """A column that resumes further down is whole, whatever cuts the rows between."""
    lists = [column for column in columns_of(boxes) if len(column) >= FEWEST_IN_TABLE]
    for (*_, last), (first, *_) in permutations(lists, 2):
        gap = last._replace(y=last.y + last.height, height=first.y - last.y - last.height)
        count = round(gap.height / last.height)
        if count > 0 and is_above(last, first, gap.height):
            rows = divided(gap, count, is_across=False)
            if all(is_framed(row, on_rules) for row in rows):
                boxes = [box for box in boxes if not gap.holds(box)] + rows
    return boxes


def is_framed(box: Box, on_rules: Array) -> bool:
    own = on_rules[slices(box)]
    is_inside = own.shape == (box.height, box.width)
    return is_inside and min(*own[[0, -1]].mean(axis=1), *own[:, [0, -1]].mean(axis=0)) > LEAST_FILL


def combs_among(boxes: Sequence[Box], ruling: Ruling) -> list[list[Box]]:
    """Each box is in one: with the other boxes of its number, or alone."""
    combs: list[list[Box]] = []
    for row in rows_of(boxes, WIDEST_GAP):
        # Where most boxes have a heading, the others' headings were only missed.
        if 2 * sum(ruling.has_heading(box, after.x) for box, after in pairwise(row)) > len(row):
            combs += [[box] for box in row]
            continue
        combs.append(row[:1])
        gaps = [after.x - before.x - before.width for before, after in pairwise(row)]
        for box, gap in zip(row[1:], gaps, strict=True):
            # A wider gap parts two numbers, as it does the hours and the minutes.
            if gap < min(gaps) + 2 * TOLERANCE and ruling.is_comb([combs[-1][-1], box]):
                combs[-1].append(box)
            else:
                combs.append([box])
    return combs
