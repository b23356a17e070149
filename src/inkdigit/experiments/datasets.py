"""The experiments' data, all derived from MNIST."""

from dataclasses import replace
from functools import cache

import numpy as np

from inkdigit import data
from inkdigit.data import Dataset, Examples
from inkdigit.models import Model
from inkdigit.nn import Array

FULL, SMALL = 28, 20
DIGITS = tuple(range(10))

mnist = cache(data.mnist)


@cache
def course_digits() -> Dataset:
    """The first 500 training images of each digit, and MNIST's test set, shrunk to 20x20."""
    full = mnist()
    rows = np.concatenate([np.flatnonzero(full.train.labels == digit)[:500] for digit in DIGITS])
    return Dataset("the 20x20 set", DIGITS, shrunk(full.train[rows]), shrunk(full.to_score))


def shrunk(examples: Examples) -> Examples:
    """As MATLAB's `imresize` does it: a widened cubic, repeated edges, and no clipping."""
    factor = FULL / SMALL
    centres, sources = factor * (np.arange(SMALL) + 0.5) - 0.5, np.arange(-3, FULL + 3)
    weights = keys_cubic((centres[:, None] - sources) / factor)
    weights /= weights.sum(axis=1, keepdims=True)
    matrix = weights @ np.eye(FULL)[sources.clip(0, FULL - 1)]
    images = matrix @ examples.inputs[..., 0] @ matrix.T
    return replace(examples, inputs=images.astype(np.float32)[..., None])


def keys_cubic(distance: Array) -> Array:
    d = np.abs(distance)
    near, far = 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2
    return np.select([d <= 1, d < 2], [near, far])


def ranks(labels: Array) -> Array:
    """How many earlier examples have each one's label."""
    order = np.argsort(labels, kind="stable")
    result = np.empty(len(labels), int)
    result[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return result


def interleaved(examples: Examples) -> Examples:
    """One of each class in turn, until the rarest class runs out."""
    labels = examples.answers
    _, counts = np.unique(labels, return_counts=True)
    return examples[np.lexsort((labels, ranks(labels)))[: len(counts) * counts.min()]]


def first(examples: Examples, count: int | None) -> Examples:
    """The first few of each class, to make up `count`: some files are sorted by class."""
    if count is None or count >= len(examples):
        return examples
    return examples[np.sort(np.argsort(ranks(examples.answers), kind="stable")[:count])]


def has_digits(dataset: Dataset) -> bool:
    return len(dataset.train.shape) == 3 and set(dataset.classes) == set(DIGITS)


def fitted(dataset: Dataset, model: Model) -> Dataset:
    """The examples to score, as the model takes them."""
    dataset = dataset.scored_only()
    if (dataset.train.shape, model.network.input_shape) == ((FULL, FULL, 1), (SMALL, SMALL, 1)):
        dataset = replace(dataset, train=shrunk(dataset.train))
    return data.fit(dataset, model.input_spec)
