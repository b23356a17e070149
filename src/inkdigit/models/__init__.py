"""A trained model: making one, using it, and keeping it in a file."""

from inkdigit.models.evaluation import Evaluation
from inkdigit.models.file import load, save
from inkdigit.models.model import Model, train

__all__ = ["Evaluation", "Model", "load", "save", "train"]
