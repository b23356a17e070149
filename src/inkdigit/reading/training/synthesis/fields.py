"""Training pictures of cropped fields, of the kinds that people bring."""

from dataclasses import dataclass

import numpy as np

from inkdigit.data import Examples
from inkdigit.nn import Array
from inkdigit.reading.recognition.crops import trimmed
from inkdigit.reading.recognition.notation import END
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis import marks, paper, texts
from inkdigit.reading.training.synthesis.paper import CANVAS
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.writers import HANDS, Writer
from inkdigit.training import Augmentation

LONE_HANDS = HANDS | {"outlines": 10, "european": 4, "photographed": 2, "print": 2}
SCANS = 0.15  # the share of pictures that are not drawn, but real
WOBBLE = Augmentation(shift=0.03, rotation=5.0, scale=0.07, elastic=0.02)
WIDEST = 5.8  # times the height


@dataclass(frozen=True)
class Scene:
    """Pairs are ranges; single fractions are probabilities."""

    share: float
    fill: tuple[float, float]  # of the picture's height, by the writing
    margin: tuple[float, float]  # on each side, as a share of that height
    blur: tuple[float, float]  # as a share of a digit's height
    longest: int
    tokens: tuple[int, int] = (1, 1)
    words: float = 0.025
    others: float = 0.0  # half marks, dates, ticks and the like
    decorated: float = 0.0
    boxes: float = 0.0  # one for each digit
    least_mark: float = 0.22  # on a busy ground, a smaller point could only be guessed at
    borders: float = 0.0
    ruling: float = 0.0
    dotted: float = 0.12
    security_print: float = 0.0
    neighbours: float = 0.0  # lines above and below, cut by the edge


SCENES = {
    "cell": Scene(
        0.5,
        (0.33, 1.0),
        (-0.05, 0.45),
        (0.015, 0.055),
        5,
        others=0.3,
        decorated=0.27,
        boxes=0.05,
        least_mark=0,
        borders=0.8,
        ruling=0.12,
        neighbours=0.08,
    ),
    "cheque": Scene(
        0.3,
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
        0.09,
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
        0.1, (0.45, 0.95), (0.05, 0.4), (0.005, 0.035), 1, words=0.05, borders=0.15, ruling=0.1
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


def make_field(sources: Sources, rng: Rng, name: str | None = None) -> Labelled:
    if not name and rng.maybe(SCANS):
        return scanned_digit(sources.scans, rng)
    name = name or rng.weighted(**{name: scene.share for name, scene in SCENES.items()})
    scene = SCENES[name]
    hand = rng.weighted(**LONE_HANDS if name == "digit" else HANDS)
    writer = Writer(sources, rng, hand, scene.least_mark)
    count = rng.randint(*scene.tokens)
    written = [texts.text(rng, scene.longest, scene.words, scene.others) for _ in range(count)]
    tokens = [token for text in written for token in texts.entry(text, rng, scene.decorated)]
    pitch = rng.uniform(0.8, 1.7) if rng.maybe(scene.boxes) else 0
    if pitch:
        filler = rng.choice([marks.CROSS, marks.BLOT]) * rng.choice([0, 0, 0, 1, 2])
        tokens = [texts.Token(filler + texts.digits(rng.randint(1, 5), rng))]
    writing = writer.write(tokens or [texts.Token("00")], pitch)  # even nothing needs a size

    low, high = writing.bounds(decorated=rng.maybe(0.7))
    high[1], low[1] = max(high[1], 0.85), min(low[1], 0.15)  # a lone dash is not enlarged
    low[0] -= pitch * rng.choice([0, 0, 1, 2])  # empty boxes
    scale = min(rng.uniform(*scene.fill) * CANVAS / (high[1] - low[1]), CANVAS)
    across, down = (high - low) * scale
    left, right = (rng.uniform(*scene.margin) * CANVAS for _ in range(2))
    width = max(round(left + across + right), CANVAS // 3)
    if width > WIDEST * CANVAS:
        return make_field(sources, rng, name)
    top = (CANVAS - down) * rng.triangular(-0.1, 1.2, 0.5) + rng.gauss(0, 0.04) * down
    origin = np.array([left, top]) - low * scale

    ink = np.zeros((CANVAS, width), np.uint8)
    if tokens:
        paper.draw(ink, writing, scale, origin, rng)
    if rng.maybe(scene.neighbours):
        add_neighbour(ink, writer, scale, (top, top + down), rng)
    blur = max(rng.uniform(*scene.blur) * scale * min(writer.stretch, 1), 0.3)
    # Blur fades a fine pen more than it does a pattern. What cannot be read teaches nothing.
    boldness = min(writing.pen_width * scale / (2 * blur + 2), 1)
    layers = [paper.unevenly_pressed(ink, rng)]
    if pitch:
        layers.append(paper.dividers(ink.shape, np.arange(-3, 9) * pitch * scale + origin[0], rng))
    if rng.maybe(scene.borders):
        layers.append(paper.borders(ink.shape, left, right, rng))
    if rng.maybe(scene.ruling):
        is_squared = name != "cheque" and rng.maybe(0.4)
        lines = paper.ruling(ink.shape, origin[1] + scale, scale, is_squared, rng)
        layers.append(lines * boldness**0.5)
    is_plain = all(symbol.name not in ".-" for symbol in writing.label)
    if rng.maybe(scene.dotted * (1 if is_plain else 0.2)):
        layers.append(paper.dotted_line(ink.shape, origin[1] + scale, scale, rng))
    elif is_plain and rng.maybe(scene.dotted / 3):
        layers.append(paper.filler(ink.shape, origin, scale, rng))
    if rng.maybe(scene.security_print):
        layers.append(paper.security_print(ink.shape, rng) * rng.uniform(0.08, 0.45) * boldness)
    if rng.maybe(0.12 if tokens else 0.6):
        layers.append(paper.stain(ink.shape, rng) * rng.uniform(0.1, 0.45 if tokens else 1))

    picture = paper.photograph(layers, blur, rng)
    if name != "line" and rng.maybe(0.95):  # as fields are, before they are read
        picture = trimmed(picture)
    if picture.shape[1] > WIDEST * len(picture):
        return make_field(sources, rng, name)
    label = writing.label if tokens else []
    spans = (np.reshape([(s.left, s.right) for s in label], (-1, 2)) * scale + origin[0]) / width
    return Labelled(picture, "".join(symbol.name for symbol in label), spans)


def scanned_digit(scans: Examples, rng: Rng) -> Labelled:
    """Tracing loses the greys, which are all that tells some blotted digits apart."""
    row = rng.randrange(len(scans))
    image = WOBBLE.apply(scans.inputs[row : row + 1], rng.arrays)[0, :, :, 0]
    spans = np.array([[0.4, 0.6], [0.7, 1.0]])
    return Labelled(trimmed(255 - image), f"{scans.answers[row]}{END}", spans)


def add_neighbour(
    ink: Array, writer: Writer, scale: float, occupied: tuple[float, float], rng: Rng
) -> None:
    """Part of the line above or below: never enough of it to be read."""
    writing = writer.write([texts.Token(texts.digits(rng.randint(1, 5), rng))])
    low, high = writing.bounds() * scale
    reach = rng.uniform(0.05, 0.35) * scale
    if rng.maybe(0.5):
        y = min(reach, occupied[0]) - high[1]
    else:
        y = max(CANVAS - reach, occupied[1]) - low[1]
    paper.draw(ink, writing, scale, np.array([rng.uniform(-scale, ink.shape[1] / 2), y]), rng)
