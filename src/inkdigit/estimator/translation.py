"""From an estimator's parameters, which follow MLPClassifier's, to a network and its settings."""

import os
from itertools import pairwise
from math import prod
from numbers import Integral
from typing import Any

import numpy as np
from loky import cpu_count

from inkdigit import nn
from inkdigit.data import Examples
from inkdigit.data.images import pixels
from inkdigit.errors import InkdigitError, require
from inkdigit.models.engines import DEFAULT_THREADS, precision_for
from inkdigit.nn import Array
from inkdigit.training import Settings, recipes
from inkdigit.training.scaling import table_scaling

ACTIVATIONS = recipes.ACTIVATIONS | {"logistic": nn.Sigmoid(), "identity": None}
OWN_SCHEDULES = "constant", "invscaling", "adaptive"  # MLPClassifier's, which the watcher follows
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


def check_parameters(estimator: Any) -> None:
    """Those that nothing further on would check."""
    for name in "tol", "power_t", "alpha":
        require(getattr(estimator, name) >= 0, f"{name} must be 0 or more")
    for name in "n_iter_no_change", "max_fun":
        require(getattr(estimator, name) >= 1, f"{name} must be at least 1")
    require(estimator.epsilon > 0, "epsilon must be above 0")
    require(0 <= estimator.validation_fraction < 1, "validation_fraction must be from 0 to below 1")
    require(estimator.dtype in ("auto", "float32", "float64"), "dtype is auto, float32 or float64")


def build_network(
    estimator: Any, examples: Examples, outputs: int, seed: int, is_instalment: bool
) -> nn.Network:
    activation = recipes.named("activation", estimator.activation, ACTIVATIONS)
    inputs = prod(examples.shape)
    layers: list[nn.Layer | None] = [*scaling(examples, estimator.standardise, is_instalment)]
    for channels in sizes(estimator.convolutions):
        layers += [nn.Convolution(channels, 3, padding=1), nn.MaxPool(), activation]
    layers.append(nn.Flatten())
    layers += dense_layers(estimator, [inputs, *sizes(estimator.hidden_layer_sizes), outputs])

    dtype = estimator.dtype
    if dtype == "auto":
        is_small = len(examples) * inputs <= SMALL_DATA and not sizes(estimator.convolutions)
        dtype = "float64" if is_small else precision_for(layers[0])
    loss = nn.BinaryCrossEntropy() if examples.answers.ndim == 2 else None
    return nn.Network(list(filter(None, layers)), examples.shape, loss, seed=seed, dtype=dtype)


def dense_layers(estimator: Any, widths: list[int]) -> list[nn.Layer]:
    """From the inputs to the outputs, with Glorot's start, which the usual rate of 0.001 suits."""
    activation = recipes.named("activation", estimator.activation, ACTIVATIONS)
    dropout = nn.Dropout(estimator.dropout) if estimator.dropout else None
    gain = 2 if estimator.activation == "logistic" else 6
    layers: list[nn.Layer | None] = []
    for inputs, units in pairwise(widths):
        start = nn.Uniform((gain / max(inputs + units, 1)) ** 0.5)
        layers += [nn.Dense(units, start, start), activation, dropout]
    return list(filter(None, layers[:-2]))


def scaling(examples: Examples, standardise: bool, is_instalment: bool) -> list[nn.Layer]:
    if len(examples.shape) == 3:
        # Pixels share one scale, as standardising a corner that is seldom inked would blow it up.
        sample = np.asarray(examples.inputs[pixels.spread(len(examples))])
        scale = 0.5 / (float(sample.std()) or 255) if standardise else 1 / 255
        return [nn.Rescale(scale, -float(sample.mean()) * scale if standardise else 0.0)]
    if not standardise:
        return []
    if is_instalment and len(examples) < FEWEST_TO_STANDARDISE:
        largest = np.abs(np.asarray(examples.inputs, float)).max(axis=0)
        return [nn.Rescale(tuple((1 / largest.clip(1)).tolist()))]
    return table_scaling(examples)


def build_settings(estimator: Any, examples: Examples, pace: nn.Schedule, seed: int) -> Settings:
    solvers: dict[str, nn.Optimiser | nn.Minimiser] = {
        "adam": nn.Adam(estimator.beta_1, estimator.beta_2, estimator.epsilon),
        "sgd": nn.SGD(
            estimator.momentum, bool(estimator.nesterovs_momentum and estimator.momentum)
        ),
        "lbfgs": nn.LBFGS(estimator.tol, estimator.max_fun),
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
    schedules = recipes.SCHEDULES | dict.fromkeys(OWN_SCHEDULES, pace)
    return Settings(
        optimiser,
        rate=estimator.learning_rate_init,
        schedule=recipes.named("learning_rate", estimator.learning_rate, schedules),
        epochs=sizes(estimator.max_iter)[0],
        batch_size=batch_size,
        shuffle=estimator.shuffle,
        l2=estimator.alpha / (batch_size * mean_weight),
        seed=seed,
    )


def thread_count(threads: int | None) -> int:
    """joblib tells each worker its share of the cores through OMP_NUM_THREADS."""
    if threads is not None:
        return threads
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(
        cpu_count(),
        DEFAULT_THREADS,
        max(int(share), 1) if share.isdecimal() else DEFAULT_THREADS,
    )
