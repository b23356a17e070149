"""What a user may change about an experiment, and how they may watch it."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from math import inf
from typing import Any

from inkdigit.data import Dataset
from inkdigit.errors import require
from inkdigit.models import Model
from inkdigit.training import Changes, Observer

FLAGS = {"lambda_": "lambda", "batch_size": "batch", "patience": "early-stopping"}


@dataclass(frozen=True)
class Options:
    """None leaves a thing as the original had it."""

    changes: Changes = field(default_factory=Changes)
    data: Dataset | None = None
    train_examples: int | None = None
    holdout_examples: int | None = None
    test_examples: int | None = None
    lambda_: float | None = None  # L2 as the course counts it: l2 = lambda / examples
    spread: float | None = None  # a Gaussian start's deviation, or a uniform one's limit
    _: KW_ONLY  # an experiment takes those below only if it says so
    weights: Model | None = None  # already trained
    threshold: float | None = None  # of a stopping rule
    image: tuple[str, int] | None = None  # to show: a class, and a number within it from 1
    seeds: int | None = None  # runs to average
    rungs: tuple[str, ...] | None = None  # the steps of a ladder to run

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, int | float) and name != "lambda_":
                require(0 < value < inf, f"{flag(name)} must be above 0, not {value}")
        require(0 <= (self.lambda_ or 0) < inf, f"--lambda must be 0 or more, not {self.lambda_}")
        for pair in {"lambda_", "l2"}, {"holdout_examples", "holdout"}:
            require(
                not pair <= self.given, f"give {' or '.join(sorted(map(flag, pair)))}, not both"
            )

    @property
    def given(self) -> set[str]:
        """The names of the options and changes that are set."""
        values = vars(self) | vars(self.changes)
        return {name for name, value in values.items() if value is not None} - {"changes"}

    def without(self, names: Collection[str]) -> "Options":
        def unset(thing: Any) -> Any:
            return replace(thing, **{name: None for name in names if name in vars(thing)})

        return replace(unset(self), changes=unset(self.changes))


OPT_IN = {part.name for part in fields(Options) if part.kw_only}


def flag(name: str) -> str:
    return f"--{FLAGS.get(name, name).replace('_', '-')}"


class StageObserver(Observer):
    """An experiment may train several networks. Progress and epochs start anew with each."""

    def on_stage(self, title: str) -> None:
        """Another network is about to be trained."""

    def on_data(self, dataset: Dataset) -> None:
        """It will learn these classes from `train`, and will not learn from `test`."""
