"""What a sheet lies on."""

from collections.abc import Sequence

import cv2
import numpy as np

from inkdigit.nn import Array
from inkdigit.reading.geometry import corners_of, mapped
from inkdigit.reading.training.packing import Labelled
from inkdigit.reading.training.synthesis import paper
from inkdigit.reading.training.synthesis.rng import Rng

STEEPEST = 18  # degrees by which a card with one digit is turned; a longer one is turned less


def desk(shape: tuple[int, ...], photos: Sequence[Array], rng: Rng) -> Array:
    """The light from wood, cloth, a plain surface, or any photo at all."""
    kind = rng.weighted(photo=3 * bool(photos), wood=3, cloth=1.5, plain=3, mottled=2)
    if kind == "photo":
        source = rng.choice(photos)
    else:
        source = 128 + 45 * paper.noise((128, 128), rng.choice([1, 2, 4, 8, 16]), rng)
    centre = rng.uniform(0, source.shape[1]), rng.uniform(0, len(source))
    angle = rng.choice([0, 90, rng.uniform(0, 360)])
    matrix = cv2.getRotationMatrix2D(centre, angle, np.exp(rng.uniform(-0.7, 1)))
    matrix[rng.randrange(2)] *= rng.uniform(4, 30) if kind == "wood" else 1
    texture = cv2.warpAffine(source, matrix, shape[::-1], borderMode=cv2.BORDER_REFLECT)
    texture = texture / np.float32(255)
    if kind == "photo":
        return texture * rng.uniform(0.4, 1.1)
    if kind == "cloth":
        texture = (texture + 2 * paper.security_print(shape, rng)) / 3
    contrast = rng.uniform(0, 0.15) if kind == "plain" else rng.triangular(0.2, 2.2, 0.4)
    return (rng.uniform(0.04, 0.95) * (1 + contrast * (texture - 0.5))).astype(np.float32).clip(0)


def sheet_on_desk(side: int, rng: Rng) -> Array:
    """A mask of the sheet: past one edge or a corner, or nowhere at all."""
    if rng.maybe(0.2):
        return np.zeros((side, side), bool)
    y, x = np.ogrid[-side // 2 : side // 2, -side // 2 : side // 2]
    first, mask = rng.randrange(4) * np.pi / 2 + rng.gauss(0, 0.12), np.ones((side, side), bool)
    for angle in first + np.arange(rng.choice([1, 1, 2, 4])) * np.pi / 2:
        mask &= x * np.cos(angle) + y * np.sin(angle) < rng.uniform(0.05, 0.45) * side
    return mask


def on_desk(card: Labelled, photos: Sequence[Array], rng: Rng) -> Labelled:
    """A small picture, as a card that lies a little askew."""
    size = np.array(card.picture.shape[::-1])
    angle = rng.uniform(-STEEPEST, STEEPEST) * min(1.2 * size[1] / size[0], 1)
    matrix = cv2.getRotationMatrix2D((0, 0), angle, 1)
    corners = mapped(corners_of(0, 0, *size), matrix)
    before, after = rng.arrays.uniform(0.03, 0.6, (2, 2)) * size[1]
    matrix[:, 2] = before - corners.min(axis=0)
    extent = (before + np.ptp(corners, axis=0) + after).astype(int)
    ground = np.minimum(255 * desk(tuple(extent[::-1]), photos, rng), 255)
    share = cv2.warpAffine(np.ones(card.picture.shape, np.float32), matrix, extent.tolist())
    face = cv2.warpAffine(card.picture, matrix, extent.tolist(), borderMode=cv2.BORDER_REPLICATE)
    middle, half = (
        (card.box[:2] + card.box[2:]) / 2 * size,
        (card.box[2:] - card.box[:2]) / 2 * size,
    )
    moved = mapped(middle, matrix)
    box = np.concatenate([moved - half, moved + half]) / np.tile(extent, 2)
    spans = (
        None if card.spans is None else (card.spans * size[0] + moved[0] - middle[0]) / extent[0]
    )
    return Labelled((share * face + (1 - share) * ground).astype(np.uint8), card.text, spans, box)
