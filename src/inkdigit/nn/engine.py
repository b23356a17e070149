"""What training and prediction ask of a network."""

from collections.abc import Callable

from numpy.random import Generator

from inkdigit.nn.layer import Array
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import Optimiser

Update = Callable[[float, int], None]  # takes the rate and the step's number
# Takes inputs, labels and a rate for each, steps once for each, and gives their logits and losses.
Descent = Callable[[Array, Array, Array], tuple[Array, Array]]


class Engine:
    """Runs a network in plain NumPy. `inkdigit.kernels.TunedEngine` is its faster equal."""

    streamed = 0  # a batch up to this size takes it no more memory than a small one

    def __init__(self, network: Network) -> None:
        self.network = network

    def logits(self, x: Array) -> Array:
        return self.network.forward(x)[0]

    def backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        return self.network.backpropagate(x, labels, shares, rng)

    def updater(self, optimiser: Optimiser, state: Array, l2: float) -> Update:
        def update(rate: float, step: int) -> None:
            if l2:
                self.network.penalise(l2)
            optimiser.update(self.network, state, rate, step)

        return update

    def online_descent(self) -> Descent | None:
        """A shortcut for plain gradient descent with one example a step, if the engine has one."""
        return None

    @property
    def setup_seconds(self) -> float:
        """Time spent so far on compiling code or loading it."""
        return 0.0

    @property
    def compile_seconds(self) -> float:
        """The same, but 0 if all the code came from the cache."""
        return 0.0
