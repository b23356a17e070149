"""Data sets in."""

from inkdigit.data.dataset import Dataset, Examples
from inkdigit.data.formats.matlab import mat_arrays
from inkdigit.data.images.fitting import fit
from inkdigit.data.images.spec import InputSpec
from inkdigit.data.loading import load, mnist
from inkdigit.data.options import ReadOptions

__all__ = ["Dataset", "Examples", "InputSpec", "ReadOptions", "fit", "load", "mat_arrays", "mnist"]
