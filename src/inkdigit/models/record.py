"""What a model file tells of how the model was trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from inkdigit.data import InputSpec
from inkdigit.data.dataset import Origin
from inkdigit.nn import Shape

Description = dict[str, Any]  # plain JSON values, as `describe` gives them


class Score(NamedTuple):
    loss: float  # the mean, without the L2 penalty
    accuracy: float


# Scores by name: "train" (averaged while the weights moved), "holdout", and any set being watched.
Epoch = dict[str, Score]


class Curves(NamedTuple):
    epochs: list[Epoch]
    best_epoch: int | None
    fine_losses: list[float]  # evenly spaced over the run; empty unless it was short

    @staticmethod
    def restored(stored: Any) -> "Curves | None":
        """None if they are missing or damaged, as a model is of use without them."""
        try:
            epochs, best, fine = Curves(**stored)
            scores = [{name: Score(*map(float, e[name])) for name in epochs[0]} for e in epochs]
            return Curves(scores, best and int(best), [*map(float, fine)]) if scores[0] else None
        except (LookupError, TypeError, ValueError):
            return None


class EstimatorState(NamedTuple):
    """What `Classifier.load` needs besides the network."""

    parameters: Description
    pixel_range: tuple[float, float] = (0, 255)
    dtype: str = "float64"


@dataclass(frozen=True)
class TrainingRecord:
    """Settings stay as descriptions, since they may name an optimiser of the user's own."""

    settings: Description = field(default_factory=dict)
    inputs: InputSpec | None = None
    curves: Curves | None = None
    estimator: EstimatorState | None = None
    fine_tuning: Description | None = None  # the settings of that second run
    origin: Origin | None = None  # of the examples that it learned from

    def stored(self) -> Description:
        parts = {
            "inputs": self.inputs and self.inputs.stored(),
            "curves": self.curves and self.curves._asdict(),
            "estimator": self.estimator and self.estimator._asdict(),
            "fine_tuning": self.fine_tuning,
            "origin": self.origin and self.origin._asdict(),
        }
        return self.settings | {key: part for key, part in parts.items() if part}

    @classmethod
    def restored(cls, shape: Shape, stored: Mapping[str, Any]) -> "TrainingRecord":
        settings = {**stored}
        keys = "inputs", "curves", "estimator", "fine_tuning", "origin"
        inputs, curves, estimator, fine_tuning, origin = (settings.pop(key, None) for key in keys)
        return cls(
            settings,
            None if inputs is None else InputSpec.restored(shape, inputs),
            Curves.restored(curves),
            None if estimator is None else EstimatorState(**estimator),
            fine_tuning,
            None if origin is None else Origin(**origin),
        )
