"""What a person has said that a cell holds, and finding that cell however the page was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inkdigit.nn import Array
from inkdigit.reading.quads import area_of, cell_at, centre_of, in_own_axes
from inkdigit.reading.quantities import is_same
from inkdigit.reading.results import Box, Corners, Number, Page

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
    ink: Box | None = None  # around the writing, which it follows if its cell is split
    is_draft: bool = False  # it is still being typed
    is_apart: bool = False  # it was added beside these very readings, so it replaces none
    field: tuple[str, int] | None = None
    row: tuple[str, ...] = ()
    column: int = 0


def homes_of(corrections: Sequence[Correction], page: Page) -> list[Number | None]:
    cells = page.cells
    by_corners = {cell.frame(page.turned): cell for cell in cells}

    def home_of(correction: Correction) -> Number | None:
        if correction.field:
            name, row = correction.field
            own = (page.fields or {}).get(name, ())
            return own[0] if len(own) == 1 else own[row] if row < len(own) else None
        if not correction.corners:
            return by_its_row(correction, page)
        if correction.corners in by_corners or correction.is_apart:
            return by_corners.get(correction.corners)
        around = correction.ink.corners if correction.ink else correction.corners
        return cell_at(cells, centre_of(around))

    return list(map(home_of, corrections))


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


def fitted(own: Sequence[Correction], cell: Number, turned: int) -> Correction:
    """One for all that lie in this cell. If it had another shape, it must be confirmed again."""
    corners = cell.frame(turned)
    if exact := [each for each in own if each.corners in ((), corners)]:
        return exact[0]
    written = list({each.corners: each for each in own if each.text}.values())
    if len(written) > 1:
        return Correction(" ".join(each.text for each in written), corners, doubt=RESHAPED)
    only = (written or own)[0]
    areas = area_of(only.corners), area_of(corners)
    if cell.text in (only.text, only.read) or min(areas) >= SAME_SIZE * max(areas):
        return only
    return replace(only, text=only.text or cell.text, doubt=RESHAPED)


def with_number(page: Page, number: Number) -> Page:
    """It joins the line that it is level with, or else makes one of its own."""

    def offset(other: Number) -> Array:
        """In the added number's widths and heights."""
        return in_own_axes(number.frame(page.turned), centre_of(other.box.corners)) - 0.5

    def drop(line: Sequence[Number]) -> float:
        """To the line's nearest number, in the height of the taller of the two."""
        beside = min(line, key=lambda other: abs(offset(other)[0]))
        back = in_own_axes(beside.frame(page.turned), centre_of(number.box.corners)) - 0.5
        return float(min(offset(beside)[1], -back[1], key=abs))

    lines, drops = list(page.lines), list(map(drop, page.lines))
    if drops and abs(least := min(drops, key=abs)) < 0.5:
        line = lines[index := drops.index(least)]
        before = sum(offset(other)[0] <= 0 for other in line)
        lines[index] = (*line[:before], number, *line[before:])
    else:
        lines.insert(sum(each < 0 for each in drops), (number,))
    return replace(page, lines=tuple(lines))
