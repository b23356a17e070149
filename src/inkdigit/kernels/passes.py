"""Chooses a tuned layer for each of a network's layers, and records one pass through them."""

from collections import deque
from itertools import takewhile
from math import prod
from typing import Any

import numpy as np
from numpy.random import Generator

from inkdigit import nn
from inkdigit.kernels.ops.activations import ACTIVATIONS, relu, sigmoidal
from inkdigit.kernels.ops.convolution import convolution
from inkdigit.kernels.ops.ctc import ctc_loss
from inkdigit.kernels.ops.dense import dense
from inkdigit.kernels.ops.dropout import dropout
from inkdigit.kernels.ops.gathering import gather_kernel
from inkdigit.kernels.ops.layout import copy_runs
from inkdigit.kernels.ops.losses import Outcomes, judge, measure
from inkdigit.kernels.ops.normalisation import batch_norm, covers, rescale
from inkdigit.kernels.ops.optimisers import update
from inkdigit.kernels.ops.pooled_convolution import can_fuse, pooled_convolution
from inkdigit.kernels.ops.pooling import max_pool
from inkdigit.kernels.ops.segmentation import added, copied, pixel_loss, upsample
from inkdigit.kernels.ops.winograd import suited_tiling, winograd
from inkdigit.kernels.runtime.plan import EachStep, buffer, table
from inkdigit.kernels.runtime.recording import FEWEST_NUMBERS, Recording, untuned
from inkdigit.nn import Array, Backward
from inkdigit.nn.engine import Batches, UpdateRule
from inkdigit.nn.layer import chain_rule

Pending = deque[tuple[nn.Layer, nn.Shape]]  # layers still to record, with their output shapes
LOSSES: dict[type, Any] = {nn.PixelCrossEntropy: pixel_loss, nn.CTC: ctc_loss}


class Pass:
    """A forward pass for one batch size. Given the labels' shape, a backward pass too.

    Given a rule, it then updates the parameters. It is run for up to `plan.steps` batches at once.
    """

    def __init__(
        self,
        plan: Recording,
        network: nn.Network,
        examples: int,
        element: type,
        label_shape: nn.Shape | None = None,
        rule: UpdateRule | None = None,
    ) -> None:
        self.plan, batches = plan, (plan.steps, examples)
        pending = deque(zip(network.layers, network.shapes[1:], strict=True))
        self.addresses = buffer(*batches, dtype=np.int64)
        x = gathered(plan, network.input_shape, self.addresses, element, pending)
        logits, backward = record_all(plan, x, pending)
        self.logits, self.has_run = logits if rule else kept(plan, logits), False

        if label_shape is not None:
            labels = buffer(*batches, *label_shape, dtype=np.int32)
            self.outcomes = Outcomes(labels, buffer(*batches), buffer(*batches))
            record_loss = LOSSES.get(type(network.loss), measure)
            backward(record_loss(plan, network.loss, logits, self.outcomes))
        if rule:
            self.right = judge(plan, network.loss, logits, self.outcomes.labels)
            self.schedule = update(plan, network, rule)

    def predict(self, inputs: Array, rows: Array, *, is_frozen: bool) -> Array:
        """`rows` has a row for each step, which lists the examples in its batch."""
        if not (is_frozen and self.has_run):
            self.plan.prologue.run()
        self.has_run = True
        self._run(inputs, rows)
        return np.concatenate(self.logits[: len(rows)])

    def backpropagate(self, batches: Batches, rng: Generator) -> tuple[Array, Array]:
        losses = self._train(batches, rng)
        return self.logits[0].copy(), losses

    def descend(
        self, batches: Batches, rates: Array, first: int, rng: Generator
    ) -> tuple[Array, Array]:
        self.schedule(rates, first)
        losses = self._train(batches, rng)
        return self.right[: len(rates)].ravel() > 0, losses

    def _train(self, batches: Batches, rng: Generator) -> Array:
        labels, shares, losses = (rows[: len(batches.rows)] for rows in self.outcomes)
        labels[:], shares[:] = batches.labels, batches.shares
        self.plan.randomness.use(rng)
        self._run(batches.inputs, batches.rows)
        return losses.flatten()

    def _run(self, inputs: Array, rows: Array) -> None:
        self.addresses[: len(rows)] = inputs.ctypes.data + rows * inputs.strides[0]
        self.plan.run(len(rows))


def gathered(
    plan: Recording, shape: nn.Shape, addresses: Array, element: type, pending: Pending
) -> Array:
    line, examples, size = take_rescale(pending), addresses.shape[1], prod(shape)
    if pending and type(pending[0][0]) is nn.Flatten:
        _, shape = pending.popleft()
    in_panels = takes_panels(plan, pending)
    x = plan.flat_buffer(examples, size, True) if in_panels else buffer(examples, *shape)
    plan.call(
        gather_kernel(element),
        parts=len(x) if x.ndim > 2 else 1 + x.size // FEWEST_NUMBERS,
        y=x,
        addresses=EachStep(addresses),
        line=line,
        examples=examples,
        size=size,
        panel=x.shape[-1] if in_panels else size,
    )
    return x


