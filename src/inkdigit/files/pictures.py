"""Opening a picture file, and making it upright and opaque."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from inkdigit.errors import InkdigitError, needs_extra, require

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
    | {".pgm", ".ppm", ".pbm", ".heic", ".heif", ".avif"}
)
HEIF_BRANDS = (
    b"heic",
    b"heix",
    b"heim",
    b"heis",
    b"hevc",
    b"hevx",
    b"hevm",
    b"hevs",
    b"mif1",
    b"msf1",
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
    try:
        picture = identified(file)
    except UnidentifiedImageError:
        known = "JPEG, PNG, WebP, BMP, HEIC, AVIF, TIFF or GIF"
        raise NotAPictureError(f"is damaged, or is not a picture such as {known}") from None
    except Image.DecompressionBombError:
        raise InkdigitError(TOO_LARGE) from None
    picture.seek(next(page_frames(picture), 0))
    return picture


def identified(file: IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)  # first, as an AVIF file may have a brand of HEIF
    except UnidentifiedImageError:
        file.seek(4)
        if file.read(4) != b"ftyp" or file.read(4) not in HEIF_BRANDS:
            raise
    with needs_extra("heic", "a HEIC photo"):
        import pillow_heif

    pillow_heif.register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def page_frames(picture: Image.Image) -> Iterator[int]:
    """The frames that are pages: all of an animation's, and a TIFF's but for its previews."""
    if picture.format in ("HEIF", "MPO"):  # a photo opens at its primary image; the rest serve it
        yield picture.tell()
    elif picture.format == "TIFF":
        with suppress(EOFError):
            for frame in count():
                picture.seek(frame)
                if not picture.getexif().get(ExifTags.Base.NewSubfileType, 0) & NOT_A_PAGE:
                    yield frame
    else:
        yield from range(getattr(picture, "n_frames", 1))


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
