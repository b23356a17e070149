"""Reading a checked workbook, for what a person has typed in it."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from inkdigit.errors import parsing, require
from inkdigit.reading.placing import Correction
from inkdigit.reading.quantities import NUMBER
from inkdigit.reading.results import NOT_A_NUMBER
from inkdigit.spreadsheets import doubts, ledger, typed
from inkdigit.spreadsheets.ledger import LedgerLine
from inkdigit.spreadsheets.typed import GONE, Typed, TypedRow, text_of

FEWEST_SHIFTED = 5  # sure numbers of a column; if most differ too, a slip is likelier than typing
SHIFTED = "was changed with most of its column, which may have been moved or sorted alone"
MADE_A_DATE = "was typed over, but the spreadsheet made a date of that"
NOT_WORKED_OUT = "was given a formula that the spreadsheet has not worked out"
LOST_ZEROS = "may have lost its zeros in front as it was typed"
TWO_VALUES = "was given two different values"
PRESUMED = "is as in the older workbook, but is now read differently"
REMARK = re.compile(r"not read: |no table found|no numbers found|same sheet as ")

Located = tuple[LedgerLine, TypedRow, int]  # what was read, and the row and column where it now is


class Source(NamedTuple):
    """A page that was read."""

    file: str
    page: int
    digest: str = ""


@dataclass
class Checked:
    """What a workbook holds that a person has put there."""

    pages: dict[Source, list[Correction]] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)  # what was typed where nothing had been read

    @staticmethod
    def load(path: Path, *, is_ours: bool = True) -> "Checked":
        """Unless it `is_ours`, a workbook of another kind holds nothing, and is no error."""
        from openpyxl import load_workbook

        with parsing(path):
            is_untouched = typed.is_untouched(path)
            with (
                path.open("rb") as file,
                closing(load_workbook(file, read_only=True, data_only=True)) as values,
                closing(load_workbook(file, read_only=True)) as formulas,
            ):
                titles = {*values.sheetnames}
                if not titles & {doubts.TITLE, ledger.TITLE}:
                    require(not is_ours, "is not a workbook that inkdigit read wrote")
                    return Checked()
                require("Numbers" in titles, "has no sheet Numbers; give it that name again")
                if sheets := typed.sheets_named(values, ledger.TITLE):
                    lines = [line for each in sheets for line in lines_of(each)]
                    return compared([*typed.rows_of(values, formulas, place_of(lines))], lines)
                return Checked() if is_untouched else presumed(typed.rows_of(values, formulas))

    def __len__(self) -> int:
        return sum(map(len, self.pages.values())) + len(self.strays)

    def is_within(self, other: "Checked") -> bool:
        """Whether the other has all that this one has."""

        def facts(checked: Checked) -> set[object]:
            pages = checked.pages.items()
            return {
                (s.digest or s.file, s.page, c.corners, c.text) for s, own in pages for c in own
            }

        return not self.strays and facts(self) <= facts(other)


def lines_of(sheet: object) -> Iterator[LedgerLine]:
    for row in typed.by_heading(sheet):
        line = LedgerLine(*(text_of(row[name]) for name in LedgerLine._fields))
        if line.page:
            yield line


def place_of(lines: list[LedgerLine]) -> list[str]:
    """The columns that tell a page's rows apart."""
    return ["row", "table"][: max((len(line.row.split()) for line in lines), default=0)]


def compared(rows: list[TypedRow], lines: list[LedgerLine]) -> Checked:
    seen = set[tuple[str, int]]()
    checked, sure, changed = Checked(), Counter[str](), Counter[str]()
    found: dict[tuple[Source, str], Correction] = {}
    changes: list[tuple[LedgerLine, Correction]] = []
    for line in lines:
        if line.checked:
            carried = Correction(line.text, corners_of(line), line.read, line.doubt, not line.doubt)
            found[source_of(line), line.corners] = carried
    for line, row, column in located(rows, lines):
        seen.add((row.where, column))
        cell = row.cells.get(column, Typed(None))
        correction = correction_of(line, cell)
        if not line.doubt and NUMBER.fullmatch(line.text):
            sure[line.column] += 1
            changed[line.column] += bool(correction)
        if correction and line.corners:
            changes.append((line, correction))
        elif correction and not cell.is_formula:
            checked.strays.append(f"{row.where}: {correction.text!r}")
    given: dict[tuple[Source, str], Correction] = {}
    for line, correction in changes:
        if FEWEST_SHIFTED <= changed[line.column] > sure[line.column] / 2:
            correction = replace(correction, doubt=SHIFTED)
        first = given.setdefault(place := (source_of(line), line.corners), correction)
        given[place] = first if first.text == correction.text else replace(first, doubt=TWO_VALUES)
    for (source, _), correction in (found | given).items():
        checked.pages.setdefault(source, []).append(correction)
    for row in rows:
        extra = (
            text_of(c.value)
            for n, c in row.cells.items()
            if (row.where, n) not in seen and not c.is_listed
        )
        checked.strays += [f"{row.where}: {text!r}" for text in extra if text]
    return checked


