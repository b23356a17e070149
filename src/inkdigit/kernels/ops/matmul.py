"""Whole matrix products, in blocks that fit in the cache.

Blank pixels and ReLU leave so many zeros in the left matrix that skipping them often pays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.kernels.ops.gemm import (
    Gathered,
    Matrix,
    gemm,
    gemm_for,
    sparse_gemm,
    sparse_gemm_for,
)
from inkdigit.kernels.ops.layout import clear, copy_block, transpose
from inkdigit.kernels.ops.masks import mask_columns, mask_rows
from inkdigit.kernels.ops.views import Operand, View
from inkdigit.kernels.processors import WIDEST_PANEL
from inkdigit.kernels.runtime.arguments import Floats, Words
from inkdigit.kernels.runtime.compiler import Kernel, helper
from inkdigit.kernels.runtime.plan import buffer
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, WIDE, at, population, stack
from inkdigit.nn import Array

PANEL = WIDE * WIDEST_PANEL
IN_FLIGHT = 8  # multiplications that a core has under way; fewer take just as long
SKIPPING_COST = 1.3  # of a multiplication that also loads its operand, and follows a mask


class Product(NamedTuple):
    """c = a @ b + bias"""

    c: View
    a: View
    b: View
    bias: Array | None = None


class PackedProduct(NamedTuple):
    """A `Product`, as the kernel takes it."""

    c: Sequence[Operand]
    a: Sequence[Operand]
    b: Sequence[Operand]
    bias: Floats
    sums: Floats  # for one panel of c, until they are complete
    masks: Words
    height: int
    depth: int
    width: int
    panel_width: int
    dense_code: int
    sparse_code: int
    densest: float  # the share of entries that are not 0, below which the sparse code is faster


def matmul(plan: Recording, products: Sequence[Product]) -> None:
    """Each thread works out one of the products."""
    tasks = [task_of(plan, each) for each in products]
    plan.call(multiply, parts=len(tasks), tasks=tasks)


def task_of(plan: Recording, product: Product) -> PackedProduct:
    c, a, b, bias = product
    (height, depth), width = a.shape, b.shape[1]
    sparse = plan.processor.sparse_tile(width)
    across = min(width, sparse.width)
    dense = plan.processor.dense_tile(across)
    sparse_cost = SKIPPING_COST * max(sparse.vectors, IN_FLIGHT)
    return PackedProduct(
        c=c.operand(),
        a=a.operand(),
        b=b.operand(),
        bias=buffer(width) if bias is None else bias,
        sums=buffer(height, sparse.width),
        masks=buffer(-(-depth // WIDE), height + LANES, dtype=np.int64),
        height=height,
        depth=depth,
        width=width,
        panel_width=sparse.width,
        dense_code=gemm_for(plan, across),
        sparse_code=sparse_gemm_for(plan, width),
        densest=dense.panels(across) * dense.vectors / sparse_cost,
    )


@Kernel
def multiply(part: int, parts: int, tasks: Sequence[PackedProduct]) -> None:
    """For WIDE of the depth at a time, a panel of b is copied to where it stays in the cache."""
    task = tasks[part]
    c, a, b, height, panel_width = task.c[0], task.a[0], task.b[0], task.height, task.panel_width
    panel = stack(b.data, PANEL)
    clear(panel, WIDE * panel_width)  # what was there might be denormal, and so slow

    for j in range(0, task.width, panel_width):
        across = min(panel_width, task.width - j)
        start = Matrix(at(task.bias, j), 0)
        for k in range(0, task.depth, WIDE):
            deep, masks = min(WIDE, task.depth - k), at(task.masks, k // WIDE * (height + LANES))
            if j == 0:
                mask(masks, a, k, height, deep)
            nonzero = 0
            for i in range(height):
                nonzero += population(masks[i])

            block = at(b.data, b.rows[k] + b.columns[j])
            if b.is_transposed:
                transpose(panel, panel_width, block, b.stride, across, deep)
            else:
                copy_block(panel, panel_width, block, b.stride, deep, across)
            out, kept = Matrix(task.sums, panel_width), panel_width
            if k + deep == task.depth:
                out, kept = Matrix(at(c.data, c.rows[0] + c.columns[j]), c.stride), across
            left = Gathered(a.data, a.rows, at(a.columns, k), height, deep)
            if nonzero < task.densest * height * deep:
                sparse_gemm(task.sparse_code, out, start, left, masks, panel, kept)
            else:
                gemm(task.dense_code, out, start, left, Matrix(panel, panel_width), across)
            start = out


@helper
def mask(masks: Words, a: Operand, k: int, height: int, depth: int) -> None:
    """A mask for each row, of the columns from k on."""
    for top in range(0, height, WIDE):
        block, rows = at(a.data, a.rows[top] + a.columns[k]), min(WIDE, height - top)
        if a.is_transposed:
            mask_columns(at(masks, top), block, a.stride, depth, rows)
        else:
            mask_rows(at(masks, top), block, a.stride, rows, depth)
