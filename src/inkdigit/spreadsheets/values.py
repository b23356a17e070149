"""How a reading is shown in a workbook's cell."""

import re

from inkdigit.reading import Number
from inkdigit.reading.quantities import PARTS, values_of


def format_of(cell: Number) -> str:
    """A number format that shows the zeros that were written."""
    value, parts = cell.stored, PARTS.fullmatch(cell.text)
    if isinstance(value, str):
        return "@" if re.search(r"\d", value) else "General"
    whole = parts["whole"] if parts else ""
    zeros = "0" * len(whole) if whole.startswith("0") else "0"
    if parts and parts["decimals"] and value == values_of(cell.text)[-1]:
        # The #s let a correction show more decimals than the reading had.
        return f"{zeros}.{'0' * len(parts['decimals'])}####"
    return zeros if len(zeros) > 1 and cell.sure else "General"  # or 07, made 7.5, would show 08
