"""What a layer is.

Arrays hold one example a row; images are (examples, height, width, channels). A name such as `dx`
means the derivative of the cost with respect to `x`, and has the shape of `x`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.random import Generator
from numpy.typing import NDArray

from inkdigit.nn.initialisers import Initialiser

Array = NDArray[Any]
Shape = tuple[int, ...]
Backward = Callable[[Array], Array]


@dataclass(eq=False)
class Parameter:
    """An array that is learned. `value` and `gradient` are views of the network's flat vectors."""

    shape: Shape
    initialiser: Initialiser
    penalised: bool = False  # L2 and weight decay shrink weights, and spare biases
    value: Array = field(init=False, repr=False)
    gradient: Array = field(init=False, repr=False)


class Statistic(Parameter):
    """An array that a layer measures for itself. It is saved, but has no gradient."""


class Layer(ABC):
    """A function together with its derivative."""

    def build(self, shape: Shape) -> Shape:
        """Declare `Parameter` attributes for examples of this shape; return the output's shape."""
        return shape

    @abstractmethod
    def forward(self, x: Array, rng: Generator | None) -> tuple[Array, Backward]:
        """Return the output `y`, and a function that turns `dy` into `dx`.

        That function also fills in the gradients of the layer's parameters. `rng` is given while
        training, and is None while predicting.
        """

    def predict(self, x: Array) -> Array:
        """The output alone, so that what `backward` would need is freed at once."""
        return self.forward(x, None)[0]

    @property
    def parameters(self) -> dict[str, Parameter]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Parameter)}


def chain(layers: Sequence[Layer], x: Array, rng: Generator | None) -> tuple[Array, Backward]:
    """Each layer's forward in turn."""
    backwards = []
    for layer in layers:
        x, backward = layer.forward(x, rng)
        backwards.append(backward)
    return x, lambda dy: chain_rule(backwards, dy)


def predicted(layers: Sequence[Layer], x: Array) -> Array:
    for layer in layers:
        x = layer.predict(x)
    return x


def chain_rule(backwards: Sequence[Backward], dy: Array) -> Array:
    """Each layer's backward, from the last to the first."""
    for backward in reversed(backwards):
        dy = backward(dy)
    return dy
