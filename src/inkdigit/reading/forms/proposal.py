"""Proposing a form's fields from one sheet, blank or filled."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from inkdigit.nn import Array
from inkdigit.reading.detection import Finder, Sheet, detect
from inkdigit.reading.forms.boxes import (
    around,
    columns_of,
    header_of,
    is_before,
    join_combs,
    ruled_boxes,
    text_in,
    without_strays,
    writing_lines,
)
from inkdigit.reading.forms.form import Field
from inkdigit.reading.forms.registration import pixel_grid
from inkdigit.reading.forms.ruling import Ruling
from inkdigit.reading.recognition import Recogniser
from inkdigit.reading.results import Box, Cell
from inkdigit.reading.straightening import upright_piece
from inkdigit.reading.words import words_in

Run = list[Box]  # the rows of one field

FEWEST_ROWS = 9  # a shorter column is more often a few different things than a list
LABEL = 0.35  # of a box's width; less print than this is a unit or a hint, beside room to write
UNEVEN = 0.2  # of a box's height: how far it may be from where the form's file would put it
SKEWED = 0.35  # of a box's height: how far one end may be out of line with the other
TILTED = 0.04  # the slope, about 2 degrees, from which rules are no longer erased cleanly
NAME_WORDS = 4  # of a label, that go into a name


def propose_fields(
    image: Image.Image, *, words: bool = False
) -> tuple[dict[str, Field], Image.Image]:
    """The fields in reading order, and the picture that they are in: a flat copy, if need be.

    With `words`, each is named after the labels beside and above it.
    """
    # It is taken as upright, since a blank form has no numbers to show which way is up.
    sheet = detect(np.asarray(image.convert("L")), Finder.load(), Recogniser.load(), 0)
    if not sheet.boxes:
        return {}, image
    usual = float(np.median([each.height for each in sheet.boxes] or sheet.height))
    sheet = replace(sheet, height=min(sheet.height, 1.3 * usual))  # a blank form has only print
    ruling = Ruling.of(sheet)
    columns = columns_of(join_combs(boxes := without_strays(ruled_boxes(ruling)), ruling))
    labels = labels_among(columns, ruling) & set(boxes)
    runs = [run for column in columns for run in runs_of([b for b in column if b not in labels])]
    runs = list(in_reading_order(runs + [[line] for line in writing_lines(ruling)]))
    if not runs:
        return {}, image
    names = [name_of(run, labels, sheet) if words else "" for run in runs]
    corners = sheet.in_picture(np.reshape([around(run).corners for run in runs], (-1, 4, 2)))
    if not are_level(corners, runs):
        image, corners = flattened(image, sheet, [around(run) for run in runs])

    fields, seen = {}, Counter[str]()
    for number, (run, name, own) in enumerate(zip(runs, names, corners, strict=True), 1):
        sides = own[[0, 3], 0], own[[0, 1], 1], own[[1, 2], 0], own[[2, 3], 1]
        left, top, right, bottom = (
            np.mean(sides, axis=1).round().clip(0, image.size * 2).astype(int).tolist()
        )
        seen[name := name or f"f{number}"] += 1
        name += f"_{seen[name]}" * (seen[name] > 1)
        fields[name] = Field(Box(left, top, right - left, bottom - top), len(run))
    return fields, image


def are_level(corners: Array, runs: list[Run]) -> bool:
    """Whether upright boxes in the picture as given would do for most of the fields."""
    heights = (corners[:, 3, 1] - corners[:, 0, 1]) / [len(run) for run in runs]
    rises, leans = corners[:, 1, 1] - corners[:, 0, 1], corners[:, 3, 0] - corners[:, 0, 0]
    if np.median(abs(rises) / (corners[:, 1, 0] - corners[:, 0, 0])) > TILTED:
        return False
    return bool(np.percentile(np.maximum(abs(rises), abs(leans)) / heights, 75) < SKEWED)


def flattened(image: Image.Image, sheet: Sheet, boxes: list[Box]) -> tuple[Image.Image, Array]:
    """The printed lines and the boxes, upright and flat, and the corners of the boxes there."""
    printed = (e for e in sheet.boxes if e.is_printed and e.width > 3 * e.height)
    spans = [Box(*map(round, (e.left, e.top, e.width, e.height))) for e in printed]
    x, y, width, height = around(boxes + spans)
    start, margin = np.array([x, y]) - 3 * sheet.height, 6 * sheet.height
    ends = sheet.in_picture(np.array([[x, y], [x + width, y]], float))
    zoom = float(np.linalg.norm(ends[1] - ends[0])) / width
    size = round(zoom * (width + margin)), round(zoom * (height + margin))
    coarse = (pixel_grid((64, 64)) + 0.5) / 64 * (width + margin, height + margin) + start
    places = cv2.resize(sheet.in_picture(coarse).astype("f4"), size)
    flat = cv2.remap(np.asarray(image), places, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    return Image.fromarray(flat), (np.array([box.corners for box in boxes]) - start) * zoom


def labels_among(columns: list[list[Box]], ruling: Ruling) -> set[Box]:
    """The boxes that hold print. A lone printed digit looks handwritten, so its place decides."""
    texts = {box: text_in(box, ruling.sheet) for column in columns for box in column}

    def is_label(box: Box) -> bool:
        printed = [each for each in texts[box] if each.is_printed and each.numeric < 0.5]
        is_central = any(
            abs(e.x - box.x - box.width / 2) < box.width / 8 + e.width / 2 for e in printed
        )
        return is_central or sum(each.width for each in printed) > LABEL * box.width

    labels, header = set(filter(is_label, texts)), header_of(columns, ruling)
    for column in columns:
        own = labels & set(column)
        is_full = 5 * sum(map(ruling.has_ink, column)) >= 4 * len(column)
        is_first = not any(is_before(other, column[0]) for other in texts)
        is_narrow = column[0] in header and column[0].width < 2 * column[1].height
        if 2 * len(own) > len(column) or (is_first and is_narrow and is_full):  # or row numbers
            labels |= set(column)
        elif len(column) >= FEWEST_ROWS:
            labels -= set(column[1:])  # neat writing in a list
    for top in header:  # among three headings or more, one that is print shows that all are
        row = {other for other in header if abs(other.y - top.y) < top.height / 2}
        labels |= row if len(row) > 2 and row & labels else set()
    return labels


def runs_of(column: list[Box]) -> Iterator[Run]:
    """Many boxes of one height make one field with rows."""
    while column:
        count = next((n for n in range(len(column), FEWEST_ROWS - 1, -1) if is_even(column[:n])), 1)
        yield column[:count]
        column = column[count:]


def is_even(boxes: list[Box]) -> bool:
    equal = Field(around(boxes), len(boxes)).boxes
    drift = max(abs(a.y + a.height - b.y - b.height) for a, b in zip(boxes, equal, strict=True))
    return drift < UNEVEN * equal[0].height


def in_reading_order(runs: list[Run]) -> Iterator[Run]:
    runs = sorted(runs, key=lambda run: run[0].y)
    while runs:
        count = sum(run[0].y < runs[0][0].y + runs[0][0].height / 2 for run in runs)
        yield from sorted(runs[:count], key=lambda run: run[0].x)
        runs = runs[count:]


def name_of(run: Run, labels: set[Box], sheet: Sheet) -> str:
    """From the label above it, and for a single box, the one before it; "" if there is none."""
    x, y, width, height = run[0]
    above = [b for b in labels if b.y < y and abs(b.x - x) + abs(b.width - width) < height / 2]
    spans = [
        Box(
            *map(
                round,
                (e.left - e.height / 2, e.top - e.height / 2, e.width + e.height, 2 * e.height),
            )
        )
        for e in sheet.boxes
        if e.is_printed
    ]
    before = [
        max(level, key=lambda box: box.x)
        for boxes in (labels, spans)
        if len(run) == 1
        and (level := [b for b in boxes if b.x < x and 0 < b.y + b.height / 2 - y < height])
    ]
    words = []
    for box in sorted(above, key=lambda box: box.y)[-1:] + before[:1]:
        corners = sheet.in_picture(np.array(box.corners, float)).round().astype(int).tolist()
        cell = Cell("", 1, box, tuple(map(tuple, corners)))
        text = words_in(upright_piece(Image.fromarray(sheet.grey), cell, 0))
        words += re.findall(r"[^\W_]+", text.lower())[:NAME_WORDS]
    name = "_".join(words)
    return f"n{name}" if name[:1].isdecimal() else name
