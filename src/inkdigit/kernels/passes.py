"""Chooses a tuned layer for each of a network's layers, and records one pass through them."""

from collections import deque
from typing import Any

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.ops.activations import relu, sigmoidal
from inkdigit.kernels.ops.convolution import convolution
from inkdigit.kernels.ops.dense import dense
from inkdigit.kernels.ops.layout import to_floats
from inkdigit.kernels.ops.losses import measure
from inkdigit.kernels.ops.normalisation import batch_norm
from inkdigit.kernels.ops.pooled_convolution import can_fuse, pooled_convolution
from inkdigit.kernels.ops.pooling import max_pool
from inkdigit.kernels.ops.segmentation import added, copied, pixel_loss, upsample
from inkdigit.kernels.ops.winograd import suits, winograd
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording, untuned
from inkdigit.kernels.runtime.threads import ThreadPool
from inkdigit.nn import Array, Backward
from inkdigit.nn.layer import chain_rule

Pending = deque[tuple[nn.Layer, nn.Shape]]  # layers still to record, with their output shapes


class Pass:
    """For one batch size: a forward pass and, given the labels' shape, a backward pass too."""

    def __init__(
        self,
        network: nn.Network,
        threads: ThreadPool,
        examples: int,
        from_bytes: bool,
        label_shape: nn.Shape | None = None,
    ) -> None:
        self.plan = plan = Recording(threads, training=label_shape is not None)
        pending = deque(zip(network.layers, network.shapes[1:], strict=True))
        self.x = x = buffer(examples, *network.input_shape)
        if from_bytes:
            self.x = buffer(*x.shape, dtype=np.uint8)
            plan.call(to_floats, y=x, x=self.x, line=take_rescale(pending), size=x.size)

        self.logits, backward = record_all(plan, x, pending)

        if label_shape is not None:
            self.labels, self.shares = buffer(*label_shape, dtype=np.int32), buffer(examples)
            record_loss: Any = pixel_loss if type(network.loss) is nn.PixelCrossEntropy else measure
            self.losses, dy = record_loss(plan, network.loss, self.logits, self.labels, self.shares)
            backward(dy)

    def predict(self, x: Array) -> Array:
        self.x[:] = x.reshape(self.x.shape)
        self.plan.run()
        return self.logits.copy()

    def backpropagate(
        self, x: Array, labels: Array, shares: Array, rng: Generator
    ) -> tuple[Array, Array]:
        self.labels[:], self.shares[:], self.plan.rng = labels, shares, rng
        return self.predict(x), self.losses.copy()


def take_rescale(pending: Pending) -> Array:
    """The scale and shift of a leading `Rescale`, which is then left out; or else 1 and 0."""
    match pending[0][0]:
        case nn.Rescale(float() as scale, float() as shift) as layer if is_built_in(layer):
            pending.popleft()
            return np.array([scale, shift], np.float32)
    return np.array([1, 0], np.float32)


def record_all(plan: Recording, x: Array, pending: Pending) -> tuple[Array, Backward]:
    """Going back stops at the first layer with parameters, as nothing before it can learn."""
    backwards = []
    while pending:
        has_parameters = bool(pending[0][0].parameters)
        x, layer_backward = record_next(plan, x, pending)
        plan.needs_dx |= has_parameters
        if plan.needs_dx:
            backwards.append(layer_backward)
    return x, lambda dy: chain_rule(backwards, dy)


def residual(plan: Recording, x: Array, layer: nn.Residual) -> tuple[Array, Backward]:
    """Some tuned layers work in place, so they get copies of what the skip still needs."""
    needs_dx, pending = plan.needs_dx, deque(zip(layer.layers, layer.shapes[1:], strict=True))
    spares_x = bool(pending) and type(pending[0][0]) in (nn.Convolution, nn.MaxPool)
    y, inner_backward = record_all(plan, x if spares_x else copied(plan, x), pending)

    def backward(dy: Array) -> Array:
        dx = inner_backward(copied(plan, dy))
        return added(plan, dy, dx) if needs_dx else x

    return added(plan, x, y), backward


def record_next(plan: Recording, x: Array, pending: Pending) -> tuple[Array, Backward]:
    """Record the first pending layer, with any that fuse with it, and take them off the list."""
    layer, shape = pending.popleft()
    if [type(upcoming) for upcoming, _ in pending][:2] == [nn.ReLU, nn.MaxPool]:
        # The two commute, and pooling first leaves ReLU less to do.
        pending[0], pending[1] = pending[1], (pending[0][0], pending[1][1])
    following = pending[0][0] if pending else None

    match layer:
        case _ if not is_built_in(layer):
            pass
        case nn.Dense():
            return dense(plan, x, layer)
        case nn.Convolution() if type(following) is nn.MaxPool and can_fuse(plan, layer):
            pending.popleft()
            return pooled_convolution(plan, x, layer, following)
        case nn.Convolution() if suits(layer):
            return winograd(plan, x, layer)
        case nn.Convolution():
            return convolution(plan, x, layer)
        case nn.MaxPool():
            return max_pool(plan, x, layer)
        case nn.Upsample():
            return upsample(plan, x, layer)
        case nn.Residual():
            return residual(plan, x, layer)
        case nn.BatchNorm():
            return batch_norm(plan, x, layer)
        case nn.ReLU():
            return relu(plan, x)
        case nn.Sigmoid() | nn.Tanh() | nn.ScaledTanh():
            return sigmoidal(plan, x, layer)
        case nn.Flatten():
            return x.reshape(len(x), -1), lambda dy: dy.reshape(x.shape)
        case nn.Dropout() if not plan.training:
            return x, lambda dy: dy
    return untuned(plan, x, layer, shape)


def is_built_in(layer: nn.Layer) -> bool:
    """False for a user's subclass, whose own `forward` must run."""
    return type(layer).__module__.startswith(nn.__name__)