def located(rows: list[TypedRow], lines: list[LedgerLine]) -> list[Located]:
    """A spreadsheet moves a bookmark with its column, but a script may leave it behind.

    So the headings decide instead, if more cells are then as they were read.
    """
    by_place, known = defaultdict(list), {line.heading for line in lines}
    for row in rows:
        by_place[row.file, row.page, row.place].append(row)
    by_bookmark, by_heading = list[Located](), list[Located]()
    for line in lines:
        for row in by_place[line.file.strip(), line.page, line.row] if line.column else ():
            headed = column_of(line, row.headings, known)
            marked = row.bookmarks.get(line.column) if row.bookmarks else headed
            for found, column in (by_bookmark, marked), (by_heading, headed):
                found += [] if column is None else [(line, row, column)]

    def unchanged(found: list[Located]) -> int:
        cells = ((line, row.cells.get(column, Typed(None))) for line, row, column in found)
        return sum(text_of(cell.value) in (line.text, line.value) for line, cell in cells)

    return max(by_bookmark, by_heading, key=unchanged)


def source_of(line: LedgerLine) -> Source:
    digest, _, page = line.digest.partition(" ")
    return Source(line.file, int(page or line.page), digest)


def corners_of(line: LedgerLine) -> tuple[tuple[int, int], ...]:
    numbers = list(map(int, line.corners.split()))
    return tuple(zip(numbers[::2], numbers[1::2], strict=True))


def column_of(line: LedgerLine, headings: list[str], known: set[str]) -> int | None:
    """By its heading, as columns may have been put in or taken out. None if it has gone."""
    column = int(line.column) - 1
    if line.heading in headings and line.heading:
        return headings.index(line.heading)
    is_renamed = column < len(headings) and headings[column] not in known | {""}
    return column if is_renamed or not line.heading else None


def correction_of(line: LedgerLine, cell: Typed) -> Correction | None:
    if cell.value is GONE:
        return None
    text = text_of(cell.value)
    own = Correction(text, corners_of(line), line.read if line.checked else line.text)
    if isinstance(cell.value, datetime.date | datetime.timedelta):
        return replace(own, text=line.text, doubt=MADE_A_DATE)
    if cell.is_formula and cell.value is None:
        return replace(own, text=line.text, doubt=NOT_WORKED_OUT)
    if text not in (line.text, line.value):
        is_cut = type(cell.value) is int and re.fullmatch(r"0\d+", str(line.value))
        return replace(own, is_kept=cell.is_confirmed, doubt=LOST_ZEROS if is_cut else "")
    return replace(own, text=line.text, is_kept=True) if cell.is_confirmed else None


def presumed(rows: Iterable[TypedRow]) -> Checked:
    """A workbook of 0.3.0 does not say what was read, so any of its values may have been typed."""
    checked = Checked()
    for row in rows:
        is_form = "failed checks" in typed.own_columns(row.headings)
        cells = {c: cell for c, cell in row.cells.items() if cell.value is not GONE}
        texts = tuple(text_of(c.value) if c.value is not GONE else "" for c in row.cells.values())
        if texts and REMARK.match(texts[0]):
            continue
        for index, (column, text) in enumerate(zip(row.cells, texts, strict=True)):
            if column not in cells or (text in ("", NOT_A_NUMBER) and not cells[column].is_listed):
                continue
            is_date = isinstance(cells[column].value, datetime.date | datetime.timedelta)
            if is_date or not row.page.isdecimal() or (is_form and column >= len(row.headings)):
                checked.strays.append(f"{row.where}: {text!r}")
                continue
            own = Correction(text, doubt=PRESUMED, row=texts, column=index)
            if is_form:
                own = replace(own, field=(row.headings[column], int(row.place or 1) - 1))
            checked.pages.setdefault(Source(row.file, int(row.page)), []).append(own)
    return checked
