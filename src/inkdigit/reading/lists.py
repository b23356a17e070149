"""The user's small spreadsheets: a list of choices, and the labels of crops. Cells stay text."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from inkdigit.errors import InkdigitError, naming, parsing, require
from inkdigit.files.text import filled_lines, read_text, separator_of, split_line
from inkdigit.reading.quantities import NUMBER

Row = tuple[int, list[str]]  # its line number, and its cells

# The words that head a column of ids, the plainest first.
ID_WORDS = (
    {"id", "ids", "choice", "choices", "studentid"},
    {"roll", "code", "reg", "registration", "matric", "admission", "candidate"},
    {"number", "no", "nr", "num", "nummer", "numéro"},
)


@dataclass(frozen=True)
class Roster:
    """A list of choices, each with what the list's other columns say of it."""

    headings: tuple[str, ...]
    rows: dict[str, tuple[str, ...]]
    path: Path | None = field(default=None, repr=False, compare=False)


def read_choices(path: Path) -> list[str]:
    return list(read_roster(path).rows)


def read_roster(path: Path, heading: str | None = None) -> Roster:
    """One number a line, or a table. Its choices are under `heading`, or else under "id"."""
    with naming(path):
        header, body = header_and_body(read_rows(path))
        width = max(len(cells) for _, cells in body)
        header = (header + [""] * width)[:width]
        body = [(line, cells + [""] * (width - len(cells))) for line, cells in body]
        column = column_headed(heading, header) if heading else column_of_ids(header, body)
        others = [i for i in range(width) if i != column and any(row[i] for _, row in body)]
        rows: dict[str, tuple[str, ...]] = {}
        for line, cells in body:
            if cells[column]:  # a footer, or someone who has no id yet
                choice, details = number_in((line, cells), column), tuple(cells[i] for i in others)
                known = zip(rows.get(choice, details), details, strict=True)
                rows[choice] = tuple(a if a == b else f"{a} or {b}" for a, b in known)
        return Roster(tuple(header[i] or f"column {i + 1}" for i in others), rows, path)


def header_and_body(rows: list[Row]) -> tuple[list[str], list[Row]]:
    numbered = [any(map(NUMBER.fullmatch, cells)) for _, cells in rows]
    require(any(numbered), "holds no numbers")
    # A title may hold a year, so a header counts for more than the first number does.
    headed = [i + 1 for i, (_, cells) in enumerate(rows[:-1]) if any(map(id_rank, cells))]
    headed = [i for i in headed if any(numbered[i : i + 2]) and not numbered[i - 1]]
    headed.sort(key=lambda i: not numbered[i])
    start = headed[0] if headed else numbered.index(True)
    return rows[start - 1][1] if start else [], rows[start:]


def column_headed(heading: str, header: list[str]) -> int:
    folded = [each.casefold() for each in header]
    require(heading.casefold() in folded, f"has no column {heading!r}, only {', '.join(header)}")
    return folded.index(heading.casefold())


def column_of_ids(header: list[str], body: list[Row]) -> int:
    """Never a guess: a heading must single it out, unless no other column could be it."""
    columns = dict(enumerate(zip(*(cells for _, cells in body), strict=True)))
    headed = [i for i in columns if id_rank(header[i]) == len(ID_WORDS)]
    numeric = [i for i, cells in columns.items() if any(map(NUMBER.fullmatch, cells))]
    found = headed or [i for i in numeric if not counts_rows(columns[i])] or numeric
    if len(found) > 1:
        found = [i for i in found if len(set(columns[i])) == len(body)] or found
    plain = [i for i in found if id_rank(header[i]) > 1 or header[i].lower() in ID_WORDS[-1]]
    found = plain if len(found) > 1 and plain else found
    is_clear = len(found) == 1 and (len(numeric) < 2 or id_rank(header[found[0]]))
    require(
        is_clear, f"line {body[0][0]} has several numbers; head the column of choices with 'id'"
    )
    return found[0]


def counts_rows(cells: tuple[str, ...]) -> bool:
    return all(cell.rstrip(".") == str(number) for number, cell in enumerate(cells, 1))


def id_rank(heading: str) -> int:
    """How plainly a heading says that its column holds ids, from 0 for not at all."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    return next((len(ID_WORDS) - i for i, each in enumerate(ID_WORDS) if each & {*words}), 0)


def read_labels(path: Path) -> list[tuple[Path, str]]:
    """Each picture's path and number, from the columns "file" and "text". "" is no number."""
    with naming(path):
        rows = read_rows(path)
        headings = [[cell.lower() for cell in cells] for _, cells in rows]
        start = next((i for i, row in enumerate(headings) if {"file", "text"} <= {*row}), None)
        if start is None:
            raise InkdigitError("needs a header row with the columns file and text")
        file, text = headings[start].index("file"), headings[start].index("text")
        labels = []
        for line, cells in rows[start + 1 :]:
            require(
                not any(cells[len(headings[start]) :]),
                f"line {line} has more cells than the header; put a decimal comma in quotes",
            )
            name, number = (cells[i] if i < len(cells) else "" for i in (file, text))
            picture = path.parent / name.replace("\\", "/")
            require(picture.is_file(), f"line {line}: there is no picture named {name!r}")
            labels.append((picture, number and number_in((line, cells), text)))
        return labels


def number_in(row: Row, column: int) -> str:
    line, cells = row
    cell = cells[column] if column < len(cells) else ""
    cell = re.sub(r"(?<=\d) ?½|(?<=\d) 1/2$", "½", cell.replace("·", ".")).strip("%$€£° ") or cell
    hint = "; format the column as text before saving" if "E+" in cell.upper() else ""
    require(NUMBER.fullmatch(cell), f"line {line}: {cell!r} is not a plain number{hint}")
    return cell


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty. The comma of a lone 7,5 is a decimal one."""
    lines = list(filled_lines(io.StringIO(read_text(path), newline=None), []))
    require(lines, "is empty")
    separator = separator_of([line for _, line in lines])
    parted = [line.strip() for _, line in lines if "," in line.rstrip(",\n")]
    if separator == "," and parted and all(re.fullmatch(r"[-+]?\d*,\d\d?", x) for x in parted):
        separator = ";"
    with parsing(path):
        rows = [(number, [*map(plain, split_line(line, separator))]) for number, line in lines]
    return [(number, row) for number, row in rows if any(row)]


def plain(cell: str) -> str:
    """Without the ' or ="..." that keeps a spreadsheet from dropping leading zeros."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell.removeprefix("'")
