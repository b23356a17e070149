"""Trained weights: the project's own, and the originals' .mat files."""

from collections.abc import Sequence
from itertools import count, takewhile
from math import isqrt
from pathlib import Path

import numpy as np

from inkdigit import data, models, nn
from inkdigit.errors import naming, require
from inkdigit.experiments.datasets import DIGITS
from inkdigit.models import Model
from inkdigit.nn import Array

# Made by: inkdigit reproduce backprop --lambda 2 --threads 1 --overwrite --out THIS_FILE
PRETRAINED = Path(__file__).parent / "feedforward.safetensors"
LAYOUTS = "Theta1 and Theta2, or weight1 and weight2"


def load_weights(*paths: str | Path) -> Model:
    """Open a model file, or .mat files that between them hold a matrix for each layer."""
    if len(paths) == 1 and Path(paths[0]).suffix == ".safetensors":
        return models.load(paths[0])
    arrays = {name: array for path in paths for name, array in data.mat_arrays(path).items()}
    with naming(", ".join(map(str, paths))):
        return from_matrices(arrays)


def from_matrices(arrays: dict[str, Array]) -> Model:
    stem, biases = ("Theta", 1) if "Theta1" in arrays else ("weight", 0)
    names = list(takewhile(arrays.__contains__, (f"{stem}{n}" for n in count(1))))
    require(names, f"expected {LAYOUTS}, but found {', '.join(list(arrays)[:6]) or 'nothing'}")
    matrices = [arrays[name] for name in names]
    require(
        all(m.ndim == 2 and m.dtype.kind in "fiu" and np.isfinite(m).all() for m in matrices),
        f"{' and '.join(names)} must be matrices of finite numbers",
    )
    side = isqrt(max(matrices[0].shape[1] - biases, 1))
    for name, matrix, inputs in zip(names, matrices, [side**2, *map(len, matrices)], strict=False):
        require(
            matrix.shape[1] == inputs + biases,
            f"{name} has {matrix.shape[1]} columns, where {inputs + biases} would fit",
        )
    require(
        len(matrices[-1]) == len(DIGITS),
        f"{names[-1]} has {len(matrices[-1])} outputs, not one for each digit; if "
        f"{stem}{len(names) + 1} is in another file, give --weights for that too",
    )
    return (from_course if biases else from_rows)(matrices, side)


def from_course(matrices: list[Array], side: int) -> Model:
    """Biases come first, pixels run down the columns, and the digit 0 is the last output."""
    by_rows = 1 + np.arange(side**2).reshape(side, side).T.ravel()
    matrices[0] = matrices[0][:, [0, *by_rows]]
    matrices[-1] = np.roll(matrices[-1], 1, axis=0)
    layers = [(matrix[:, 1:].T, matrix[:, 0]) for matrix in matrices]
    return sigmoid_network(layers, side, nn.Fill(), nn.SigmoidCrossEntropy())


def from_rows(matrices: list[Array], side: int) -> Model:
    """There are no biases, pixels run along the rows, and outputs are the digits in order."""
    return sigmoid_network([(matrix.T,) for matrix in matrices], side, None, nn.SquaredError())


def sigmoid_network(
    arrays: Sequence[tuple[Array, ...]], side: int, bias: nn.Initialiser | None, loss: nn.Loss
) -> Model:
    layers: list[nn.Layer] = [nn.Rescale(), nn.Flatten()]
    for weights, *_ in arrays:
        layers += [nn.Dense(weights.shape[1], bias_start=bias), nn.Sigmoid()]
    # The loss applies the last sigmoid.
    network = nn.Network(layers[:-1], (side, side, 1), loss, dtype=np.float64)
    for layer, values in zip(network.layers[2::2], arrays, strict=True):
        for parameter, value in zip(layer.parameters.values(), values, strict=True):
            parameter.value[:] = value
    return Model(network, DIGITS)
