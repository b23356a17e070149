"""The picture with its readings drawn on it, where they hide none of the writing.

Each label takes clear paper in its cell, or next to its number. If any finds none, all of them go
on a blank sheet beside the picture, each in the place of its writing.
"""

import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from inkdigit.nn import Array
from inkdigit.reading.results import Box, Cell, Corners, Number, Page

SURE_COLOUR, DOUBT_COLOUR = "#0b6bcb", "#d9480f"
SHORTEST, LONGEST = 480, 2400  # pixels, on the longer side: labels stay legible and files small
PIXELS_PER_LINE_WIDTH = 900  # of the longer side, so that outlines show on a screen
MIN_EDGE_CONTRAST = 12  # grey levels: under faint pencil's, and over a camera's noise
FONT_SIZES = 40, 32, 26, 21, 17, 14  # pixels; a label takes the largest for which there is room
CROWDED_FONT_SIZES = 12, 10, 8  # a last resort, as they need zooming in
MAX_FONT_SHARE = 0.3  # of a box's height, so that a label on the picture does not outshout it
PADDING = 2  # pixels around a label's text


class Label(NamedTuple):
    corners: Corners
    text: str
    colour: str
    is_inside: bool  # a cell's label goes in it; a number fills its box, so its label goes outside


class Placed(NamedTuple):
    label: Label
    box: Box
    font_size: int


def draw_overlay(image: Image.Image, page: Page, *others: Page) -> Image.Image:
    """Sure numbers are blue. Doubtful ones are orange, and marked for those who see no colour."""

    def label(number: Number) -> Label:
        corners = number.corners if isinstance(number, Cell) else ()
        colour = SURE_COLOUR if number.sure else DOUBT_COLOUR
        is_inside = isinstance(number, Cell)
        return Label(corners or number.box.corners, number.marked_text, colour, is_inside)

    rows = [row for table in page.tables or () for row in table.rows]
    groups = page.fields.values() if page.fields else [*rows, *page.outside_tables]
    numbers = [*(each for group in groups for each in group), *(c for p in others for c in p.cells)]
    return draw_labels(image, map(label, numbers), page.turned)


