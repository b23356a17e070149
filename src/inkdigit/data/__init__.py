"""Data sets in."""

from inkdigit.data.dataset import Dataset, Examples
from inkdigit.data.fitting import fit
from inkdigit.data.form import Form
from inkdigit.data.loading import load, mnist
from inkdigit.data.matlab import mat_arrays
from inkdigit.data.options import ReadOptions

__all__ = ["Dataset", "Examples", "Form", "ReadOptions", "fit", "load", "mat_arrays", "mnist"]
