"""A network's insides as tiles: small pictures of signed numbers, which the page colours."""

from base64 import b64encode
from itertools import pairwise
from typing import Any

import numpy as np

from inkdigit import nn
from inkdigit.errors import require
from inkdigit.models import Model
from inkdigit.nn import Array

MOST_MAPS = 64  # channels shown of a convolution
MOST_UNITS = 256  # units shown of a dense layer
MOST_FIRST_UNITS = 36
STEPS = {
    nn.BatchNorm: "batch norm",
    nn.MaxPool: "max pool",
    nn.ReLU: "ReLU",
    nn.Sigmoid: "sigmoid",
    nn.Tanh: "tanh",
    nn.ScaledTanh: "scaled tanh",
}


def tiles(values: Array, limit: float | None = None) -> dict[str, Any]:
    """(count, height, width), with a signed byte for each number: 127 stands for `limit`."""
    limit = limit or float(np.abs(values).max()) or 1.0
    levels = (values / limit * 127).round().clip(-127, 127).astype(np.int8)
    return {"shape": values.shape, "limit": limit, "levels": b64encode(levels.tobytes()).decode()}


def stages(network: nn.Network) -> list[range]:
    """The places of each layer of units, together with what follows it, such as pooling."""
    layers = network.layers
    starts = [i for i, layer in enumerate(layers) if isinstance(layer, nn.Dense | nn.Convolution)]
    return [range(*ends) for ends in pairwise([*starts, len(layers)])]


def unflattened(network: nn.Network, place: int) -> nn.Shape:
    """The shape of what enters the layer at this place, before any flattening."""
    while place and not isinstance(network.layers[place - 1], nn.Dense):
        if len(network.shapes[place]) == 3:
            break
        place -= 1
    return network.shapes[place]


def planes(values: Array, shape: nn.Shape) -> Array:
    """A tile for each channel of an image, or for each number of a row."""
    if len(shape) == 3:
        return np.moveaxis(values.reshape(shape), 2, 0)[:MOST_MAPS]
    return values.reshape(-1, 1, 1)[:MOST_UNITS]


def activations(network: nn.Network, stage: range, output: Array) -> dict[str, Any]:
    first, *rest = (network.layers[place] for place in stage)
    shape = unflattened(network, stage.stop)
    name = "Convolution" if isinstance(first, nn.Convolution) else "Dense"
    steps = [STEPS[type(layer)] for layer in rest if type(layer) in STEPS]
    return {"name": ", ".join([name, *steps]), "units": shape[-1]} | tiles(planes(output, shape))


def incoming(model: Model, place: int, unit: int) -> Array:
    """One unit's weights, laid out like the inputs that they multiply."""
    weights = model.network.layers[place].parameters["weights"].value
    require(0 <= unit < weights.shape[-1], "there is no such unit")
    if weights.ndim == 4:
        return planes(weights[..., unit], weights.shape[:3])
    shape = unflattened(model.network, place)
    is_first = place == stages(model.network)[0].start
    return planes(
        weights[:, unit], model.input_spec.shape if is_first and len(shape) == 1 else shape
    )


def unit_weights(model: Model, layer: int, unit: int) -> dict[str, Any]:
    found = stages(model.network)
    require(0 <= layer < len(found), "there is no such layer")
    place = found[layer].start
    weights, parameters = incoming(model, place, unit), model.network.layers[place].parameters
    bias = float(parameters["biases"].value[unit]) if "biases" in parameters else None
    return tiles(weights) | {"bias": bias, "inputs": parameters["weights"].value[..., unit].size}


def first_weights(model: Model) -> dict[str, Any]:
    place = stages(model.network)[0].start
    units = model.network.shapes[place + 1][-1]
    shown = np.array([incoming(model, place, i)[0] for i in range(min(units, MOST_FIRST_UNITS))])
    limit = float(np.quantile(np.abs(shown), 0.998))  # a few outliers would pale the rest
    return tiles(shown, limit) | {"units": units}
