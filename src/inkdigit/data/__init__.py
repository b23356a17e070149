"""Data sets in."""

from inkdigit.data.dataset import Dataset, Examples
from inkdigit.data.loading import load, mnist

__all__ = ["Dataset", "Examples", "load", "mnist"]
