"""A page as the browser keeps it: the fields of `Page` itself, which are checked as they return."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, TypeAdapter

from inkdigit.escaping import storable
from inkdigit.reading import Number, Page
from inkdigit.reading.forms.fingerprints import LENGTH
from inkdigit.reading.placing import Correction
from inkdigit.reading.results import Corners

MAX_CELLS = 20_000  # on a page
MAX_TEXT = 1000  # characters
FARTHEST = 10**6  # pixels
FAINTEST = 1e-4  # a reading that is less probable is not offered, and plays no part in a check
PAGE = TypeAdapter(Page)


def record_of(page: Page) -> dict[str, Any]:
    def trimmed(cell: Number) -> Number:
        return replace(cell, hypotheses=tuple(h for h in cell.hypotheses if h[1] >= FAINTEST))

    page = page.with_cells(trimmed)
    lines = (
        tuple(replace(n, hypotheses=()) if n.is_in_table else n for n in line)
        for line in (() if page.fields else page.lines)  # a form's follow from its fields
    )
    record = PAGE.dump_python(replace(page, lines=tuple(lines)), mode="json", exclude_defaults=True)
    return dict(record)


def check_place(corners: Corners, text: str) -> None:
    if len(corners) != 4 or max(abs(x) for corner in corners for x in corner) > FARTHEST:
        raise ValueError("a cell has no place on its picture")
    if len(text) > MAX_TEXT:
        raise ValueError(f"a cell's text is over the limit of {MAX_TEXT:,} characters")


def sound_page(page: Page) -> Page:
    widths = [{*map(len, table.rows)} for table in page.tables or ()]
    if not all(len(own) == 1 and own != {0} for own in widths) or not all(page.lines):
        raise ValueError("a table has uneven rows, or a line is empty")
    if len(page.cells) > MAX_CELLS:
        raise ValueError(f"the limit is {MAX_CELLS:,} cells on a page")
    if len(bytes.fromhex(page.fingerprint)) not in (0, LENGTH):
        raise ValueError("a fingerprint has the wrong length")
    for cell in page.cells:
        check_place(cell.frame(0), cell.text)
    return page


def sound_correction(correction: Correction) -> Correction:
    check_place(correction.corners, correction.text)
    return replace(correction, text=storable(correction.text))


StoredPage = Annotated[Page, AfterValidator(sound_page)]
StoredCorrection = Annotated[Correction, AfterValidator(sound_correction)]
