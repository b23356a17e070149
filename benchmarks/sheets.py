"""Made-up sheets of numbers, and made-up photographs of them.

The digits come from MNIST's test set, which the reader was not trained on.
"""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from inkdigit import data

STYLES = ("printed", "hand-drawn", "open-sided", "unruled")
HEADINGS = ("Name", "Mark", "Weight", "Total", "Count", "Height", "Price", "Week", "Score", "Test")


@cache
def digits_by_class():
    test = data.mnist().test
    return [test.inputs[test.labels == digit].reshape(-1, 28, 28) for digit in range(10)]


def handwritten(text, height, rng):
    """Ink from 0 to 1, in which the digits are `height` pixels tall."""
    scale, pieces = height / 20, []
    for character in text:
        if character.isdigit():
            choices = digits_by_class()[int(character)]
            glyph = choices[rng.integers(len(choices))]
        else:
            glyph = np.zeros((28, 28), np.uint8)
            ends = {".": ((9, 22), (10, 22)), "-": ((6, 14), (14, 14))}[character]
            cv2.line(glyph, *ends, 255, 2)
        inked = np.flatnonzero(glyph.max(axis=0) > 30)
        glyph = np.pad(glyph[:, inked[0] : inked[-1] + 1], ((0, 0), (1, rng.integers(0, 4))))
        pieces.append(np.roll(glyph, rng.integers(-1, 2), axis=0))
    ink = cv2.resize(
        np.hstack(pieces) / 255, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC
    )
    return np.clip(1.5 * ink - 0.4, 0, 1)


def printed(text, height):
    font = ImageFont.load_default(height)
    image = Image.new("L", font.getbbox(text)[2:])
    ImageDraw.Draw(image).text((0, 0), text, 255, font)
    return np.asarray(image) / 255


def stamp(page, ink, x, y):
    """Add ink to the page, with its left edge at x and its middle at y."""
    top, left = max(round(y - len(ink) / 2), 0), max(round(x), 0)
    window = page[top : top + ink.shape[0], left : left + ink.shape[1]]
    np.maximum(window, ink[: window.shape[0], : window.shape[1]], out=window, casting="unsafe")


def rule(page, start, end, darkness, wobble, rng):
    points = np.linspace(start, end, 8) + rng.normal(0, wobble, (8, 2))
    cv2.polylines(page, [points.round().astype(np.int32)], False, darkness, 2)


def random_number(length, rng):
    text = "".join(map(str, rng.integers(0, 10, length)))
    return f"{text[:-1]}.{text[-1]}" if length > 1 and rng.random() < 0.15 else text


def table_sheet(style, rng):
    """A page of ink, and its cells' texts: "#" for a heading, and "" for an empty cell."""
    height = rng.uniform(26, 40)
    lengths = rng.integers(2, 5, rng.integers(3, 7))
    widths = height * (np.maximum(lengths, 3) + rng.uniform(1.2, 2.5, len(lengths)))
    xs = 110 + np.append(0, np.cumsum(widths))
    ys = 190 + np.arange(rng.integers(7, 15)) * height * rng.uniform(1.6, 2.3)
    page = np.zeros((int(ys[-1] + 190), int(xs[-1] + 110)), np.float32)
    stamp(page, printed("Weekly record", 40), xs[0], 100)

    truth, pen = [["#"] * len(lengths)], rng.uniform(0.5, 0.9)
    for x, heading in zip(xs[:-1], rng.choice(HEADINGS, len(lengths), False), strict=True):
        stamp(page, 0.9 * printed(heading, round(0.85 * height)), x + height / 2, ys[:2].mean())
    for y in (ys[1:-1] + ys[2:]) / 2:
        is_filled = rng.random(len(lengths)) > 0.15
        is_filled[rng.integers(len(lengths))] = True  # without rules, an empty row is no row
        truth.append(
            [random_number(n, rng) * int(f) for n, f in zip(lengths, is_filled, strict=True)]
        )
        for text, x, width in zip(truth[-1], xs, widths, strict=False):
            if text:
                ink = pen * handwritten(text, height * rng.uniform(0.9, 1.1), rng)
                slack = max(width - ink.shape[1], 0) * rng.uniform(0.2, 0.6)
                stamp(page, ink, x + slack, y + rng.normal(0, height / 10))

    darkness, wobble = rng.uniform(0.35, 0.9), 2.5 * (style == "hand-drawn")
    inner = slice(1, -1) if style == "open-sided" else slice(None)
    if style != "unruled":
        for y in ys[inner]:
            rule(page, (xs[0], y), (xs[-1], y), darkness, wobble, rng)
        for x in xs[inner]:
            rule(page, (x, ys[0]), (x, ys[-1]), darkness, wobble, rng)
    return page, truth


def photograph(page, rng, tilt=8):
    """The page on a desk: curled, in perspective, turned by up to `tilt` degrees, and shaded."""
    height, width = page.shape
    y, x = np.mgrid[:height, :width].astype(np.float32)
    curl = np.sin(np.pi * x / width) * np.float32(rng.uniform(-0.015, 0.015) * height)
    paper = 1 - cv2.remap(page, x, y + curl, cv2.INTER_LINEAR)

    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(-tilt, tilt), 1)[:, :2]
    seen = (corners + rng.uniform(-0.05, 0.05, (4, 2)) * (width, height)) @ turn.T
    seen += 50 - seen.min(axis=0)
    size = (seen.max(axis=0) + 50).astype(int).tolist()
    matrix = cv2.getPerspectiveTransform(corners, seen.astype(np.float32))
    photo = cv2.warpPerspective(paper, matrix, size, borderValue=rng.uniform(0.1, 0.7))

    light = cv2.resize(rng.uniform(0.7, 1, (3, 3)), (64, 64), interpolation=cv2.INTER_CUBIC)
    shadow = cv2.fillPoly(np.ones((64, 64)), [rng.integers(-20, 84, (3, 2))], rng.uniform(0.55, 1))
    light = cv2.resize((light * cv2.GaussianBlur(shadow, (0, 0), 1)).astype(np.float32), size)
    photo = cv2.GaussianBlur(photo * light * 235, (0, 0), rng.uniform(0.6, 1.3))
    photo += 3 * rng.standard_normal(photo.shape, np.float32)
    _, jpeg = cv2.imencode(
        ".jpg", photo.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 80]
    )
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
