"""The second stage: from a sheet to cells. A table's are found, and a form's are known."""

from inkdigit.reading.layout.grid import Grid
from inkdigit.reading.layout.regions import Layout, Region, Segment, lay_out, layout_of

__all__ = ["Grid", "Layout", "Region", "Segment", "lay_out", "layout_of"]
