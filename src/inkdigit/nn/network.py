"""A list of layers, a loss, and backpropagation."""

from collections.abc import Sequence
from copy import deepcopy
from math import prod
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike

from inkdigit.display import Displayed
from inkdigit.errors import InkdigitError, require
from inkdigit.nn.layer import Array, Backward, Layer, Parameter, Shape, Statistic, chain, predicted
from inkdigit.nn.losses import Loss, SoftmaxCrossEntropy
from inkdigit.nn.memory import aligned_zeros
from inkdigit.nn.segmentation import Residual

MAX_PARAMETERS = 100_000_000
MAX_ACTIVATIONS = 50_000_000  # for one example, over all layers


class Network(Displayed):
    """Layers whose parameters all lie in one flat vector, with their gradients in another.

    So optimisers, gradient checks and kernels see two vectors, and need not know about layers.
    The first `penalised` parameters are the weights; biases and the like follow.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        input_shape: Shape,
        loss: Loss | None = None,
        *,
        seed: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        check_instances(*layers, loss)
        self.layers = [deepcopy(layer) for layer in layers]
        self.loss = loss or SoftmaxCrossEntropy()
        self.shapes = [tuple(input_shape)]
        for layer in self.layers:
            self.shapes.append(layer.build(self.shapes[-1]))

        learned, measured = self._arrays()
        require(
            size(learned + measured) <= MAX_PARAMETERS and activations(self) <= MAX_ACTIVATIONS,
            f"the network is too large: the limits are {MAX_PARAMETERS:,} parameters and "
            f"{MAX_ACTIVATIONS:,} activations an example",
        )
        self.penalised = size([array for array in learned if array.penalised])
        self._allocate(dtype)

        rng = np.random.default_rng(seed)
        for array in learned + measured:
            array.value[...] = array.initialiser.draw(array.shape, rng)

    def forward(self, x: Array, rng: Generator | None = None) -> tuple[Array, Backward]:
        """The logits for a batch, and the function that carries their derivative back."""
        return chain(self.layers, self._batch(x), rng)

    def predict(self, x: Array) -> Array:
        """The logits alone, in less memory."""
        return predicted(self.layers, self._batch(x))

    def activations(self, x: Array) -> list[Array]:
        """Each layer's output for a batch, as when predicting. The last is the logits."""
        outputs = [self._batch(x)]
        for layer in self.layers:
            outputs.append(layer.predict(outputs[-1]))
        return outputs[1:]

    def backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator | None = None
    ) -> tuple[Array, Array]:
        """Fill `gradient` for the cost sum(shares * losses). Return the logits and the losses.

        For the usual mean loss, every example's share is 1 / len(x).
        """
        logits, backward = self.forward(x, rng)
        losses, dlogits = self.loss.measure(logits, labels)
        backward(np.einsum("n,n...->n...", shares.astype(dlogits.dtype), dlogits))
        return logits, losses

    def penalise(self, l2: float) -> float:
        """Add the gradient of l2/2 * sum(weights²) to `gradient`, and return that penalty."""
        weights = self.parameters[: self.penalised]
        self.gradient[: self.penalised] += l2 * weights
        return l2 / 2 * float(np.square(weights).sum(dtype=np.float64))

    @property
    def matrices(self) -> list[Parameter]:
        """The penalised parameters, in the order in which they lie."""
        return [array for array in self._arrays()[0] if array.penalised]

    @property
    def input_shape(self) -> Shape:
        return self.shapes[0]

    @property
    def output_shape(self) -> Shape:
        return self.shapes[-1]

    def _batch(self, x: Array) -> Array:
        return np.asarray(x, self.parameters.dtype).reshape(len(x), *self.input_shape)

    def _arrays(self) -> tuple[list[Parameter], list[Parameter]]:
        arrays = [array for layer in self.layers for array in layer.parameters.values()]
        learned = [array for array in arrays if not isinstance(array, Statistic)]
        measured = [array for array in arrays if array not in learned]
        return sorted(learned, key=lambda array: not array.penalised), measured

    def _allocate(self, dtype: DTypeLike) -> None:
        learned, measured = self._arrays()
        self.parameters = aligned_zeros(size(learned), dtype=dtype)
        self.gradient = aligned_zeros(size(learned), dtype=dtype)
        self.statistics = aligned_zeros(size(measured), dtype=dtype)
        for array, value in zip(measured, views(self.statistics, measured), strict=True):
            array.value = value
        values, gradients = views(self.parameters, learned), views(self.gradient, learned)
        for array, value, gradient in zip(learned, values, gradients, strict=True):
            array.value, array.gradient = value, gradient

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copying turns views into separate arrays, which would no longer learn.
        vars(self).update(state)
        self._allocate(self.parameters.dtype)
        self.parameters[:], self.statistics[:] = state["parameters"], state["statistics"]


def activations(stack: Network | Residual) -> int:
    """How many numbers one example takes, over all layers."""
    nested = (layer for layer in stack.layers if isinstance(layer, Residual))
    return sum(map(prod, stack.shapes)) + sum(map(activations, nested))


def size(arrays: list[Parameter]) -> int:
    return sum(prod(array.shape) for array in arrays)


def views(vector: Array, arrays: list[Parameter]) -> list[Array]:
    ends = np.cumsum([prod(array.shape) for array in arrays], dtype=int)
    pieces = np.split(vector, ends)[:-1]
    return [piece.reshape(array.shape) for piece, array in zip(pieces, arrays, strict=True)]


def check_instances(*parts: object) -> None:
    """Forgotten brackets would otherwise fail later, in words that do not point to them."""
    for part in parts:
        if isinstance(part, type):
            raise InkdigitError(
                f"{part.__name__} is a class: write {part.__name__}(), with brackets"
            )
