"""A network's weights as MLPClassifier has them: for raw inputs, and one output for two classes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.nn import Array

Line = tuple[Array, Array]  # the scale and shift from raw inputs to those of the first layer


def arrays(network: nn.Network, name: str) -> list[Array]:
    return [layer.parameters[name].value for layer in network.layers if name in layer.parameters]


def input_line(network: nn.Network, pixel_range: tuple[float, float]) -> Line | None:
    """None where the scaling cannot be folded into the first layer, as before a convolution."""
    first = next(layer for layer in network.layers if layer.parameters)
    if not isinstance(first, nn.Dense) or first.biases is None:
        return None
    low, high = pixel_range
    scaling = network.layers[0] if isinstance(network.layers[0], nn.Rescale) else nn.Rescale(1.0)
    scale = np.multiply(scaling.scale, 255 / (high - low))
    line = (
        np.broadcast_to(a, network.input_shape).ravel()
        for a in (scale, scaling.shift - low * scale)
    )
    return next(line), next(line)


def exported(network: nn.Network, line: Line | None, dtype: str) -> tuple[list[Array], list[Array]]:
    """Copies of the weights and of the biases."""
    weights, biases = arrays(network, "weights"), arrays(network, "biases")
    if line:
        weights[0], biases[0] = line[0][:, None] * weights[0], biases[0] + line[1] @ weights[0]
    return [w.astype(dtype) for w in weights], [b.astype(dtype) for b in biases]


def assign(
    network: nn.Network, line: Line | None, weights: list[Array], biases: list[Array]
) -> None:
    """The reverse of `exported`."""
    if line:
        first = weights[0] / line[0][:, None]
        weights, biases = [first, *weights[1:]], [biases[0] - line[1] @ first, *biases[1:]]
    targets = arrays(network, "weights") + arrays(network, "biases")
    for target, values in zip(targets, weights + biases, strict=True):
        target[...] = values


def check_shapes(weights: Sequence[Array], biases: Sequence[Array]) -> None:
    shapes = [w.shape for w in weights], [b.shape for b in biases]
    require(
        weights
        and all(len(shape) == 2 for shape in shapes[0])
        and [shape[1:] for shape in shapes[0]] == shapes[1]
        and [shape[:1] for shape in shapes[0][1:]] == shapes[1][:-1],
        f"coefs_ of shapes {shapes[0]} and intercepts_ of shapes {shapes[1]} make no network",
    )


def with_outputs(
    network: nn.Network, mixing: Sequence[Sequence[float]], loss: nn.Loss
) -> nn.Network:
    """A copy whose outputs are the old ones times the matrix `mixing`."""
    *body, last = network.layers
    assert isinstance(last, nn.Dense)
    layers, dtype = [*body, replace(last, units=len(mixing[0]))], network.parameters.dtype
    result = nn.Network(layers, network.input_shape, loss, dtype=dtype)
    for old, new in zip(network.layers, result.layers, strict=True):
        for name, array in old.parameters.items():
            new.parameters[name].value[...] = array.value @ mixing if old is last else array.value
    return result


def two_outputs(network: nn.Network) -> nn.Network:
    """A softmax over 0 and z is the logistic function of z. Model files have an output a class."""
    return with_outputs(network, [[0, 1]], nn.SoftmaxCrossEntropy())


def one_output(network: nn.Network, sharpening: float) -> nn.Network:
    return with_outputs(network, [[-sharpening], [sharpening]], nn.BinaryCrossEntropy())
