"""The keys of a form's fields, as `--column` gives them for the columns of a plain table."""

import re
import tomllib
from collections.abc import Iterable

from inkdigit.errors import InkdigitError, naming, require
from inkdigit.reading.decision.constraints import Constraint

EXAMPLE = '''"2: min=0, max=10, step=0.5" or "1: choices='class.csv'"'''


def parse_columns(options: Iterable[str]) -> dict[int, Constraint]:
    """Each is a column's number, a colon, and the keys of a form's field, parted by commas."""
    columns: dict[int, Constraint] = {}
    for option in options:
        with naming(f"--column {option!r}"):
            number, _, keys = option.partition(":")
            require(re.fullmatch(r"\s*[1-9]\d{0,3}\s*", number), f"must be like {EXAMPLE}")
            require(int(number) not in columns, "that column has its rules already")
            try:
                columns[int(number)] = Constraint.of(tomllib.loads(f"keys = {{{keys}}}")["keys"])
            except (tomllib.TOMLDecodeError, RecursionError):
                raise InkdigitError(f"must be like {EXAMPLE}") from None
    return columns
