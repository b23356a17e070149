"""The one form that every data set is read into."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from inkdigit.display import Displayed
from inkdigit.errors import require

Array = NDArray[Any]
Label = int | str

TEST_SHARE = 0.2
MOST_HELD_OUT = 10_000
LABELS_HINT = "if they are in a column, an array or another file, name it with --labels"


class Example(NamedTuple):
    input: Array
    label: int | None  # an index into the data set's classes


@dataclass(frozen=True)
class Examples(Displayed):
    """Inputs, and for each the index of its class and how much it counts in training.

    Images are (examples, height, width, channels), with pixels from 0 to 255. Tables are
    (examples, features).
    """

    inputs: Array
    labels: Array | None = None
    weights: Array | None = None
    # A data set gives its splits these, so that a split still means the same on its own.
    classes: tuple[Label, ...] = field(default=(), repr=False, kw_only=True)
    features: tuple[str, ...] = field(default=(), repr=False, kw_only=True)

    def __post_init__(self) -> None:
        for name, column in ("labels", self.labels), ("weights", self.weights):
            if column is not None:
                require(len(column) == len(self), f"{len(self)} inputs but {len(column)} {name}")

    @classmethod
    def of(cls, inputs: Any, labels: Any) -> "Examples":
        """From anything like arrays. Labels may be one-hot, or whole numbers of any type."""
        labels = np.asarray(labels)
        if labels.ndim == 2 and labels.shape[1] == 1:
            labels = labels[:, 0]
        elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            labels = labels.argmax(axis=1)
        if labels.dtype.kind in "bf" and (labels % 1 == 0).all():
            labels = labels.astype(int)
        return cls(np.asarray(inputs), labels)

    def __len__(self) -> int:
        return len(self.inputs)

    @overload
    def __getitem__(self, chosen: int) -> Example: ...
    @overload
    def __getitem__(self, chosen: Array | slice) -> "Examples": ...
    def __getitem__(self, chosen: int | Array | slice) -> "Example | Examples":
        """One example, or those of a slice, a mask or a list of row numbers."""
        if isinstance(chosen, int | np.integer):
            label = None if self.labels is None else self.labels[chosen].tolist()
            return Example(self.inputs[chosen], label)
        labels, weights = (None if c is None else c[chosen] for c in (self.labels, self.weights))
        return replace(self, inputs=self.inputs[chosen], labels=labels, weights=weights)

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


class Origin(NamedTuple):
    """Identifies the training split of a file, so that a model knows it again."""

    checksum: int
    examples: int
    split_seed: int | None = None  # if `with_test` then held some of them out

    def is_like(self, other: "Origin | None") -> bool:
        return other is not None and (self.checksum, self.examples) == (
            other.checksum,
            other.examples,
        )


@dataclass(frozen=True)
class Dataset(Displayed):
    """What one path holds. A file with no split of its own is all `train`."""

    name: str
    classes: tuple[Label, ...]
    train: Examples
    test: Examples | None = None
    notes: tuple[str, ...] = ()  # what was decided while reading, for the user to check
    features: tuple[str, ...] = ()  # a table's column names, if it has a header
    ids: Array | None = None  # the file's own name for each example of `to_score`
    from_pictures: bool = False  # then each image may differ in paper, pen and size
    files: tuple[str, ...] = field(default=(), repr=False)  # that it was read from
    fitted_to: object = field(default=None, repr=False)  # the `InputSpec`, once it has been fitted
    origin: Origin | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name in "train", "test":
            if (split := getattr(self, name)) is not None:
                named = replace(split, classes=self.classes, features=self.features)
                object.__setattr__(self, name, named)

    @property
    def to_score(self) -> Examples:
        """The test split if there is one, else everything."""
        return self.train if self.test is None else self.test

    @property
    def names(self) -> Array:
        """For each example of `to_score`, its id, or else its number in the file."""
        return np.arange(1, len(self.to_score) + 1) if self.ids is None else self.ids

    @property
    def is_whole(self) -> bool:
        """Whether `train` is still all that its origin describes."""
        return self.origin is not None and self.origin.examples == len(self.train)

    def scored_only(self) -> "Dataset":
        """Just the examples of `to_score`."""
        return self if self.test is None else replace(self, train=self.test, test=None, origin=None)

    def train_only(self) -> "Dataset":
        """Just the examples of `train`."""
        return self if self.test is None else replace(self, test=None, ids=None)

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def summary(self) -> dict[str, Any]:
        """What was understood, in plain values."""
        splits = {"train": self.train, "test": self.test} if self.test else {"all": self.train}
        counts = {
            name: np.bincount(split.labels, minlength=len(self.classes)).tolist()
            for name, split in splits.items()
            if split.labels is not None
        }
        return {
            "examples": {name: len(split) for name, split in splits.items()},
            "shape": self.train.shape,
            "range": [
                min(float(split.inputs.min()) for split in splits.values()),
                max(float(split.inputs.max()) for split in splits.values()),
            ],
            "classes": self.classes,
            "class_counts": counts,
            "features": self.features,
            "notes": self.notes,
        }

    def without_test(self) -> "Dataset":
        """The same data, with nothing to test on unless it has a labelled test split."""
        return self if self.test and self.test.labels is not None else self.train_only()

    def with_test(self, seed: int = 0) -> "Dataset":
        """The same data, with some held out for testing if it has no labelled test split."""
        if self.test is not None and self.test.labels is not None:
            return self
        require(self.train.labels is not None, f"{self.name}: has no labels; {LABELS_HINT}")
        require(len(self.train) > 1, f"{self.name}: has only one example")
        kept, held = self.test_split(seed)
        origin = self.origin._replace(split_seed=seed) if self.is_whole and self.origin else None
        train, test, ids = self.train[kept], self.train[held], self.train_only().names[held]
        split = replace(self, train=train, test=test, ids=ids, origin=origin or self.origin)
        return split.noting(
            f"There is no labelled test split, so {len(held):,} of the {len(self.train):,} "
            "examples are held out for testing."
        )

    def test_split(self, seed: int) -> tuple[Array, Array]:
        """The rows of `train` that `with_test` keeps, and those that it holds out."""
        return self.train.split(min(TEST_SHARE, MOST_HELD_OUT / len(self.train)), seed)


def in_words(shape: tuple[int, ...]) -> str:
    if len(shape) == 1:
        return f"rows of {shape[0]} values"
    return f"{'x'.join(map(str, shape[:2] if shape[2:] == (1,) else shape))} images"
