"""The user's small spreadsheets: a list of choices, and the labels of crops. Cells stay text."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inkdigit.errors import InkdigitError, require
from inkdigit.reading.expectations import NUMBER

Row = tuple[int, list[str]]  # its line number, and its cells

MAX_BYTES = 16 * 2**20
SEPARATORS = "\t;|,"
ID_HEADINGS = {"id", "ids", "number", "no", "nr", "choice", "choices"}


def read_choices(path: Path) -> list[str]:
    """One number a line, or a table with one column of numbers, or one headed "id"."""
    with about(path):
        rows = read_rows(path)
        numbered = [any(map(NUMBER.fullmatch, cells)) for _, cells in rows]
        require(any(numbered), "holds no numbers")
        # A title may hold a year, so a header counts for more than the first number does.
        headed = [i + 1 for i, (_, cells) in enumerate(rows[:-1]) if any(map(is_id_heading, cells))]
        start = next(
            (i for i in headed if numbered[i] and not numbered[i - 1]), numbered.index(True)
        )
        header, body = rows[start - 1][1] if start else [], rows[start:]
        columns = [i for i, cell in enumerate(body[0][1]) if NUMBER.fullmatch(cell)]
        named = [i for i in columns if i < len(header) and is_id_heading(header[i])]
        named = [i for i in named if "id" in header[i].lower()] or named
        require(
            len(named or columns) == 1,
            f"line {body[0][0]} has several numbers; head the column of choices with 'id'",
        )
        (column,) = named or columns
        return [number_in(row, column) for row in body]


def is_id_heading(heading: str) -> bool:
    return not ID_HEADINGS.isdisjoint(heading.lower().replace("_", " ").strip(".").split())


def read_labels(path: Path) -> list[tuple[Path, str]]:
    """Each picture's path and number, from the columns "file" and "text". "" is no number."""
    with about(path):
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
    hint = "; format the column as text before saving" if "E+" in cell.upper() else ""
    require(NUMBER.fullmatch(cell), f"line {line}: {cell!r} is not a plain number{hint}")
    return cell


def read_rows(path: Path) -> list[Row]:
    """The rows that are not empty, split at the first separator that most of them have."""
    require(path.stat().st_size <= MAX_BYTES, f"is over the limit of {MAX_BYTES // 2**20} MiB")
    text = path.read_text(encoding="utf-8-sig")
    require(text.strip(), "is empty")
    filled = [line for line in text.splitlines() if line.strip()]
    separator = next((s for s in SEPARATORS if 2 * sum(s in x for x in filled) >= len(filled)), ",")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [(reader.line_num, [plain(cell) for cell in cells]) for cells in reader]
    return [(line, cells) for line, cells in rows if any(cells)]


def plain(cell: str) -> str:
    """Without the ' or ="..." that keeps a spreadsheet from dropping leading zeros."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell.removeprefix("'")


@contextmanager
def about(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InkdigitError(f"{path}: is not UTF-8 text; save it as CSV UTF-8") from None
    except OSError as error:
        raise InkdigitError(f"{path}: {error.strerror}") from error
    except (InkdigitError, csv.Error) as error:
        raise InkdigitError(f"{path}: {error}") from error
