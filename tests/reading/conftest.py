import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont


class Paper:
    """A white page to write and rule on. It remembers the box around each thing written."""

    def __init__(self, width=900, height=700):
        self.image = Image.new("L", (width, height), 240)
        self.pen = ImageDraw.Draw(self.image)
        self.boxes = []

    def write(self, text, x, y, size=44, grey=30):
        font = ImageFont.load_default(size)
        alone = Image.new("L", self.image.size)
        ImageDraw.Draw(alone).text((x, y), text, 255, font)
        self.image.paste(grey, mask=alone)
        self.boxes.append(alone.getbbox())
        return self

    def write_rows(self, rows, x=100, y=100, pitch=(200, 80), size=44):
        for (row, column), text in np.ndenumerate(np.array(rows)):
            if text:
                self.write(str(text), x + 30 + column * pitch[0], y + 12 + row * pitch[1], size)
        return self

    def rule(self, xs=(), ys=(), grey=60, width=2):
        """Lines at `xs` run from the first of `ys` to the last, or else over the whole page."""
        left, right = (xs[0], xs[-1]) if xs else (0, self.image.width)
        top, bottom = (ys[0], ys[-1]) if ys else (0, self.image.height)
        for line in [(x, top, x, bottom) for x in xs] + [(left, y, right, y) for y in ys]:
            self.pen.line(line, grey, width)
        return self

    def on_desk(self, angle):
        """Turned, on a dark and grainy desk, with light that fades to one side."""
        framed = Image.new("L", (self.image.width + 200, self.image.height + 200), 50)
        framed.paste(self.image, (100, 100))
        pixels = np.asarray(framed.rotate(angle, Image.Resampling.BICUBIC, True, fillcolor=50))
        grain = np.random.default_rng(0).normal(0, 1, pixels.shape) * np.where(pixels == 50, 9, 2)
        lit = pixels * np.linspace(1, 0.55, pixels.shape[1]) + grain
        return lit.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def paper():
    return Paper
