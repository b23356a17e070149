"""The experiments' data, all derived from MNIST."""

from functools import cache

import numpy as np

from inkdigit import data
from inkdigit.data import Dataset, Examples
from inkdigit.data.images.fitting import shrunk
from inkdigit.nn import Array

COURSE_SIZE = 20, 20
DIGITS = tuple(range(10))

mnist = cache(data.mnist)


@cache
def course_digits() -> Dataset:
    """The first 500 training images of each digit, and MNIST's test set, shrunk to 20x20."""
    full = mnist()
    rows = np.concatenate([np.flatnonzero(full.train.labels == digit)[:500] for digit in DIGITS])
    train, test = (shrunk(part, COURSE_SIZE) for part in (full.train[rows], full.to_score))
    return Dataset("the 20x20 set", DIGITS, train, test)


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
