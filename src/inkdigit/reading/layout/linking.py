"""Joining the parts of a number, and parting numbers at the edges of their cells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.text import around
from inkdigit.reading.layout.thresholds import LEAST_CUT, OVERSHOOT

ACROSS_A_LINE = "runs across a line"


def linked(sheet: Sheet) -> list[TextBox]:
    """Its boxes, with those that are likely to be one number as one."""
    first = {box: box for box in sheet.boxes}
    whole = dict.fromkeys(sheet.boxes, 1.0)
    for before, after, probability in sorted(sheet.links, key=lambda link: link.before.x):
        if probability > 0.5:
            first[after] = first[before]
        if before.is_number and after.is_number:
            for box in before, after:
                whole[box] = min(whole[box], max(probability, 1 - probability))
    groups = defaultdict(list)
    for box in sheet.boxes:
        groups[first[box]].append(replace(box, whole=whole[box]))
    return [around(group) for group in groups.values()]


def cut_at(xs: Iterable[float], box: TextBox) -> Iterator[TextBox]:
    """What lies well across a known edge is two numbers, though nobody can be sure where."""
    slack = max(LEAST_CUT * box.width, OVERSHOOT * box.height)
    cuts = sorted(x for x in xs if box.left + slack < x < box.right - slack)
    for left, right in pairwise([box.left, *cuts, box.right]):
        yield box.between(left, right).doubted(ACROSS_A_LINE) if cuts else box
