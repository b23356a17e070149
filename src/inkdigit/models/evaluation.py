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
    is_training_data: bool = False  # whether the model is known to have learned from this file
    held_out: Array | None = field(default=None, repr=False)  # then, the rows that it was not shown

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.labels).mean())

    @property
    def held_out_accuracy(self) -> float | None:
        if self.held_out is None:
            return None
        return float((self.predictions == self.labels)[self.held_out].mean())

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the accuracy must know."""
        if not self.is_training_data:
            return ()
        if self.held_out is None:
            return ("The model was trained on this data, so the accuracy flatters it.",)
        count, unseen = len(self.labels), len(self.held_out)
        return (
            f"The model was trained on {count - unseen:,} of these {count:,} examples, so the "
            f"accuracy flatters it. On the other {unseen:,} it is {self.held_out_accuracy:.2%}.",
        )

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
    def recall(self) -> dict[Label, float]:
        """For each class that has examples, the share of them that were given it."""
        return self._accuracy_by(self.labels)

    @property
    def precision(self) -> dict[Label, float]:
        """For each class that was ever given, the share of those answers that were right."""
        return self._accuracy_by(self.predictions)

    per_class = recall

    def class_scores(self) -> dict[Label, tuple[str, str]]:
        """Precision and recall as text, for each class that has either."""
        measures = self.precision, self.recall
        scores = {c: [f"{m[c]:.2%}" if c in m else "-" for m in measures] for c in self.classes}
        return {label: (p, r) for label, (p, r) in scores.items() if {p, r} != {"-"}}

    def _accuracy_by(self, groups: Array) -> dict[Label, float]:
        is_class, is_right = groups >= 0, self.predictions == self.labels
        totals = np.bincount(groups[is_class], minlength=len(self.classes))
        hits = np.bincount(groups[is_class], is_right[is_class], len(self.classes))
        rows = zip(self.classes, hits, totals, strict=True)
        return {label: float(right / total) for label, right, total in rows if total}

    def predicted_label(self, row: int) -> Label:
        """The prediction for one example, by name."""
        return self.classes[self.predictions[row]] if self.predictions[row] >= 0 else "blank"

    def summary(self) -> dict[str, Any]:
        return {
            "accuracy": self.accuracy,
            "examples": len(self.labels),
            "classes": self.classes,
            "per_class": self.per_class,
            "precision": self.precision,
            "recall": self.recall,
            "held_out_accuracy": self.held_out_accuracy,
            "confusion": self.confusion.tolist() if self.has_confusion else None,
        }
