"""Reading a form's TOML, and saying what to type where it is not TOML."""

import re
import tomllib
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError
from inkdigit.files.text import read_text

QUOTED = re.compile(r""""[^"]*"|'[^']*'|#.*""")
SLIPS = {  # each is looked for outside quotes and comments
    "[\u2018\u2019\u201c-\u201e\u00ab\u00bb]": 'type straight quotes, as in "class.csv"',
    "\N{NO-BREAK SPACE}": "type its spaces again, as one is of a kind that web pages use",
    r"=\s*(True|TRUE|False|FALSE|[Yy]es|[Nn]o)\s*$": "type true or false, in small letters",
    r"=\s*-?\d+,\d+\s*$": "type a decimal point, as in 0.5",
    r"[=\[,]\s*-?\.\d": "type a zero before the point, as in 0.5",
    r"[=\[,]\s*0\d": 'put a number that starts with a zero in quotes, as in "007"',
    r"^\s*\[fields\.[^\]]*[^\w\].-][^\]]*\]": 'put it in quotes, as in [fields."first name"]',
    r"=\s*\[?\s*(?!true|false)[^\W\d]": 'put words in quotes, as in kind = "id"',
}
BACKSLASH = "write a path with / in place of \\, and put a pattern in single quotes, as in '\\d+'"


def read_keys(path: Path) -> dict[str, Any]:
    text = re.sub("\r\n?", "\n", read_text(path))
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        found = re.search(r"at line (\d+)", str(error))
        number = int(found[1]) if found else text.count("\n") + 1
        if cure := cure_for(text.split("\n")[number - 1]):
            raise InkdigitError(f"is not TOML at line {number}: {cure}") from None
        raise InkdigitError(f"is not a form file in TOML: {error}") from None


def cure_for(line: str) -> str:
    if any(quoted[0] == '"' and "\\" in quoted for quoted in QUOTED.findall(line)):
        return BACKSLASH
    bare = QUOTED.sub("", line)
    return next((cure for slip, cure in SLIPS.items() if re.search(slip, bare, re.ASCII)), "")
