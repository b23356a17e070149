"""How a reading is stored in a workbook's cell."""

import re

from inkdigit.reading import Cell, Number
from inkdigit.reading.quantities import values_of

MAX_DIGITS = 11  # a longer number is an id, which Excel would shorten to 1.23457E+11
MAX_PADDED = 3  # digits; a longer number with a zero in front is an id too
PARTS = re.compile(r"(?P<sign>[-+]?)(?P<whole>\d*)([.,](?P<decimals>\d+))?", re.ASCII)


def stored(text: str, known: float | str | None = None) -> tuple[float | str, str]:
    """A value and its number format. It is a number only if nothing is lost or guessed.

    `known` is the value, if a rule has given it.
    """
    values, parts = values_of(text), PARTS.fullmatch(text)
    whole = parts["whole"] if parts else ""
    is_padded = len(whole) > 1 and whole.startswith("0")
    if known is None and len(values) == 1 and not (is_padded and len(whole) > MAX_PADDED):
        known = values[0]
    if known is None or isinstance(known, str) or sum(map(str.isdigit, text)) > MAX_DIGITS:
        return text, "@" if isinstance(known, str) or any(map(str.isdigit, text)) else "General"
    zeros = "0" * len(whole) if is_padded else "0"
    if parts and parts["decimals"] and known == values[-1]:
        # The #s let a correction show more decimals than the reading had.
        return known, f"{zeros}.{'0' * len(parts['decimals'])}####"
    return known, zeros if is_padded else "General"


def stored_cell(cell: Number) -> tuple[float | str, str]:
    value, shown = stored(cell.text, cell.value if isinstance(cell, Cell) else None)
    if not cell.sure and not shown.strip("0"):  # or 07, corrected to 7.5, would show as 08
        return value, f"[={value:.0f}]{shown};General"
    return value, shown
