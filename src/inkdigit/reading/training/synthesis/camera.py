"""What happens to a page after it is written: stamps and creases, the desk, the light, the lens."""

import string
from typing import Any

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.training.synthesis import paper
from inkdigit.reading.training.synthesis.desks import desk, sheet_on_desk
from inkdigit.reading.training.synthesis.marks import curve_through
from inkdigit.reading.training.synthesis.page import GeneratedPage, printed
from inkdigit.reading.training.synthesis.rng import Rng


def photograph(page: GeneratedPage, *, desks: float) -> tuple[Array, Array]:
    """The grey photo, and a mask of where it shows the page. `desks` is how often some does not."""
    rng, shape = page.rng, (page.side, page.side)

    def seen(layer: Array) -> Array:
        matrix = page.to_photo[:2]
        return cv2.warpAffine(layer, matrix, shape, borderMode=cv2.BORDER_REPLICATE).astype(
            np.float32
        )

    is_fax = rng.maybe(0.07) and page.height > 11
    pen = 1 if is_fax else rng.triangular(0.16, 1, 0.9)
    strength = rng.uniform(0.75 if is_fax else 0.35, 1)
    light: Any = seen(page.ground)
    if is_fax or rng.maybe(0.1):  # shades are printed as dots
        light = np.minimum(light * (1 + paper.noise(shape, 1, rng) * 0.3 * (1 - light)), 1)
    light += (1 - light) * seen(page.light) / 255
    light *= 1 - paper.unevenly_pressed(seen(page.pen), rng) * pen
    light *= 1 - seen(page.print) * (strength / 255)
    light *= 1 - paper.unevenly_pressed(seen(page.lines), rng) * max(strength, pen)
    for layer in blemishes(page):
        light *= 1 - layer * min(pen + 0.1, 1) * (0.5 if is_fax else 1)
    is_page = np.ones(shape, bool)
    if rng.maybe(desks):
        is_page = sheet_on_desk(page.side, rng)
        shadow = cv2.blur(is_page.astype(np.float32), (5, 5)) * rng.choice([0, 1, 1.6])
        light = np.where(is_page, light, desk(shape, page.sources.photos, rng) * (1 - shadow))
    blur = rng.triangular(0.25, 0.45 + page.height / 24, 0.3)
    light = cv2.GaussianBlur(light, (0, 0), blur)
    if is_fax:
        grain = paper.noise(shape, rng.choice([1, 2]), rng) * rng.uniform(0.02, 0.1)
        light = cv2.GaussianBlur(
            (light + grain > rng.uniform(0.6, 0.78)).astype(np.float32), (0, 0), 0.55
        )
    else:
        light = light * lighting(shape, rng)
        light += paper.noise(shape, rng.choice([1, 1, 2]), rng) * rng.triangular(0, 0.04, 0) * pen
    if rng.maybe(0.3):  # as phones sharpen
        light += rng.uniform(0.3, 1.5) * (light - cv2.blur(light, (3, 3)))
    picture = np.clip(light * 255, 0, 255).astype(np.uint8)
    return paper.compressed(picture, rng) if rng.maybe(0.7) else picture, is_page


def lighting(shape: tuple[int, int], rng: Rng) -> Array:
    level = rng.triangular(0.3, 1.05, 0.9)
    light = level * (1 + paper.noise(shape, 128, rng) * rng.triangular(0, 0.1, 0))
    if rng.maybe(0.15):  # the edge of a shadow
        edge = np.clip(paper.noise(shape, 256, rng) * rng.uniform(2, 60), 0, 1)
        light *= 1 - rng.uniform(0.1, 0.65) * edge
    return light


