"""Proposing a form's fields: the places where people write on its sheets, or could on a blank."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from PIL import Image

from inkdigit.reading.decision import Rule
from inkdigit.reading.detection import Finder
from inkdigit.reading.forms.boxes import around, columns_of, is_clear_of, overlaps, rows_of
from inkdigit.reading.forms.fields import SMALLEST, Field
from inkdigit.reading.forms.ink import frame_scale, slices
from inkdigit.reading.forms.stack import SheetStack
from inkdigit.reading.forms.usage import FEWEST_ROWS, Usage
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.results import Box
from inkdigit.reading.words import words_in

Run = list[Box]  # the rows of one field

# Of a box's height: how far it may be from where the form's file would put it.
PLACE_TOLERANCE = 0.25
# Of a field's writing. Numbers in a field of words are lost, so a few outweigh many a "nil".
LEAST_NUMBER_SHARE = 0.15
MOST_MISREAD = 0.3  # the share of small, scrawled words that are read as numbers
ALL_NUMBERS = 0.7  # the share of numbers from which a box is no part of the words beside it
FEWEST_SPELLED = 3  # rows that end in words, before those are taken to spell out their numbers
NAME_WORDS = 4  # of a label, that go into a name


@dataclass(frozen=True)
class Proposal:
    fields: dict[str, Field]  # in reading order
    picture: Image.Image  # that they are in
    source: int | None  # the index of the sheet that this picture is, if it is one as it was given
    misfits: list[int]  # the indices of the sheets that are of another form


def propose_fields(images: Sequence[Image.Image], *, words: bool = False) -> Proposal:
    """With `words`, each field is named after the labels beside and above it."""
    stack = SheetStack.of(images, Finder.load(), Recogniser.load())
    usage, scale = Usage(stack), frame_scale(stack.picture.size)
    columns = without_spellings(columns_of(usage.wanted()), usage)
    runs = [run for column in columns for run in runs_of(column)]
    fields, seen = dict[str, Field](), Counter[str]()
    for run in in_reading_order(list(with_words_joined(runs, usage))):
        corners = (np.array(around(run).corners[::2]) / scale).round().clip(0, stack.picture.size)
        box = Box(*map(int, (*corners[0], *np.ptp(corners, axis=0))))
        teeth = max(usage.places.get(each, 1) for each in run)
        taken = np.array([each for field in fields.values() for each in field.boxes])
        is_apart = all(is_clear_of(each, taken) for each in Field(box, len(run)).boxes)
        if min(box.width / teeth, box.height / len(run)) < SMALLEST or not is_apart:
            continue
        name = (name_of(run, usage.print, stack) if words else "") or f"f{len(fields) + 1}"
        seen[name] += 1
        rule = Rule(digits=teeth if teeth > 1 else None)
        rule = Rule("words") if holds_words(run, usage) else rule
        fields[name + f"_{seen[name]}" * (seen[name] > 1)] = Field(box, len(run), rule)
    if not fields and len(stack.writing) > 1:  # blanks, or photos of one sheet, differ nowhere
        first = min({*range(len(images))} - {*stack.misfits})
        alone = propose_fields([images[first]], words=words)
        return replace(alone, source=None if alone.source is None else first, misfits=stack.misfits)
    return Proposal(fields, stack.picture, stack.source, stack.misfits)


def holds_words(boxes: list[Box], usage: Usage, share: float = LEAST_NUMBER_SHARE) -> bool:
    """With under this share of numbers. Marks are none either, but a name needs a wide box."""
    is_wide = boxes[0].width > 2 * boxes[0].height
    return is_wide and usage.count_numbers(*boxes) < share * len(usage.writing_in(*boxes))


def with_words_joined(runs: list[Run], usage: Usage) -> Iterator[Run]:
    """Words that run on through several boxes are one field."""
    yield from (run for run in runs if len(run) > 1)
    for row in rows_of([run[0] for run in runs if len(run) == 1]):
        for _, group in groupby(row, lambda box: (usage.share_of_numbers(box) or 0) > ALL_NUMBERS):
            boxes = list(group)
            yield from [[around(boxes)]] if holds_words(boxes, usage) else ([b] for b in boxes)


def without_spellings(columns: list[Run], usage: Usage) -> list[Run]:
    """Words after the last number of several rows spell it out, or are remarks on it."""
    words = [own for own in columns if holds_words(own, usage, MOST_MISREAD)]
    numbers = [around(own) for own in columns if own not in words]

    def is_last(box: Box) -> bool:
        beside = (n.x for n in numbers if overlaps(box._replace(x=n.x, width=1), [n]).any())
        return max(beside, default=box.x) < box.x

    last = [own for own in words if is_last(around(own))]
    return [own for own in columns if own not in last or sum(map(len, last)) < FEWEST_SPELLED]


def name_of(run: Run, printed: list[Box], stack: SheetStack) -> str:
    """From the label above it, and for a single box, the one before it; "" if there is none."""
    x, y, width, height = run[0]
    above = [b for b in printed if x < b.x < b.x + b.width < x + width and 0 < y - b.y < 3 * height]
    before = [b for b in printed if b.x < x and 0 < b.y + b.height / 2 - y < height]
    above.sort(key=lambda box: box.y + box.height)
    before.sort(key=lambda box: box.x + box.width)
    words = []
    for label in above[-1:] + before[-1:] * (len(run) == 1):
        piece = stack.sheet.grey[slices(label, label.height // 2)]
        words += re.findall(r"[^\W_]+", words_in(Image.fromarray(piece)).lower())[:NAME_WORDS]
    name = "_".join(words)
    return f"n{name}" if name[:1].isdecimal() else name


def runs_of(column: list[Box]) -> Iterator[Run]:
    """Many boxes of one height make one field with rows."""
    while column:
        count = next((n for n in range(len(column), FEWEST_ROWS - 1, -1) if is_even(column[:n])), 1)
        yield column[:count]
        column = column[count:]


def is_even(boxes: list[Box]) -> bool:
    equal = Field(around(boxes), len(boxes)).boxes
    drift = max(abs(a.y + a.height - b.y - b.height) for a, b in zip(boxes, equal, strict=True))
    return drift < PLACE_TOLERANCE * equal[0].height


def in_reading_order(runs: list[Run]) -> Iterator[Run]:
    runs = sorted(runs, key=lambda run: run[0].y)
    while runs:
        count = sum(run[0].y < runs[0][0].y + runs[0][0].height / 2 for run in runs)
        yield from sorted(runs[:count], key=lambda run: run[0].x)
        runs = runs[count:]
