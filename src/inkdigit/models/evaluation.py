"""How a model did on labelled examples."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from inkdigit.data.dataset import Label
from inkdigit.display import Displayed
from inkdigit.nn import Array

MOST_CONFUSED = 1000  # classes; the confusion matrix grows with their square


@dataclass(frozen=True)
class Evaluation(Displayed):
    classes: tuple[Label, ...]
    labels: Array  # each example's true class, as an index into `classes`
    predictions: Array  # likewise, and -1 for a blank picture, which counts as a mistake
    confidences: Array  # the probability of each prediction
    inputs: Array | None = field(default=None, repr=False)  # as the network saw them

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.labels).mean())

    @property
    def has_confusion(self) -> bool:
        """Whether the confusion matrix is small enough to show."""
        return len(self.classes) <= MOST_CONFUSED

    @cached_property
    def confusion(self) -> Array:
        """Counts, with a row for each true class and a column for each predicted one."""
        counts = np.zeros((len(self.classes), len(self.classes)), int)
        np.add.at(counts, (self.labels, self.predictions), self.predictions >= 0)
        return counts

    def most_confused(self, count: int) -> "Evaluation":
        """Only the classes that are in the most mistakes, and the examples that stay among them."""
        pairs = np.column_stack([self.labels, self.predictions])
        mistaken = pairs[(self.labels != self.predictions) & (self.predictions >= 0)]
        mistakes = np.bincount(mistaken.ravel(), minlength=len(self.classes))
        kept = np.sort(np.argsort(-mistakes, kind="stable")[:count])
        rows = np.isin(pairs, kept).all(axis=1)
        labels, predictions = np.searchsorted(kept, pairs[rows]).T
        classes = tuple(self.classes[index] for index in kept)
        return Evaluation(classes, labels, predictions, self.confidences[rows])

    @property
    def per_class(self) -> dict[Label, float]:
        """The accuracy on each class that has examples."""
        totals = np.bincount(self.labels, minlength=len(self.classes))
        hits = np.bincount(self.labels, self.predictions == self.labels, len(self.classes))
        rows = zip(self.classes, hits, totals, strict=True)
        return {label: float(right / total) for label, right, total in rows if total}

    def said(self, row: int) -> Label:
        """The prediction for one example, by name."""
        return self.classes[self.predictions[row]] if self.predictions[row] >= 0 else "blank"

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "examples": len(self.labels),
            "classes": self.classes,
            "per_class": self.per_class,
            "confusion": self.confusion.tolist() if self.has_confusion else None,
        }
