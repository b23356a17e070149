"""Varying a picture, so that it can be shown many times."""

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.geometry import resized
from inkdigit.reading.recognition.crops import MARGIN_ABOVE, MARGIN_BESIDE
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis import paper
from inkdigit.reading.training.synthesis.rng import Rng

MOST_SLOPE = 0.12  # heights by which the ends of a line rise or fall
ODD_FRAMES, ODD_SPREAD = 0.3, 1.7  # the share of frames that vary more, and how many times more


def bent(picture: Array, rng: Rng) -> Array:
    """An elastic distortion, smooth over about a third of the picture's height."""
    height, width = picture.shape
    knots = rng.arrays.normal(0, rng.uniform(0, 0.03) * height, (4, 2 + 3 * width // height, 2))
    places = cv2.resize(knots.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)
    places[..., 0] += np.arange(width)
    places[..., 1] += np.arange(height)[:, None]
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def augmented(crop: Labelled, rng: Rng) -> Labelled:
    """A real cell, as another pen, paper and camera would have given it."""
    picture = bent(crop.picture, rng)
    if rng.maybe(0.25):
        return crop._replace(picture=picture)
    if (height := (crop.box[3] - crop.box[1]) * len(picture)) < 30:  # the camera halves it
        picture, height = resized(picture, 30 / height), 30
    if rng.maybe(0.3):
        picture = cv2.erode(picture, np.ones((2, 2), np.uint8))
    ink = np.maximum(1 - picture / np.float32(max(np.median(picture), 1)), 0)
    layers = [ink / max(ink.max(), 0.05)]
    if rng.maybe(0.15):
        baseline = crop.box[3] * len(picture)
        layers.append(paper.ruling(ink.shape, baseline, height, rng.maybe(0.5), rng) / 2)
    if rng.maybe(0.1):
        layers.append(paper.security_print(ink.shape, rng) * rng.uniform(0.05, 0.2))
    return crop._replace(picture=paper.photograph(layers, rng.triangular(0.3, 1.3, 0.3), rng))


def framed(crop: Labelled, rng: Rng) -> Labelled:
    """Cut about as the reader would cut it, with any margin, slant and width."""
    is_odd = rng.maybe(ODD_FRAMES)
    spread = ODD_SPREAD if is_odd else 1
    size = np.tile(crop.picture.shape[::-1], 2)
    box = crop.box * size
    tall, is_roomy = box[3] - box[1], rng.maybe(0.1)
    left, right = (
        rng.uniform(0, 1.4) if rng.maybe(0.4) else rng.gauss(MARGIN_BESIDE, 0.12) for _ in "lr"
    )
    top, bottom = (
        rng.uniform(0.2, 0.7) if is_roomy else rng.gauss(MARGIN_ABOVE, 0.11 * spread) for _ in "tb"
    )
    margins = np.maximum([left, top, right, bottom], [0.03, -0.08, 0.03, -0.08])
    frame = (box + tall * margins * (-1, -1, 1, 1)).clip(0, size)
    width, height = np.maximum(frame[2:] - frame[:2], 2)
    stretch, slant = np.exp(rng.gauss(0.05, 0.14 * spread)), rng.gauss(0, 0.1 * spread)
    slope = rng.uniform(-MOST_SLOPE, MOST_SLOPE) * tall / max(width, tall)
    shape = np.array([max(round(width * stretch), 2), round(height)])
    linear = np.array([[width / shape[0], slant], [slope, 1]])
    matrix = np.column_stack([linear, (frame[:2] + frame[2:] - 1) / 2 - linear @ (shape - 1) / 2])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(
        crop.picture, matrix, shape.tolist(), None, flags, cv2.BORDER_REPLICATE
    )
    picture = bent(picture, rng) if is_odd else picture
    spans = None if crop.spans is None else (crop.spans * size[0] - frame[0]) / width
    return Labelled(picture, crop.text, spans)
