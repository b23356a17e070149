"""Images as a Python caller has them: arrays, Pillow images or paths, alone or in a list."""

import os
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from inkdigit.data.dataset import Array, in_words
from inkdigit.data.formats.pictures import SEARCHED_SIDE, pixels_of, read_picture
from inkdigit.data.formats.sources import InputFile
from inkdigit.data.images import pixels
from inkdigit.data.images.fitting import fit_each
from inkdigit.data.images.spec import InputSpec
from inkdigit.errors import InkdigitError, require

CHANNELS = 1, 3, 4
MAX_ASPECT = 4  # times its other side, for an array to be a picture of one character


def as_batch(given: Any, spec: InputSpec) -> Array:
    """With pixels from 0 to 255. A batch of the model's shape is not changed in any other way."""
    if is_picture(given):
        given = [given]
    if isinstance(given, list | tuple) and any(is_picture(x) or np.ndim(x) > 1 for x in given):
        return fit_each(map(one_image, given), spec, [])
    array = numbers(given)
    if array.shape == (prod(spec.shape),):
        array = array.reshape(spec.shape)
    elif (
        array.shape[1:] in (spec.shape, (prod(spec.shape),)) or (*array.shape[1:], 1) == spec.shape
    ):
        return in_grey_levels(array.reshape(-1, *spec.shape))
    is_one = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in CHANNELS)
    if array.ndim == 2 and array.size:  # or it is flat images of another size, one a row
        is_flat = pixels.square_side(array.shape[1]) and pixels.is_smooth(array)
        is_one = not is_flat and max(array.shape) <= MAX_ASPECT * min(array.shape)
    given_shape = in_words(array.shape[1:]) if array.ndim > 1 else f"{array.size} values"
    require(
        is_one and array.size,
        f"the model takes {in_words(spec.shape)}, but the data has {given_shape}; "
        "pictures of other sizes are taken one at a time, or in a list",
    )
    return fit_each([one_image(array)], spec, [])


def is_picture(given: object) -> bool:
    return isinstance(given, str | os.PathLike) or hasattr(given, "getbands")


def one_image(given: Any) -> Array:
    if isinstance(given, str | os.PathLike):
        return read_picture(InputFile.of(Path(given)), SEARCHED_SIDE)[0]
    if not is_picture(given) or given.mode == "F":
        array = numbers(given)
        if array.ndim == 3 and len(array) in CHANNELS and array.shape[2] not in CHANNELS:
            array = np.moveaxis(array, 0, 2)
        require(
            array.ndim == 2 or (array.ndim == 3 and array.shape[2] in CHANNELS),
            f"an array of shape {array.shape} is not an image",
        )
        levels = np.atleast_3d(in_grey_levels(array)).round().clip(0, 255).astype(np.uint8)
        given = Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
    return pixels_of(given, SEARCHED_SIDE)


def numbers(given: Any) -> Array:
    array = np.asarray(given)
    require(array.dtype.kind in "biuf", f"expected numbers or images, not {type(given).__name__}")
    return array


def in_grey_levels(array: Array) -> Array:
    if not array.size or (array.dtype == np.uint8 and array.max() > 1):
        return array
    pixels.check_finite(array)
    try:
        ends = pixels.pixel_range([array])
    except InkdigitError:
        low, high = array.min(), array.max()
        require(
            pixels.MIN_CONTRAST <= high <= 255 and low >= 0,  # dim, but in grey levels
            f"the pixels run from {low:.4g} to {high:.4g}; give them from 0 to 255, or from 0 to 1",
        )
        return array
    return array if ends == (0, 255) else pixels.rescaled(array, *ends)
