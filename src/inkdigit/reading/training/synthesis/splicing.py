"""New pictures from real ink: a writer's digits spliced into new numbers, or put on new paper."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.geometry import corners_of, resized
from inkdigit.reading.recognition.notation import END
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.real import ink_of
from inkdigit.reading.training.synthesis import marks, paper, texts
from inkdigit.reading.training.synthesis.fields import SCENES, on_paper, placed
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.reading.training.synthesis.sources import Sources
from inkdigit.reading.training.synthesis.variation import bent
from inkdigit.reading.training.synthesis.writers import FAINT_POINTS, Writing

HEIGHT = 40  # pixels, of a spliced digit
SLIM = 0.3  # of its height; a narrower digit needs room to be told from its neighbours
REWRITTEN = 0.5  # the share of real digits that are changed, as there are few of them


def spliced(sources: Sources, rng: Rng) -> Labelled:
    """Where a writer lacks a digit, another writer's stands in."""
    pool = sources.inks[rng.choice([*sources.inks, "american"])]  # by far the most writers
    own = rng.choice(sources.writers) if sources.writers and rng.maybe(0.4) else {}
    text = texts.number(rng, 8 if rng.maybe(0.3) else 4).strip("+=/").replace(texts.THIN_GAP, "")
    canvas = np.zeros((2 * HEIGHT, (2 * len(text) + 2) * HEIGHT), np.uint8)
    x, spacing, spans = HEIGHT / 2, rng.triangular(-0.1, 0.5, 0.08), []
    for character in text:
        if character.isdigit():
            ink = rng.choice(own.get(character) or pool[character])
            ink = rewritten(ink, rng) if rng.maybe(REWRITTEN) else ink
            height = HEIGHT * np.exp(rng.gauss(0, 0.08))
            ink = resized(ink, min(height / len(ink), 1.4 * HEIGHT / ink.shape[1]))
            room = 0.12 * HEIGHT * (ink.shape[1] < SLIM * len(ink))
            left, top = int(x + room), int(HEIGHT - len(ink) / 2 + rng.gauss(0, 0.04) * HEIGHT)
            under = canvas[top : top + len(ink), left : left + ink.shape[1]]
            np.maximum(under, ink, out=under)
            width = ink.shape[1] + 2 * room
        else:
            glyph, x = marks.mark(character, rng), x + max(0.08 - spacing, 0) * HEIGHT
            is_faint = rng.maybe(FAINT_POINTS)
            writing = Writing([glyph], rng.uniform(0.06, 0.12) / (1 + is_faint), [], [], is_faint)
            paper.draw(canvas, writing, HEIGHT, np.array([x, HEIGHT / 2]), rng)
            width = (glyph.points[:, 0].max() + max(0.08 - spacing, 0)) * HEIGHT
        spans.append((x + 0.25 * width, x + 0.75 * width))
        x += width + rng.gauss(spacing, 0.04) * HEIGHT
    left, top, width, height = cv2.boundingRect(canvas)
    spans.append((left + width, left + width + 0.4 * HEIGHT))
    image = canvas[top : top + height, left : left + width]
    return in_a_field(image, text + END, np.array(spans) - left, sources, rng)


def rewritten(ink: Array, rng: Rng) -> Array:
    """A digit at another angle and width, with a larger or a smaller head."""
    height, width = ink.shape
    corners = corners_of(0, 0, width, height)
    x, y = (corners - (width / 2, height / 2)).T
    flare = np.exp(rng.gauss(0, 0.14) + rng.gauss(0, 0.12) * np.sign(y))
    moved = np.stack([x * flare + rng.gauss(0, 0.12) * y, y + rng.gauss(0, 0.12) * x], axis=1)
    moved = (moved - moved.min(axis=0)) * HEIGHT / height
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), moved.astype(np.float32))
    ink = cv2.warpPerspective(ink, matrix, (moved.max(axis=0) + 1).astype(int).tolist())
    left, top, width, height = cv2.boundingRect((ink >= ink.max() // 4).view(np.uint8))
    return ink[top : top + height, left : left + width]


def real_number(sources: Sources, rng: Rng) -> Labelled:
    crop = rng.choice(sources.numbers)
    return in_a_field(ink_of(bent(crop.picture, rng)), crop.text, None, sources, rng)


def real_word(sources: Sources, rng: Rng) -> Labelled:
    crop = rng.choice(sources.words)
    return in_a_field(ink_of(crop.picture), crop.text, None, sources, rng)


def in_a_field(
    image: Array, text: str, spans: Array | None, sources: Sources, rng: Rng
) -> Labelled:
    scene = SCENES[rng.weighted(cell=5, cheque=1, digit=3)]
    return on_paper(placed(image, text, spans, scene, rng), scene, sources, rng)


def row_of_boxes(sources: Sources, rng: Rng) -> Labelled:
    """Real boxes of one sheet, side by side."""
    boxes = rng.choices(rng.choice(sources.boxes), k=rng.choice([1, 1, 2, 3, 3, 4, 6]))
    pictures = [box.picture / max(np.percentile(box.picture, 70), 1) for box in boxes]
    picture = (np.hstack(pictures) * rng.uniform(120, 235)).clip(0, 255).astype(np.uint8)
    spans = np.vstack(
        [np.arange(len(boxes))[:, None] + (0.1, 0.9), (len(boxes) - 0.5, 2 * len(boxes))]
    )
    text = "".join(box.text[0] for box in boxes) + END
    return Labelled(picture, text, spans / len(boxes), np.array([0, 0.08, 1, 0.92]))


def scanned_digit(sources: Sources, rng: Rng) -> Labelled:
    """Tracing loses the greys, which are all that tells some blotted digits apart."""
    digit = rng.choice(rng.choice(sources.scans))
    picture = bent(digit.picture, rng)
    x, y, width, height = cv2.boundingRect(
        (picture < (255 + int(picture.min())) / 2).view(np.uint8)
    )
    box = np.array([x, y, x + width, y + height]) / len(picture) if height > 4 else digit.box
    middle = (box[0] + box[2]) / 2
    spans = np.array([[middle - 0.1, middle + 0.1], [box[2] - 0.05, 1]])
    return Labelled(picture, digit.text, spans, box)
