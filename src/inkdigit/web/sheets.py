"""An uploaded file's pages, each read as far as its checks, which wait for corrections."""

import traceback
from base64 import b64encode
from collections.abc import Generator
from io import BytesIO
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import Base64Bytes, BaseModel, Field

from inkdigit.errors import InkdigitError, require
from inkdigit.files.pages import Pages
from inkdigit.files.pictures import check_size
from inkdigit.reading import Box, Page, Reader, open_pages, rereading
from inkdigit.reading.table_edits import TableEdit
from inkdigit.web.records import StoredPage, record_of
from inkdigit.web.uploads import in_plain_words

Json = dict[str, Any]

MAX_PAGES = 200  # in one file; the browser keeps them all
LONGEST_SIDE = 3000  # pixels, in the copy that is shown, cropped and mended


def read_upload(
    reader: Reader, content: bytes, name: str, first: int = 1, last: int = MAX_PAGES
) -> Generator[Json]:
    """Each page in turn. A file or a page that fails gives an `error` in its place."""
    try:
        with open_pages(BytesIO(content), name) as pages:
            require(
                len(pages) <= MAX_PAGES,
                f"{name}: is over the limit of {MAX_PAGES} pages here; use inkdigit read for it",
            )
            require(first <= len(pages), f"{name}: has no page {first}")
            for index in range(first - 1, min(last, len(pages))):
                yield {"page": index + 1, "pages": len(pages)} | read_page(reader, pages, index)
    except InkdigitError as error:
        yield {"page": first, "error": in_plain_words(error)}


def read_page(reader: Reader, pages: Pages, index: int) -> Json:
    found: Json = {}
    try:
        image = pages[index]
        found = {"size": image.size, "picture": b64encode(as_jpeg(shrunk(image))).decode()}
        return found | {"reading": read(reader, image)}
    except InkdigitError as error:
        return {"error": in_plain_words(error)}
    except Exception:  # a broken answer would be asked for again and again, and hold up the rest
        traceback.print_exc()
        return found | {"error": "met a fault in inkdigit, which the server's terminal shows"}


def shrunk(image: Image.Image) -> Image.Image:
    copy = image.copy()
    copy.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return copy


def as_jpeg(image: Image.Image) -> bytes:
    image.save(file := BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def read(reader: Reader, image: Image.Image) -> Json:
    """A page that is not of the form keeps its picture, as other settings may suit it."""
    try:
        return reading_of(*reader.unchecked.read_sheets(image))
    except InkdigitError as error:
        return {"error": str(error)}


def reading_of(*pages: Page) -> Json:
    return {"pages": [*map(record_of, pages)]}


class Again(BaseModel):
    """A picture that the browser has kept, and whatever a person has said of its layout."""

    picture: Base64Bytes
    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]
    turned: Literal[0, 90, 180, 270] | None = None  # to find its tables afresh, this way up
    page: StoredPage | None = None  # to keep its tables, but for the `area` or the `edit`
    area: Box | None = None
    edit: TableEdit | None = None

    def read(self, reader: Reader) -> Json:
        check_size(*self.size)
        with open_pages(BytesIO(self.picture), "the page") as pages:
            image = pages[0].resize(self.size)  # places stay in the original's pixels
        if reader.form or (self.turned is None and not self.page):
            return read(reader, image)
        return reading_of(self.mended(reader.unchecked, image))

    def mended(self, reader: Reader, image: Image.Image) -> Page:
        if not self.page:
            return rereading.read_turned(reader, image, self.turned or 0)
        if self.area:
            return rereading.read_area(reader, image, self.page, self.area)
        if self.edit:
            return rereading.read_edited(reader, image, self.page, self.edit)
        return rereading.read_as_laid_out(reader, image, self.page)
