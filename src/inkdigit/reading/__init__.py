"""Reads handwritten numbers from pictures."""

from inkdigit.files.pages import open_pages
from inkdigit.reading.decision import Rule
from inkdigit.reading.forms import Form
from inkdigit.reading.reader import Reader, read, read_pages
from inkdigit.reading.results import SURE, Box, Cell, Number, Page, Table

__all__ = [
    "SURE",
    "Box",
    "Cell",
    "Form",
    "Number",
    "Page",
    "Reader",
    "Rule",
    "Table",
    "open_pages",
    "read",
    "read_pages",
]
