"""A network's forward pass for one picture, tuned in NumPy. It gives what `nn` gives, sooner."""

from functools import reduce

import numpy as np

from inkdigit import nn
from inkdigit.nn import Array
from inkdigit.nn.convolution import Window

# Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise it hands them
# back after each picture, and page faults take a tenth of the time.
np.empty(2**23, np.uint8)


def scores_of(network: nn.Network, image: Array) -> Array:
    """`image` is (height, width, channels), of any width that the layers take."""
    x = image.astype(np.float32)  # a copy, which layers may then change in place
    for layer in network.layers:
        match layer:
            case nn.Convolution():
                x = convolved(x, layer)
            case nn.MaxPool():
                rows = reduce(np.maximum, windows_of(x, layer.window).transpose(2, 3, 0, 1, 4))
                x = reduce(np.maximum, rows)
            case nn.BatchNorm():
                scale = layer.gamma.value / np.sqrt(layer.variance.value + layer.epsilon)
                x *= scale
                x += layer.beta.value - layer.mean.value * scale
            case nn.ReLU():
                np.maximum(x, 0, out=x)
            case _:
                x = layer.forward(x[None], None)[0][0]
    return x


def convolved(x: Array, layer: nn.Convolution) -> Array:
    windows, W = windows_of(x, layer.window), layer.weights.value.reshape(-1, layer.channels)
    if x.shape[2] == 1:  # copying is quick only along long runs, here the picture's rows
        rows = windows.transpose(2, 3, 4, 0, 1).reshape(len(W), -1).T
    else:
        rows = windows.reshape(-1, len(W))
    y = (rows @ W).reshape(*windows.shape[:2], -1)
    return y + layer.biases.value if layer.biases else y


def windows_of(x: Array, window: Window) -> Array:
    """A view: (down, across, height of a window, its width, channels)."""
    (height, width, channels), (top, left) = x.shape, window.padding
    if top or left:
        x, inner = np.zeros((height + 2 * top, width + 2 * left, channels), x.dtype), x
        x[top : top + height, left : left + width] = inner
    x = np.ascontiguousarray(x)
    places = [(x.shape[i] - window.size[i]) // window.stride[i] + 1 for i in (0, 1)]
    steps = [x.strides[i] * window.stride[i] for i in (0, 1)]
    return np.ndarray((*places, *window.size, channels), x.dtype, x, 0, (*steps, *x.strides))
