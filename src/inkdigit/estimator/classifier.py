"""`inkdigit.Classifier`"""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import validate_data

from inkdigit.data import Dataset, Examples, InputSpec
from inkdigit.data.images.pixels import spread
from inkdigit.data.outliers import Outliers
from inkdigit.errors import require
from inkdigit.estimator import targets, translation
from inkdigit.estimator.fitted import CHECKS, FittedClassifier, flat
from inkdigit.estimator.watching import Memory, Pace, Watcher
from inkdigit.models import TrainingRecord
from inkdigit.nn import Array
from inkdigit.training import Trainer


@dataclass(repr=False, eq=False)
class Classifier(FittedClassifier):
    """A neural network for any numeric table, or for images.

    It takes MLPClassifier's parameters, with the same meanings, and these besides:

    - `dropout`: the share of hidden units that is silenced at each step.
    - `class_weight`: "balanced", or a weight for each class by its label.
    - `convolutions`: channels of each 3x3 convolution and 2x2 pooling before the hidden layers.
    - `image_shape`: (height, width[, channels]) of flat rows, if they are not square and grey.
    - `standardise`: scale the inputs inside the model, so that their units do not matter.
    - `dtype`: "float32" runs on the tuned kernels; "auto" uses "float64" up to 20,000 values.
    - `threads`: by default one for each usable core, up to 8; in a joblib worker, its share.
    - `solver="cg"` is conjugate gradients, and `learning_rate="one-cycle"` suits a set `max_iter`.

    After fitting, `model_` is the `inkdigit.models.Model`, and `history_` has each epoch's scores.
    `validation_loss_curve_` is filled by `early_stopping`, or by `fit(X, y, X_val=, y_val=)`.
    `coefs_` and `intercepts_` apply to the raw inputs, and may be edited or assigned.

    It differs from MLPClassifier in these ways:

    - `alpha` penalises the weights of the scaled inputs. The first `partial_fit` sets the scale.
    - The same `random_state` draws other weights.
    - Among epochs with the best validation score, early stopping keeps the one of lowest loss.
    - Sparse input is made dense a batch at a time, so very wide matrices train more slowly.
    - A run that diverges raises an error. One that ends at chance, or meets an outlier, warns.
    """

    hidden_layer_sizes: Any = (100,)
    activation: str = "relu"
    _: KW_ONLY
    solver: str = "adam"
    alpha: float = 0.0001
    batch_size: int | str = "auto"
    learning_rate: str = "constant"
    learning_rate_init: float = 0.001
    power_t: float = 0.5
    max_iter: int = 200
    shuffle: bool = True
    random_state: Any = None
    tol: float = 1e-4
    verbose: bool = False
    warm_start: bool = False
    momentum: float = 0.9
    nesterovs_momentum: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.1
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int = 10
    max_fun: int = 15_000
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
        is_first = not (self.warm_start and hasattr(self, "coefs_"))
        examples = self._prepare(X, y, sample_weight, is_first)
        watched = {}
        if X_val is not None:
            watched["holdout"] = self._examples(*self._checked(X_val, y_val))
        if self.early_stopping and self._is_stochastic() and not watched:
            examples, watched["holdout"] = targets.held_out(
                examples, self.validation_fraction, self._seed()
            )
        trainer, watcher = self._trainer(examples, Memory(Pace()), len(self.history_.epochs))
        with watcher.showing():
            history = trainer.fit(examples, watched)
        if watcher.best:
            watcher.best.restore()
        self.history_ = replace(history, epochs=self.history_.epochs + history.epochs)
        self.n_iter_, self._memory = (
            len(history.epochs),
            replace(watcher.memory, steps=trainer.steps),
        )
        self._publish()

        is_planned = self.learning_rate == "one-cycle"  # it is meant to run to its end
        if history.interrupted:
            warnings.warn("Training was interrupted; the work so far is kept.", stacklevel=2)
        elif self.solver == "lbfgs" and history.evaluations > self.max_fun:
            self._warn_unfinished(f"max_fun={self.max_fun}")
        elif self.n_iter_ == self.max_iter and not (watcher.has_converged or is_planned):
            self._warn_unfinished(f"max_iter={self.max_iter}")
        return self

    def _is_stochastic(self) -> bool:
        return self.solver not in ("lbfgs", "cg")

    @available_if(_is_stochastic)
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One pass over these examples. The first call must list all the `classes`."""
        require(not self.early_stopping, "partial_fit does not support early_stopping=True")
        require(
            self.learning_rate != "one-cycle" and self.class_weight != "balanced",
            "one-cycle and balanced class weights need all the data: use fit",
        )
        if hasattr(self, "classes_"):
            require(
                classes is None or np.array_equal(unique_labels(classes), self.classes_),
                "classes is not the same as on the first call to partial_fit",
            )
        else:
            require(classes is not None, "classes must be passed on the first call to partial_fit")
            self.classes_ = unique_labels(classes)
        is_first = not hasattr(self, "coefs_")
        examples = self._prepare(X, y, sample_weight, is_first, is_instalment=True)
        trainer, watcher = self._trainer(examples, self._memory or Memory(Pace()))
        trainer.history = self.history_
        trainer.fit_epoch(examples)
        self._memory, self.n_iter_ = (
            replace(watcher.memory, steps=trainer.steps),
            len(self.history_.epochs),
        )
        self._publish()
        return self

    @property
    def validation_loss_curve_(self) -> list[float]:
        return [epoch["holdout"].loss for epoch in self.history_.epochs if "holdout" in epoch]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags

    def _prepare(
        self, X: Any, y: Any, weights: Any, is_first: bool, is_instalment: bool = False
    ) -> Examples:
        """Check the data, and on a first call make the network for it."""
        translation.check_parameters(self)
        given = getattr(X, "shape", ())[1:]
        if not is_first:
            self._current_network()
        elif hasattr(self, "coefs_"):
            del self.coefs_  # so that a failed fit leaves no model of other data
        X, y = self._checked(X, y, reset=is_first)
        if not is_instalment:
            require(
                is_first or set(unique_labels(y)) == set(self.classes_),
                "warm_start can only be used where `y` has the same classes as in the previous "
                f"call to fit. Previously got {getattr(self, 'classes_', ())}, "
                f"`y` has {unique_labels(y)}",
            )
            self.classes_ = unique_labels(y) if is_first else self.classes_
        weights = targets.weights_of(y, self.classes_, weights, self.class_weight)
        if weights is not None and not weights.all():
            X, y, weights = X[np.flatnonzero(weights)], y[weights > 0], weights[weights > 0]
        if is_first:
            self._start(X, y, weights, given if len(given) > 1 else X.shape[1:], is_instalment)
        return replace(self._examples(X, y), weights=weights)

    def _start(
        self, X: Any, y: Array, weights: Array | None, given: tuple[int, ...], is_instalment: bool
    ) -> None:
        sample = X[spread(X.shape[0])].toarray() if issparse(X) else X
        shape = translation.input_shape(self, sample, given)
        is_image = len(shape) == 3
        self._pixel_range = (
            translation.pixel_range(sample.reshape(-1, *shape)) if is_image else (0, 255)
        )
        self._dtype = "float32" if X.dtype == np.float32 else "float64"
        outputs = len(self.classes_) if len(self.classes_) > 2 or y.ndim == 2 else 1
        labels = targets.encoded(y, self.classes_, outputs)
        examples = Examples(self._inputs(X, shape), labels, weights)
        network = translation.build_network(self, examples, outputs, self._seed(), is_instalment)
        names = tuple(getattr(self, "feature_names_in_", ()))
        if not is_image and (outliers := Outliers.of(X)):
            warnings.warn(outliers.in_words(names), stacklevel=4)
        spec = InputSpec.of(Dataset("", (), Examples(self._inputs(sample, shape)), features=names))
        self._adopt(network, TrainingRecord(inputs=spec))

    def _checked(self, X: Any, y: Any, reset: bool = False) -> tuple[Any, Array]:
        X, y = validate_data(self, flat(X), y, reset=reset, multi_output=True, **CHECKS)
        return X, targets.checked(y)

    def _examples(self, X: Any, y: Array) -> Examples:
        require(
            (y.ndim == 2) == self._is_multilabel, "y must be multilabel in all calls or in none"
        )
        labels = targets.encoded(y, np.asarray(self.classes_), self.n_outputs_)
        return Examples(self._inputs(X, self._network.input_shape), labels)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _trainer(
        self, examples: Examples, memory: Memory, past_epochs: int = 0
    ) -> tuple[Trainer, Watcher]:
        settings = translation.build_settings(
            self, examples, memory.pace, self._seed() + past_epochs
        )
        watcher = Watcher(self, self._network, memory, len(examples), settings.l2)
        threads = translation.thread_count(self.threads)
        trainer = Trainer(self._network, settings, threads=threads, observer=watcher)
        if self._is_stochastic():
            if memory.state is not None and memory.state.shape == trainer.state.shape:
                trainer.state[:], trainer.steps = memory.state, memory.steps
            memory.state = trainer.state
        return trainer, watcher

    def _warn_unfinished(self, limit: str) -> None:
        message = f"Training reached {limit} before it had converged."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
