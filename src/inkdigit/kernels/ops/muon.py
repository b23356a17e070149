"""Muon's step for the weight matrices. Threads take whole matrices, so none waits for another."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from inkdigit import nn
from inkdigit.kernels.ops.convolution import BLOCK
from inkdigit.kernels.ops.gemm import Gathered, Matrix, gemm, gemm_for
from inkdigit.kernels.runtime.arguments import Floats, Ints
from inkdigit.kernels.runtime.compiler import Kernel, helper
from inkdigit.kernels.runtime.plan import EachStep, buffer, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, absolute, at, load, store_first, where
from inkdigit.nn import Array
from inkdigit.nn.network import views
from inkdigit.nn.optimisers import ADAMS_STEP, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS

NEGLIGIBLE = 1e-15  # the product of two smaller numbers is nearly denormal, and so slow


class Task(NamedTuple):
    """A weight matrix, and room to work on it, or on its transpose if that is the taller."""

    part: int
    weights: Floats
    gradient: Floats
    mean: Floats
    is_transposed: int
    height: int
    width: int
    rows: Ints
    columns: Ints
    x: Floats
    spare: Floats
    gram: Floats
    factor: Floats
    zeros: Floats
    code: int  # for `gemm`


def step_matrices(
    plan: Recording, network: nn.Network, optimiser: nn.Muon, means: Array, l2: float
) -> Array:
    """Record a step. The result is a column for each step's rate."""
    matrices, factors = network.matrices, buffer(plan.steps, 4)
    factors[:, 1:] = l2, optimiser.weight_decay, optimiser.momentum
    pairs = sorted(zip(matrices, views(means, matrices), strict=True), key=lambda p: -cost(p[0]))
    loads, tasks = np.zeros(plan.threads.size), []
    for weights, mean in pairs:
        part, (width, height) = int(loads.argmin()), sides(weights)
        loads[part] += cost(weights)
        tasks.append(
            Task(
                part=part,
                weights=weights.value,
                gradient=weights.gradient,
                mean=mean,
                is_transposed=weights.shape[-1] > width,
                height=height,
                width=width,
                rows=table(np.arange(height) * width),
                columns=table(np.arange(width)),
                x=plan.scratch(("x", part), height, width),
                spare=plan.scratch(("y", part), height, width),
                gram=plan.scratch(("gram", part), width, width),
                factor=plan.scratch(("factor", part), width, width),
                zeros=buffer(width),
                code=gemm_for(plan, width),
            )
        )
    plan.call(muon, factors=EachStep(factors), tasks=tasks, count=len(tasks))
    return factors[:, :1]


def sides(weights: nn.Parameter) -> list[int]:
    return sorted((weights.value.size // weights.shape[-1], weights.shape[-1]))


def cost(weights: nn.Parameter) -> int:
    short, long = sides(weights)
    return short**2 * (2 * long + short)


@Kernel
def muon(part: int, parts: int, factors: Floats, tasks: Sequence[Task], count: int) -> None:
    rate, l2, decay, momentum = factors[0], factors[1], factors[2], factors[3]
    for index in range(count):
        task = tasks[index]
        if task.part != part:
            continue
        weights, x, spare, height, width = task.weights, task.x, task.spare, task.height, task.width
        size = height * width
        for i in range(0, size, LANES):
            g = load(task.gradient, i) + l2 * load(weights, i)
            mean = momentum * load(task.mean, i) + (1 - momentum) * g
            mean = where(absolute(mean) <= NEGLIGIBLE, 0, mean)
            store_first(task.mean, i, mean, size - i)
            store_first(x, i, momentum * mean + (1 - momentum) * g, size - i)
        if task.is_transposed:
            x, spare = transposed(spare, x, width, height), x
        x, spare = orthogonal(x, spare, task)
        if task.is_transposed:
            x = transposed(spare, x, height, width)
        length = rate * ADAMS_STEP * sqrt(height)
        for i in range(0, size, LANES):
            store_first(
                weights, i, (1 - rate * decay) * load(weights, i) - length * load(x, i), size - i
            )


@helper
def transposed(y: Floats, x: Floats, height: int, width: int) -> Floats:
    for i in range(height):
        for j in range(width):
            y[j * height + i] = x[i * width + j]
    return y


@helper
def orthogonal(x: Floats, spare: Floats, task: Task) -> tuple[Floats, Floats]:
    """As in `nn`. It gives the room that holds the result, and the other."""
    height, width, rows, columns = task.height, task.width, task.rows, task.columns
    gram, factor, nothing = (
        Matrix(task.gram, width),
        Matrix(task.factor, width),
        Matrix(task.zeros, 0),
    )
    linear, cubic, quintic = NEWTON_SCHULZ
    squares = 0.0
    for i in range(height * width):
        squares += x[i] * x[i]
    scale = np.float32(1 / (sqrt(squares) + 1e-12))
    for i in range(height * width):
        x[i] *= scale

    for _ in range(NEWTON_SCHULZ_STEPS):
        for top in range(0, height, BLOCK):
            left = Gathered(x, columns, at(rows, top), width, min(BLOCK, height - top))
            right = Matrix(at(x, top * width), width)
            gemm(task.code, gram, gram if top else nothing, left, right, width)
        gemm(
            task.code,
            factor,
            nothing,
            Gathered(task.gram, rows, columns, width, width),
            gram,
            width,
        )
        for i in range(width * width):
            task.factor[i] = quintic * task.factor[i] + cubic * task.gram[i]
        for i in range(width):
            task.factor[i * width + i] += linear
        left = Gathered(x, rows, columns, height, width)
        gemm(task.code, Matrix(spare, width), nothing, left, factor, width)
        x, spare = spare, x
    return x, spare
