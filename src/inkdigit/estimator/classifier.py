"""`inkdigit.Classifier`"""

import json
import warnings
from dataclasses import KW_ONLY, dataclass, replace
from math import inf, prod
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from inkdigit import models, nn
from inkdigit.data import Dataset, Examples, Form
from inkdigit.data.sources import MAX_BYTES
from inkdigit.errors import require
from inkdigit.estimator import translation
from inkdigit.estimator.watching import Watcher
from inkdigit.nn import Array
from inkdigit.training import History, Trainer

CHECKS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32, np.uint8]}


@dataclass(repr=False, eq=False)
class Classifier(ClassifierMixin, BaseEstimator):
    """A neural network for any numeric table, or for images.

    It takes MLPClassifier's parameters, with the same meanings, and these besides:

    - `dropout`: the share of hidden units that is silenced at each step.
    - `class_weight`: "balanced", or a weight for each class by its label.
    - `convolutions`: channels of each 3x3 convolution and 2x2 pooling before the hidden layers.
    - `image_shape`: (height, width[, channels]) of flat rows, if they are not square and grey.
    - `standardise`: scale the inputs inside the model, so that their units do not matter.
    - `dtype`: "float32" runs on the tuned kernels; "auto" uses "float64" for very small data.
    - `threads`: by default one for each usable core, up to 8.

    After fitting, `model_` is the `inkdigit.models.Model`, and `history_` has each epoch's scores.
    """

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    max_iter: int = 200
    shuffle: bool = True
    random_state: Any = None
    tol: float = 1e-4
    verbose: bool = False
    warm_start: bool = False
    momentum: float = 0.9
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int = 10
    dropout: float = 0.0
    class_weight: Any = None
    convolutions: Any = ()
    image_shape: Any = None
    standardise: bool = True
    dtype: str = "auto"
    threads: int | None = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train. `X_val` and `y_val` are scored each epoch, and drive any early stopping."""
        require((X_val is None) == (y_val is None), "give both X_val and y_val, or neither")
        is_first = not (self.warm_start and hasattr(self, "model_"))
        examples = self._prepare(X, y, sample_weight, is_first)
        watched = {} if X_val is None else {"holdout": self._examples(*self._checked(X_val, y_val))}
        runs_to_the_end = self.early_stopping or self.learning_rate == "one-cycle"
        watcher = Watcher(self.tol, inf if runs_to_the_end else self.n_iter_no_change)
        with watcher.showing(self.verbose):
            history = self._trainer(examples, watcher).fit(examples, watched)
        if history.interrupted:
            warnings.warn("Training was interrupted; the work so far is kept.", stacklevel=2)
        self.history_: History = replace(history, epochs=self.history_.epochs + history.epochs)
        self._memory: tuple[Array, int] | None = None
        self.n_iter_ = len(history.epochs)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over these examples. The first call must list all the `classes`."""
        is_first = not hasattr(self, "model_")
        require(not is_first or classes is not None, "classes must be passed on the first call")
        require(
            is_first or classes is None or np.array_equal(unique_labels(classes), self.classes_),
            "classes is not the same as on the first call to partial_fit",
        )
        require(self.solver in ("adam", "sgd"), "partial_fit needs the adam or sgd solver")
        require(
            not self.early_stopping
            and self.learning_rate != "one-cycle"
            and self.class_weight != "balanced",
            "early stopping, one-cycle and balanced class weights need all the data: use fit",
        )
        examples = self._prepare(X, y, sample_weight, is_first, classes)
        # A trainer holds native code, which cannot be pickled, so only its arrays are kept.
        trainer = self._trainer(examples)
        if self._memory and self._memory[0].shape == trainer.state.shape:
            trainer.state[:], trainer.steps = self._memory
        trainer.history = self.history_
        trainer.fit_epoch(examples)
        self._memory, self.n_iter_ = (trainer.state, trainer.steps), len(self.history_.epochs)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        inputs = self._inputs(validate_data(self, flat(X), reset=False, **CHECKS))
        return self.model_.probabilities(inputs, translation.thread_count(self.threads))

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def save(self, path: str | Path) -> None:
        """Write a model file, which holds no code. The command line opens it too."""
        check_is_fitted(self)
        parameters = {name: plain(value) for name, value in self.get_params().items()}
        record = {"parameters": parameters, "pixel_range": self._pixel_range}
        training = self.model_.training | {"estimator": json.loads(json.dumps(record))}
        models.save(replace(self.model_, training=training), path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a file from `save`, or from `inkdigit train`, whose pixels run from 0 to 255."""
        model = models.load(path)
        record = model.training.get("estimator", {})
        known = record.get("parameters", {}).keys() & cls().get_params()
        self = cls(**{name: restored(record["parameters"][name]) for name in known})
        self.model_, self.classes_ = model, np.array(model.classes)
        self.n_features_in_ = prod(model.network.input_shape)
        if model.form.features:
            self.feature_names_in_ = np.array(model.form.features, object)
        self._pixel_range = tuple(record.get("pixel_range", (0, 255)))
        self.history_, self._memory = History(), None
        return self

    @property
    def loss_curve_(self) -> list[float]:
        return [epoch["train"].loss for epoch in self.history_.epochs]

    @property
    def validation_loss_curve_(self) -> list[float]:
        return [epoch["holdout"].loss for epoch in self.history_.epochs if "holdout" in epoch]

    @property
    def validation_scores_(self) -> list[float]:
        return [epoch["holdout"].accuracy for epoch in self.history_.epochs if "holdout" in epoch]

    @property
    def loss_(self) -> float:
        return self.loss_curve_[-1] if self.loss_curve_ else np.nan

    @property
    def coefs_(self) -> list[Array]:
        """Each layer's weights. The first layer's apply to the scaled inputs."""
        return self._arrays("weights")

    @property
    def intercepts_(self) -> list[Array]:
        return self._arrays("biases")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _arrays(self, name: str) -> list[Array]:
        layers = self.model_.network.layers
        return [layer.parameters[name].value for layer in layers if name in layer.parameters]

    def _prepare(
        self, X: Any, y: Any, weights: Any, is_first: bool, classes: Any = None
    ) -> Examples:
        """Check the data, and on a first call make the model for it."""
        given = getattr(X, "shape", ())[1:]
        if is_first and hasattr(self, "model_"):
            delattr(self, "model_")  # so that a failed fit leaves no model of other data
        X, y = self._checked(X, y, reset=is_first)
        if not is_first:
            return self._weighted(self._examples(X, y), y, weights)

        self.classes_ = unique_labels(y if classes is None else classes)
        require(len(self.classes_) > 1, "the data has only one class")
        shape = translation.input_shape(self, X, given if len(given) > 1 else X.shape[1:])
        images = X.reshape(-1, *shape)
        self._pixel_range = translation.pixel_range(images) if len(shape) == 3 else (0, 255)
        examples = self._weighted(self._examples(X, y, shape), y, weights)
        labels, names = tuple(self.classes_.tolist()), getattr(self, "feature_names_in_", ())
        network = translation.build_network(
            self, examples, len(labels), self._seed(), classes is not None
        )
        form = Form.of(Dataset("", labels, examples, features=tuple(names)))
        self.model_ = models.Model(network, labels, {"inputs": form.record()})
        self.history_, self._memory = History(), None
        return examples

    def _checked(self, X: Any, y: Any, reset: bool = False) -> tuple[Array, Array]:
        X, y = validate_data(self, flat(X), y, reset=reset, **CHECKS)
        check_classification_targets(y)
        return dense(X), y

    def _inputs(self, X: Any, shape: nn.Shape | None = None) -> Array:
        """In the model's shape, and for images with pixels from 0 to 255."""
        X, (low, high) = dense(X), self._pixel_range
        if (low, high) != (0, 255):
            X = X.astype(np.float32) - np.float32(low)
            X *= 255 / (high - low)
        return np.ascontiguousarray(X).reshape(-1, *(shape or self.model_.network.input_shape))

    def _examples(self, X: Array, y: Array, shape: nn.Shape | None = None) -> Examples:
        strangers = np.setdiff1d(y, self.classes_)
        require(not len(strangers), f"y has labels that are not in classes_: {strangers}")
        order = self.classes_.argsort()
        return Examples(self._inputs(X, shape), order[self.classes_.searchsorted(y, sorter=order)])

    def _weighted(self, examples: Examples, y: Array, given: Any) -> Examples:
        if given is None and self.class_weight is None:
            return examples
        weights = np.ones(len(y))
        if given is not None:
            given = np.full(len(y), given) if np.isscalar(given) else given
            weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
            require(weights.shape == (len(y),), f"sample_weight must have the shape {y.shape}")
        if self.class_weight == "balanced":
            totals = np.bincount(examples.answers, weights)
            factors = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
            weights = weights * factors[examples.answers]
        elif self.class_weight is not None:
            factors = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
            weights = weights * factors[examples.answers]
        require(weights.min() >= 0 and weights.any(), "weights must be 0 or more, and not all zero")
        weighted = replace(examples, weights=weights)
        return weighted if weights.all() else weighted[weights > 0]

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _trainer(self, examples: Examples, watcher: Watcher | None = None) -> Trainer:
        seed = self._seed() + (
            len(self.history_.epochs) if watcher and not self.early_stopping else 0
        )
        settings = translation.build_settings(self, examples, seed)
        threads = translation.thread_count(self.threads)
        return Trainer(self.model_.network, settings, threads=threads, observer=watcher)


def flat(X: Any) -> Any:
    return X.reshape(len(X), -1) if isinstance(X, np.ndarray) and X.ndim > 2 else X


def dense(X: Any) -> Array:
    if not issparse(X):
        return X
    require(
        prod(X.shape) * X.dtype.itemsize <= MAX_BYTES, "X is over the limit of 4 GiB when dense"
    )
    return X.toarray()


def plain(value: Any) -> Any:
    """A parameter as JSON. A generator's state is of no use later, and is left out."""
    if isinstance(value, dict):
        return {"pairs": [[plain(key), plain(weight)] for key, weight in value.items()]}
    return None if isinstance(value, np.random.RandomState) else np.asarray(value).tolist()


def restored(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value["pairs"])
    return tuple(value) if isinstance(value, list) else value
