"""Opening pictures: each page comes upright, opaque and in 8 bits, one page at a time."""

import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from inkdigit.data import pictures
from inkdigit.errors import InkdigitError, require
from inkdigit.nn import Array

Source = str | os.PathLike[str] | BinaryIO | Image.Image | Array

MAX_PIXELS = 120_000_000  # in one page
MAX_PAGES = 5_000  # in one file
PDF_DPI = 200
PDF_LONGEST_SIDE = 4_000  # pixels; a photo wrapped in a PDF often claims to be metres wide
SUFFIXES = pictures.SUFFIXES | {".heic", ".heif", ".pdf"}


class Pages(Protocol):
    """A page is decoded when it is asked for, by its index from 0."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> Image.Image: ...


@contextmanager
def open_pages(source: Source, name: str | None = None) -> Iterator[Pages]:
    """The pages of a path, an open binary file, a Pillow image or an array."""
    name = name or name_of(source)
    if isinstance(source, np.ndarray | Image.Image):
        with opening(name):
            page = upright(from_array(source) if isinstance(source, np.ndarray) else source)
        yield [page]
    elif isinstance(source, str | os.PathLike):
        with opening(name):
            mode = (path := Path(source)).stat().st_mode
            require(stat.S_ISREG(mode), "is a folder" if stat.S_ISDIR(mode) else "is not a file")
            file = path.open("rb")
        with file, open_pages(file, name) as pages:
            yield pages
    else:
        require(hasattr(source, "read"), f"expected a path, an image or an array, not {name}")
        with opening(name):
            source.seek(0)
            head = source.read(1024)
            source.seek(0)
            require(head, "is empty")
            document = Pdf(source, name) if b"%PDF-" in head else Frames(source, name, head)
        with closing(document):
            require(len(document) <= MAX_PAGES, f"{name}: is over the limit of {MAX_PAGES:,} pages")
            yield document


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return f"the {type(source).__name__}"


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Decoders raise every kind of exception at a damaged file; users get one kind."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InkdigitError as error:
        raise InkdigitError(f"{name}: {error}") from None
    except Image.DecompressionBombError:
        raise InkdigitError(f"{name}: is over the limit of {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        known = "JPEG, PNG, WebP, BMP, HEIC, TIFF, GIF or PDF"
        raise InkdigitError(f"{name}: is damaged, or is not a picture ({known})") from None
    except MemoryError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or f"is damaged ({str(error).strip()})"
        if "password" in cause:
            cause = "is encrypted; save a copy without the password"
        raise InkdigitError(f"{name}: {cause}") from error


class Frames:
    """A file that Pillow opens. Only a TIFF's frames are pages: others are previews or films."""

    def __init__(self, file: BinaryIO, name: str, head: bytes) -> None:
        is_heif = head[4:8] == b"ftyp"
        if is_heif:
            import pi_heif

            pi_heif.register_heif_opener()
        self.name, self.count = name, 1
        self.image = Image.open(file, formats=("HEIF",) if is_heif else pictures.FORMATS)
        while self.image.format == "TIFF" and self.count <= MAX_PAGES and self.has(self.count):
            self.count += 1

    def has(self, index: int) -> bool:
        try:
            self.image.seek(index)
        except EOFError:
            return False
        return True

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Image.Image:
        index = range(self.count)[index]
        with opening(self.name):
            if self.count > 1:
                self.image.seek(index)
            return upright(self.image)

    def close(self) -> None:
        del self.image  # Pillow's own close() would close the caller's file too


class Pdf:
    def __init__(self, file: BinaryIO, name: str) -> None:
        import pypdfium2

        self.name, self.document = name, pypdfium2.PdfDocument(file)
        self.document.init_forms()  # or what was filled in would not be drawn

    def __len__(self) -> int:
        return len(self.document)

    def __getitem__(self, index: int) -> Image.Image:
        index = range(len(self))[index]
        with opening(self.name), closing(self.document[index]) as page:
            scale = min(PDF_DPI / 72, PDF_LONGEST_SIDE / max(page.get_size()))
            return page.render(scale=scale).to_pil().convert("RGB")

    def close(self) -> None:
        self.document.close()


def from_array(pixels: Array) -> Image.Image:
    """Grey, RGB or RGBA, in any range of values."""
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    is_picture = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))
    require(
        is_picture and pixels.dtype.kind in "buif",
        f"must hold numbers as (height, width) or (height, width, 3 or 4), not {pixels.shape}",
    )
    check_size(*pixels.shape[:2])
    return Image.fromarray(pixels if pixels.dtype == np.uint8 else in_bytes(pixels))


def check_size(width: int, height: int) -> None:
    require(width and height, "has no pixels")
    require(width * height <= MAX_PIXELS, f"is over the limit of {MAX_PIXELS:,} pixels")


def in_bytes(pixels: Array) -> Array:
    """Deep pixels seldom use their type's whole range, so white is the brightest of them."""
    values = pixels.astype(np.float32)
    require(np.isfinite(values).all(), "has pixels that are not finite numbers")
    values -= min(values.min(), 0)
    values *= 255 / (values.max() or 1)
    return values.round().astype(np.uint8)


def upright(image: Image.Image) -> Image.Image:
    """In mode L or RGB, turned as its EXIF data says, over paper that contrasts with its ink."""
    check_size(*image.size)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(in_bytes(np.asarray(image)))
    return pictures.opaque(image)
