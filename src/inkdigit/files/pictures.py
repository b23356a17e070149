"""Opening a picture file, and making it upright and opaque."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from inkdigit.errors import InkdigitError, require

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".pgm", ".ppm", ".pbm", ".heic", ".heif", ".avif"}
)
MAX_PIXELS = 120_000_000
TOO_LARGE = f"is over the limit of {MAX_PIXELS:,} pixels"
NOT_A_PAGE = 0b101  # the bits of a TIFF frame's NewSubfileType for a preview and for a mask
TURNS = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class NotAPictureError(InkdigitError):
    pass


def open_picture(file: IO[bytes]) -> Image.Image:
    """At its first page, and not yet decoded."""
    is_heif = file.read(8)[4:] == b"ftyp"
    file.seek(0)
    if is_heif:
        import pillow_heif

        pillow_heif.register_heif_opener()
    try:
        picture = Image.open(file, formats=FORMATS + ("HEIF",) * is_heif)
    except UnidentifiedImageError:
        known = "JPEG, PNG, WebP, BMP, HEIC, AVIF, TIFF or GIF"
        raise NotAPictureError(f"is damaged, or is not a picture such as {known}") from None
    except Image.DecompressionBombError:
        raise InkdigitError(TOO_LARGE) from None
    picture.seek(next(page_frames(picture), 0))
    return picture


def page_frames(picture: Image.Image) -> Iterator[int]:
    """The frames of a TIFF that are pages. Other formats' further frames are previews or films."""
    with suppress(EOFError):
        for frame in count() if picture.format == "TIFF" else ():
            picture.seek(frame)
            if not picture.getexif().get(ExifTags.Base.NewSubfileType, 0) & NOT_A_PAGE:
                yield frame


def check_size(width: int, height: int) -> None:
    require(width and height, "has no pixels")
    require(width * height <= MAX_PIXELS, TOO_LARGE)


def upright(picture: Image.Image) -> Image.Image:
    """A copy, turned as its EXIF data says, and without that data.

    Pillow's `exif_transpose` writes the data out again, which fails on real cameras' odd tags.
    """
    check_size(*picture.size)
    picture.load()  # this turns a TIFF, and drops its tag
    turn = None
    with suppress(Exception):  # damaged metadata is no reason to refuse good pixels
        turn = TURNS.get(picture.getexif()[ExifTags.Base.Orientation])
    picture = picture.copy() if turn is None else picture.transpose(turn)
    picture.info = {key: value for key, value in picture.info.items() if key == "transparency"}
    return picture


def opaque(picture: Image.Image) -> Image.Image:
    """In mode L or RGB, over paper that contrasts with what is drawn."""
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
