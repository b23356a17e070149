"""The keys of a form's fields, as `--column` gives them for the columns of a plain table."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from inkdigit.errors import InkdigitError, naming, require
from inkdigit.reading.decision.constraints import KEYS, Rule, check_keys

EXAMPLE = '''"2: min=0, max=10, step=0.5" or "1: choices='class.csv'"'''


@dataclass(frozen=True)
class Column(Rule):
    name: str = ""  # its heading, by which checks know it too


def names_of(columns: Mapping[int, Rule]) -> dict[int, str]:
    return {n: each.name for n, each in columns.items() if isinstance(each, Column) and each.name}


def parse_columns(
    options: Iterable[str], lists: Mapping[str, Path] | None = None
) -> dict[int, Rule]:
    """Each is a column's number, a colon, and the keys of a form's field, parted by commas.

    If `lists` are given, no other file may be named.
    """
    columns: dict[int, Rule] = {}
    for option in options:
        with naming(f"--column {option!r}"):
            number, _, text = option.partition(":")
            require(re.fullmatch(r"\s*[1-9]\d{0,3}\s*", number), f"must be like {EXAMPLE}")
            require(int(number) not in columns, "that column has its rules already")
            try:
                keys = tomllib.loads(f"keys = {{{text}}}")["keys"]
            except (tomllib.TOMLDecodeError, RecursionError):
                raise InkdigitError(f"must be like {EXAMPLE}") from None
            check_keys(keys, (*KEYS, "name"))
            name = keys.pop("name", "")
            require(isinstance(name, str), "name must be in quotes")
            require(name not in names_of(columns).values(), "another column has that name")
            if lists is not None and isinstance(file := keys.get("choices"), str):
                require(file in lists, f"{file} is not the list that was chosen")
                keys["choices"] = str(lists[file])
            rule = Rule.of(keys)
            own = {each.name: getattr(rule, each.name) for each in fields(rule)}
            columns[int(number)] = Column(**own, name=name)
    return columns
