"""Keeping users' text as text, in a terminal and in a spreadsheet."""

import re

PLAIN_NUMBER = re.compile(r"\s*[-+](\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")


def printable(value: object) -> str:
    """With control characters spelled out, so that they cannot steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def encodable(text: str) -> str:
    """With the bytes of a file name that are not text spelled out, and nothing else changed."""
    return text.encode(errors="backslashreplace").decode()


def storable(text: str) -> str:
    """With control characters, and bytes of a file name that are not text, spelled out."""
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", lambda m: printable(m[0]), text)


def inert(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which keeps it text."""
    text = str(value)
    starts_formula = len(text) > 1 and text.lstrip().startswith(tuple("=+-@"))
    return f"'{text}" if starts_formula and not PLAIN_NUMBER.fullmatch(text) else text
