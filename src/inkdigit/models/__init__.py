"""A network with its classes: using it, scoring it, and keeping it in a file."""

from inkdigit.models.evaluation import Evaluation
from inkdigit.models.file import load, save
from inkdigit.models.model import Model
from inkdigit.models.record import TrainingRecord

__all__ = ["Evaluation", "Model", "TrainingRecord", "load", "save"]
