"""Joining the parts of a number, and parting numbers at the edges of their cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from inkdigit.reading.detection import RulingLine, Sheet, TextBox
from inkdigit.reading.detection.links import Link
from inkdigit.reading.detection.text import DASH, around
from inkdigit.reading.detection.thresholds import WIDEST_GAP
from inkdigit.reading.geometry import SLACK
from inkdigit.reading.layout.grid import Grid
from inkdigit.reading.layout.lines import in_lines
from inkdigit.reading.layout.thresholds import (
    BOX_ODDS_RATIO,
    DIGIT_GAP,
    EVEN_SPACING,
    FEWEST_COUNTED,
    FEWEST_IN_GRID,
    FIGURES_REACH,
    HEADING_REACH,
    LEAST_BOX_ODDS,
    LEAST_CUT,
    LEAST_GUTTER,
    LEAST_PRINTED,
    LEAST_SIGN_LINK,
    MOST_LONGER,
    MOST_OVERSHOOT,
    NEAR_IN_CELL,
    SAME_END_DISTANCE,
    SAME_RULE_DISTANCE,
    TALLEST_STRIP,
    TOUCHING_LINK,
    TYPED_ODDS,
    WIDEST_DIGIT,
)
from inkdigit.reading.recognition.notation import DIGIT

ACROSS_A_LINE = "runs across a line"


def linked(boxes: list[TextBox], links: Iterable[Link]) -> list[TextBox]:
    """The boxes, with those that are likely to be one number as one."""
    first, whole = {box: box for box in boxes}, dict.fromkeys(boxes, 1.0)
    for before, after, probability in sorted(links, key=lambda link: link.before.x):
        if probability > 0.5:
            first[after] = first[before]
        if (before.is_number or before.text == DASH) and after.is_number:
            for box in before, after:
                whole[box] = min(whole[box], max(probability, 1 - probability))
    groups = defaultdict(list)
    for box in boxes:
        groups[first[box]].append(replace(box, whole=whole[box]))
    return [around(group) for group in groups.values()]


def by_column(sheet: Sheet) -> Sheet:
    """The finder sees only a few rows, but a line parts the same things from top to bottom.

    So the links across it are settled together, and the lines that only part digits are dropped.
    """
    lines = sorted(sheet.vertical)
    crossing, headed = defaultdict(list), set()
    figures, reach = headings_of_figures(sheet.links), FIGURES_REACH * sheet.height
    for link in sheet.links:
        for line in between(lines, link.before, link.after):
            if line.start < link.before.y < line.end:
                crossing[line].append(link)
            if link in figures and line.start - reach < link.before.y < line.end:
                headed.add(line)
    words = [box for box in sheet.boxes if box.is_words]
    dividers = {
        line: as_divider(line, crossing[line], line in headed, words, sheet.height)
        for line in lines
    }
    for before, after in (pair for row in in_lines(sheet.boxes) for pair in pairwise(row)):
        if before.is_words and after.is_words:
            found = [n for n in between(lines, before, after) if n.start < before.y < n.end]
            if len(found) == 1:
                headed.update(found)
                dividers[found[0]] = 0.0
    dividers = {line: with_its_pieces(line, dividers, sheet.height) for line in lines}
    certain = {line for line in headed if not dividers[line]}
    dividers |= dict.fromkeys(grid_lines(lines, certain, sheet.height), 0.0)
    settled = {link: LEAST_SIGN_LINK for link in sheet.links if may_be_sign(link)}
    for line in sorted(lines, key=dividers.__getitem__, reverse=True):
        for link in crossing[line]:
            if is_gap(link) or not dividers[line]:
                settled[link] = (
                    dividers[line]
                    if is_gap(link)
                    else TOUCHING_LINK
                    if link.after.left - link.before.right < SLACK * link.before.height
                    else min(link.probability, TOUCHING_LINK)
                )
    links = [link._replace(probability=settled.get(link, link.probability)) for link in sheet.links]
    return replace(sheet, links=links, vertical=[line for line in lines if dividers[line] < 0.5])


def with_its_pieces(line: RulingLine, dividers: dict[RulingLine, float], height: float) -> float:
    """A faint divider is found in pieces, and those that plainly part digits speak for the rest."""
    if not dividers[line]:
        return 0.0
    reach = SAME_RULE_DISTANCE * height
    pieces = [p for other, p in dividers.items() if p and abs(other.level - line.level) < reach]
    return max(dividers[line], fmean(pieces))


def grid_lines(
    lines: list[RulingLine], headed: set[RulingLine], height: float
) -> Iterator[RulingLine]:
    """The lines of a grid of single digits, whose sides and top the finder cannot see.

    Either it has many boxes and no heading in its frame, or its even columns have headings.
    """
    tall = [line for line in lines if line.end - line.start > TALLEST_STRIP * height]
    levels, starts, ends, _ = np.reshape(tall, (-1, 4)).T
    is_headed = np.array([line in headed for line in tall])
    for line in tall:
        is_beside = abs(ends - line.end) < SAME_END_DISTANCE * height
        is_taller = starts < line.start - SAME_END_DISTANCE * height
        is_alike, is_framed = is_beside & ~is_taller, (is_beside & is_taller).sum() > 1
        if is_alike.sum() < 3:
            continue
        widths = np.diff(levels[is_alike])
        pitch = widths[min((levels[is_alike] < line.level).sum(), len(widths) - 1)]
        is_even = abs(widths - pitch) < EVEN_SPACING * pitch
        has_headings = (is_headed[is_alike][1:-1] & is_even[1:] & is_even[:-1]).any()
        if has_headings or (is_even.sum() >= FEWEST_IN_GRID and not is_framed):
            yield line


def may_be_sign(link: Link) -> bool:
    before, after, probability = link
    is_near = after.left - before.right < NEAR_IN_CELL * after.height
    return before.text == DASH and after.is_number and is_near and probability < LEAST_SIGN_LINK


def is_gap(link: Link) -> bool:
    return link.after.left - link.before.right > DIGIT_GAP * link.before.height


def between(lines: list[RulingLine], before: TextBox, after: TextBox) -> list[RulingLine]:
    """`lines` are upright, and sorted."""
    first, end = (bisect(lines, box.x, key=lambda line: line.level) for box in (before, after))
    return lines[first:end]


def parts_digits(link: Link) -> bool:
    """One of the two may be a filler, or a digit that is unclear alone."""
    return any(box.is_number for box in link[:2]) and not any(box.is_words for box in link[:2])


def headings_of_figures(links: list[Link]) -> set[Link]:
    """The gaps between printed numbers, or between numbers that count up from 1."""
    found = {
        link
        for link in links
        if all(b.is_number for b in link[:2]) and fmean(b.printed for b in link[:2]) > LEAST_PRINTED
    }
    following = {link.before: link for link in links}
    for box in (box for box in following if box.text == "1"):
        run: list[Link] = []
        while (link := following.get(box)) and link.after.text == str(len(run) + 2):
            run.append(link)
            box = link.after
        found |= set(run) if len(run) >= FEWEST_COUNTED - 1 else set()
    return set(filter(is_gap, found))


def as_divider(
    line: RulingLine, links: list[Link], has_figures: bool, words: list[TextBox], height: float
) -> float:
    """Columns of marks look like digit boxes, but have headings of their own, or longer numbers."""
    gaps = [link for link in links if is_gap(link)]
    numbers = [link for link in gaps if link.before.is_number and link.after.is_number]
    longer = sum(len(DIGIT.findall(box.text)) > 1 for link in numbers for box in link[:2])
    if longer > MOST_LONGER * len(numbers):  # one alone may be a digit that was misread
        return 0.0 if longer > 1 or has_figures else min(line.divider, TOUCHING_LINK)
    if not numbers:
        most = 1 if any(map(parts_digits, gaps)) else TOUCHING_LINK
        return 0.0 if has_figures else min(line.divider, most)
    is_strip = line.end - line.start < TALLEST_STRIP * height
    is_typed = all(a.is_printed and b.is_printed for a, b, _ in numbers)
    if has_figures and not is_strip and not (is_typed and len(numbers) > 1):
        return 0.0
    reach = HEADING_REACH * height
    probability = fmean([line.divider, *(link.probability for link in numbers)])
    above = [box for box in words if 0 < line.start - box.y < reach]
    is_spanned = any(box.left < line.level < box.right for box in above)
    least = TYPED_ODDS if is_typed else LEAST_BOX_ODDS * (is_strip or is_spanned)
    odds = max(probability / (1.001 - probability), least)
    is_near = any(box.left - reach < line.level < box.right + reach for box in above)
    odds *= BOX_ODDS_RATIO if is_strip or is_near else 1
    return odds / (1 + odds)


def with_digits_joined(grid: Grid) -> Grid:
    """Lone digits in one ruled cell are a number whose dividers were not seen, though in doubt.

    Headings or longer numbers that stand apart in their column would show a missing rule instead.
    """
    if grid.shape[1] < 2:
        return grid
    lines = {
        place: [line for line in in_lines(b for b in cell if not b.is_faint) if any(gaps_of(line))]
        for place, cell in grid.cells.items()
    }
    parted = {column for (_, column), own in lines.items() if not all(map(are_lone_digits, own))}
    cells = dict(grid.cells)
    for place, line in ((place, line) for place, own in lines.items() for line in own):
        if place[1] not in parted and sum(b.is_number for b in line) > 1:
            rest = [box for box in cells[place] if box not in line]
            cells[place] = [*rest, replace(around(line), whole=0.5)]
    return Grid(grid.xs, grid.ys, cells)


def gaps_of(line: list[TextBox]) -> list[float]:
    """Those that could part two columns, in heights."""
    gaps = ((after.left - before.right) / before.height for before, after in pairwise(line))
    return [gap for gap in gaps if gap > LEAST_GUTTER]


def are_lone_digits(line: list[TextBox]) -> bool:
    """Some may be linked already, and are then wider than a number of their length."""

    def is_lone(box: TextBox) -> bool:
        digits = len(box.text) if box.is_number else 1
        return (box.width > digits * WIDEST_DIGIT * box.height) == (digits > 1)

    is_near = max(gaps_of(line)) < WIDEST_GAP
    return is_near and all(is_lone(box) and not box.is_printed for box in line)


def cut_at(xs: Iterable[float], box: TextBox) -> Iterator[TextBox]:
    """What lies well across a known edge is two numbers, though nobody can be sure where."""
    slack = max(LEAST_CUT * box.width, MOST_OVERSHOOT * box.height)
    cuts = sorted(x for x in xs if box.left + slack < x < box.right - slack)
    for left, right in pairwise([box.left, *cuts, box.right]):
        yield box.between(left, right).doubted(ACROSS_A_LINE) if cuts else box
