"""From an estimator's parameters, which follow MLPClassifier's, to a network and its settings."""

import os
from numbers import Integral
from typing import Any

import numpy as np

from inkdigit import nn
from inkdigit.data import Examples, pixels
from inkdigit.errors import InkdigitError, require
from inkdigit.nn import Array
from inkdigit.training import Settings, recipes
from inkdigit.training.engines import DEFAULT_THREADS, usable_cores

ACTIVATIONS = recipes.ACTIVATIONS | {"logistic": nn.Sigmoid(), "identity": None}
SCHEDULES = recipes.SCHEDULES | {"invscaling": nn.InverseSqrt()}
USUAL_BATCH = 200
SMALL_DATA = 20_000  # values: NumPy trains on so few sooner than the kernels load
FEWEST_TO_STANDARDISE = 30  # in a first instalment; fewer rows say too little of the spread


def input_shape(estimator: Any, rows: Array, given: nn.Shape) -> nn.Shape:
    """The shape of one input, where `given` is the shape that it came in."""
    side = pixels.square_side(rows.shape[1])
    if estimator.image_shape is not None or len(given) > 1:
        shape = (*(given if estimator.image_shape is None else estimator.image_shape), 1)[:3]
        require(
            len(shape) == 3 and np.prod(shape) == rows.shape[1],
            f"{rows.shape[1]} features do not make an image of shape {shape}",
        )
        return tuple(map(int, shape))
    if sizes(estimator.convolutions):
        require(side, f"convolutions need image_shape, as {rows.shape[1]} features are no square")
        return side, side, 1
    is_image = estimator.standardise and pixels.looks_like_images(rows[pixels.spread(len(rows))])
    return (side, side, 1) if is_image else given


def pixel_range(images: Array) -> tuple[float, float]:
    try:
        return pixels.pixel_range([images])
    except InkdigitError:  # standardised pixels, say: any range will do, as it is remembered
        return float(images.min()), max(float(images.max()), float(images.min()) + 1)


def sizes(value: Any) -> tuple[int, ...]:
    counts = (value,) if isinstance(value, Integral) else tuple(value)
    require(all(isinstance(n, Integral) for n in counts), f"expected whole numbers, not {value!r}")
    return tuple(map(int, counts))


def build_network(
    estimator: Any, examples: Examples, classes: int, seed: int, is_instalment: bool
) -> nn.Network:
    activation = recipes.named("activation", estimator.activation, ACTIVATIONS)
    inputs = examples.inputs[0].size
    layers: list[nn.Layer | None] = [scaling(examples, estimator.standardise, is_instalment)]
    for channels in sizes(estimator.convolutions):
        layers += [nn.Convolution(channels, 3, padding=1), nn.MaxPool(), activation]
    layers.append(nn.Flatten())
    for units in sizes(estimator.hidden_layer_sizes):
        dropout = nn.Dropout(estimator.dropout) if estimator.dropout else None
        layers += [dense(inputs, units), activation, dropout]
        inputs = units
    layers.append(dense(inputs, classes))

    dtype = estimator.dtype
    require(dtype in ("auto", "float32", "float64"), "dtype is auto, float32 or float64")
    if dtype == "auto":
        is_small = examples.inputs.size <= SMALL_DATA and not sizes(estimator.convolutions)
        dtype = "float64" if is_small else "float32"
    return nn.Network(list(filter(None, layers)), examples.shape, seed=seed, dtype=dtype)


def dense(inputs: int, units: int) -> nn.Dense:
    """With Glorot's variance, 2/(inputs + units), which the usual rate of 0.001 suits."""
    return nn.Dense(units, nn.FanIn(gain=(2 * inputs / (inputs + units)) ** 0.5))


def scaling(examples: Examples, standardise: bool, is_instalment: bool) -> nn.Rescale | None:
    if len(examples.shape) == 3:
        # Pixels share one scale, as standardising a corner that is seldom inked would blow it up.
        sample = examples.inputs[pixels.spread(len(examples))]
        scale = 0.5 / (float(sample.std()) or 255) if standardise else 1 / 255
        return nn.Rescale(scale, -float(sample.mean()) * scale if standardise else 0.0)
    if not standardise:
        return None
    if is_instalment and len(examples) < FEWEST_TO_STANDARDISE:
        largest = np.abs(examples.inputs, dtype=float).max(axis=0)
        return nn.Rescale(tuple((1 / largest.clip(1)).tolist()))
    return recipes.standardiser(examples)


def build_settings(estimator: Any, examples: Examples, seed: int) -> Settings:
    solvers: dict[str, nn.Optimiser | nn.Minimiser] = {
        "adam": nn.Adam(estimator.beta_1, estimator.beta_2, estimator.epsilon),
        "sgd": nn.SGD(estimator.momentum),
        "lbfgs": nn.LBFGS(),
        "cg": nn.ConjugateGradients(),
    }
    optimiser = recipes.named("solver", estimator.solver, solvers)
    batch_size = USUAL_BATCH if estimator.batch_size == "auto" else sizes(estimator.batch_size)[0]
    require(batch_size >= 1, f"batch_size must be at least 1, not {batch_size}")
    batch_size = min(batch_size, len(examples))
    if isinstance(optimiser, nn.Minimiser):
        batch_size = len(examples)
    # MLPClassifier weighs alpha against a batch's total loss, and Settings against the mean.
    mean_weight = 1 if examples.weights is None else float(examples.weights.mean())
    return Settings(
        optimiser,
        rate=estimator.learning_rate_init,
        schedule=recipes.named("learning_rate", estimator.learning_rate, SCHEDULES),
        epochs=sizes(estimator.max_iter)[0],
        batch_size=batch_size,
        shuffle=estimator.shuffle,
        l2=estimator.alpha / (batch_size * mean_weight),
        holdout=estimator.validation_fraction if estimator.early_stopping else 0.0,
        patience=estimator.n_iter_no_change if estimator.early_stopping else None,
        seed=seed,
    )


def thread_count(threads: int | None) -> int:
    """joblib tells each worker its share of the cores through OMP_NUM_THREADS."""
    if threads is not None:
        return threads
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(
        usable_cores(),
        DEFAULT_THREADS,
        max(int(share), 1) if share.isdecimal() else DEFAULT_THREADS,
    )
