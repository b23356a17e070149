"""Pictures of what each stage made of a page, for `inkdigit read --debug`."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit.nn import Array
from inkdigit.reading.detection import Sheet
from inkdigit.reading.geometry import resized
from inkdigit.reading.overlay import draw_overlay
from inkdigit.reading.pages import Trace
from inkdigit.reading.reader import Reader
from inkdigit.reading.recognition.crops import HEIGHT, normalised
from inkdigit.reading.results import Page

NUMBER, OTHER, FAINT, LINE, LINK = (
    (0, 90, 220),
    (140, 140, 140),
    (230, 120, 0),
    (0, 160, 60),
    (220, 0, 180),
)
SIDE = 1600  # pixels, on the longer side of each picture
MOST_CROPS = 2000  # that are shown


def read_in_stages(reader: Reader, image: Image.Image) -> tuple[list[Page], dict[str, Image.Image]]:
    """Its sheets, and a picture for each stage. The first three are of the first sheet."""
    pages = reader.pages_of(traces := reader.traces(image), image)
    return pages, {
        "1-detect": draw_sheet(traces[0].sheet),
        "2-layout": draw_layout(traces[0]),
        "3-recognise": draw_crops(traces[0]),
        "4-decide": draw_overlay(image, *pages),
    }


class Canvas:
    """The picture, to be drawn on in the pixels of its sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.zoom = sheet, SIDE / max(sheet.grey.shape)
        self.pixels = cv2.cvtColor(resized(sheet.grey, self.zoom), cv2.COLOR_GRAY2RGB)

    def draw(self, points: Array, colour: tuple[int, ...], width: int = 1) -> None:
        placed = (self.sheet.in_picture(points) * self.zoom).round().astype(np.int32)
        cv2.polylines(self.pixels, [placed], len(points) == 4, colour, width, cv2.LINE_AA)

    @property
    def image(self) -> Image.Image:
        return Image.fromarray(np.rot90(self.pixels, -self.sheet.turns))


def draw_sheet(sheet: Sheet) -> Image.Image:
    """Numbers are blue, other text grey and faint text orange. Lines are green, and links pink."""
    canvas = Canvas(sheet)
    for lines, axes in (sheet.horizontal, [0, 1]), (sheet.vertical, [1, 0]):
        for level, start, end, divider in lines:
            canvas.draw(
                np.linspace((start, level), (end, level), 9)[:, axes],
                LINK if divider > 0.5 else LINE,
            )
    for box in sheet.boxes:
        canvas.draw(box.corners(), FAINT if box.is_faint else NUMBER if box.is_number else OTHER, 2)
    for before, after, probability in sheet.links:
        if width := round(4 * probability):
            canvas.draw(np.array([(before.x, before.y), (after.x, after.y)]), LINK, width)
    return canvas.image


def draw_layout(trace: Trace) -> Image.Image:
    """Cells are green, and what is cropped from them is blue."""
    canvas = Canvas(trace.sheet)
    for region in trace.layout.regions:
        canvas.draw(region.bounds.corners(), LINE, 2)
        for segment in region.segments:
            canvas.draw(segment.frame, NUMBER)
    return canvas.image


def draw_crops(trace: Trace) -> Image.Image:
    """Each as the recogniser sees it, over its two likeliest readings."""
    segments, font = trace.layout.segments[:MOST_CROPS], ImageFont.load_default(12)
    crops = trace.sheet.crops([each.box for each in segments], [each.frame for each in segments])
    placed, x, y = [], 0, 0
    for segment, crop in zip(segments, crops, strict=True):
        hypotheses = trace.evidence[segment.box].reading.hypotheses.items()
        best = sorted(hypotheses, key=lambda pair: -pair[1])[:2]
        caption = "\n".join(f"{text.replace('½', ' 1/2')} ({p:.0%})" for text, p in best)
        seen = Image.fromarray(255 - normalised(crop, SIDE))
        width = max(seen.width, *(round(font.getlength(line)) for line in caption.split("\n"))) + 10
        x, y = (0, y + 2 * HEIGHT + 8) if x + width > SIDE else (x, y)
        placed.append((seen, caption, x, y))
        x += width
    image = Image.new("L", (SIDE, y + 2 * HEIGHT + 8), "white")
    for seen, caption, x, y in placed:
        image.paste(seen, (x, y))
        ImageDraw.Draw(image).text((x, y + HEIGHT), caption, "black", font)
    return image
