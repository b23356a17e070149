"""Joining the parts of a number, and parting numbers at the edges of their cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import cv2
import numpy as np

from inkdigit.reading.detection import RulingLine, Sheet, TextBox
from inkdigit.reading.detection.links import Link
from inkdigit.reading.detection.text import around
from inkdigit.reading.layout.thresholds import (
    HEADING_REACH,
    LEAST_CUT,
    MOST_LONGER,
    NO_GAP,
    OVERSHOOT,
    TOUCHING_LINK,
    UNDER_A_HEADING,
    VOTING,
)

ACROSS_A_LINE = "runs across a line"


def joined(sheet: Sheet) -> tuple[Sheet, list[TextBox]]:
    """The sheet without its dividers, and its boxes with the parts of each number as one."""
    sheet = by_column(sheet)
    return sheet, linked(sheet.boxes, sheet.links)


def linked(boxes: list[TextBox], links: Iterable[Link]) -> list[TextBox]:
    """The boxes, with those that are likely to be one number as one."""
    first, whole = {box: box for box in boxes}, dict.fromkeys(boxes, 1.0)
    for before, after, probability in sorted(links, key=lambda link: link.before.x):
        if probability > 0.5:
            first[after] = first[before]
        if before.is_number and after.is_number:
            for box in before, after:
                whole[box] = min(whole[box], max(probability, 1 - probability))
    groups = defaultdict(list)
    for box in boxes:
        groups[first[box]].append(replace(box, whole=whole[box]))
    return [around(group) for group in groups.values()]


def by_column(sheet: Sheet) -> Sheet:
    """The finder sees only a few rows, but a column is spaced alike from top to bottom.

    So its gaps vote together, and the lines that only part digits are dropped.
    """
    lines = sorted(sheet.vertical)
    levels, crossing = [line.level for line in lines], defaultdict(list)
    for link in sheet.links:
        between = lines[bisect(levels, link.before.x) : bisect(levels, link.after.x)]
        for line in (each for each in between if each.start < link.before.y < each.end):
            crossing[line].append(link)
    headings = [box for box in sheet.boxes if box.is_words]
    dividers = {line: as_divider(line, crossing[line], headings, sheet.height) for line in lines}
    settled = voted([link for link in sheet.links if is_gap(link)], sheet)
    for line in sorted(lines, key=dividers.__getitem__, reverse=True):
        for link in crossing[line]:
            if is_gap(link) or not dividers[line]:
                settled[link] = (
                    dividers[line] if is_gap(link) else min(link.probability, TOUCHING_LINK)
                )
    links = [link._replace(probability=settled.get(link, link.probability)) for link in sheet.links]
    return replace(sheet, links=links, vertical=[line for line in lines if dividers[line] < 0.5])


def is_gap(link: Link) -> bool:
    return link.after.left - link.before.right > NO_GAP * link.before.height


def as_divider(
    line: RulingLine, links: list[Link], headings: list[TextBox], height: float
) -> float:
    """Columns of marks look like digit boxes, but have headings of their own, or longer numbers."""
    gaps = [link for link in links if is_gap(link)]
    numbers = [link for link in gaps if link.before.is_number and link.after.is_number]
    longer = sum(max(len(link.before.text), len(link.after.text)) > 1 for link in numbers)
    has_headings = any(
        (before.is_words and after.is_words)
        or any(b.is_printed and b.is_number for b in (before, after))
        for before, after, _ in gaps
    )
    if has_headings or longer > MOST_LONGER * len(numbers):
        return 0.0
    if not numbers:
        return min(line.divider, TOUCHING_LINK)
    probability = fmean([line.divider, *(link.probability for link in numbers)])
    reach = HEADING_REACH * height
    if any(
        0 < line.start - box.y < reach and box.left - reach < line.level < box.right + reach
        for box in headings
    ):
        return probability * UNDER_A_HEADING / (probability * UNDER_A_HEADING + 1 - probability)
    return probability


def voted(links: list[Link], sheet: Sheet) -> dict[Link, float]:
    """For each gap between two numbers, the mean of those above and below it."""
    scale, places = sheet.height / 2, {}
    for link in links:
        if link.before.is_number and link.after.is_number:
            y, left, right = (
                max(int(n / scale), 0) for n in (link.before.y, link.before.right, link.after.left)
            )
            places[link] = y, slice(left, right + 1)
    if not places:
        return {}
    shape = max(y for y, _ in places.values()) + 1, max(x.stop for _, x in places.values())
    votes, voters = np.zeros((2, *shape), np.float32)
    for link, place in places.items():
        votes[place], voters[place] = link.probability, 1
    total, count = (
        cv2.blur(each, (1, 2 * VOTING + 1), borderType=cv2.BORDER_CONSTANT)
        for each in (votes, voters)
    )
    return {link: float(total[place].sum() / count[place].sum()) for link, place in places.items()}


def cut_at(xs: Iterable[float], box: TextBox) -> Iterator[TextBox]:
    """What lies well across a known edge is two numbers, though nobody can be sure where."""
    slack = max(LEAST_CUT * box.width, OVERSHOOT * box.height)
    cuts = sorted(x for x in xs if box.left + slack < x < box.right - slack)
    for left, right in pairwise([box.left, *cuts, box.right]):
        yield box.between(left, right).doubted(ACROSS_A_LINE) if cuts else box
