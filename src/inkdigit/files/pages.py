"""The pages of a picture or a PDF. Each comes upright, opaque and in 8 bits, one at a time."""

import os
import re
import stat
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inkdigit.errors import InkdigitError, naming, parsing, require
from inkdigit.files import pictures
from inkdigit.files.pictures import NotAPictureError, check_size, open_picture, page_frames

Array = NDArray[Any]
Source = str | os.PathLike[str] | BinaryIO | Image.Image | Array

MAX_PAGES = 5_000  # in one file
PDF_DPI = 200
PDF_LONGEST_SIDE = 4_000  # pixels; a photo wrapped in a PDF often claims to be metres wide
SUFFIXES = pictures.SUFFIXES | {".pdf"}
PDF_HEADER = 1024  # bytes, within which a PDF says that it is one
PDF_TAIL = 2**20  # bytes, within which it says that it has ended; some scanners pad their files
PDFIUM = threading.RLock()  # it crashes if two threads call it, even about different files


class Pages(Protocol):
    """A page is decoded when it is asked for, by its index from 0."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int) -> Image.Image: ...


@contextmanager
def open_pages(source: Source, name: str | None = None) -> Iterator[Pages]:
    """The pages of a path, an open binary file, a Pillow image or an array."""
    name = name or name_of(source)
    if isinstance(source, np.ndarray | Image.Image):
        with parsing(name):
            page = as_page(from_array(source) if isinstance(source, np.ndarray) else source)
        yield [page]
    elif isinstance(source, str | os.PathLike):
        with naming(name):
            mode = (path := Path(source)).stat().st_mode
            require(stat.S_ISREG(mode), "is a folder" if stat.S_ISDIR(mode) else "is not a file")
            file = path.open("rb")
        with file, open_pages(file, name) as pages:
            yield pages
    else:
        require(hasattr(source, "read"), f"expected a path, an image or an array, not {name}")
        with parsing(name):
            document = open_document(source, name)
        with closing(document):
            require(len(document) <= MAX_PAGES, f"{name}: is over the limit of {MAX_PAGES:,} pages")
            yield document


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return f"the {type(source).__name__}"


def open_document(file: BinaryIO, name: str) -> "Picture | Pdf":
    file.seek(0)
    require(start := file.read(PDF_HEADER), "is empty")
    file.seek(0)
    try:
        return Picture(file, name)  # first, as a picture's comment may quote a PDF's header
    except NotAPictureError:
        if b"%PDF-" not in start:
            raise
    require(has_pdf_ending(file), "is damaged or cut short (its end is missing)")
    file.seek(0)
    return Pdf(file, name)


def has_pdf_ending(file: BinaryIO) -> bool:
    """Each save may append to a PDF. If the last is cut short, PDFium shows the one before it."""
    file.seek(max(file.seek(0, os.SEEK_END) - PDF_TAIL, 0))
    _, marker, rest = file.read().rpartition(b"%%EOF")
    return bool(marker) and not re.search(rb"%PDF-|\d\s+obj|endobj|xref", rest)


class Picture:
    """A file that Pillow opens."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.name, self.image = name, open_picture(file)
        self.frames = list(islice(page_frames(self.image), MAX_PAGES + 1)) or [0]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> Image.Image:
        frame = self.frames[index]
        with parsing(self.name):
            self.image.seek(frame)
            return as_page(self.image)

    def close(self) -> None:
        del self.image  # Pillow's own close() would close the caller's file too


class Pdf:
    """Each of PDFium's objects is closed under the lock, as the garbage collector takes none."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        import pypdfium2

        with PDFIUM:
            try:
                self.name, self.document = name, pypdfium2.PdfDocument(file)
            except pypdfium2.PdfiumError as error:
                if "password" in str(error):
                    raise InkdigitError("is encrypted; save a copy without the password") from None
                raise
            self.document.init_forms()  # or what was filled in would not be drawn
            self.count = len(self.document)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Image.Image:
        index = range(self.count)[index]
        with PDFIUM, parsing(self.name), closing(self.document[index]) as page:
            scale = min(PDF_DPI / 72, PDF_LONGEST_SIDE / max(page.get_size()))
            with closing(page.render(scale=scale)) as bitmap:
                return bitmap.to_pil().convert("RGB")

    def close(self) -> None:
        with PDFIUM:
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


def in_bytes(pixels: Array) -> Array:
    """Deep pixels seldom use their type's whole range, so white is the brightest of them."""
    values = pixels.astype(np.float32)
    require(np.isfinite(values).all(), "has pixels that are not finite numbers")
    values -= min(values.min(), 0)
    values *= 255 / (values.max() or 1)
    return values.round().astype(np.uint8)


def as_page(image: Image.Image) -> Image.Image:
    """In mode L or RGB, turned as its EXIF data says, over paper that contrasts with its ink."""
    image = pictures.upright(image)
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(in_bytes(np.asarray(image)))
    return pictures.opaque(image)
