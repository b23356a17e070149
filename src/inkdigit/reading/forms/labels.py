"""The printed labels that say what each cell is for. Another edition may have moved them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.decision.checks import Place
from inkdigit.reading.detection import Finder
from inkdigit.reading.detection.text import boxes_in
from inkdigit.reading.forms.ink import best_match, darkness, slices
from inkdigit.reading.forms.registration import in_view, laid_out
from inkdigit.reading.forms.template import Template
from inkdigit.reading.geometry import resized
from inkdigit.reading.results import Box

SHRINK = 2  # times the frame; small print keeps its shape, and a blurred photo looks like a scan
MOST_OFFSET = 8  # pixels by which a label may be off, far from the fields that registration favours
PRINT_PROBABILITY = 0.8  # the finder's probability from which text is surely no part of one sheet
FURTHEST = 2  # heights of a cell, from the top of a column of cells to its heading
NARROWEST = 2  # heights of a label, across the patch that is compared
LEAST_DEVIATION = 3  # the deviation of darkness under which there is nothing to compare
# Of that of usual print; a watermark is paler, and lies elsewhere on each sheet.
LEAST_DARKNESS = 0.4
# The correlation from which a label is the same, so that no other place is tried.
SAME_CORRELATION = 0.8
LEAST_LEAD = 0.2  # by which it must correlate better in another place, to have moved there,
MOVED_CORRELATION = 0.7  # and the least that it must reach there
# Under this, it is other print; a label in a blurred photo keeps about 0.6.
OTHER_CORRELATION = 0.38


@dataclass(frozen=True)
class PrintedLabel:
    box: Box
    ink: Array = field(compare=False)
    is_printed: bool  # surely, so that other print in its place is a doubt
    is_heading: bool = False  # of a column; the others name a row

    @cached_property
    def stretches(self) -> list[tuple[int, Array]]:
        """Those that have ink, each with its start."""
        height, width = self.ink.shape
        starts = np.linspace(0, max(width - 2 * height, 0), -(-width // height)).astype(int)
        found = ((start, self.ink[:, start : start + 2 * height]) for start in starts)
        return [(start, own) for start, own in found if own.std() >= self.ink.std() / 2]

    def likeness(self, sheet: Array, area: Box) -> float:
        """That of its worst stretch, as Question 1 is much like Question 2."""
        seen, (height, width) = sheet[slices(area, MOST_OFFSET)], self.ink.shape
        _, x, y = best_match(seen, self.ink)
        seen = np.pad(seen, 2)[y : y + height + 4, x : x + width + 4]
        return min(
            best_match(seen[:, start : start + own.shape[1] + 4], own)[0]
            for start, own in self.stretches
        )

    def likeness_elsewhere(self, sheet: Array) -> float:
        """At its best place in its own row of headings, or in its own column of labels."""
        (x, y, width, height), (bottom, right) = self.box, sheet.shape
        line = Box(0, y, right, height) if self.is_heading else Box(x, 0, width, bottom)
        return self.likeness(sheet, line)


def print_of(small: Array) -> Array:
    """The strokes of a shrunk frame, less the grey band that any line of print makes."""
    ink = darkness(small, 15).astype("f4")
    return cv2.GaussianBlur(ink, (0, 0), 1) - cv2.blur(ink, (15, 1))


@lru_cache(maxsize=32)
def labels_of(template: Template, finder: Finder) -> dict[Place, set[PrintedLabel]]:
    """For each cell, the nearest text beside it and above it."""
    small = resized(template.frame, 1 / SHRINK)
    ink, in_frame = print_of(small), template.in_frame(template.in_cells)
    in_cells, texts = resized(in_frame, 1 / SHRINK) > 0.5, []
    for text in boxes_in(finder.maps(small), with_faint=False):
        # With the paper beside it, a lone letter is not like the same letter in a word.
        room = max(NARROWEST * text.height - text.width, 0) / 2
        place = replace(text, left=text.left - room, right=text.right + room).pixels(1)
        own = ink[place]
        if own.size and own.std() > LEAST_DEVIATION and in_cells[place].mean() < 0.5:
            box = Box(place[1].start, place[0].start, *own.shape[::-1])
            texts.append(PrintedLabel(box, own, text.printed > PRINT_PROBABILITY))
    usual = np.median([text.ink.std() for text in texts if text.is_printed] or 0)
    texts = [text for text in texts if text.is_printed or text.ink.std() > LEAST_DARKNESS * usual]
    headings = {text: replace(text, is_heading=True) for text in texts}
    rows, columns = template.window

    def around(cell: Box) -> Iterator[PrintedLabel]:
        x, y, width, height = np.add(cell, (columns.start, rows.start, 0, 0)) // SHRINK
        is_free, before, after, above = ~in_cells[:y, x + width // 2], [], [], []
        for text in texts:
            left, top, right, bottom = *text.box[:2], *text.box.corners[2]
            if y < (top + bottom) / 2 < y + height:
                before += [text] * int(left < x)
                after += [text] * int(x <= left < x + width + height)
            elif x - MOST_OFFSET < left and right < x + width + MOST_OFFSET and top < y:
                above += [headings[text]] * int(is_free[top:].sum() < FURTHEST * height)
        for side in (
            sorted(before, key=lambda text: -text.box.corners[2][0]),
            sorted(after, key=lambda text: text.box.x)[: not before],
            sorted(above, key=lambda text: -text.box.y),
        ):
            yield from side[:1]
            if side[1:] and not side[0].is_printed:  # which may be someone's writing
                yield replace(side[1], is_printed=False)

    return {place: set(around(cell)) for place, cell in template.boxes.items()}


def mislabelled(labels: dict[Place, set[PrintedLabel]], grey: Array, places: Array) -> list[Place]:
    """The cells whose label is elsewhere on this sheet, or has given way to other print.

    The rows of a list may have other names on each sheet, so there only a move counts.
    `places` are those in the photo of each pixel of the shrunk frame.
    """
    sheet, is_seen = print_of(laid_out(grey, places)), in_view(places, grey.shape)
    seen = {each for own in labels.values() for each in own if is_seen[slices(each.box)].all()}
    at_home = {label: label.likeness(sheet, label.box) for label in seen}
    moved = {
        label
        for label, own in at_home.items()
        if own < SAME_CORRELATION
        and label.likeness_elsewhere(sheet) > max(own + LEAST_LEAD, MOVED_CORRELATION)
    }
    changed = {
        label for label, own in at_home.items() if label.is_printed and own < OTHER_CORRELATION
    }
    return [
        (name, row)
        for (name, row), own in labels.items()
        if moved & own or (changed & own and (name, 1) not in labels)
    ]
