"""The one form that every data set is read into."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.errors import require

Array = NDArray[Any]
Label = int | str


@dataclass(frozen=True)
class Examples:
    """Inputs, and for each the index of its class and how much it counts in training.

    Images are (examples, height, width, channels), with pixels from 0 to 255. Tables are
    (examples, features).
    """

    inputs: Array
    labels: Array | None = None
    weights: Array | None = None

    def __post_init__(self) -> None:
        for name, column in ("labels", self.labels), ("weights", self.weights):
            if column is not None:
                require(len(column) == len(self), f"{len(self)} inputs but {len(column)} {name}")

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, chosen: Array | slice) -> "Examples":
        columns = (None if c is None else c[chosen] for c in (self.labels, self.weights))
        return Examples(self.inputs[chosen], *columns)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one input."""
        return self.inputs.shape[1:]

    @property
    def answers(self) -> Array:
        """The labels, for a caller that cannot do without them."""
        require(self.labels is not None, "the data has no labels")
        return np.asarray(self.labels)

    def split(self, share: float, seed: int) -> tuple[Array, Array]:
        """Row numbers to keep, and a random `share` to hold out, spread over the classes."""
        shuffled = np.random.default_rng(seed).permutation(len(self))
        by_class = shuffled[np.argsort(self.answers[shuffled], kind="stable")]
        count = max(round(share * len(self)), 1)
        require(count < len(self), f"{len(self)} examples are too few to hold {share:.0%} out")
        held = np.sort(by_class[((np.arange(count) + 0.5) * len(self) / count).astype(int)])
        return np.delete(np.arange(len(self)), held), held


@dataclass(frozen=True)
class Dataset:
    """What one path holds. A file with no split of its own is all `train`."""

    name: str
    classes: tuple[Label, ...]
    train: Examples
    test: Examples | None = None

    @property
    def to_score(self) -> Examples:
        """The test split if there is one, else everything."""
        return self.train if self.test is None else self.test
