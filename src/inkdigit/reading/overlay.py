"""The picture with its readings drawn on it."""

from PIL import Image, ImageDraw, ImageFont

from inkdigit.reading.results import Box, Number, Page

SURE_COLOUR, DOUBT_COLOUR = "#0b6bcb", "#d9480f"
SHORTEST, LONGEST = 480, 2400  # pixels, on the longer side: labels stay legible and files small


def draw_overlay(image: Image.Image, page: Page) -> Image.Image:
    """Sure numbers are blue. Doubtful ones are orange, and marked for those who see no colour."""
    scale = min(max(max(image.size), SHORTEST), LONGEST) / max(image.size)
    width, height = (max(round(side * scale), 1) for side in image.size)
    canvas = image.resize((width, height)).convert("RGB")
    pen, thickness = ImageDraw.Draw(canvas), max(width, height) // 900 + 1

    def corners(box: Box, margin: int) -> tuple[float, float, float, float]:
        left, top, wide, tall = (value * scale for value in box)
        return left - margin, top - margin, left + wide + margin, top + tall + margin

    def label(number: Number) -> None:
        colour = SURE_COLOUR if number.sure else DOUBT_COLOUR
        left, top, right, bottom = corners(number.box, 2 * thickness)
        pen.rectangle((left, top, right, bottom), outline=colour, width=thickness)
        font = ImageFont.load_default(round(min(max(0.4 * (bottom - top), 12), 40)))
        *_, wide, tall = font.getbbox(number.marked_text)
        x, y = max(min(left, width - wide - 4), 0), max(top - tall - 2, 0)
        pen.rectangle((x, y, x + wide + 4, y + tall + 2), fill=colour)
        pen.text((x + 2, y - 1), number.marked_text, "white", font)

    for cell in (cell for table in page.tables or () for row in table.rows for cell in row):
        if cell.kind != "number":  # drawn small, as the boxes of tilted cells overlap
            x, y, wide, tall = cell.box
            inner = Box(x + wide // 8, y + tall // 4, 3 * wide // 4, tall // 2)
            label(Number(cell.text or "empty", cell.confidence, inner))
    for number in page.numbers:
        label(number)
    return canvas
