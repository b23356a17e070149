"""What reading gives back."""

from inkdigit.reading.results.cells import (
    FLAGGED,
    MOST_OFFERED,
    NOT_A_NUMBER,
    SURE,
    UNCLEAR,
    Box,
    Cell,
    Corners,
    Number,
    is_number,
)
from inkdigit.reading.results.pages import Page, Verdict
from inkdigit.reading.results.tables import MAX_HEADERS, Table

__all__ = [
    "FLAGGED",
    "MAX_HEADERS",
    "MOST_OFFERED",
    "NOT_A_NUMBER",
    "SURE",
    "UNCLEAR",
    "Box",
    "Cell",
    "Corners",
    "Number",
    "Page",
    "Table",
    "Verdict",
    "is_number",
]