def takes_panels(plan: Recording, pending: Pending) -> bool:
    """Whether a dense layer that is being trained comes next, after any activations."""
    others = (type(layer) for layer, _ in pending if type(layer) not in ACTIVATIONS)
    return plan.training and next(others, None) is nn.Dense


def kept(plan: Recording, x: Array) -> Array:
    """What x holds after each step."""
    if plan.steps == 1:
        return x[None]
    copies, start = buffer(plan.steps, *x.shape), table(0)
    places = {"targets": start, "sources": start}
    plan.call(copy_runs, parts=1, y=EachStep(copies), x=x, runs=1, run=x.size, **places)
    return copies


def take_rescale(pending: Pending) -> Array:
    """The scale and shift of a leading `Rescale`, which is then left out; or else 1 and 0."""
    match pending[0][0]:
        case nn.Rescale(float() as scale, float() as shift) as layer if is_built_in(layer):
            pending.popleft()
            return np.array([scale, shift], np.float32)
    return np.array([1, 0], np.float32)


def take_relu(pending: Pending) -> bool:
    """Whether a ReLU comes next, which is then left out."""
    if is_next := bool(pending) and type(pending[0][0]) is nn.ReLU:
        pending.popleft()
    return is_next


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
    spares_y = bool(pending) and type(pending[-1][0]) in (nn.Convolution, nn.Upsample)
    y, inner_backward = record_all(plan, x if spares_x else copied(plan, x), pending)

    def backward(dy: Array) -> Array:
        dx = inner_backward(dy if spares_y else copied(plan, dy))
        return added(plan, dy, dx) if needs_dx else x

    return added(plan, x, y if spares_y or not plan.training else copied(plan, y)), backward


def record_convolution(
    plan: Recording, x: Array, layer: nn.Convolution, pending: Pending
) -> tuple[Array, Backward]:
    following = [each for each, _ in takewhile(lambda pair: is_built_in(pair[0]), pending)]
    if following and isinstance(following[0], nn.MaxPool) and can_fuse(plan, layer):
        pending.popleft()
        return pooled_convolution(plan, x, layer, following[0], take_relu(pending))
    if tiling := suited_tiling(x, layer):
        y, backward = winograd(plan, x, layer, tiling, not plan.training and take_relu(pending))
    else:
        y, backward = convolution(plan, x, layer)
    match following:
        case [nn.BatchNorm() as norm, nn.ReLU(), nn.MaxPool() as pooling, *_] if covers(pooling, y):
            for _ in range(3):
                pending.popleft()
            z, norm_backward = batch_norm(plan, y, norm, has_relu=True, pooling=pooling)
            return z, lambda dz: backward(norm_backward(dz))
    return y, backward


def record_next(plan: Recording, x: Array, pending: Pending) -> tuple[Array, Backward]:
    """Record the first pending layer, with any that fuse with it, and take them off the list."""
    layer, shape = pending.popleft()
    upcoming = [type(each) for each, _ in pending][:2]
    if upcoming == [nn.ReLU, nn.MaxPool] and type(layer) is not nn.BatchNorm:
        # The two commute, and pooling first leaves ReLU less to do.
        pending[0], pending[1] = pending[1], (pending[0][0], pending[1][1])

    match layer:
        case _ if not is_built_in(layer):
            pass
        case nn.Dense():
            return dense(plan, x, layer, takes_panels(plan, pending))
        case nn.Convolution():
            return record_convolution(plan, x, layer, pending)
        case nn.MaxPool():
            return max_pool(plan, x, layer)
        case nn.Upsample():
            return upsample(plan, x, layer)
        case nn.Residual():
            return residual(plan, x, layer)
        case nn.BatchNorm():
            return batch_norm(plan, x, layer, take_relu(pending))
        case nn.Rescale() if not (plan.training and plan.needs_dx):
            return rescale(plan, x, layer)
        case nn.ReLU():
            return relu(plan, x)
        case nn.Sigmoid() | nn.Tanh() | nn.ScaledTanh():
            return sigmoidal(plan, x, layer)
        case nn.Flatten():
            return x.reshape(len(x), -1), lambda dy: dy.reshape(x.shape)
        case nn.Frames():
            return x.reshape(len(x), *shape), lambda dy: dy.reshape(x.shape)
        case nn.Dropout():
            return dropout(plan, x, layer) if plan.training else (x, lambda dy: dy)
    return untuned(plan, x, layer, shape)


def is_built_in(layer: nn.Layer) -> bool:
    """False for a user's subclass, whose own `forward` must run."""
    return type(layer).__module__.startswith(nn.__name__)
