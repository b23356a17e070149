"""Varying a real crop, so that it can be shown many times."""

import cv2
import numpy as np

from inkdigit.reading.recognition.crops import HEIGHT, trimmed
from inkdigit.reading.training.packing import WIDEST, Labelled
from inkdigit.reading.training.synthesis import paper
from inkdigit.reading.training.synthesis.rng import Rng
from inkdigit.training import Augmentation

WOBBLE = Augmentation(shift=0.025, rotation=2.5, scale=0.07, elastic=0.016)


def varied(crop: Labelled, rng: Rng) -> Labelled:
    """Bent a little, wider or narrower, and squeezed if it would not fit in an example."""
    picture = trimmed(crop.picture) if rng.maybe(0.95) else crop.picture
    height, width = picture.shape
    width = min(round(width * rng.uniform(0.75, 1.25) * 2 * HEIGHT / height), 2 * WIDEST)
    method = cv2.INTER_AREA if height > 2 * HEIGHT else cv2.INTER_CUBIC
    large = cv2.resize(picture, (max(width, 2), 2 * HEIGHT), interpolation=method)
    return crop._replace(picture=WOBBLE.apply(large[None, :, :, None], rng.arrays)[0, :, :, 0])


def worn(crop: Labelled, rng: Rng) -> Labelled:
    """`varied`, and then as another pen, slant, paper and camera would have given it."""
    picture = varied(crop, rng).picture
    slant = rng.gauss(-0.08, 0.17)
    shear = np.array([[1, -slant, slant * HEIGHT], [0, 1, 0]])
    picture = cv2.warpAffine(picture, shear, picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    if rng.maybe(0.3):
        picture = cv2.erode(picture, np.ones((2, 2), np.uint8))
    ink = np.maximum(1 - picture / np.float32(max(np.median(picture), 1)), 0)
    layers = [ink / max(ink.max(), 0.05)]
    if rng.maybe(0.2):
        layers.append(paper.ruling(ink.shape, 1.7 * HEIGHT, 1.3 * HEIGHT, rng.maybe(0.5), rng) / 2)
    if rng.maybe(0.15):
        layers.append(paper.security_print(ink.shape, rng) * rng.uniform(0.05, 0.2))
    return crop._replace(picture=paper.photograph(layers, rng.triangular(0.3, 1.5, 0.3), rng))
