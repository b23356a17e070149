"""How a model did on labelled examples."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from inkdigit.data.dataset import Label
from inkdigit.nn import Array


@dataclass(frozen=True)
class Evaluation:
    classes: tuple[Label, ...]
    labels: Array  # each example's true class, as an index into `classes`
    probabilities: Array

    @cached_property
    def predictions(self) -> Array:
        return self.probabilities.argmax(axis=1)

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.labels).mean())

    @cached_property
    def confusion(self) -> Array:
        """Counts, with a row for each true class and a column for each predicted one."""
        counts = np.zeros((len(self.classes), len(self.classes)), int)
        np.add.at(counts, (self.labels, self.predictions), 1)
        return counts

    @property
    def per_class(self) -> dict[Label, float]:
        """The accuracy on each class that has examples."""
        rows = zip(self.classes, self.confusion.diagonal(), self.confusion.sum(axis=1), strict=True)
        return {label: float(right / total) for label, right, total in rows if total}

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "examples": len(self.labels),
            "classes": self.classes,
            "per_class": self.per_class,
            "confusion": self.confusion.tolist(),
        }
