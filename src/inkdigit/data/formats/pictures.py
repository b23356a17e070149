"""Picture files, as one array."""

import warnings
from collections import Counter
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from itertools import islice
from math import prod
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from inkdigit.data.dataset import Array
from inkdigit.data.formats.sources import InputFile, check_size
from inkdigit.data.formats.table import DataTable
from inkdigit.data.images.fitting import fit_each, framed
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.options import ReadOptions
from inkdigit.errors import require
from inkdigit.files.pictures import SUFFIXES, opaque, open_picture, page_frames, upright

LONGEST_SIDE = 128  # larger pictures are shrunk, unless a shape is asked for
SEARCHED_SIDE = 1200  # pixels in which ink is sought: a pen line in a photo is still over one wide


def is_picture(entry: InputFile) -> bool:
    return entry.path.suffix.lower() in SUFFIXES


def fits_on_reading(options: ReadOptions, like: InputSpec | None) -> bool:
    """Pictures for a model are fitted at their full size, unless the user says how to read them."""
    is_told = options.shape is not None or options.order or options.pixel_range
    return like is not None and len(like.shape) == 3 and not is_told


def read_pictures(
    files: Sequence[InputFile], options: ReadOptions, like: InputSpec | None, notes: list[str]
) -> Array:
    """All at one size: the model's, the one asked for, or else their commonest."""
    if like and fits_on_reading(options, like):
        check_size(len(files) * prod(like.shape))
        return fit_each((read_picture(file, SEARCHED_SIDE)[0] for file in files), like, notes)
    shape = options.image_shape
    longest = max(shape[:2]) if shape else LONGEST_SIDE
    pictures, sizes, total = [], Counter[tuple[int, int]](), 0
    for file in files:
        picture, size = read_picture(file, longest)
        pictures.append(picture)
        sizes[size] += 1
        total += picture.size
        check_size(total)
    height, width = (
        shape[:2] if shape else Counter(p.shape[:2] for p in pictures).most_common()[0][0]
    )
    channels = shape[2] if shape else max(picture.shape[2] for picture in pictures)
    require(channels in (1, 3), f"pictures have 1 or 3 channels, not {channels}")
    if resized := len(files) - sizes[width, height]:
        notes.append(f"Resized {resized:,} pictures to {height}x{width}; --shape sets the size.")

    check_size(len(files) * height * width * channels)
    images = np.empty((len(files), height, width, channels), np.uint8)
    for image, picture in zip(images, pictures, strict=True):
        image[:] = picture if picture.shape == image.shape else framed(picture, image.shape) + 0.5
    return images


def decode_pictures(table: DataTable, options: ReadOptions, like: InputSpec | None) -> None:
    """Turn each column whose cells are picture files into images."""
    for index, column in enumerate(table.columns):
        if isinstance(column[0], bytes) and b"\0" in column[0]:
            rows = enumerate(column, 1)
            files = [InputFile(PurePosixPath(), f"row {n}", partial(BytesIO, b)) for n, b in rows]
            table.columns[index] = read_pictures(files, options, like, table.notes)
            table.pictures.add(index)


def read_picture(entry: InputFile, longest: int) -> tuple[Array, tuple[int, int]]:
    """The upright pixels, shrunk to at most `longest` a side, and the size that they had."""
    with entry.open() as file:
        opened = open_picture(file)
        if len(frames := list(islice(page_frames(opened), 2))) > 1:
            warnings.warn(f"{entry.shown}: only the first of its pages is used.", stacklevel=2)
            opened.seek(frames[0])
        size = opened.size
        opened.draft(None, (2 * longest, 2 * longest))
        return pixels_of(opened, longest), size


def pixels_of(picture: Image.Image, longest: int) -> Array:
    """Upright and opaque, with one channel unless it has colour."""
    picture = in_eight_bits(upright(picture))
    picture.thumbnail((longest, longest))
    pixels = np.atleast_3d(np.asarray(picture))
    return pixels[..., :1].copy() if (pixels == pixels[..., :1]).all() else pixels


def in_eight_bits(picture: Image.Image) -> Image.Image:
    """16-bit pixels keep their scale, as a data set's pictures must share one."""
    require(picture.mode != "F", "has floating-point pixels; save such images as .npy")
    if picture.mode.startswith("I"):
        return Image.fromarray((np.asarray(picture) / 257).round().clip(0, 255).astype(np.uint8))
    return opaque(picture)