def blemishes(page: GeneratedPage) -> list[Array]:
    """Layers of darkness that are neither writing nor rules."""
    rng, side, layers = page.rng, page.side, list[Array]()
    shape = side, side
    if rng.maybe(0.1):
        layers.append(paper.security_print(shape, rng) * rng.uniform(0.05, 0.3))
    if rng.maybe(0.2):
        layers.append(paper.stain(shape, rng) * rng.uniform(0.1, 0.8))
    if rng.maybe(0.07):
        layers.append(speckle(page) * rng.uniform(0.4, 1))
    if rng.maybe(0.07):
        layers.append(logos(page) * rng.uniform(0.04, 0.2))
    if rng.maybe(0.12):  # the other side shows through
        back = cv2.resize(np.maximum(page.pen, page.print), shape)[:, ::-1].copy()
        layers.append(
            cv2.blur(back, (rng.randint(2, 4),) * 2) * np.float32(rng.uniform(0.04, 0.16) / 255)
        )
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        canvas = np.zeros(shape, np.uint8)
        draw = rng.choice(
            [crease, crease, stamp, stamp, stamp, signature, watermark, hole, barcode, binding]
        )
        darkness = draw(canvas, page)
        layers.append(
            cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 1.3)) * np.float32(darkness / 255)
        )
    return layers


def speckle(page: GeneratedPage) -> Array:
    """The dust of a worn copier."""
    rng = page.rng
    count = int(page.side / rng.uniform(1, min(1 + page.height / 8, 3.5)))
    dots = rng.arrays.random((count, count)) < rng.triangular(0.002, 0.06, 0.01)
    return cv2.resize(dots.astype(np.float32), (page.side, page.side))


