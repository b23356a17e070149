"""What a tuned layer records itself into.

A tuned layer looks like a layer of `nn`: it takes x and returns y and a backward function. But its
arrays are empty buffers, and it only notes the calls that will fill them.
"""

from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.runtime.plan import Plan, buffer
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.nn import Array, Backward


class Recording(Plan):
    def __init__(self, threads: ThreadPool, *, training: bool) -> None:
        super().__init__(threads)
        self.training = training
        self.needs_dx = False  # true from the first layer with parameters onwards
        self.rng: Generator | None = None  # set before each run


def untuned(plan: Recording, x: Array, layer: nn.Layer, shape: nn.Shape) -> tuple[Array, Backward]:
    """Any layer at all, run as its own NumPy code between the kernels."""
    y = buffer(len(x), *shape)
    backwards: list[Backward] = []

    def run_forward() -> None:
        y[:], layer_backward = layer.forward(x, plan.rng)
        backwards[:] = [layer_backward]

    def backward(dy: Array) -> Array:
        dx = buffer(*x.shape)
        plan.then(lambda: dx.__setitem__(..., backwards.pop()(dy)))
        return dx

    plan.then(run_forward)
    return y, backward
