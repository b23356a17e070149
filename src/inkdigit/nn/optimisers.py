"""How gradients become better parameters."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from inkdigit.errors import require
from inkdigit.nn.layer import Array
from inkdigit.nn.memory import aligned_zeros
from inkdigit.nn.network import Network, views

NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # a singular value s becomes a s + b s³ + c s⁵
NEWTON_SCHULZ_STEPS = 5
ADAMS_STEP = 0.2  # its usual root mean square, as a share of the rate


class Optimiser(ABC):
    """Takes one step a batch. What it remembers between steps is passed in, as `state`."""

    memories: ClassVar[int]

    def initial_state(self, network: Network) -> Array:
        return aligned_zeros(self.memories, len(network.parameters), dtype=network.parameters.dtype)

    @abstractmethod
    def update(self, network: Network, state: Array, rate: float, step: int) -> None:
        """Move the parameters against `network.gradient`. The first step is number 1."""


@dataclass(frozen=True)
class SGD(Optimiser):
    """Gradient descent. Momentum is the share of its last direction that a step keeps.

    With `nesterov`, it steps as if the gradient had been taken where the momentum leads.
    """

    momentum: float = 0.0
    nesterov: bool = False
    memories = 1

    def __post_init__(self) -> None:
        require(0 <= self.momentum < 1, f"momentum must be from 0 to below 1, not {self.momentum}")

    def update(self, network: Network, state: Array, rate: float, step: int) -> None:
        (velocity,) = state
        velocity[:] = self.momentum * velocity + network.gradient
        direction = self.momentum * velocity + network.gradient if self.nesterov else velocity
        network.parameters -= rate * direction


@dataclass(frozen=True)
class Adam(Optimiser):
    """Steps by each gradient's recent mean over its recent size. With weight decay, AdamW."""

    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    weight_decay: float = 0.0
    memories = 2

    def __post_init__(self) -> None:
        require(
            0 <= self.beta1 < 1 and 0 <= self.beta2 < 1, "Adam's betas must be from 0 to below 1"
        )

    def update(self, network: Network, state: Array, rate: float, step: int) -> None:
        self.move(network, self.direction(network.gradient, state, step), rate)

    def direction(self, g: Array, state: Array, step: int) -> Array:
        m, v = state
        m[:] = self.beta1 * m + (1 - self.beta1) * g
        v[:] = self.beta2 * v + (1 - self.beta2) * g**2
        # Both averages start at 0, so early on they are too small by a known factor.
        mean, mean_square = m / (1 - self.beta1**step), v / (1 - self.beta2**step)
        return mean / (np.sqrt(mean_square) + self.epsilon)

    def move(self, network: Network, direction: Array, rate: float) -> None:
        network.parameters[: network.penalised] *= 1 - rate * self.weight_decay
        network.parameters -= rate * direction


@dataclass(frozen=True)
class Muon(Optimiser):
    """Adam, except that each weight matrix steps by its momentum made orthogonal.

    A gradient is mostly a few strong directions. Giving every direction the same length lets a deep
    network learn from the faint ones too, in fewer steps.
    """

    momentum: float = 0.9
    weight_decay: float = 0.0
    memories = 2

    @property
    def adam(self) -> Adam:
        """What steps the biases and the like."""
        return Adam(self.momentum, 0.99, weight_decay=self.weight_decay)

    def update(self, network: Network, state: Array, rate: float, step: int) -> None:
        direction = self.adam.direction(network.gradient, state, step)
        ahead = self.momentum * state[0] + (1 - self.momentum) * network.gradient
        matrices = network.matrices
        for own, momentum in zip(views(direction, matrices), views(ahead, matrices), strict=True):
            matrix = orthogonal(momentum.reshape(-1, own.shape[-1]))
            own[:] = ADAMS_STEP * max(matrix.shape) ** 0.5 * matrix.reshape(own.shape)
        self.adam.move(network, direction, rate)


def orthogonal(matrix: Array) -> Array:
    """The matrix with its singular values pushed to about 1, by a Newton-Schulz iteration."""
    if len(matrix) < matrix.shape[1]:
        return orthogonal(matrix.T).T
    x = matrix / (np.linalg.norm(matrix) + 1e-12)
    a, b, c = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x.T @ x
        x = a * x + x @ (b * gram + c * gram @ gram)
    return x


class Minimiser:
    """Searches along a line for each step, so it needs the whole data set and no rate."""

    method: ClassVar[str]

    def options(self) -> dict[str, float]:
        """For `scipy.optimize.minimize`."""
        return {}

    def minimise(
        self,
        network: Network,
        cost: Callable[[], float],
        iterations: int,
        keep_going: Callable[[], bool],
    ) -> None:
        """`cost` logits the network and fills its gradient; `keep_going` follows each iteration."""
        from scipy.optimize import OptimizeResult, minimize

        def cost_and_gradient(parameters: Array) -> tuple[float, Array]:
            network.parameters[:] = parameters
            return cost(), network.gradient.astype(np.float64)

        def after_iteration(intermediate_result: OptimizeResult) -> None:
            network.parameters[:] = intermediate_result.x
            if not keep_going():
                raise StopIteration

        network.parameters[:] = minimize(
            cost_and_gradient,
            network.parameters.astype(np.float64),
            jac=True,
            method=self.method,
            tol=0,
            callback=after_iteration,
            options={"maxiter": iterations} | self.options(),
        ).x


@dataclass(frozen=True)
class ConjugateGradients(Minimiser):
    method = "CG"


@dataclass(frozen=True)
class LBFGS(Minimiser):
    """It ends early when no derivative exceeds `tolerance`, or after `evaluations` of the cost."""

    tolerance: float = 0.0
    evaluations: int = 15_000
    method = "L-BFGS-B"

    def options(self) -> dict[str, float]:
        return {"gtol": self.tolerance, "maxfun": self.evaluations}
