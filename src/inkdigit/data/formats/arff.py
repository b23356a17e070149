"""ARFF, the format of Weka and OpenML, with dense or sparse rows."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import IO

from inkdigit.data.formats.delimited import blocks, parse, tidied
from inkdigit.data.formats.table import DataTable
from inkdigit.errors import InkdigitError, require
from inkdigit.files.text import Line, filled_lines

LONGEST_COMMENT = 2**17  # bytes before the header
ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)


def is_arff(file: IO[bytes]) -> bool:
    start = file.read(LONGEST_COMMENT)
    file.seek(0)
    lines = (line.strip() for line in start.removeprefix(BOM_UTF8).splitlines())
    return next((x for x in lines if x and x[:1] != b"%"), b"").lower().startswith(b"@relation")


def read_arff(text: IO[str]) -> DataTable:
    lines = ((n, line.strip()) for n, line in filled_lines(text, []) if line.lstrip()[0] != "%")
    names, zeros, nominal = [], list[str](), []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := ATTRIBUTE.fullmatch(line):
            names.append(match[1] or match[2] or match[3])
            is_nominal = match[4].startswith("{")
            nominal += [len(zeros)] if is_nominal else []
            zeros.append(values_in(match[4].strip("{}"))[0] if is_nominal else "0")
    require(names, "starts as an ARFF file does, but declares no @attribute")
    table = tidied(parse(blocks(as_csv(lines, zeros)), ",", len(names), tuple(names)))
    # Weka takes the last attribute for the class; a lone nominal one is the class wherever it is.
    if len(nominal) == 1 or len(names) - 1 in nominal:
        table.label = table.find(names[nominal[-1]])
    return table


def as_csv(lines: Iterator[Line], zeros: list[str]) -> Iterator[Line]:
    """`zeros` is what each attribute is where a sparse row leaves it out."""
    for number, line in lines:
        if line.startswith("{"):
            row = zeros.copy()
            for index, value in re.findall(r"(\d+)\s+('.*?'|\".*?\"|[^,}]+)", line):
                if int(index) >= len(row):
                    raise InkdigitError(f"line {number}: there is no attribute {index}")
                row[int(index)] = value.strip().strip("'\"")
        elif "'" in line:
            row = values_in(line)
        else:
            yield number, f"{line}\n"
            continue
        yield number, ",".join('"{}"'.format(value.replace('"', '""')) for value in row) + "\n"


def values_in(line: str) -> list[str]:
    (row,) = csv.reader([line], quotechar="'", escapechar="\\", skipinitialspace=True)
    return [value.strip().strip('"') for value in row] or [""]