def logos(page: GeneratedPage) -> Array:
    """An emblem that is repeated faintly all over a form, at times with a word or a year."""
    rng, side = page.rng, min(int(page.height * page.rng.uniform(2, 6)), page.side)
    emblem = np.clip(paper.noise((side, side), rng.choice([4, 8, 16]), rng) * 3, 0, 1)
    radius = int(rng.uniform(0.2, 0.4) * side)
    emblem *= cv2.circle(np.zeros_like(emblem), (side // 2, side // 2), radius, (1,), -1)
    if rng.maybe(0.5):
        word = printed(rng.choice(["VOTE", "2019", "ORIGINAL"]), page.font, side // 4)
        matrix = cv2.getRotationMatrix2D((0, 0), rng.uniform(-45, -15), 1)
        emblem = np.maximum(emblem, cv2.warpAffine(word, matrix, emblem.shape) / np.float32(255))
    return np.tile(emblem, (page.side // side + 1,) * 2)[: page.side, : page.side]


def somewhere(page: GeneratedPage) -> tuple[int, int]:
    return page.rng.randrange(page.side), page.rng.randrange(page.side)


def crease(canvas: Array, page: GeneratedPage) -> float:
    cv2.line(canvas, somewhere(page), somewhere(page), (255,), page.rng.randint(1, 5))
    canvas[:] = cv2.blur(canvas, (page.rng.randint(3, 9),) * 2)
    return page.rng.uniform(0.1, 0.5)


def stamp(canvas: Array, page: GeneratedPage) -> float:
    """Round or oblong, with words across it, and pressed down at any angle."""
    rng, middle = page.rng, page.side // 2
    radius, width = int(page.height * rng.uniform(2.5, 7)), rng.randint(1, 1 + int(page.height / 9))
    face = np.zeros_like(canvas)
    if rng.maybe(0.3):
        corners = ((middle + side * radius, middle + side * radius // 2) for side in (-1, 1))
        cv2.rectangle(face, next(corners), next(corners), (255,), width)
    else:
        for share in (1, 0.92, 0.65)[: rng.randint(1, 3)]:
            cv2.circle(face, (middle, middle), int(radius * share), (255,), width, cv2.LINE_AA)
        for angle in np.arange(0, 2 * np.pi * rng.maybe(0.5), 0.22):
            x, y = (middle + 0.8 * radius * np.array([np.cos(angle), np.sin(angle)])).astype(int)
            cv2.putText(face, rng.choice("AEKMNRW"), (x, y), 0, radius / 150, (255,))
    size, font = int(radius * rng.uniform(0.16, 0.32)), rng.choice(page.sources.font_files)
    for line in (0, -1, 1)[: rng.randint(0, 3)]:
        word = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(4, 8)))
        ink = printed(word, font, size)
        place = np.array(
            [[1.0, 0, middle - ink.shape[1] / 2], [0, 1, middle + (1.5 * line - 0.4) * size]]
        )
        face |= cv2.warpAffine(ink, place, face.shape)
    matrix = cv2.getRotationMatrix2D((middle, middle), rng.choice([-1, 1]) * rng.uniform(5, 60), 1)
    matrix[:, 2] = matrix[:, 2] + np.subtract(somewhere(page), middle) * 0.7
    canvas[:] = cv2.warpAffine(face, matrix, canvas.shape)
    return rng.uniform(0.15, 0.85)


def signature(canvas: Array, page: GeneratedPage) -> float:
    steps = page.rng.arrays.normal(0, 1.8 * page.height, (page.rng.randint(3, 10), 2))
    curve = curve_through(somewhere(page) + steps).points
    cv2.polylines(canvas, [curve.astype(np.int32)], False, (255,), 1, cv2.LINE_AA)
    return page.rng.uniform(0.5, 1)


def watermark(canvas: Array, page: GeneratedPage) -> float:
    ink = printed(page.rng.choice(["COPY", "SAMPLE", "draft"]), page.font, int(4 * page.height))
    matrix = cv2.getRotationMatrix2D((0, 0), page.rng.uniform(15, 60), 1)
    matrix[:, 2] = somewhere(page)
    canvas[:] = cv2.warpAffine(ink, matrix, canvas.shape)
    return page.rng.uniform(0.06, 0.25)


def is_clear(page: GeneratedPage, x: int, y: int, reach: int) -> bool:
    taken = (page.corners(entry.box) for entry in page.entries)
    return not any(((c.min(0) - reach < (x, y)) & (c.max(0) + reach > (x, y))).all() for c in taken)


def clear_place(page: GeneratedPage, reach: int) -> tuple[int, int] | None:
    place = somewhere(page)
    return place if is_clear(page, *place, reach) else None


def hole(canvas: Array, page: GeneratedPage) -> float:
    radius = int(page.height * page.rng.uniform(0.15, 2))
    if place := clear_place(page, radius):
        cv2.circle(canvas, place, radius, (255,), -1, cv2.LINE_AA)
    return page.rng.uniform(0.4, 1)


def binding(canvas: Array, page: GeneratedPage) -> float:
    """The holes and the wire of a spiral, down the side of the writing."""
    rng, size = page.rng, page.height * page.rng.uniform(0.15, 0.5)
    if place := clear_place(page, int(3 * size)):
        pitch, lean, reach = size * rng.uniform(3, 6), rng.gauss(0, 0.05), rng.uniform(0, 4) * size
        for y in np.arange(place[1] % pitch, page.side, pitch):
            x = int(place[0] + lean * (y - place[1]))
            if is_clear(page, x, int(y), int(size + reach)):
                cv2.circle(canvas, (x, int(y)), int(size), (255,), rng.choice([-1, -1, 1]))
                wire = (x - reach / 2, y), (reach + 1, size), rng.gauss(20, 10)
                cv2.ellipse(canvas, wire, (255,), 1 + int(size / 4), cv2.LINE_AA)
    return rng.uniform(0.4, 1)


def barcode(canvas: Array, page: GeneratedPage) -> float:
    rng, reach = page.rng, int(page.height * page.rng.uniform(1, 2.5))
    if place := clear_place(page, reach):
        bits = rng.arrays.integers(0, 2, rng.choice([(1, 40), (21, 21)]), np.uint8) * 255
        patch = canvas[max(place[1] - reach, 0) :, max(place[0] - reach, 0) :][
            : 2 * reach, : 2 * reach
        ]
        patch[:] = cv2.resize(bits, patch.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return 1.0
