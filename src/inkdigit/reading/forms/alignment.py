"""Laying a stack's sheets over the best of them, which is first made upright and flat."""

from collections.abc import Sequence
from itertools import combinations

import cv2
import numpy as np
from PIL import Image

from inkdigit.nn import Array
from inkdigit.reading.detection import Finder, Sheet, detect
from inkdigit.reading.detection.thresholds import MOST_TEXTURE_STRENGTH
from inkdigit.reading.forms.features import consensus
from inkdigit.reading.forms.ink import frame_scale
from inkdigit.reading.forms.registration import (
    FITS_WELL,
    LEAST_LIKENESS,
    PATCH,
    Photo,
    in_view,
    laid_out,
    lay_over,
    register,
)
from inkdigit.reading.geometry import box_around, corners_of, resized
from inkdigit.reading.recognition import Recogniser

FEATURES_TO_RANK = 600  # features of each sheet, by which the best one is picked
MOST_SKEW = 0.005  # of its longer side: a sheet whose rules run off by less is flat already
MARGIN = 0.04  # of its size, around the print of a flat copy
SAMPLES = 128  # on a side, of the places from which a flat copy is interpolated


def aligned(
    images: Sequence[Image.Image], finder: Finder, recogniser: Recogniser
) -> tuple[Image.Image, list[Array], list[int]]:
    """The best sheet, each sheet in its frame with it first, and the indices of the misfits."""
    photos = [Photo(np.asarray(image.convert("L"))) for image in images]
    best = most_typical(photos)
    others = {index: photo for index, photo in enumerate(photos) if index != best}
    # One sheet is taken as upright, since a blank has no numbers to show which way is up.
    sheet = detect(photos[best].grey, finder, recogniser, None if others else 0)
    picture = flattened(images[best], sheet, shared_places(photos[best], [*others.values()]))
    own = resized(np.asarray(picture.convert("RGB")), frame_scale(picture.size))
    flat, frames, misfits = Photo(np.asarray(picture.convert("L"))), [own], []
    for index, photo in others.items():
        found = register(flat.coarse, np.ones(flat.coarse.ink.shape, "f4"), photo)
        if found and found[0].fit >= LEAST_LIKENESS:
            frames.append(warped(images[index], found[0].places(own.shape[:2]), own))
        else:
            misfits.append(index)
    return picture, frames, misfits


def most_typical(photos: list[Photo]) -> int:
    """The sheet that shares most features with the rest is sharp, whole and of their form."""
    shared = np.zeros(len(photos))
    for pair in combinations(range(len(photos)), 2):
        one, other = (photos[index].coarse.features.only(slice(FEATURES_TO_RANK)) for index in pair)
        if agreed := consensus(one, other):
            shared[list(pair)] += len(agreed.agreeing)
    return int(shared.argmax())


def shared_places(photo: Photo, others: list[Photo]) -> Array:
    """The points of the photo whose print other sheets have too. The desk has none."""
    votes = []
    for other in others:
        if agreed := consensus(photo.coarse.features, other.coarse.features):
            everywhere = np.ones(photo.coarse.ink.shape, "f4")
            votes.append(lay_over(photo.coarse, everywhere, other.coarse, agreed).found > FITS_WELL)
    if not votes:
        return np.empty((0, 2))
    patches = np.argwhere(np.sum(votes, axis=0) >= min(len(votes), 2))[:, ::-1]
    return (patches + 0.5) * PATCH / photo.coarse.scale


def flattened(image: Image.Image, sheet: Sheet, shared: Array) -> Image.Image:
    """Its print and its writing, upright and flat. A lone sheet that is so already stays itself."""
    firm = [box for box in sheet.boxes if not box.is_faint]
    is_flat = is_level(sheet, MOST_SKEW * max(image.size))
    if not firm or (is_flat and not len(shared)):
        return image
    if len(shared):
        plain = (box.corners() for box in firm if box.strength > MOST_TEXTURE_STRENGTH)
        points = np.vstack([sheet.on_sheet(shared), *plain])
    else:
        ends = ([(start, y), (end, y)] for y, start, end, _ in sheet.horizontal)
        points = np.vstack([*(box.corners() for box in firm), *ends])
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    corners, margin = sheet.in_picture(corners_of(*low, *low + size)), MARGIN * size.max()
    zoom = np.linalg.norm(corners[2] - corners[0]) / np.linalg.norm(size)
    if is_flat:
        reached = np.vstack([corners - zoom * margin, corners + zoom * margin])
        x, y, width, height = box_around(reached, image.size[::-1])
        return image.crop((x, y, x + width, y + height))
    # The sheet's lines are straight, but it takes the perspective to make equal rows equal again.
    view = cv2.getPerspectiveTransform(corners_of(0, 0, *size).astype("f4"), corners.astype("f4"))
    steps = (np.arange(SAMPLES)[:, None] + 0.5) / SAMPLES * (size + 2 * margin) - margin
    middles = np.where(np.eye(2, dtype=bool)[:, None], steps, size / 2)  # a row and a column
    across, down = sheet.on_sheet(cv2.perspectiveTransform(middles, view))
    coarse = sheet.in_picture(np.dstack(np.meshgrid(across[:, 0], down[:, 1])))
    places = cv2.resize(coarse.astype("f4"), (zoom * (size + 2 * margin)).round().astype(int))
    paper = np.median(np.asarray(image.convert("RGB"))[::9, ::9], axis=(0, 1)).astype(np.uint8)
    return Image.fromarray(warped(image, places, paper))


def is_level(sheet: Sheet, tolerance: float) -> bool:
    """Whether its picture is upright, and most rules run off by fewer pixels than this."""
    across = [[(start, y), (end, y)] for y, start, end, _ in sheet.horizontal]
    down = [[(x, start), (x, end)] for x, start, end, _ in sheet.vertical]
    ends = [sheet.in_picture(np.reshape(own, (-1, 2, 2)).astype(float)) for own in (across, down)]
    skews = [*np.ptp(ends[0][..., 1], axis=1), *np.ptp(ends[1][..., 0], axis=1)]
    return not sheet.turns and bool(np.percentile(skews or [0], 80) < tolerance)


def warped(image: Image.Image, places: Array, beyond: Array) -> Array:
    """In colour, with `beyond` where the places lie outside the image."""
    colour = np.asarray(image.convert("RGB"))
    return np.where(in_view(places, colour.shape)[..., None], laid_out(colour, places), beyond)
