"""How a stack's form is used: which of its boxes and lines are labels, and which are written in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from statistics import fmean

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.detection import TextBox
from inkdigit.reading.detection.pyramid import scaled
from inkdigit.reading.forms.boxes import (
    MOST_OVERLAP,
    TALLEST_BOX,
    around,
    between_labels,
    columns_of,
    combs_among,
    drawn,
    is_clear_of,
    overlaps,
    rows_of,
    ruled_boxes,
    rules_in,
    transposed,
    with_room,
    without_strays,
    without_watermark,
    writing_lines,
)
from inkdigit.reading.forms.ink import blobs_in, grown, slices, upright_rules
from inkdigit.reading.forms.ruling import SHORTEST_RULE, SHORTEST_UPRIGHT, Ruling
from inkdigit.reading.forms.stack import SheetStack
from inkdigit.reading.results import Box

FEWEST_ROWS = 9  # a shorter column is more often a few different things than a list
# Of a box's width; less print than this is a unit or a hint, beside room to write.
LEAST_LABEL_SHARE = 0.35
# Of the sheets: writing on fewer is a remark, unless it is in a box or on a line.
LEAST_FILLED_SHARE = 0.4
# The share of its boxes by which a row of headings is fuller than the rows below.
HEADING_LEAD = 0.25
LEAST_FREE_SHARE = 0.8  # of a row's boxes, if it is no row of headings
LINE_HEIGHT = 2.0  # heights of the writing, for a field with no box
USUAL_HEIGHT = 40  # pixels of the frame, for writing where there is none to measure
NAME_WIDTH = 6  # heights of the writing, across a place with no box that has a name in it
# The most, of the numbers in a comb, that people write all in one of its boxes.
MOST_IN_ONE_BOX = 0.5
PLAIN_NUMBER = 0.9  # the probability from which writing is a number, and no scrawled word
NARROWEST = 0.75  # heights of the writing; a narrower box that is not used is a gap between two


def box_of(text: TextBox) -> Box:
    return Box(*map(round, (text.left, text.top, text.width, text.height)))


class Usage:
    """All is in the frame. `places` are where one could write, each with its count of teeth."""

    def __init__(self, stack: SheetStack) -> None:
        self.sheets, zoom = len(stack.writing), float(stack.sheet.to_picture[0, 0])
        self.fewest = max(LEAST_FILLED_SHARE * self.sheets, 2)  # that have writing in a usual place
        self.texts = [(n, text) for n, own in enumerate(stack.writing) for text in own]
        self.written = np.reshape([box_of(text) for _, text in self.texts], (-1, 4))
        self.height = float(np.median([text.height for _, text in self.texts] or USUAL_HEIGHT))
        texts = [box_of(scaled(text, zoom)) for text in stack.sheet.boxes if not text.is_faint]
        ink, turned = stack.ink, cv2.transpose(stack.ink)
        level = drawn(stack.sheet.horizontal, zoom, ink)
        upright = rules_in(
            turned,
            drawn(stack.sheet.vertical, zoom, turned),
            [*map(transposed, texts)],
            SHORTEST_UPRIGHT,
        )
        ruling = Ruling(rules_in(ink, level, texts, SHORTEST_RULE), cv2.transpose(upright), [])
        ruling = without_watermark(ruling, ink)
        boxes = without_strays(ruled_boxes(ruling), ruling)
        for box in self.numbered_headings(boxes, texts):
            is_kept = ~self.are_in(box)
            self.texts, self.written = [*compress(self.texts, is_kept)], self.written[is_kept]
        found = np.reshape(texts, (-1, 4))
        phrases = ruling.with_phrases(ink).phrases
        marks = texts + [box for box in phrases if overlaps(box, found).sum() < MOST_OVERLAP]
        self.print = [box for box in marks if (overlaps(box, self.written) < MOST_OVERLAP).all()]
        self.printed = np.reshape(self.print, (-1, 4))

        lines = [
            part
            for line in writing_lines(level, boxes, LINE_HEIGHT * self.height)
            for part in between_labels(line, self.print)
            if self.is_for_writing(part, line)
        ]
        free = [box for column in columns_of(boxes) for box in self.free_in(column, boxes)]
        # A frame round labels and their lines is no field.
        free = [box for box in free if not (self.holds_print(box) and any(map(box.holds, lines)))]
        free = [box for box in free if not self.holds_list(box)]
        # A digit that every sheet has looks like print, but is a part of its number.
        constant = [box for box in boxes if box not in free and self.holds_one_sign(box)]
        teeth = [*free, *constant, *self.open_teeth(boxes)]
        wide = [box for own in columns_of(teeth) if self.takes_numbers(own) for box in own]
        narrow = [box for box in teeth if box not in wide]
        # What shows in a place for writing is a filler or a trace of ink, and heads no column.
        labels = [text for text in self.print if not any(box.holds(text) for box in free)]
        combs = combs_among(narrow, replace(ruling, phrases=labels)) + [[box] for box in wide]
        self.places = {around(own): len(own) for own in combs if not {*own}.isdisjoint(free)}
        for box in (
            *lines,
            *self.unruled(
                [*self.places, *lines], grown(upright_rules(ink, 2 * SHORTEST_RULE), 0, 1)
            ),
        ):
            is_on_paper = overlaps(box, [Box(0, 0, *ink.shape[::-1])]) > 1 - MOST_OVERLAP
            if is_on_paper and is_clear_of(box, list(self.places)):
                self.places[box] = 1

    def are_in(self, box: Box) -> np.ndarray:
        middles = self.written[:, :2] + self.written[:, 2:] / 2
        return ((middles > box[:2]) & (middles < box.corners[2])).all(axis=1)

    def writing_in(self, *boxes: Box) -> list[tuple[int, TextBox]]:
        return [each for box in boxes for each in compress(self.texts, self.are_in(box))]

    def share_written(self, boxes: Sequence[Box]) -> float:
        return fmean(bool(self.writing_in(box)) for box in boxes)

    def is_usual(self, box: Box) -> bool:
        return len({number for number, _ in self.writing_in(box)}) >= self.fewest

    def numbered_headings(self, boxes: list[Box], texts: list[Box]) -> Iterator[Box]:
        """On one sheet alone, a lone printed digit may look handwritten, so its place decides."""
        columns = {own[0]: own[1:] for own in columns_of(boxes) if len(own) > 2}
        for tops in rows_of(list(columns)) if self.sheets == 1 else ():
            body = [box for top in tops for box in columns[top]]
            filled = fmean(any(map(top.holds, texts)) for top in tops)  # in print or by hand
            if len(tops) > 2 and filled > self.share_written(body) + HEADING_LEAD:
                yield from tops

    def holds_print(self, box: Box) -> bool:
        """A heading may run on over the next box."""
        x, y, width, height = self.printed.T
        left, right = (np.clip(side - box.x, 0, box.width) for side in (x, x + width))
        is_in = (abs(y + height / 2 - box.y - box.height / 2) < box.height / 2) & (
            right - left > np.minimum(width / 2, LEAST_LABEL_SHARE * box.width)
        )
        left, right = left[is_in] / box.width, right[is_in] / box.width
        is_central = ((left < 5 / 8) & (right > 3 / 8)).any()
        return bool(is_in.any() and (right.max() - left.min() > LEAST_LABEL_SHARE or is_central))

    def holds_list(self, box: Box) -> bool:
        """Whether most sheets that use it have numbers under one another there."""
        levels = defaultdict[int, list[float]](list)
        for sheet, text in self.writing_in(box):
            levels[sheet] += [text.y] * (text.numeric > 0.5)
        return 2 * sum(np.ptp(own or 0) > self.height for own in levels.values()) > len(levels)

    def holds_one_sign(self, box: Box) -> bool:
        own = [text for text in self.print if box.holds(text)]
        return len(own) == 1 and own[0].width < min(box.height, 1.5 * own[0].height)

    def open_teeth(self, boxes: list[Box]) -> Iterator[Box]:
        """The end of a row of digit boxes, where its border is faint or was cut off in the scan."""
        for first, *_, last in (row for row in rows_of(boxes) if len(row) > 1):
            for box in (
                first._replace(x=first.x - first.width),
                last._replace(x=last.x + last.width),
            ):
                if self.is_usual(box) and overlaps(box, boxes).sum() < MOST_OVERLAP:
                    yield box

    def is_free(self, box: Box) -> bool:
        has_room = min(box[2:]) > NARROWEST * self.height or bool(self.writing_in(box))
        return self.is_usual(box) or (has_room and not self.holds_print(box))

    def free_in(self, column: list[Box], boxes: list[Box]) -> list[Box]:
        """Without its labels. In a long list, a stamp or neat writing may pass for one."""
        free = list(filter(self.is_free, column))
        if len(column) < FEWEST_ROWS or not free:
            return free
        if 2 * len(free) <= len(column):
            return free if self.sheets > 1 or 3 * len(free) > len(column) else []

        def is_in_list(end: Box) -> bool:
            row = [box for box in boxes if abs(box.y - end.y) < end.height / 2]
            return end in free or fmean(map(self.is_free, row)) > LEAST_FREE_SHARE

        start = 0 if is_in_list(column[0]) else column.index(free[0])
        return column[start : None if is_in_list(column[-1]) else column.index(free[-1]) + 1]

    def is_for_writing(self, part: Box, line: Box) -> bool:
        """Sheets show it. On one alone, such a line follows a label."""
        if self.sheets > 1:
            return self.is_usual(part) or self.count_numbers(part) > 0
        before = Box(line.x - 3 * line.height, line.y, 3 * line.height, line.height)
        return bool(overlaps(before, self.printed).any())

    def unruled(self, taken: list[Box], upright: Array) -> Iterator[Box]:
        """Where many sheets have writing, though no box or line says that they should."""
        cores = np.zeros((self.sheets, *upright.shape), bool)
        places = np.reshape(taken, (-1, 4))
        for sheet, text in self.texts:
            x, y, width, height = box = box_of(text)
            if overlaps(box, places).sum() < 0.5:
                reach = height * min(self.sheets, 2)  # each writer starts somewhere else
                core = Box(x - reach, y + height // 4, width + 2 * reach, height // 2)
                cores[sheet][slices(core)] = True
        is_usual = cores.sum(axis=0, dtype=np.uint8) >= min(self.fewest, self.sheets)
        found = [box for box in blobs_in(is_usual & (upright == 0)) if self.is_plain(box)]
        for core in found:
            yield with_room(core, [*found, *taken], round(LINE_HEIGHT * self.height))

    def is_plain(self, core: Box) -> bool:
        """On the desk and among print, the finder sees scraps that are no number and no name."""
        share = self.share_of_numbers(core)
        is_name = core.width > NAME_WIDTH * self.height and self.sheets > 1
        return share is not None and core.height < TALLEST_BOX and (share > 0.5 or is_name)

    def takes_numbers(self, column: list[Box]) -> bool:
        """Whether its boxes often hold several digits each, and so are no part of a comb."""
        lengths = [
            len(text.text)
            for box in column
            for _, text in self.writing_in(box)
            if text.numeric > 0.5 and text.width < box.width
        ]
        return len(lengths) > 2 and fmean(length > 1 for length in lengths) > MOST_IN_ONE_BOX

    def wanted(self) -> list[Box]:
        """A few sheets do not show all, so a place is wanted if its row or its column is used."""
        places = list(self.places)
        if self.sheets == 1:
            return places
        fellows = {
            box: [other for other in row if abs(other.width - box.width) < MOST_OVERLAP * box.width]
            for row in rows_of(places)
            for box in row
        }
        for column in columns_of(places):
            if len(column) >= FEWEST_ROWS or self.share_written(column) * len(column) > 2:
                fellows |= dict.fromkeys(column, column)
        return [box for box in places if self.writing_in(*fellows[box])]

    def count_numbers(self, *boxes: Box) -> int:
        return sum(text.numeric > PLAIN_NUMBER for _, text in self.writing_in(*boxes))

    def share_of_numbers(self, *boxes: Box) -> float | None:
        texts = self.writing_in(*boxes)
        return fmean(text.numeric for _, text in texts) if texts else None
