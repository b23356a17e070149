"""The layers that slide a window over an image.

Both lay the windows out as rows (im2col), then treat each as a simpler layer treats an example.
"""

from dataclasses import dataclass, field
from math import prod

import numpy as np
from numpy.random import Generator

from inkdigit.errors import require
from inkdigit.nn.initialisers import Fill, He, Initialiser
from inkdigit.nn.layer import Array, Backward, Layer, Parameter, Shape

Pair = tuple[int, int]
MAX_WINDOW_NUMBERS = 200_000_000  # in all the windows of one image


def pair(size: int | Pair) -> Pair:
    """(height, width), from either that or one number for both."""
    return size if isinstance(size, tuple) else (size, size)


@dataclass(frozen=True)
class Window:
    size: Pair
    stride: Pair
    padding: Pair = (0, 0)

    def places(self, shape: Shape) -> Pair:
        """How many windows fit down and across an image of this shape."""
        require(len(shape) == 3, f"a window needs (height, width, channels) images, not {shape}")
        require(min(*self.size, *self.stride) >= 1 and min(self.padding) >= 0, f"bad {self}")
        down, across = (
            (shape[axis] + 2 * self.padding[axis] - self.size[axis]) // self.stride[axis] + 1
            for axis in (0, 1)
        )
        require(min(down, across) >= 1, f"a {self.size} window does not fit a {shape[:2]} image")
        padded = (shape[0] + 2 * self.padding[0]) * (shape[1] + 2 * self.padding[1])
        area = max(down * across * prod(self.size), padded)
        require(area * shape[2] <= MAX_WINDOW_NUMBERS, f"{self} is too large")
        return down, across

    def im2col(self, x: Array) -> tuple[Array, Backward]:
        """Every window of x: (examples, down, across, pixels of the window, channels)."""
        (top, left), (step_y, step_x) = self.padding, self.stride
        examples, height, width, channels = x.shape
        padded = np.zeros((examples, height + 2 * top, width + 2 * left, channels), x.dtype)
        padded[:, top : top + height, left : left + width] = x
        # Number the pixels. Each window has the first one's numbers, plus its own corner's.
        down, across = self.places(x.shape[1:])
        numbers = np.arange(prod(padded.shape[1:3])).reshape(padded.shape[1:3])
        first, corners = numbers[: self.size[0], : self.size[1]], numbers[::step_y, ::step_x]
        pixels = corners[:down, :across, None] + first.ravel()
        windows = padded.reshape(examples, -1, channels).take(pixels, axis=1)

        def backward(dwindows: Array) -> Array:
            # A pixel that lies in several windows collects a derivative from each.
            dpadded = np.zeros_like(padded)
            for pixel, (i, j) in enumerate(np.ndindex(self.size)):
                dpadded[:, i::step_y, j::step_x][:, :down, :across] += dwindows[:, :, :, pixel]
            return dpadded[:, top : top + height, left : left + width]

        return windows, backward


@dataclass
class Convolution(Layer):
    """One dense layer, shared by every window of the image."""

    channels: int
    size: int | Pair = 3
    stride: int | Pair = 1
    padding: int | Pair = 0
    start: Initialiser = field(default_factory=He)
    bias_start: Initialiser | None = field(default_factory=Fill)

    def build(self, shape: Shape) -> Shape:
        require(self.channels >= 1, f"Convolution needs at least one channel, not {self.channels}")
        self.window = Window(pair(self.size), pair(self.stride), pair(self.padding))
        places = self.window.places(shape)
        kernel = (*self.window.size, shape[-1], self.channels)
        self.weights = Parameter(kernel, self.start, penalised=True)
        self.biases = Parameter((self.channels,), self.bias_start) if self.bias_start else None
        return (*places, self.channels)

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        W, b = self.weights.value.reshape(-1, self.channels), self.biases
        windows, col2im = self.window.im2col(x)
        rows = windows.reshape(-1, len(W))
        y = rows @ W + (b.value if b else 0)

        def backward(dy: Array) -> Array:
            dy = dy.reshape(y.shape)
            self.weights.gradient[:] = (rows.T @ dy).reshape(self.weights.shape)
            if b:
                b.gradient[:] = dy.sum(axis=0)
            return col2im((dy @ W.T).reshape(windows.shape))

        return y.reshape(*windows.shape[:3], self.channels), backward


@dataclass
class MaxPool(Layer):
    """Keeps each window's largest value. By default the windows touch but do not overlap."""

    size: int | Pair = 2
    stride: int | Pair | None = None

    def build(self, shape: Shape) -> Shape:
        self.window = Window(pair(self.size), pair(self.stride or self.size))
        return (*self.window.places(shape), shape[-1])

    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        windows, col2im = self.window.im2col(x)

        def backward(dy: Array) -> Array:
            # Only the winner reached the output, so only the winner gets a derivative.
            winners = windows.argmax(axis=3, keepdims=True)
            dwindows = np.zeros_like(windows)
            np.put_along_axis(dwindows, winners, dy[:, :, :, None], axis=3)
            return col2im(dwindows)

        return windows.max(axis=3), backward
