"""Training pictures of cropped fields, of the kinds that people bring."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis import marks, paper, texts
from inkdigit.reading.training.synthesis.paper import CANVAS
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.writers import HANDS, Writer

LONE_HANDS = HANDS | {"outlines": 5, "european": 4, "photographed": 2, "print": 2}
WIDEST = 9  # times the height
OVERPRINTED = 0.1  # the share of fields that have pale print or a stamp under their writing
STAMP = 128, 256  # pixels, of the canvas that such print is set on
STAMPED = 0.05  # the share of fields under a stamp that is as dark as the pen


@dataclass(frozen=True)
class Scene:
    """Pairs are ranges; single fractions are probabilities."""

    share: float
    fill: tuple[float, float]  # of the picture's height, by the writing
    margin: tuple[float, float]  # on each side, as a share of that height
    blur: tuple[float, float]  # as a share of a digit's height
    longest: int
    tokens: tuple[int, int] = (1, 1)
    words: float = 0.03
    others: float = 0.0  # half marks, dates, ticks and the like
    decorated: float = 0.0
    boxes: float = 0.0  # one for each digit
    least_mark: float = 0.22  # on a busy ground, a smaller point could only be guessed at
    borders: float = 0.0
    ruling: float = 0.0
    dotted: float = 0.1
    security_print: float = 0.0
    neighbours: float = 0.0  # lines above and below, cut by the edge


SCENES = {
    "cell": Scene(
        0.58,
        (0.4, 0.95),
        (-0.03, 0.5),
        (0.008, 0.055),
        5,
        words=0.06,
        others=0.44,
        decorated=0.22,
        boxes=0.07,
        least_mark=0.15,
        borders=0.8,
        ruling=0.15,
        dotted=0.06,
        neighbours=0.16,
    ),
    "cheque": Scene(
        0.2,
        (0.55, 1.04),
        (-0.02, 0.22),
        (0.008, 0.03),
        7,
        borders=0.1,
        ruling=0.3,
        dotted=0.03,
        security_print=0.85,
    ),
    "line": Scene(
        0.07,
        (0.5, 0.88),
        (0.05, 0.4),
        (0.005, 0.035),
        5,
        (1, 3),
        words=0.33,
        others=0.15,
        decorated=0.04,
        borders=0.1,
        ruling=0.45,
        neighbours=0.3,
    ),
    "digit": Scene(
        0.12,
        (0.45, 0.95),
        (0.05, 0.4),
        (0.005, 0.035),
        1,
        words=0.08,
        borders=0.15,
        ruling=0.1,
        dotted=0.03,
    ),
    "nothing": Scene(
        0.03,
        (0.5, 0.8),
        (0.05, 0.3),
        (0.005, 0.05),
        3,
        (0, 0),
        borders=0.6,
        ruling=0.4,
        security_print=0.2,
        neighbours=0.2,
    ),
}


class Ink(NamedTuple):
    """Writing on a canvas, before there is any paper under it. Places are in pixels."""

    darkness: Array  # bytes
    text: str
    spans: Array | None
    box: Array
    height: float  # of a digit
    baseline: float
    pen_width: float
    dividers: Array | None = None


def any_scene(rng: Rng) -> str:
    return rng.weighted(**{name: scene.share for name, scene in SCENES.items()})


def make_field(sources: Sources, rng: Rng, name: str | None = None) -> Labelled:
    name = name or any_scene(rng)
    while (ink := written(sources, name, rng)).darkness.shape[1] > WIDEST * CANVAS:
        pass
    return on_paper(ink, SCENES[name], sources, rng)


def place(size: Array, scene: Scene, rng: Rng) -> tuple[Array, float, Array]:
    """An empty canvas for writing of this size, the writing's scale, and its top left corner."""
    scale = rng.uniform(*scene.fill) * CANVAS / size[1]
    across, down = size * scale
    left, right = (rng.uniform(*scene.margin) * CANVAS for _ in range(2))
    top = (CANVAS - down) * rng.triangular(-0.1, 1.2, 0.5) + rng.gauss(0, 0.03) * down
    canvas = np.zeros((CANVAS, max(round(left + across + right), CANVAS // 3)), np.uint8)
    return canvas, scale, np.array([left, top])


def written(sources: Sources, name: str, rng: Rng) -> Ink:
    scene, hand = SCENES[name], rng.weighted(**LONE_HANDS if name == "digit" else HANDS)
    writer = Writer(sources, rng, hand, scene.least_mark)
    count = rng.randint(*scene.tokens)
    entries = [texts.text(rng, scene.longest, scene.words, scene.others) for _ in range(count)]
    tokens = [token for text in entries for token in texts.entry(text, rng, scene.decorated)]
    pitch = rng.uniform(0.8, 2) if rng.maybe(scene.boxes) else 0
    if pitch:
        filler = rng.choice([marks.CROSS, marks.BLOT]) * rng.choice([0, 0, 0, 1, 2])
        tokens = [texts.Token(filler + texts.digits(rng.randint(1, 4), rng))]
    writing = writer.write(tokens or [texts.Token("00")], pitch)  # even nothing needs a size

    low, high = writing.bounds(decorated=rng.maybe(0.7))
    high[1], low[1] = max(high[1], 0.95), min(low[1], 0.05)  # a lone dash is not enlarged
    low[0] -= pitch * rng.choice([0, 0, 1, 2])  # empty boxes
    canvas, scale, corner = place(high - low, scene, rng)
    origin = corner - low * scale
    if tokens:
        paper.draw(canvas, writing, scale, origin, rng)
    box = (writing.box() * scale + origin).ravel()
    if rng.maybe(scene.neighbours):
        for side in rng.choice([[-1], [1], [-1, 1]]):
            add_neighbour(canvas, writer, scale, box, side, rng)
    label = writing.label if tokens else []
    return Ink(
        canvas,
        "".join(symbol.name for symbol in label),
        np.reshape([(s.left, s.right) for s in label], (-1, 2)) * scale + origin[0],
        box,
        scale * min(writer.stretch, 1),
        origin[1] + scale,
        writing.pen_width * scale,
        np.arange(-3, 9) * pitch * scale + origin[0] if pitch else None,
    )


def placed(image: Array, text: str, spans: Array | None, scene: Scene, rng: Rng) -> Ink:
    """Real ink, light on black, in a field. `spans` are in its own pixels."""
    size = np.array(image.shape[::-1]) * (np.exp(rng.gauss(0, 0.15)), 1)
    canvas, scale, corner = place(size, scene, rng)
    zoom = size * scale / image.shape[::-1]
    matrix = np.column_stack([np.diag(zoom), corner])
    darkness = cv2.warpAffine(
        cv2.blur(image, (1 + (zoom[1] < 0.6),) * 2), matrix, canvas.shape[::-1]
    )
    if rng.maybe(0.25):
        darkness = cv2.dilate(darkness, np.ones((2, 2), np.uint8))
    spans = None if spans is None else spans * zoom[0] + corner[0]
    box, height = np.concatenate([corner, corner + size * scale]), 0.7 * size[1] * scale
    return Ink(darkness, text, spans, box, height, box[3], 0.06 * height)


def on_paper(ink: Ink, scene: Scene, sources: Sources, rng: Rng) -> Labelled:
    shape, height = ink.darkness.shape, ink.height
    blur = max(rng.triangular(*scene.blur, scene.blur[0]) * height, 0.3)
    # Blur fades a fine pen more than it does a pattern. What cannot be read teaches nothing.
    boldness = min(ink.pen_width / (2 * blur + 2), 1)
    layers = [paper.unevenly_pressed(ink.darkness, rng)]
    if ink.dividers is not None:
        layers.append(paper.dividers(shape, ink.dividers, rng))
    if rng.maybe(scene.borders):
        layers.append(paper.borders(shape, ink.box[0], shape[1] - ink.box[2], rng))
    if rng.maybe(scene.ruling):
        is_squared = scene.security_print < 0.5 and rng.maybe(0.4)
        layers.append(paper.ruling(shape, ink.baseline, height, is_squared, rng) * boldness**0.5)
    is_plain = not {*".-"} & {*ink.text}
    if rng.maybe(scene.dotted * (1 if is_plain else 0.2)):
        layers.append(paper.dotted_line(shape, ink.baseline, height, rng))
    if not ink.text.startswith("-") and rng.maybe(scene.dotted):
        layers.append(paper.stray_stroke(shape, ink.box, ink.pen_width, rng))
    if rng.maybe(OVERPRINTED):
        layers.append(overprint(shape, height, sources, rng))
    if rng.maybe(STAMPED):
        layers.append(stamp(shape, height, sources, rng) * boldness**0.5)
    if rng.maybe(scene.security_print):
        layers.append(paper.security_print(shape, rng) * rng.uniform(0.08, 0.5) * boldness)
    if rng.maybe(0.12 if ink.text else 0.6):
        layers.append(paper.stain(shape, rng) * rng.uniform(0.1, 0.45 if ink.text else 1))
    spans = None if ink.spans is None else ink.spans / shape[1]
    box = ink.box / np.tile(shape[::-1], 2)
    return Labelled(paper.photograph(layers, blur, rng), ink.text, spans, box)


def overprint(shape: tuple[int, ...], height: float, sources: Sources, rng: Rng) -> Array:
    """A watermark, the words of a stamp, or the other side of the sheet showing through."""
    writer = Writer(sources, rng, rng.choice(["print", "pen"]), 0.2)
    scale, is_stamp = height * rng.uniform(0.35, 1.1), writer.is_print and rng.maybe(0.5)
    layer = scattered(shape, writer, scale, 1 if is_stamp else 0.5, rng)
    darkness = rng.uniform(0.15, 0.6) if is_stamp else rng.uniform(0.05, 0.22)
    return (layer if writer.is_print else layer[:, ::-1]) * np.float32(darkness / 255)


def stamp(shape: tuple[int, ...], height: float, sources: Sources, rng: Rng) -> Array:
    """A part of a round stamp: its rim, and some of its words."""
    writer, scale = Writer(sources, rng, "print", 0.2), height * rng.uniform(0.4, 0.9)
    layer = scattered(shape, writer, scale, 1, rng) * np.uint8(rng.maybe(0.8))
    radius, angle = height * rng.uniform(1.5, 4), rng.uniform(0, 2 * np.pi)
    crossing = np.array([rng.uniform(0, shape[1]), rng.uniform(0, shape[0])])
    centre = (crossing + radius * np.array([np.cos(angle), np.sin(angle)])).astype(int).tolist()
    for rim in radius, radius + height * rng.choice([0, 0.2, 0.8]):
        cv2.circle(layer, centre, int(rim), (255,), rng.randint(1, 4), cv2.LINE_AA)
    return paper.unevenly_pressed(layer, rng) * rng.uniform(0.3, 0.85)


def scattered(
    shape: tuple[int, ...], writer: Writer, scale: float, words: float, rng: Rng
) -> Array:
    """A few lines, anywhere on a canvas of bytes. Print lies at an angle."""
    face = np.zeros(STAMP, np.uint8)
    for y in np.arange(0, STAMP[0] - scale, scale * rng.uniform(1.5, 3))[:3]:
        tokens = [texts.Token(texts.text(rng, 4, words, 0)) for _ in range(2)]
        paper.draw(face, writer.write(tokens), scale, np.array([rng.uniform(0, 40), y]), rng)
    angle = rng.choice([-1, 1]) * rng.triangular(6, 90, 6) if writer.is_print else 0
    matrix = cv2.getRotationMatrix2D((50, 40), angle, 1)
    matrix[:, 2] += np.array([rng.uniform(0, shape[1]) - 50, rng.uniform(0, shape[0]) - 40])
    return cv2.blur(cv2.warpAffine(face, matrix, shape[::-1]), (rng.randint(1, 3),) * 2)


def add_neighbour(
    ink: Array, writer: Writer, scale: float, box: Array, side: int, rng: Rng
) -> None:
    """Part of the line above, where `side` is -1, or of that below. It may touch the writing."""
    writing = writer.write([texts.Token(texts.digits(rng.randint(1, 4), rng))])
    low, high = writing.bounds() * scale
    gap, shown = rng.triangular(-0.15, 0.4, 0.05) * scale, rng.uniform(0.1, 0.45) * scale
    if side < 0:
        y = min(shown, box[1] - gap) - high[1]
    else:
        y = max(CANVAS - shown, box[3] + gap) - low[1]
    paper.draw(ink, writing, scale, np.array([box[0] + rng.gauss(0, 0.5) * scale, y]), rng)
