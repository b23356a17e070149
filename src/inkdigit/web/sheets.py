"""An uploaded file's pages, each read and set out for a person to check."""

from base64 import b64encode
from collections.abc import Generator
from io import BytesIO
from typing import Any

from PIL import Image

from inkdigit.errors import InkdigitError, require
from inkdigit.reading import Box, Page, Reader, open_pages

MAX_PAGES = 200  # in one file; the browser keeps them all
LONGEST_SIDE = 3000  # pixels, in the copy that is shown and cropped


def read_upload(reader: Reader, content: bytes, name: str) -> Generator[dict[str, Any]]:
    """A sheet for each page. A file or a page that fails gives an `error` in its place."""
    try:
        with open_pages(BytesIO(content), name) as pages:
            require(
                len(pages) <= MAX_PAGES,
                f"{name}: is over the limit of {MAX_PAGES} pages here; use inkdigit read for it",
            )
            for index in range(len(pages)):
                place = {"file": name, "page": index + 1, "pages": len(pages)}
                try:
                    image = pages[index]
                    yield place | set_out(reader.read_page(image)) | shown(image)
                except InkdigitError as error:
                    yield place | {"error": f"{error} (page {index + 1})" if index else str(error)}
    except InkdigitError as error:
        yield {"file": name, "error": str(error)}


def shown(image: Image.Image) -> dict[str, Any]:
    """Upright, and in a format that every browser shows. Boxes stay in the original's pixels."""
    copy, file = image.copy(), BytesIO()
    copy.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    copy.save(file, "JPEG", quality=92)
    return {"size": image.size, "picture": b64encode(file.getvalue()).decode()}


def set_out(page: Page) -> dict[str, Any]:
    """Each number once: in its table's cell, with `ink` for the writing's own box, or in a line."""
    tables = []
    for table in page.tables or ():
        rows = []
        for row in table.rows:
            band = around([cell.box for cell in row])
            nearby = [n for n in page.numbers if band.holds(n.box)]
            cells = []
            for cell in row:
                own = [n for n in nearby if n.text in cell.text.split() and cell.box.holds(n.box)]
                cells.append(
                    cell.as_json() | {"ink": around([n.box for n in own]) if own else None}
                )
            rows.append(cells)
        tables.append(rows)
    lines = [[n.as_json() | {"ink": n.box} for n in line] for line in page.outside_tables]
    return {"tables": tables, "lines": lines}


def around(boxes: list[Box]) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(b.x + b.width for b in boxes), max(b.y + b.height for b in boxes)
    return Box(left, top, right - left, bottom - top)
