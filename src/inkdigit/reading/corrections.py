"""What a person has said that cells hold, laid over a page however it was read since."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from inkdigit.reading.decision import Constraint
from inkdigit.reading.forms.review import reviewed
from inkdigit.reading.quantities import NUMBER, is_same
from inkdigit.reading.reader import Reader
from inkdigit.reading.results import Box, Cell, Corners, Number, Page
from inkdigit.reading.table_checks import with_checks

SAME_SIZE = 0.7  # the ratio of areas from which a cell is still the one that was corrected
RESHAPED = "was corrected when its cell had another shape"


@dataclass(frozen=True)
class Correction:
    """It belongs to a place on the picture, so it outlasts a change of reader or of rules.

    Workbooks of 0.3.0 have no such places. There it has a field, or the rest of its row.
    """

    text: str
    corners: Corners = ()
    read: str | None = None  # what the reader had made of it
    doubt: str = ""  # why it must be looked at once more
    is_kept: bool = False  # it was confirmed, so it stands even against its rule
    field: tuple[str, int] | None = None
    row: tuple[str, ...] = ()
    column: int = 0


def corrected(
    reader: Reader, page: Page, corrections: Sequence[Correction]
) -> tuple[Page, list[int]]:
    """`page` is from `reader.unchecked`. Also gives the index of each that found no place."""
    said, unplaced = dict[Box, Correction](), []
    details = {
        text for cell in page.cells if isinstance(cell, Cell) for p in cell.details for text in p
    }
    for index, correction in enumerate(corrections):
        cell = home_of(correction, page)
        if cell is None:
            is_listed = correction.text in details or (correction.field or " ")[0] in details
            unplaced += [index] * (bool(correction.corners) or not is_listed)
        elif correction.corners or not is_same(correction.text, cell.text):
            first = said.setdefault(cell.box, fitted(correction, cell))
            unplaced += [index] * (first.text != correction.text)
    rules, read = rules_of(reader, page), {cell.box: cell.text for cell in page.cells}
    if reader.form and page.fields:
        cells = {(name, row): c for name, own in page.fields.items() for row, c in enumerate(own)}
        texts = {place: said[cell.box].text for place, cell in cells.items() if cell.box in said}
        found = reviewed(reader.form, cells, texts)
        page = replace(page, lines=found.lines, fields=found.fields, checks=found.checks)
    else:
        page = page.with_cells(
            lambda cell: (
                as_said(cell, said[cell.box].text, rules[cell.box]) if cell.box in said else cell
            )
        )
        page = with_checks(page, reader.columns, reader.checks)

    def marked(cell: Number) -> Number:
        """A failed check stays with the page, and no longer with a cell that was looked at."""
        if not (correction := said.get(cell.box)):
            return cell
        is_words = isinstance(cell, Cell) and cell.is_words
        own = () if correction.is_kept or is_words else rules[cell.box]
        doubts = [*(rule.objection(cell.text) for rule in own), *correction.doubt.split("; ")]
        return replace(
            cell, confidence=1.0, doubts=(*filter(None, doubts),), read_as=read[cell.box]
        )

    return page.with_cells(marked), unplaced


def rules_of(reader: Reader, page: Page) -> dict[Box, list[Constraint]]:
    rules = {cell.box: [reader.expected] if reader.expected else [] for cell in page.cells}
    for name, own in (page.fields or {}).items():
        rules |= {cell.box: [reader.form.fields[name].rule] for cell in own if reader.form}
    for row in (row for table in page.tables or () for row in table.rows[table.headers :]):
        for number, cell in enumerate(row, 1):
            rules[cell.box] += [reader.columns[number]] if number in reader.columns else []
    return rules


def as_said(cell: Number, text: str, rules: Sequence[Constraint]) -> Number:
    if not isinstance(cell, Cell):
        return Number(text, 1.0, cell.box)
    is_words = any(map(str.isalpha, text)) and not NUMBER.fullmatch(text)
    cell = Cell(text, 1.0, cell.box, cell.corners, is_words=is_words)
    for rule in rules:
        cell = rule.judged(cell)
    return cell


def home_of(correction: Correction, page: Page) -> Number | None:
    if correction.field:
        name, row = correction.field
        own = (page.fields or {}).get(name, ())
        return own[0] if len(own) == 1 else own[row] if row < len(own) else None
    if not correction.corners:
        return by_its_row(correction, page)
    box = Box.around(correction.corners)
    near = (cell for cell in page.cells if cell.box.holds(box) and box.holds(cell.box))
    return min(near, key=lambda cell: math.dist(cell.box, box), default=None)


def by_its_row(correction: Correction, page: Page) -> Number | None:
    """In the one row that is most like its own, and shares at least half of the rest of it."""
    others = {c: text for c, text in enumerate(correction.row) if text and c != correction.column}

    def likeness(row: Sequence[Number]) -> tuple[int, bool]:
        shared = sum(is_same(text, row[c].text) for c, text in others.items() if c < len(row))
        return shared, is_same(correction.text, row[correction.column].text)

    rows = [row for block in page.blocks for row in block if correction.column < len(row)]
    if not rows:
        return None
    best = max(map(likeness, rows))
    found = [row for row in rows if likeness(row) == best]
    is_clear = len(found) == 1 and 2 * best[0] >= sum(c < len(found[0]) for c in others) > 0
    return found[0][correction.column] if is_clear or best[1] else None


def fitted(correction: Correction, cell: Number) -> Correction:
    if not correction.corners or cell.text in (correction.text, correction.read):
        return correction
    areas = [box.width * box.height for box in (Box.around(correction.corners), cell.box)]
    return (
        correction if min(areas) >= SAME_SIZE * max(areas) else replace(correction, doubt=RESHAPED)
    )
