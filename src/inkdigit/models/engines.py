"""Choosing an engine, and running one over more examples than fit in a batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod

import numpy as np
from loky import cpu_count

from inkdigit import nn
from inkdigit.data.formats.table import FAR_FROM_ZERO
from inkdigit.errors import require
from inkdigit.nn import Array
from inkdigit.nn.engine import Engine, slices

MAX_THREADS = 256
DEFAULT_THREADS = 8  # at most; the share of a batch that more would get is too small to pay
CHUNK_FLOATS = 4_000_000  # inputs and logits in memory at once


def engine_for(
    network: nn.Network,
    threads: int | None = None,
    on_compile: Callable[[], None] = lambda: None,
) -> Engine:
    """The tuned kernels for a float32 network, and plain NumPy for any other."""
    if threads is None:
        threads = min(cpu_count(), DEFAULT_THREADS)
    require(1 <= threads <= MAX_THREADS, f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    if network.parameters.dtype != np.float32:
        return Engine(network)
    from inkdigit.kernels import TunedEngine  # Numba is slow to import

    return TunedEngine(network, threads, on_compile)


class IdleEngines:
    """Keeps a network's engines between calls, as each takes some milliseconds to set up."""

    def __init__(self, network: nn.Network) -> None:
        self.network = network
        self.idle: dict[int | None, Engine] = {}

    @contextmanager
    def borrowed(self, threads: int | None) -> Iterator[Engine]:
        """An engine serves one caller at a time, so a second caller gets a new one."""
        engine = self.idle.pop(threads, None) or engine_for(self.network, threads)
        yield engine
        self.idle[threads] = engine

    def __reduce__(self) -> tuple[type, tuple[nn.Network]]:
        return IdleEngines, (self.network,)  # an engine holds bare addresses, which a copy must not


def precision_for(scaling: nn.Layer | None) -> str:
    """float32 is faster, but cannot take a large offset from inputs without losing the rest."""
    is_far = isinstance(scaling, nn.Rescale) and np.abs(scaling.shift).max() > 8 * FAR_FROM_ZERO
    return "float64" if is_far else "float32"


def logits_in_chunks(engine: Engine, inputs: Array) -> Iterator[tuple[slice, Array]]:
    """With thousands of classes, the logits of all the examples would not fit in memory."""
    floats = prod(engine.network.input_shape) + prod(engine.network.output_shape)
    size = max(CHUNK_FLOATS // floats, 1)
    for chunk in slices(len(inputs), size):
        yield chunk, engine.logits(np.asarray(inputs[chunk]))


def all_logits(engine: Engine, inputs: Array) -> Array:
    logits = np.empty((len(inputs), *engine.network.output_shape), engine.network.parameters.dtype)
    for chunk, values in logits_in_chunks(engine, inputs):
        logits[chunk] = values
    return logits
