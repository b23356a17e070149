"""Putting what is written into the rows and columns of tables, by their rules and by alignment."""

from inkdigit.reading.tables.grid import Grid
from inkdigit.reading.tables.structure import find_tables

__all__ = ["Grid", "find_tables"]