def draw_refusal(image: Image.Image, reason: str, missed: Iterable[Corners]) -> Image.Image:
    """The reason stands over the picture, on which what the form has and it lacks is outlined."""
    picture = draw_labels(image, (Label(own, "", DOUBT_COLOUR, is_inside=True) for own in missed))
    size = max(picture.width // 40, CROWDED_FONT_SIZES[0])
    lines = textwrap.wrap(f"Not read: it {reason}", max(round(1.8 * picture.width / size), 1))
    canvas = ImageOps.expand(picture, (0, round(1.3 * size * (len(lines) + 1)), 0, 0), DOUBT_COLOUR)
    ImageDraw.Draw(canvas).text((size / 2, size / 2), "\n".join(lines), "white", font(size))
    return canvas


def draw_labels(image: Image.Image, labels: Iterable[Label], turned: int = 0) -> Image.Image:
    """`turned` is the degrees clockwise by which the picture is turned first."""
    scale = min(max(max(image.size), SHORTEST), LONGEST) / max(image.size)
    size = np.maximum(np.round(np.multiply(image.size, scale)), 1).astype(int)
    canvas = image.resize(tuple(size)).convert("RGB").rotate(-turned, expand=True)
    rotation = np.linalg.matrix_power([[0, 1], [-1, 0]], turned // 90)
    line_width = max(canvas.size) // PIXELS_PER_LINE_WIDTH + 1

    def on_canvas(label: Label) -> Label:
        points = (np.multiply(label.corners, scale) - size / 2) @ rotation
        points += np.divide(canvas.size, 2)
        outwards = line_width * np.sign(points - points.mean(axis=0))
        points += -outwards if label.is_inside else 2 * outwards  # clear of the rule, or of the ink
        return label._replace(corners=tuple((round(x), round(y)) for x, y in points))

    labels = list(map(on_canvas, labels))
    placed = place_on_paper(canvas, labels)
    draw(canvas, labels, placed or (), line_width)
    if placed is not None:
        return canvas
    blank = Image.new("RGB", canvas.size, "white")
    draw(blank, labels, [centred(label, blank.size) for label in labels if label.text], line_width)
    is_wide = canvas.width > canvas.height
    return Image.fromarray(np.concatenate([canvas, blank], axis=0 if is_wide else 1))


def draw(
    canvas: Image.Image, labels: Iterable[Label], placed: Iterable[Placed], line_width: int
) -> None:
    pen = ImageDraw.Draw(canvas)
    for label in labels:
        pen.line([*label.corners, label.corners[0]], label.colour, line_width)
    for label, (x, y, width, height), font_size in placed:
        left, top, *_ = font(font_size).getbbox(label.text)
        pen.rectangle((x, y, x + width - 1, y + height - 1), label.colour)
        pen.text((x + PADDING - left, y + PADDING - top), label.text, "white", font(font_size))


def place_on_paper(canvas: Image.Image, labels: Sequence[Label]) -> list[Placed] | None:
    """None if there is a label without room."""
    taken = edges(canvas)
    for label in labels:
        if not label.is_inside:  # the middle of a thick stroke has no edges
            cv2.fillPoly(taken, [np.array(label.corners)], 1)
    placed = []
    for label in (label for label in labels if label.text):
        largest = max(MAX_FONT_SHARE * bounds(label).height, FONT_SIZES[-1])
        tries = (find_room(label, size, taken) for size in FONT_SIZES if size <= largest)
        if not (found := next(filter(None, tries), None)):
            return None
        x, y, width, height = found.box
        taken[y : y + height, x : x + width] = 1
        placed.append(found)
    return placed


def edges(canvas: Image.Image) -> Array:
    """1 near any stroke, be it dark or light and in any colour, whether or not it was read."""
    smooth = cv2.blur(np.asarray(canvas), (3, 3))
    contrast = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return (np.maximum.reduce(cv2.split(contrast)) >= MIN_EDGE_CONTRAST).astype(np.uint8)


def find_room(label: Label, font_size: int, taken: Array) -> Placed | None:
    """The free place nearest to the top left: in a cell, or else above a box or to its right.

    Under a box, a label would seem to be that of the number below.
    """
    width, height = label_size(label.text, font_size)
    own = bounds(label)
    above, beside = (0, 0) if label.is_inside else (height, width)
    start = np.maximum((own.x, own.y - above), 0)
    end = np.maximum((own.x + own.width + beside, own.y + own.height), 0)
    blocked = taken[start[1] : end[1], start[0] : end[0]]
    if blocked.shape[0] < height or blocked.shape[1] < width:
        return None
    if label.is_inside:
        blocked = blocked | cv2.fillPoly(np.ones_like(blocked), [label.corners - start], 0)
    # Dilating marks each top left corner from which the label would cover something.
    footprint = np.ones((height, width), np.uint8)
    covers = cv2.dilate(blocked, footprint, anchor=(0, 0), borderValue=1)
    free = np.argwhere(covers == 0)[:, ::-1]
    if not len(free):
        return None
    x, y = (start + free[free.sum(axis=1).argmin()]).tolist()
    return Placed(label, Box(x, y, width, height), font_size)


def centred(label: Label, canvas_size: tuple[int, int]) -> Placed:
    """In the middle of its own box, and small enough to stay within it, if that can be read."""
    own = bounds(label._replace(corners=np.clip(label.corners, 0, canvas_size).tolist()))
    for font_size in *FONT_SIZES, *CROWDED_FONT_SIZES:
        size = np.array(label_size(label.text, font_size))
        if (size + 2 * PADDING <= own[2:]).all():
            break
    x, y = np.clip(own[:2] + (own[2:] - size) // 2, 0, np.maximum(canvas_size - size, 0)).tolist()
    return Placed(label, Box(x, y, *size.tolist()), font_size)


def bounds(label: Label) -> Box:
    return Box(*cv2.boundingRect(np.array(label.corners, np.int32)))


def label_size(text: str, font_size: int) -> tuple[int, int]:
    left, top, right, bottom = font(font_size).getbbox(text)
    return round(right - left) + 2 * PADDING, round(bottom - top) + 2 * PADDING


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accents and no ½."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)
