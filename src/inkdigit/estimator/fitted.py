"""The half of `Classifier` that holds a network: its weights, its answers and its file."""

from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from inkdigit import models, nn
from inkdigit.errors import require
from inkdigit.estimator import coefficients, translation
from inkdigit.estimator.sparse import SparseRows
from inkdigit.estimator.watching import Memory
from inkdigit.models.engines import all_logits, engine_for
from inkdigit.models.record import EstimatorState, TrainingRecord
from inkdigit.nn import Array
from inkdigit.nn.engine import Engine
from inkdigit.nn.network import activations
from inkdigit.training import History

FEW_ACTIVATIONS = 50_000  # NumPy works out so many before the kernels would be set up
CHECKS: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32, np.uint8]}


class FittedClassifier(ClassifierMixin, BaseEstimator):
    """`coefs_` and `intercepts_` are plain lists. The network follows any change to them."""

    threads: int | None
    coefs_: list[Array]
    intercepts_: list[Array]
    classes_: Array
    _pixel_range: tuple[float, float]

    def predict_proba(self, X: Any) -> Array:
        """A column for each class. For multilabel data, each label's own probability."""
        network = self._current_network()
        X = validate_data(self, flat(X), reset=False, **CHECKS)
        if X.shape[0] * activations(network) < FEW_ACTIVATIONS:
            engine = Engine(network)
        else:
            engine = engine_for(network, translation.thread_count(self.threads))
        logits = all_logits(engine, self._inputs(X, network.input_shape))
        dtype = np.float32 if X.dtype == self._dtype == np.float32 else np.float64
        probabilities = network.loss.probabilities(logits.astype(dtype))
        if network.output_shape == (1,):
            return np.hstack([1 - probabilities, probabilities])[:, : len(self.classes_)]
        return probabilities

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        if self._is_multilabel:
            return (probabilities > 0.5).astype(int)
        return np.asarray(self.classes_)[probabilities.argmax(axis=1)]

    @property
    def model_(self) -> models.Model:
        """The fitted network, as the rest of inkdigit takes it."""
        network, classes = self._current_network(), tuple(np.asarray(self.classes_).tolist())
        if network.output_shape == (1,) and len(classes) == 2:
            network = coefficients.two_outputs(network)
        return models.Model(network, classes, self._record)

    def save(self, path: str | Path) -> None:
        """Write a model file, which holds no code. The command line opens it too."""
        model = self.model_
        parameters = {name: plain(value) for name, value in self.get_params().items()}
        state = EstimatorState(parameters, self._pixel_range, str(self._dtype))
        models.save(replace(model, training=replace(model.training, estimator=state)), path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a file from `save`, or from `inkdigit train`, whose pixels run from 0 to 255."""
        model = models.load(path)
        state, network = model.training.estimator or EstimatorState({}), model.network
        known = state.parameters.keys() & cls().get_params()
        self = cls(**{name: restored(state.parameters[name]) for name in known})
        self.classes_ = np.array(model.classes)
        if model.input_spec.features:
            self.feature_names_in_ = np.array(model.input_spec.features, object)
        is_pair = len(model.classes) == 2 and type(network.layers[-1]) is nn.Dense
        if is_pair and type(network.loss) is nn.SoftmaxCrossEntropy:
            network = coefficients.one_output(network, network.loss.sharpening)
        self._dtype = "float32" if state.dtype == "float32" else "float64"
        self._pixel_range = state.pixel_range[0], state.pixel_range[1]
        self._adopt(network, model.training)
        self._publish()
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coefs_")

    @property
    def _is_multilabel(self) -> bool:
        return self.n_outputs_ > 1 and self.out_activation_ == "logistic"

    def _adopt(self, network: nn.Network, record: TrainingRecord) -> None:
        """Start afresh with this network."""
        self._network, self._record = network, record
        self._memory: Memory | None = None
        self.n_features_in_, self.n_outputs_ = prod(network.input_shape), network.output_shape[-1]
        self.n_layers_ = 1 + len(coefficients.arrays(network, "weights"))
        is_logistic = isinstance(network.loss, nn.BinaryCrossEntropy)
        self.out_activation_ = "logistic" if is_logistic else "softmax"
        self.history_, self.n_iter_, self.t_, self.loss_ = History(), 0, 0, np.nan
        self.loss_curve_: list[float] = []
        self.best_loss_ = self.validation_scores_ = self.best_validation_score_ = None

    def _publish(self) -> None:
        self.coefs_, self.intercepts_ = self._exported()

    def _exported(self) -> tuple[list[Array], list[Array]]:
        line = coefficients.input_line(self._network, self._pixel_range)
        return coefficients.exported(self._network, line, self._dtype)

    def _current_network(self) -> nn.Network:
        check_is_fitted(self)
        weights, biases = ([*map(np.asarray, arrays)] for arrays in (self.coefs_, self.intercepts_))
        own = (
            [a for arrays in self._exported() for a in arrays] if hasattr(self, "_network") else []
        )
        if [a.shape for a in own] != [a.shape for a in weights + biases]:
            self._rebuild(weights, biases)
        elif all(map(np.array_equal, own, weights + biases)):
            return self._network
        line = coefficients.input_line(self._network, self._pixel_range)
        coefficients.assign(self._network, line, weights, biases)
        return self._network

    def _rebuild(self, weights: list[Array], biases: list[Array]) -> None:
        """For weights that were assigned before any fit, or that are of other shapes."""
        coefficients.check_shapes(weights, biases)
        outputs = len(biases[-1])
        is_logistic = outputs == 1 or getattr(self, "out_activation_", "") == "logistic"
        if not hasattr(self, "classes_"):
            self.classes_ = np.arange(max(outputs, 2))
        require(
            len(self.classes_) == max(outputs, 2),
            f"{outputs} outputs do not suit the {len(self.classes_)} classes in classes_",
        )
        self._pixel_range, self._dtype = (0, 255), "float64"
        layers = translation.dense_layers(self, [len(weights[0]), *map(len, biases)])
        loss = nn.BinaryCrossEntropy() if is_logistic else None
        self._adopt(
            nn.Network(layers, weights[0].shape[:1], loss, dtype=np.float64), TrainingRecord()
        )

    def _inputs(self, X: Any, shape: nn.Shape) -> Any:
        prepare = partial(prepared, shape=shape, pixel_range=self._pixel_range)
        return SparseRows(X, shape, prepare) if issparse(X) else prepare(X)


def prepared(X: Array, shape: nn.Shape, pixel_range: tuple[float, float]) -> Array:
    """In the model's shape, and for images with pixels from 0 to 255."""
    low, high = pixel_range
    if (low, high) != (0, 255):
        X = X.astype(np.float32) - np.float32(low)
        X *= 255 / (high - low)
    return np.ascontiguousarray(X).reshape(-1, *shape)


def flat(X: Any) -> Any:
    return X.reshape(len(X), -1) if isinstance(X, np.ndarray) and X.ndim > 2 else X


def plain(value: Any) -> Any:
    """A parameter as JSON. A generator's state is of no use later, and is left out."""
    if isinstance(value, dict):
        return {"pairs": [[plain(key), plain(weight)] for key, weight in value.items()]}
    return None if isinstance(value, np.random.RandomState) else np.asarray(value).tolist()


def restored(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value["pairs"])
    return tuple(value) if isinstance(value, list) else value
