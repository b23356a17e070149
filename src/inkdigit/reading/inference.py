"""Running a fully convolutional network on pictures of any size."""

import threading
from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache
from typing import ClassVar

import cv2
import numpy as np

from inkdigit import nn
from inkdigit.models.engines import DEFAULT_THREADS, engine_for
from inkdigit.nn import Array
from inkdigit.nn.engine import Engine

MOST_SHAPES = 12  # each holds buffers of its own


class Predictor:
    """Starts in plain NumPy, so that nobody waits for a compiler to read one picture.

    After `patience` calls, the job is long enough to pay for loading the kernels. Every predictor
    of the process then uses them.
    """

    uses_kernels: ClassVar[bool] = False

    def __init__(self, network: nn.Network, patience: int) -> None:
        self.network, self.patience = network, patience
        self.layers = folded(network.layers)
        self.engine = lru_cache(MOST_SHAPES)(self._engine)
        self.lock = threading.Lock()  # an engine serves one thread at a time

    def logits(self, image: Array) -> Array:
        """`image` is (height, width) bytes. Callers keep to a few shapes."""
        with self.lock:
            self.patience -= 1
            Predictor.uses_kernels |= self.patience < 0
            return self.engine(image.shape, self.uses_kernels).logits(image[None, :, :, None])[0]

    def _engine(self, shape: nn.Shape, uses_kernels: bool) -> Engine:
        network = nn.Network(self.layers, (*shape, 1), self.network.loss)
        for layer, source in zip(network.layers, self.layers, strict=True):
            for name, array in layer.parameters.items():
                array.value[...] = source.parameters[name].value
        # A worker that shares the machine says so by limiting OpenCV's threads.
        threads = int(np.clip(cv2.getNumThreads(), 1, DEFAULT_THREADS))
        engine = engine_for(network, threads) if uses_kernels else Engine(network)
        engine.is_frozen = True
        return engine

    def __reduce__(self) -> tuple[type, tuple[nn.Network, int]]:
        return Predictor, (self.network, self.patience)


def folded(layers: Sequence[nn.Layer]) -> list[nn.Layer]:
    """The same predictions for less work: batch normalisation joins the convolution before it."""
    result: list[nn.Layer] = []
    for layer in map(deepcopy, layers):
        match result[-1:], layer:
            case [nn.Convolution(bias_start=None) as convolution], nn.BatchNorm():
                scale = layer.gamma.value / np.sqrt(layer.variance.value + layer.epsilon)
                convolution.weights.value *= scale
                convolution.bias_start = nn.Fill()
                convolution.biases = nn.Parameter(scale.shape, nn.Fill())
                convolution.biases.value = layer.beta.value - layer.mean.value * scale
            case _, nn.Residual():
                result.append(nn.Residual(tuple(folded(layer.layers))))
            case _:
                result.append(layer)
    for layer in result:
        if isinstance(layer, nn.Convolution):
            layer.start = nn.Fill()  # drawing weights that are then replaced would be slow
    return result
