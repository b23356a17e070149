"""Trained weights: the project's own, and the originals' .mat files."""

from pathlib import Path

import numpy as np

from inkdigit import data, models, nn
from inkdigit.errors import require
from inkdigit.experiments.datasets import DIGITS
from inkdigit.models import Model
from inkdigit.nn import Array

# Made by: inkdigit reproduce backprop --lambda 2 --threads 1 --overwrite --out THIS_FILE
PRETRAINED = Path(__file__).parent / "feedforward.safetensors"
LAYOUTS = "Theta1 and Theta2, or weight1 and weight2"


def load_weights(*paths: str | Path) -> Model:
    """Open a model file, or .mat files that between them hold the two matrices of a layout."""
    if len(paths) == 1 and Path(paths[0]).suffix == ".safetensors":
        return models.load(paths[0])
    source = ", ".join(map(str, paths))
    arrays = {name: array for path in paths for name, array in data.mat_arrays(path).items()}
    names = next((n for n in ("Theta", "weight") if {f"{n}1", f"{n}2"} <= arrays.keys()), None)
    require(
        names,
        f"{source}: expected {LAYOUTS}, but found {', '.join(list(arrays)[:6]) or 'nothing'}; "
        "if each matrix has its own file, give --weights for each",
    )
    hidden, output = arrays[f"{names}1"], arrays[f"{names}2"]
    require(
        all(
            m.ndim == 2 and m.dtype.kind in "fiu" and np.isfinite(m).all() for m in (hidden, output)
        ),
        f"{source}: {names}1 and {names}2 must be matrices of finite numbers",
    )
    biases = int(names == "Theta")
    side = int(np.sqrt(max(hidden.shape[1] - biases, 1)))
    require(
        hidden.shape[1] == side**2 + biases and output.shape == (10, len(hidden) + biases),
        f"{source}: {names}1 is {size(hidden)} and {names}2 is {size(output)}, but a network "
        f"from square images to ten digits needs {len(hidden)}x{side**2 + biases} and "
        f"10x{len(hidden) + biases}",
    )
    return (from_course if biases else from_rows)(hidden, output, side)


def from_course(hidden: Array, output: Array, side: int) -> Model:
    """Biases come first, pixels run down the columns, and the digit 0 is the last output."""
    by_rows = hidden[:, 1:].reshape(-1, side, side).swapaxes(1, 2).reshape(len(hidden), -1)
    output = np.roll(output, 1, axis=0)
    arrays = [by_rows.T, hidden[:, 0], output[:, 1:].T, output[:, 0]]
    return two_layers(arrays, side, nn.Fill(), nn.SigmoidCrossEntropy())


def from_rows(hidden: Array, output: Array, side: int) -> Model:
    """There are no biases, pixels run along the rows, and outputs are the digits in order."""
    return two_layers([hidden.T, output.T], side, None, nn.SquaredError())


def two_layers(arrays: list[Array], side: int, bias: nn.Start | None, loss: nn.Loss) -> Model:
    hidden, output = (nn.Dense(units, bias_start=bias) for units in (arrays[0].shape[1], 10))
    layers = [nn.Rescale(), nn.Flatten(), hidden, nn.Sigmoid(), output]
    network = nn.Network(layers, (side, side, 1), loss, dtype=np.float64)
    parameters = [part for layer in network.layers for part in layer.parameters.values()]
    for parameter, array in zip(parameters, arrays, strict=True):
        parameter.value[:] = array
    return Model(network, DIGITS)


def size(matrix: Array) -> str:
    return "x".join(map(str, matrix.shape))
