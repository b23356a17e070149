"""The picture with its readings drawn on it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.reading.results import Cell, Corners, Number, Page

SURE_COLOUR, DOUBT_COLOUR = "#0b6bcb", "#d9480f"
SHORTEST, LONGEST = 480, 2400  # pixels, on the longer side: labels stay legible and files small


class Label(NamedTuple):
    corners: Corners
    text: str
    colour: str
    is_inside: bool  # a cell has room for its label; a number's goes above it


def draw_overlay(image: Image.Image, page: Page) -> Image.Image:
    """Sure numbers are blue. Doubtful ones are orange, and marked for those who see no colour."""

    def label(number: Number) -> Label:
        corners = number.corners if isinstance(number, Cell) else ()
        # Pillow's own font has no ½.
        text = number.marked_text.replace("½", " 1/2").strip()
        colour = SURE_COLOUR if number.sure else DOUBT_COLOUR
        return Label(corners or number.box.corners, text, colour, isinstance(number, Cell))

    if page.fields:
        shown: list[Number] = [cell for cells in page.fields.values() for cell in cells]
    else:
        cells = (cell for table in page.tables or () for row in table.rows for cell in row)
        shown = [*(cell for cell in cells if cell.kind != "number"), *page.numbers]
    return draw_labels(image, map(label, shown), page.turned)


def draw_labels(image: Image.Image, labels: Iterable[Label], turned: int = 0) -> Image.Image:
    scale = min(max(max(image.size), SHORTEST), LONGEST) / max(image.size)
    size = np.maximum(np.round(np.multiply(image.size, scale)), 1).astype(int)
    canvas = image.resize(tuple(size)).convert("RGB").rotate(-turned, expand=True)
    pen, thickness = ImageDraw.Draw(canvas), max(canvas.size) // 900 + 1
    quarter_turns = np.linalg.matrix_power([[0, 1], [-1, 0]], turned // 90)
    for corners, text, colour, is_inside in labels:
        points = (np.multiply(corners, scale) - size / 2) @ quarter_turns + np.divide(
            canvas.size, 2
        )
        points += np.sign(points - points.mean(axis=0)) * thickness * (-1 if is_inside else 2)
        pen.line([*map(tuple, points), tuple(points[0])], colour, thickness)
        if not text:
            continue
        (left, top), height = points[points.sum(axis=1).argmin()], np.ptp(points[:, 1])
        font = ImageFont.load_default(round(np.clip((0.25 if is_inside else 0.4) * height, 14, 32)))
        *_, wide, tall = font.getbbox(text)
        x, y = (
            max(min(left, canvas.width - wide - 4), 0),
            max(top - (tall + 2) * (not is_inside), 0),
        )
        pen.rectangle((x, y, x + wide + 4, y + tall + 2), fill=colour)
        pen.text((x + 2, y - 1), text, "white", font)
    return canvas
