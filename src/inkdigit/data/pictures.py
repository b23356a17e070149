"""Picture files, as one array."""

from collections import Counter
from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from inkdigit.data.dataset import Array
from inkdigit.data.pixels import border
from inkdigit.data.sources import Entry, check_size
from inkdigit.errors import InkdigitError, require

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".pgm", ".ppm", ".pbm"}
)
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
MAX_PIXELS = 80_000_000
LONGEST_SIDE = 128  # larger pictures are shrunk, unless a shape is asked for


def is_picture(entry: Entry) -> bool:
    return entry.path.suffix.lower() in SUFFIXES


def read_pictures(files: Sequence[Entry], shape: tuple[int, ...] | None, notes: list[str]) -> Array:
    """All at one size: `shape`, or else their commonest. They are grey unless one has colour."""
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
        image[:] = picture if picture.shape == image.shape else framed(picture, image.shape)
    return images


def read_picture(entry: Entry, longest: int) -> tuple[Array, tuple[int, int]]:
    """The upright pixels, shrunk to at most `longest` a side, and the size that they had."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    with entry.open() as file:
        try:
            opened = Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            raise InkdigitError("is not a picture, or is damaged") from None
        size = opened.size
        require(prod(size) <= MAX_PIXELS, f"is over the limit of {MAX_PIXELS:,} pixels")
        opened.draft(None, (2 * longest, 2 * longest))
        picture = in_eight_bits(ImageOps.exif_transpose(opened))
        picture.thumbnail((longest, longest))
    pixels = np.atleast_3d(np.asarray(picture))
    is_grey = (pixels == pixels[..., :1]).all()
    return (pixels[..., :1].copy() if is_grey else pixels), size


def in_eight_bits(picture: "Image") -> "Image":
    """16-bit pixels keep their scale, as a data set's pictures must share one."""
    from PIL import Image

    require(picture.mode != "F", "has floating-point pixels; save such images as .npy")
    if picture.mode.startswith("I"):
        return Image.fromarray((np.asarray(picture) / 257).round().clip(0, 255).astype(np.uint8))
    return opaque(picture)


def opaque(picture: "Image") -> "Image":
    """In mode L or RGB, over paper that contrasts with what is drawn."""
    from PIL import Image

    if not picture.has_transparency_data:
        mode = "L" if picture.mode in ("1", "L") else "RGB"
        return picture if picture.mode == mode else picture.convert(mode)
    picture = picture.convert("RGBA")
    alpha = picture.getchannel("A")
    drawn = np.array(picture.convert("L").histogram(alpha.point(lambda a: 255 * (a > 63))))
    is_light = drawn[:160].sum() < drawn.sum() / 1000
    paper = Image.new("RGB", picture.size, "black" if is_light else "white")
    paper.paste(picture, mask=alpha)
    return paper


def framed(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Scaled to fit `shape` without distortion, with its own background in the margins."""
    from PIL import Image, ImageOps

    picture = Image.fromarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))
    paper = tuple(np.median(border(np.asarray(picture)[None])[0], axis=0).astype(int).tolist())
    picture = ImageOps.pad(picture, (shape[1], shape[0]), color=paper)
    return np.atleast_3d(np.asarray(picture.convert("L") if shape[2] == 1 else picture))
