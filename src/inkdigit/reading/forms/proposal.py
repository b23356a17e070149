"""Proposing a form's fields from one sheet, blank or filled, and writing its file."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.optimize import least_squares

from inkdigit.errors import require
from inkdigit.files import check_writable, replacing
from inkdigit.nn import Array
from inkdigit.reading.forms import boxes as finding
from inkdigit.reading.forms.form import VERSION, Field
from inkdigit.reading.forms.registration import darkness, resized
from inkdigit.reading.forms.template import INKED, SIDE, STROKE, grown, slices
from inkdigit.reading.forms.writing import crop_of, joined, main_strokes, strokes_in
from inkdigit.reading.overlay import SURE_COLOUR, Label, draw_labels
from inkdigit.reading.pictures import open_pages
from inkdigit.reading.recognition import Recogniser, choose
from inkdigit.reading.results import NOT_A_NUMBER, Box

FEWEST_ROWS = 9  # a shorter column is more often a few different things than a list
WORDY = 3  # times as wide as it is tall: a label, unless it is surely a number
LEVEL = 1.0  # degrees of tilt that upright boxes can put up with
LABELLED = "-fields.png"  # ends the name of the picture that shows the fields
HEADER = """\
# Rename the fields, delete those that you do not need, and add what you know:
#   checks = ["f1 + f2 == f3"]  here, above the fields
#   min = 0, max = 10, step = 0.5, pattern = "####", choices = "class.csv", required = true or
#   kind = "words"  under a field, one a line
"""


@dataclass(frozen=True)
class Proposal:
    fields: dict[str, Field]
    files: list[Path]  # that were written; the last shows the fields


def is_labelled_picture(path: Path) -> bool:
    form = path.with_name(path.name.removesuffix(LABELLED) + ".toml")
    return path.name.endswith(LABELLED) and form.exists()


def write_form(
    picture: Path, out: Path, *, words: bool = False, overwrite: bool = False
) -> Proposal:
    """Write the form's file, and beside it a picture that shows the fields by name."""
    require(out.suffix.lower() == ".toml", f"{out}: the name must end in .toml")
    labelled, level = out.with_name(out.stem + LABELLED), out.with_name(out.stem + "-level.png")
    for path in (out, labelled):
        check_writable(path, overwrite=overwrite)
    with open_pages(picture) as pages:
        image = pages[0]
    copy = levelled(image)
    fields = propose_fields(copy or image, words=words)
    require(
        fields, f"{picture}: has no boxes or lines to write in; the manual shows how to list fields"
    )
    if copy:
        check_writable(level, overwrite=overwrite)
        with replacing(level) as draft:
            copy.save(draft)
    labels = (
        Label(box.corners, "" if row else name, SURE_COLOUR, is_inside=True)
        for name, field in fields.items()
        for row, box in enumerate(field.boxes)
    )
    with replacing(labelled) as draft:
        draw_labels(copy or image, labels).save(draft)
    relative = Path(os.path.relpath((level if copy else picture).resolve(), out.parent.resolve()))
    with replacing(out) as draft:
        draft.write_text(as_toml(relative, fields), encoding="utf-8")
    return Proposal(fields, [out, *[level] * bool(copy), labelled])


def as_toml(picture: Path, fields: dict[str, Field]) -> str:
    name = json.dumps(picture.as_posix(), ensure_ascii=False)  # its strings are TOML's too
    lines = [f"{HEADER}version = {VERSION}", f"picture = {name}", "checks = []"]
    for name, field in fields.items():
        key = name if name.isascii() else f'"{name}"'
        lines += ["", f"[fields.{key}]", f"box = {list(field.box)}"]
        lines += [f"rows = {field.rows}"] * (field.rows > 1)
    return "\n".join(lines) + "\n"


def framed(image: Image.Image) -> tuple[Array, float]:
    scale = SIDE / max(image.size)
    return darkness(resized(np.asarray(image.convert("L")), scale), STROKE), scale


def levelled(image: Image.Image) -> Image.Image | None:
    """A copy without tilt or perspective, going by the rules, or None if it has hardly any."""
    ink, scale = framed(image)
    found = cv2.createLineSegmentDetector().detect(resized(ink, 0.5))[0]
    ends = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2) * 2 / scale
    centre, size = np.divide(image.size, 2), max(image.size)
    ends = (ends - centre) / size
    ends = ends[np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1) > finding.SHORTEST_RULE / SIDE]
    if len(ends) < 8:
        return None
    is_level = np.argmax(abs(ends[:, 1] - ends[:, 0]), axis=1) == 0

    def matrix(p: Array) -> Array:
        return np.array([[1, p[0], 0], [p[1], 1, 0], [p[2], p[3], 1]])

    def slopes(p: Array) -> Array:
        runs = np.diff(cv2.perspectiveTransform(ends, matrix(p)), axis=1)[:, 0]
        return np.where(is_level, runs[:, 1], runs[:, 0]) / np.linalg.norm(runs, axis=1)

    if np.percentile(abs(slopes(np.zeros(4))), 70) < np.radians(LEVEL):
        return None
    best = least_squares(slopes, np.zeros(4), bounds=(-0.7, 0.7), loss="cauchy", f_scale=0.02).x
    centred = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, size]])
    warp = np.diag([size, size, 1]) @ matrix(best) @ centred
    corners = cv2.perspectiveTransform(np.array([Box(0, 0, *image.size).corners], float), warp)[0]
    start, end = corners.min(axis=0).clip(-size), corners.max(axis=0).clip(None, size)
    warp = np.array([[1, 0, -start[0]], [0, 1, -start[1]], [0, 0, 1]]) @ warp
    shape = (end - start).astype(int).tolist()
    return Image.fromarray(
        cv2.warpPerspective(np.asarray(image), warp, shape, flags=cv2.INTER_CUBIC)
    )


