"""The user's small spreadsheets: a list of choices, and the labels of crops. Cells stay text."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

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
NAME_HEADING = re.compile(
    r"((first|last|full|given|family|sur|fore|vor|nach|student|pupil)[ _]?)?names?|(pré)?nom",
    re.IGNORECASE,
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
        header, body = squared(*header_and_body(read_rows(path)))
        column = column_headed(heading, header) if heading else column_of_ids(header, body)
        # A row with no id is a footer, or someone who has none yet.
        choices = [row[1][column] and number_in(row, column) for row in body]
        return roster_of(choices, [column], header, body, path)


def read_names(path: Path, heading: str | None = None) -> Roster:
    """One name a line, or a table. A first and a last name may have a column each."""

    def name_columns(cells: list[str]) -> list[int]:
        if heading:
            return [i for i, cell in enumerate(cells) if cell.casefold() == heading.casefold()]
        return [i for i, cell in enumerate(cells) if NAME_HEADING.fullmatch(cell)]

    with naming(path):
        rows = read_rows(path)
        start = next((i + 1 for i, (_, cells) in enumerate(rows) if name_columns(cells)), 0)
        require(start or not heading, f"has no column {heading!r}")
        require(rows[start:], "holds no names")
        header, body = squared(rows[start - 1][1] if start else [], rows[start:])
        worded = [i for i, cell in enumerate(body[0][1]) if any(map(str.isalpha, cell))]
        require(start or len(worded) == 1, "head the column of names with 'name'")
        columns = name_columns(header) or worded
        names = [" ".join(cells[i] for i in columns).strip() for _, cells in body]
        return roster_of(names, columns, header, body, path)


def squared(header: list[str], body: list[Row]) -> tuple[list[str], list[Row]]:
    """With all rows of one length. An extra cell would put the rest under the wrong headings."""
    lengths = [max(i + 1 for i, cell in enumerate(cells) if cell) for _, cells in body]
    usual = median_low(len(cells) for _, cells in body)
    width = len(header) if len(header) > 1 else max(usual, len(header))
    for (line, _), length in zip(body, lengths, strict=True):
        require(
            length <= width,
            f'line {line} has {length} cells, not {width}; put a name in quotes, as "Smith, Ann"',
        )
    padding = [""] * width
    return (header + padding)[:width], [(line, (cells + padding)[:width]) for line, cells in body]


def roster_of(
    choices: list[str], columns: list[int], header: list[str], body: list[Row], path: Path
) -> Roster:
    others = [i for i in range(len(header)) if i not in columns and any(c[i] for _, c in body)]
    rows: dict[str, tuple[str, ...]] = {}
    for choice, (_, cells) in zip(choices, body, strict=True):
        if choice:
            details = tuple(cells[i] for i in others)
            known = zip(rows.get(choice, details), details, strict=True)
            rows[choice] = tuple(a if a == b else f"{a} or {b}" for a, b in known)
    return Roster(tuple(header[i] or f"column {i + 1}" for i in others), rows, path)


def header_and_body(rows: list[Row]) -> tuple[list[str], list[Row]]:
    numbered = [any(map(NUMBER.fullmatch, cells)) for _, cells in rows]
    require(any(numbered), 'holds no numbers; for a list of names, add kind = "words"')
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
    # What is the same for everyone, as the id of their class is, tells nobody apart.
    varied = {i: cells for i, cells in columns.items() if len({*cells} - {""}) > 1}
    columns = (
        varied if any(NUMBER.fullmatch(c) for own in varied.values() for c in own) else columns
    )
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
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1]
    return cell[1:] if cell.startswith("'") and NUMBER.fullmatch(cell[1:]) else cell
