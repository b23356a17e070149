"""Text and CSV files, as people and their spreadsheets save them."""

import csv
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isfinite
from pathlib import Path
from typing import IO

from inkdigit.errors import InkdigitError, parsing, require

Line = tuple[int, str]  # its number, and its text

# What spreadsheets save text in: Unicode, or one of Windows' code pages for Europe.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", *(f"cp125{n}" for n in (0, 1, 2, 3, 4, 7))]
# Added to the detector's confidence. A few names say little, and Windows-1252 is the commonest.
PRIORS = {"cp1252": 0.03}
MAX_BYTES = 16 * 2**20  # of a file that is read whole
SEPARATORS = ("\t", ";", "|", ",")  # the later ones also stand inside cells
SAMPLE_LINES = 60  # from which the separator and the header are told
BYTES_AT_ONCE = 2**18  # that are decoded; the usual 8 KiB is slow for rows of pixels
MAX_LINE = 2**24  # characters
MAX_BLANK_LINES = 2_000_000
OPEN_QUOTE = re.compile(r'(^|[,;|\t])"[^"]*$')
NON_ASCII_WORD = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")
ACCENTED_WORD = re.compile(rb"(?![A-Za-z]{3})[A-Za-z\x80-\xff]{3}")
HAS_CONTENT = re.compile(r'[^\s,;|"]')


@contextmanager
def decoded(file: IO[bytes]) -> Iterator[IO[str]]:
    """A data file, which may be too large to hold as text."""
    try:
        with io.TextIOWrapper(file, "utf-8-sig") as text:
            text._CHUNK_SIZE = BYTES_AT_ONCE  # type: ignore[attr-defined]
            yield text
    except UnicodeDecodeError:
        raise InkdigitError("is not UTF-8 text; save it as CSV UTF-8") from None


def read_text(path: Path) -> str:
    """A list or a form's file. A code page can only be guessed, so the user is told of it."""
    from chardet import detect_all

    require(path.stat().st_size <= MAX_BYTES, f"is over the limit of {MAX_BYTES // 2**20} MiB")
    content = path.read_bytes()
    guesses = detect_all(
        telling_part(content),
        ignore_threshold=True,
        max_bytes=MAX_BYTES,
        include_encodings=ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )
    best = max(guesses, key=lambda each: each["confidence"] + PRIORS.get(each["encoding"] or "", 0))
    with parsing(path):
        if not (encoding := best["encoding"]) or "\0" in (text := content.decode(encoding)):
            raise InkdigitError("is not text; save it as CSV UTF-8")
    if encoding.startswith("cp") and (word := NON_ASCII_WORD.search(text)):
        warnings.warn(
            f"{path} is not UTF-8, so its letters were guessed, as in {word[0]!r}. "
            "If they are wrong, save it as CSV UTF-8.",
            stacklevel=2,
        )
    return text


def telling_part(content: bytes) -> bytes:
    """The lines with words beyond ASCII, if any. English around them would outweigh them."""
    lines = [line for line in content.splitlines() if not line.isascii()]
    words = b"\n".join(filter(ACCENTED_WORD.search, lines)).lower()
    return words if words and b"\0" not in content else content  # UTF-16 cannot be cut so


def filled_lines(text: IO[str], empty: list[int]) -> Iterator[Line]:
    """The lines that hold anything. `empty` gains the numbers of those with only empty cells."""
    number = blank = 0
    while line := text.readline(MAX_LINE):
        first = number = number + 1
        while '"' in line and line.count('"') % 2 and OPEN_QUOTE.search(line):
            more, number = text.readline(MAX_LINE), number + 1
            require(more and number - first < 100, f"line {first}: a quotation mark is not closed")
            line = line.replace("\n", " ") + more
        if len(line) >= MAX_LINE or blank > MAX_BLANK_LINES:
            raise InkdigitError(f"line {first} is too long, or follows too many blank lines")
        if HAS_CONTENT.search(line):
            yield first, line
        else:
            blank += 1
            empty += [first] if line.strip(" \r\n") else []


def split_line(line: str, separator: str) -> list[str]:
    line = line.strip().replace("\t", " ") if separator == " " else line
    return [c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def is_numeric(cell: str) -> bool:
    """With a decimal point or a decimal comma."""
    try:
        return isfinite(float(cell.replace(",", ".")))
    except ValueError:
        return False


def separator_of(lines: Sequence[str], separators: Sequence[str] = SEPARATORS) -> str:
    """The first that parts numbers from the rest in most lines, or else that most lines have."""
    if declared := re.fullmatch(r"sep=(.)\n?", lines[0]):
        return declared[1]
    lines, parted, numbered = lines[:SAMPLE_LINES], {}, {}
    for separator in separators:
        try:
            rows = [row for line in lines if len(row := split_line(line, separator)) > 1]
        except csv.Error:  # a wrong separator can leave a cell too long to handle
            continue
        parted[separator] = len(rows)
        numbered[separator] = sum(any(map(is_numeric, row)) for row in rows)
    enough = max(len(lines) / 4, *(count / 2 for count in numbered.values()), 0)  # titles are few
    found = [separator for separator, count in numbered.items() if count >= enough]
    found += [s for s, count in parted.items() if 2 * count >= len(lines) and s != " "]
    return found[0] if found else ","