def propose_fields(image: Image.Image, *, words: bool = False) -> dict[str, Field]:
    """In reading order. With `words`, each is named after the labels beside and above it."""
    ink, scale = framed(image)
    ruling = finding.ruling_of(ink)
    boxes, unruled = finding.ruled_boxes(ruling), ink * (1 - grown(ruling, 2, 2))
    lines = finding.writing_lines(ink, boxes)
    boxes = finding.join_combs(boxes, set(crops_in(boxes, unruled)))
    crops = crops_in(boxes, unruled)
    texts = dict(
        zip(
            crops,
            map(text_of, crops.values(), Recogniser.load().hypotheses([*crops.values()])),
            strict=True,
        )
    )
    runs = [run for column in finding.columns_of(boxes) for run in runs_of(column, texts, boxes)]
    runs += [[line] for line in lines]
    labels = sorted(set(texts) - {box for run in runs for box in run})
    frame = image.resize(ink.shape[::-1])
    fields, seen = {}, Counter[str]()
    for number, run in enumerate(in_reading_order(runs), 1):
        name = (words and name_of(run, labels, frame)) or f"f{number}"
        seen[name] += 1
        start, end = (
            (np.array(finding.around(run).corners[::2]) / scale).round().clip(0, image.size)
        )
        box = Box(*map(int, (*start, *end - start)))
        fields[f"{name}_{seen[name]}" if seen[name] > 1 else name] = Field(box, len(run))
    return fields


def crops_in(boxes: list[Box], ink: Array) -> dict[Box, Array]:
    """Of those that hold anything."""
    crops, floor = {}, max(INKED, 0.3 * np.percentile(ink[::3, ::3], 99.5))
    for box in boxes:
        own = ink[slices(box, -4)]
        strokes = [s for s in strokes_in((own > floor).astype(np.uint8), own) if s.box.height > 8]
        if strokes:
            crops[box] = crop_of(joined(main_strokes(strokes)), box, own)
    return crops


def text_of(crop: Array, hypotheses: dict[str, float]) -> str:
    """NOT_A_NUMBER only for what is plainly words: a tick or a dash stands where a number could."""
    text, confidence = choose(hypotheses)
    if text in ("", NOT_A_NUMBER):
        return NOT_A_NUMBER if confidence > 0.8 or crop.shape[1] > WORDY * len(crop) else "?"
    return text if confidence > 0.5 or crop.shape[1] < WORDY * len(crop) else NOT_A_NUMBER


def runs_of(column: list[Box], texts: dict[Box, str], boxes: list[Box]) -> Iterator[list[Box]]:
    """The boxes of a column that are for numbers. Many of one height make one field with rows."""
    row = [box for box in boxes if abs(box.y - column[0].y) < finding.GAP]
    has_header = len(column) > 2 and len(row) > 2 and all(box in texts for box in row)
    has_header &= (
        sum(texts.get(b, "").isdecimal() for b in column[1:]) < len(column) - 1
        or column[0].height < 0.8 * column[1].height
        if len(column) > 1
        else False
    )
    body = column[1:] if has_header or texts.get(column[0]) == NOT_A_NUMBER else column
    read = [texts.get(box, "") for box in body]
    is_serial = len(body) > 2 and sum(text == str(n) for n, text in enumerate(read, 1)) > 0.6 * len(
        body
    )
    if is_serial or 2 * read.count(NOT_A_NUMBER) > len(body):
        return
    while body:
        count = next((n for n in range(len(body), FEWEST_ROWS - 1, -1) if is_even(body[:n])), 1)
        yield body[:count]
        body = body[count:]


def is_even(boxes: list[Box]) -> bool:
    whole = finding.around(boxes)
    equal = Field(whole, len(boxes)).boxes
    drift = max(abs(a.y + a.height - b.y - b.height) for a, b in zip(boxes, equal, strict=True))
    return drift < 0.15 * equal[0].height and whole.width < 1.25 * boxes[0].width


def in_reading_order(runs: list[list[Box]]) -> Iterator[list[Box]]:
    runs = sorted(runs, key=lambda run: run[0].y)
    while runs:
        count = sum(run[0].y < runs[0][0].y + runs[0][0].height / 2 for run in runs)
        yield from sorted(runs[:count], key=lambda run: run[0].x)
        runs = runs[count:]


def name_of(run: list[Box], labels: list[Box], frame: Image.Image) -> str:
    from inkdigit.reading.words import words_in

    x, y, width, height = run[0]
    above = [b for b in labels if b.y < y and abs(b.x - x) + abs(b.width - width) < 3 * finding.GAP]
    before = [b for b in labels if b.x < x and b.y < y + height / 2 < b.y + b.height]
    beside = max(
        before, key=lambda box: box.x, default=Box(max(x - 400, 0), y, min(x, 400), height)
    )
    nearest = [beside] * (len(run) == 1) + sorted(above, key=lambda box: box.y)[-1:]
    texts = (words_in(frame.crop((*box.corners[0], *box.corners[2]))) for box in nearest)
    name = "_".join(word for text in texts for word in re.findall(r"[^\W_]+", text.lower())[-4:])
    return f"f{name}" if name[:1].isdecimal() else name
