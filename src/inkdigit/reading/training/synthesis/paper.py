"""Ink, paper and the camera. Canvases hold darkness from 0 to 1, at twice the strip's size."""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.recognition.crops import HEIGHT
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.writers import Writing

CANVAS = 2 * HEIGHT
FRACTION_BITS = 4  # OpenCV takes sub-pixel places as fixed-point numbers
POINT = 0.25  # of a digit's height; a smaller mark is a point
NIB_STEPS = -0.6, -0.3, 0, 0.3, 0.6
FIELD = 1024  # the side of the noise and the patterns that canvases cut pieces from


def draw(canvas: Array, writing: Writing, scale: float, origin: Array, rng: Rng) -> None:
    """Add writing to a canvas of bytes. `scale` is the height of a digit, in pixels."""
    width = max(round(writing.pen_width * scale - 0.9), 1)  # OpenCV draws a pixel wider than asked
    unevenness = rng.choice([0, 0.2, 0.45])
    # A broad nib makes thick and thin strokes: it is a fine one, drawn again a little aside.
    has_nib = writing.pen_width * scale > 2.5 and rng.maybe(0.2)
    nib = np.array([1, rng.uniform(-0.6, 0.3)]) * width * 2**FRACTION_BITS
    for glyph in writing.glyphs + writing.decorations:
        points = ((glyph.points * scale + origin) * 2**FRACTION_BITS).astype(np.int32)
        curves = [points[start:end] for start, end in pairwise((0, *glyph.ends))]
        darkness = (255 * (1 - unevenness * rng.random() ** 2),)
        if glyph.is_outline:
            cv2.fillPoly(canvas, curves, darkness, cv2.LINE_AA, FRACTION_BITS)
        elif np.ptp(points, axis=0).max() < POINT * scale * 2**FRACTION_BITS:
            if writing.has_faint_points:
                size, shade = width, darkness[0] * rng.uniform(0.45, 1)
            else:  # ink pools where a pen rests
                size = max(width, round(scale * rng.uniform(0.04, 0.13)), 1 + (scale > 14))
                shade = darkness[0] * rng.triangular(0.55, 1, 1)
            cv2.polylines(canvas, curves, False, (shade,), size, cv2.LINE_AA, FRACTION_BITS)
        elif has_nib:
            shifted = [c + (nib * step).astype(np.int32) for c in curves for step in NIB_STEPS]
            cv2.polylines(
                canvas, shifted, False, darkness, -(-width // 3), cv2.LINE_AA, FRACTION_BITS
            )
        else:
            cv2.polylines(canvas, curves, False, darkness, width, cv2.LINE_AA, FRACTION_BITS)


@cache
def noise_field(grain: int) -> Array:
    """Noise of variance 1 that is smooth over `grain` pixels."""
    coarse = np.random.default_rng(grain).standard_normal((FIELD // grain,) * 2, np.float32)
    field = cv2.resize(coarse, (FIELD, FIELD), interpolation=cv2.INTER_CUBIC)
    return field / field.std()


def noise(shape: tuple[int, ...], grain: int, rng: Rng) -> Array:
    field = noise_field(grain)
    if max(shape) > FIELD:
        field = np.pad(field, (0, max(shape) - FIELD), "reflect")
    top, left = (rng.randint(0, len(field) - side) for side in shape)
    return field[top : top + shape[0], left : left + shape[1]]


def rule(
    canvas: Array, start: tuple[float, float], end: tuple[float, float], rng: Rng, width: int = 0
) -> None:
    ends = [(round(x * 2**FRACTION_BITS), round(y * 2**FRACTION_BITS)) for x, y in (start, end)]
    darkness, width = (rng.uniform(110, 255),), width or rng.choice([1, 1, 2, 2, 3])
    cv2.line(canvas, ends[0], ends[1], darkness, width, cv2.LINE_AA, FRACTION_BITS)


def unevenly_pressed(ink: Array, rng: Rng) -> Array:
    fading = np.abs(noise(ink.shape, rng.choice([4, 8, 16]), rng)) * rng.uniform(0, 0.3)
    return ink * np.maximum(1 - fading, 0.25) / 255


def borders(shape: tuple[int, ...], room_left: float, room_right: float, rng: Rng) -> Array:
    """Some sides of a box, whole or in part, at the edge or a little inside it."""
    canvas, (height, width) = np.zeros(shape, np.uint8), shape
    for y in rng.triangular(-1, 9, 1), height - rng.triangular(-1, 12, 1):
        if rng.maybe(0.6):
            left, right = sorted(width * rng.uniform(-1, 2) for _ in range(2))
            left, right = (0, width) if rng.maybe(0.65) else (left, right)
            rule(canvas, (left, y + rng.gauss(0, 1)), (right, y + rng.gauss(0, 1)), rng)
    overrun = 10 if rng.maybe(0.18) else 0  # writing that crosses the border
    insets = (rng.uniform(-1, min(max(room, 2) + overrun, 16)) for room in (room_left, room_right))
    for x, outwards in (next(insets), -1), (width - next(insets), 1):
        top, bottom = rng.triangular(-9, 8, -4), height - rng.triangular(-9, 8, -4)
        lean = rng.gauss(0, 0.7)
        for line in range(rng.choice([0, 0, 0, 1, 1, 1, 1, 2, 3])):  # a ledger's rules are double
            at, thickness = x + outwards * line * rng.uniform(3, 7), line * rng.randint(0, 3)
            rule(canvas, (at - lean, top), (at + lean, bottom), rng, thickness)
    return canvas * np.float32(rng.uniform(0.1, 1.3) / 255)


def dividers(shape: tuple[int, ...], places: Array, rng: Rng) -> Array:
    """The sides of boxes for one digit each: whole, dotted, or only the teeth of a comb."""
    canvas, height = np.zeros(shape, np.uint8), shape[0]
    top, darkness = rng.choice([0, 0, rng.uniform(0.5, 0.8)]) * height, rng.uniform(0.2, 1.1)
    for x in places.round().astype(int).tolist():
        cv2.line(canvas, (x, int(top)), (x, height), (255,), 1 + (darkness < 0.6), cv2.LINE_AA)
    if rng.maybe(0.3):
        period = rng.randint(4, 12)
        canvas[np.arange(height) % period < period / 2] = 0
    return canvas * np.float32(darkness / 255)


def ruling(
    shape: tuple[int, ...], baseline: float, scale: float, is_squared: bool, rng: Rng
) -> Array:
    canvas, (height, width) = np.zeros(shape, np.uint8), shape
    pitch = scale * (rng.uniform(0.5, 1.5) if is_squared else rng.triangular(0.7, 2.2, 1.3))
    tilt = rng.gauss(0, 0.02)
    for y in np.arange((baseline + scale * rng.gauss(0.03, 0.14)) % pitch, height, pitch):
        rule(canvas, (0, y - tilt * width / 2), (width, y + tilt * width / 2), rng)
    for x in np.arange(rng.uniform(0, pitch), width * is_squared, pitch):
        rule(canvas, (x, 0), (x - tilt * height, height), rng)
    return canvas * np.float32(rng.uniform(0.08, 0.55 if is_squared else 1.1) / 255)


def dotted_line(shape: tuple[int, ...], baseline: float, scale: float, rng: Rng) -> Array:
    """A line to write on, which people as often write across."""
    canvas, radius = np.zeros(shape, np.uint8), max(scale * rng.uniform(0.025, 0.075), 0.8)
    dash = rng.choice([0, 0, 0, rng.uniform(1, 5) * radius])
    y, tilt = baseline - scale * rng.triangular(-0.2, 0.55, 0.05), rng.gauss(0, 0.02)
    for x in np.arange(-rng.uniform(0, scale), shape[1], dash + radius * rng.uniform(3, 6)):
        start, end = ((round(at), round(y + tilt * at)) for at in (x, x + dash))
        cv2.line(canvas, start, end, (255,), round(2 * radius), cv2.LINE_AA)
    return canvas * np.float32(rng.uniform(0.3, 1.1) / 255)


def stray_stroke(shape: tuple[int, ...], box: Array, pen_width: float, rng: Rng) -> Array:
    """A filler or a neighbour's tail, from beyond the picture up to the writing, or into it."""
    canvas, height = np.zeros(shape, np.uint8), box[3] - box[1]
    reach = height * rng.triangular(-0.35, 0.5, 0.05)
    edge, x = (-4, box[0] + reach) if rng.maybe(0.65) else (shape[1] + 4, box[2] - reach)
    y = box[1] + height * rng.uniform(0.2, 1.1)
    start = edge, y + rng.triangular(-0.5, 0.5, 0.1) * (x - edge)
    rule(canvas, start, (x, y), rng, max(round(pen_width - 1), 1))
    return canvas * np.float32(rng.uniform(0.6, 1) / 255)


def security_print(shape: tuple[int, ...], rng: Rng) -> Array:
    """The waves, hatching and dots that are printed on cheques."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    waves = []
    for _ in range(rng.choice([1, 1, 2])):
        angle, pitch = rng.gauss(0, rng.choice([0.15, 1.2])), rng.uniform(4, 13)
        across = (y * np.cos(angle) + x * np.sin(angle)).astype(np.float32)
        across += noise(shape, rng.choice([32, 64, 128]), rng) * rng.uniform(0, 5)
        waves.append((0.5 + 0.5 * np.sin(across * (2 * np.pi / pitch))) ** rng.randint(1, 4))
    return np.max(waves, axis=0) if rng.maybe(0.75) else np.prod(waves, axis=0)


def stain(shape: tuple[int, ...], rng: Rng) -> Array:
    """Blots, smudges or specks."""
    grain, level = rng.choice([(4, 3.0), (8, 2.5), (16, 1.7), (32, 1.0)])
    return np.clip((noise(shape, grain, rng) - level) * rng.uniform(0.4, 3), 0, 1)


def photograph(layers: list[Array], blur: float, rng: Rng) -> Array:
    """The grey picture that a camera or scanner makes of these layers of darkness."""
    shape, strength = layers[0].shape, rng.triangular(0.15, 1, 0.8)
    light = rng.uniform(90, 255) * (1 + noise(shape, 128, rng) * rng.uniform(0, 0.06))
    if rng.maybe(0.08):  # the edge of a shadow
        edge = np.clip(noise(shape, 128, rng) * rng.uniform(3, 30), 0, 1)
        light *= 1 - rng.uniform(0.1, 0.55) * edge
    grain = strength * rng.triangular(0, 0.05, 0) * float(light[0, 0])
    picture: Array = light.copy()
    for darkness in layers:
        picture *= 1 - np.minimum(darkness * strength, 1)
    picture = cv2.GaussianBlur(picture, (0, 0), blur)
    size = np.array(shape[::-1]) * rng.choice([0.5, 0.5, 0.53, 0.7, 1])
    picture = cv2.resize(
        picture, np.maximum(size, 1).astype(int).tolist(), None, 0, 0, cv2.INTER_AREA
    )
    picture = picture + noise(picture.shape, rng.choice([1, 1, 2]), rng) * grain
    if blur < 1 and rng.maybe(0.05):  # a scanner in black and white
        level = np.interp(rng.uniform(0.65, 0.85), [0, 1], [picture.min(), np.median(picture)])
        picture = cv2.GaussianBlur((picture > level) * np.float32(255), (0, 0), 0.5)
    if rng.maybe(0.3):  # as phones sharpen
        picture = picture + rng.uniform(0.3, 1.5) * (picture - cv2.blur(picture, (3, 3)))
    picture = np.clip(picture, 0, 255).astype(np.uint8)
    return compressed(picture, rng) if rng.maybe(0.4) else picture


def compressed(picture: Array, rng: Rng) -> Array:
    _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(35, 95)])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
