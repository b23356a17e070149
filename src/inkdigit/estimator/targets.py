"""From `y` and its weights to what the network learns, and from its outputs back to labels."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.model_selection import train_test_split
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_array, column_or_1d

from inkdigit.data import Examples
from inkdigit.errors import require
from inkdigit.nn import Array


def checked(y: Any) -> Array:
    """A label for each example; or, for multilabel data, a row of 0s and 1s."""
    y = y.toarray() if issparse(y) else y
    if y.ndim == 2 and y.shape[1] == 1:
        y = column_or_1d(y, warn=True)
    check_classification_targets(y)
    require(
        y.ndim == 1 or type_of_target(y) == "multilabel-indicator",
        "y with several columns must hold only 0 and 1, a column for each label",
    )
    return y


def encoded(y: Array, classes: Array, outputs: int) -> Array:
    """Class indices for a softmax, or a column of 0s and 1s for each logistic output."""
    if y.ndim == 2:
        require(y.shape[1] == outputs, f"y has {y.shape[1]} columns, not {outputs}")
        return (y > 0).astype(np.int32)
    strangers = np.setdiff1d(y, classes)
    require(not len(strangers), f"`y` has classes not in `self.classes_`: {strangers}")
    order = classes.argsort()
    indices = order[classes.searchsorted(y, sorter=order)]
    return indices[:, None] if outputs == 1 else indices


def weights_of(y: Array, classes: Array, given: Any, class_weight: Any) -> Array | None:
    if given is None and class_weight is None:
        return None
    weights = np.ones(len(y))
    if given is not None:
        given = np.full(len(y), given) if np.isscalar(given) else given
        weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
        require(weights.shape == (len(y),), f"sample_weight must have the shape {(len(y),)}")
    if class_weight is not None:
        require(y.ndim == 1, "class_weight needs one label an example; give sample_weight instead")
        indices = encoded(y, classes, len(classes)).ravel()
        if class_weight == "balanced":
            totals = np.bincount(indices, weights)
            factors = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
        else:
            factors = compute_class_weight(class_weight, classes=classes, y=y)
        weights = weights * factors[indices]
    require(weights.min() >= 0 and weights.any(), "weights must be 0 or more, and not all zero")
    return weights


def held_out(examples: Examples, share: float, seed: int) -> tuple[Examples, Examples]:
    """Examples to train on and to validate on, with the same mix of classes where there is one."""
    labels = examples.answers
    if labels.ndim == 1:
        kept, held = examples.split(share, seed)
    else:
        strata = labels.astype(bool) if labels.shape[1] == 1 else None
        rows = np.arange(len(labels))
        kept, held = train_test_split(rows, test_size=share, random_state=seed, stratify=strata)
    require(len(held) > 1, "The validation set is too small; raise validation_fraction")
    return examples[kept], examples[held]
