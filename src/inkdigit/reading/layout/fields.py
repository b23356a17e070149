"""Sharing a sheet's writing among cells whose places are known, as a form's are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from inkdigit.reading.detection import Sheet, TextBox
from inkdigit.reading.detection.links import Link
from inkdigit.reading.detection.text import around
from inkdigit.reading.layout.lines import in_lines
from inkdigit.reading.layout.linking import cut_at, is_gap, linked
from inkdigit.reading.layout.regions import Layout, joined_up, regions_of
from inkdigit.reading.layout.thresholds import (
    LEAST_CONTINUATION,
    LEAST_OWNED,
    MOSTLY_OWNED,
    RUNNER_UP_RATIO,
    WIDEST_DIGIT,
)

OVER_ITS_BOX = "runs over its box"


def lay_out_fields(
    cells: Sequence[TextBox], sheet: Sheet, teeth: Sequence[Sequence[TextBox | None]] = ()
) -> Layout:
    """A region for each cell. A box goes to the cell that holds most of it.

    `teeth` gives each cell's boxes for one digit, if it has any, as the ink that they hold.
    """
    if not cells:
        return Layout([], [])
    sides = np.array([cell.sides for cell in cells])

    def shares(box: TextBox) -> np.ndarray:
        starts, ends = (
            np.maximum(sides[:, :2], (box.left, box.top)),
            np.minimum(sides[:, 2:], (box.right, box.bottom)),
        )
        return (ends - starts).clip(0).prod(axis=1) / max(box.width * box.height, 1)

    def owner(box: TextBox) -> int | None:
        return int(own.argmax()) if (own := shares(box)).max() > LEAST_OWNED else None

    def known(link: Link) -> Link:
        """A field holds one number, and no number is in two fields."""
        owners = {owner(link.before), owner(link.after)}
        are_numbers = link.before.is_number and link.after.is_number
        if None not in owners and (are_numbers or len(owners) > 1):
            return link._replace(probability=float(len(owners) == 1))
        if len(owners) > 1 and are_numbers and not is_gap(link):  # it may run on past its box
            return link._replace(probability=max(link.probability, LEAST_CONTINUATION))
        return link

    found: list[list[TextBox]] = [[] for _ in cells]
    for box in linked(sheet.boxes, map(known, sheet.links)):
        beside = sides[(sides[:, 1] < box.y) & (box.y < sides[:, 3]) & (shares(box) > 0)]
        for part in cut_at(np.sort(beside[:, 0])[1:].tolist(), box):
            if (index := owner(part)) is not None:
                *_, second, first = np.sort(np.append(shares(part), 0))
                is_torn = first < MOSTLY_OWNED or second > RUNNER_UP_RATIO * first
                found[index].append(part.doubted(OVER_ITS_BOX) if is_torn else part)
    joined = (as_one(own, inks) for own, inks in zip_longest(found, teeth, fillvalue=()))
    return Layout([], regions_of(sheet, list(zip(cells, joined, strict=True))))


def as_one(boxes: Sequence[TextBox], teeth: Sequence[TextBox | None]) -> list[TextBox]:
    """The digits of one field, however far apart they stand."""
    firm, inks = [box for box in boxes if not box.is_faint], [*filter(None, teeth)]
    if boxes and teeth:  # the finder may pass over a digit, or frame the comb and not its digits
        whole = replace(joined_up([*(firm or boxes), *inks]), whole=1.0)
        level = around(inks or [whole])
        return [replace(whole, top=level.top, bottom=level.bottom)]
    # A 0 that stands alone is often first read as a letter.
    are_digits = all(box.is_number or box.width < WIDEST_DIGIT * box.height for box in firm)
    if len(in_lines(firm)) == 1 and are_digits:
        return [joined_up(firm), *(box for box in boxes if box.is_faint)]
    return list(boxes)
