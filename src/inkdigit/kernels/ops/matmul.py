"""Whole matrix products, in blocks that fit in the cache.

Blank pixels and ReLU leave so many zeros in the left matrix that skipping them often pays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inkdigit.kernels.ops.bfloat16 import paired_each
from inkdigit.kernels.ops.gemm import (
    Gathered,
    Matrix,
    gemm,
    gemm_for,
    sparse_gemm,
    sparse_gemm_for,
)
from inkdigit.kernels.ops.layout import clear, copy_block, is_transposed, stride_of, transpose
from inkdigit.kernels.ops.masks import mask_columns, mask_rows
from inkdigit.kernels.processors import WIDEST_PANEL
from inkdigit.kernels.runtime.arguments import Floats, Ints, Words
from inkdigit.kernels.runtime.compiler import Kernel
from inkdigit.kernels.runtime.plan import buffer, origin, table
from inkdigit.kernels.runtime.recording import Recording
from inkdigit.kernels.vectors import LANES, WIDE, at, population, stack
from inkdigit.nn import Array

PANEL = WIDE * WIDEST_PANEL
IN_FLIGHT = 8  # multiplications that a core has under way; fewer take just as long
SKIPPING_COST = 1.3  # of a multiplication that also loads its operand, and follows a mask


class Product(NamedTuple):
    """c = a @ b + bias. Any of the matrices may be a slice, and a and b may be transposed."""

    c: Array
    a: Array
    b: Array
    bias: Array | None = None


class Task(NamedTuple):
    """A `Product`, as the kernel takes it."""

    c: Floats
    c_stride: int
    a: Floats
    a_stride: int
    is_a_transposed: int
    b: Floats
    b_stride: int
    is_b_transposed: int
    bias: Floats
    rows: Ints
    columns: Ints
    masks: Words
    height: int
    depth: int
    width: int
    panel_width: int
    dense_code: int
    sparse_code: int
    densest: float  # the share of entries that are not 0, below which the sparse code is faster


def matmul(plan: Recording, products: Sequence[Product], *, may_round: bool = False) -> None:
    """Each thread works out one of the products."""
    is_paired = may_round and plan.bfloat16 and all(len(each.b) % 2 == 0 for each in products)
    if is_paired:
        lefts = paired_each(plan, [each.a for each in products])
        rights = paired_each(plan, [each.b.T for each in products])
        triples = zip(products, lefts, rights, strict=True)
        products = [each._replace(a=a, b=b.T) for each, a, b in triples]
    tasks = [task_of(plan, each, is_paired) for each in products]
    plan.call(multiply, parts=len(tasks), tasks=tasks)


def task_of(plan: Recording, product: Product, is_paired: bool) -> Task:
    c, a, b, bias = product
    (height, depth), width = a.shape, b.shape[1]
    sparse = plan.processor.sparse_tile(width)
    across = min(width, sparse.width)
    dense = plan.processor.dense_tile(across)
    sparse_cost = SKIPPING_COST * max(sparse.vectors, IN_FLIGHT)
    return Task(
        c=origin(c),
        c_stride=c.strides[0] // c.itemsize,
        a=origin(a),
        a_stride=stride_of(a),
        is_a_transposed=is_transposed(a),
        b=origin(b),
        b_stride=stride_of(b),
        is_b_transposed=is_transposed(b),
        bias=buffer(width) if bias is None else bias,
        rows=table(np.arange(height) * (a.strides[0] // a.itemsize)),
        columns=table(np.arange(depth) * (a.strides[1] // a.itemsize)),
        masks=buffer(-(-depth // WIDE), height + LANES, dtype=np.int64),
        height=height,
        depth=depth,
        width=width,
        panel_width=sparse.width,
        dense_code=gemm_for(plan, across, is_paired),
        sparse_code=sparse_gemm_for(plan, width, is_paired),
        densest=dense.panels(across) * dense.vectors / sparse_cost,
    )


@Kernel
def multiply(part: int, parts: int, tasks: Sequence[Task]) -> None:
    """For WIDE of the depth at a time, a panel of b is copied to where it stays in the cache."""
    task = tasks[part]
    height, panel_width = task.height, task.panel_width
    panel = stack(task.b, PANEL)
    clear(panel, WIDE * panel_width)  # what was there might be denormal, and so slow

    for j in range(0, task.width, panel_width):
        across, c = min(panel_width, task.width - j), Matrix(at(task.c, j), task.c_stride)
        for k in range(0, task.depth, WIDE):
            deep, masks = min(WIDE, task.depth - k), at(task.masks, k // WIDE * (height + LANES))
            a = Gathered(at(task.a, task.columns[k]), task.rows, task.columns, height, deep)
            if j == 0 and task.is_a_transposed:
                mask_columns(masks, a.data, task.a_stride, deep, height)
            elif j == 0:
                mask_rows(masks, a.data, task.a_stride, height, deep)
            nonzero = 0
            for i in range(height):
                nonzero += population(masks[i])

            b, stride = task.b, task.b_stride
            if task.is_b_transposed:
                transpose(panel, panel_width, at(b, j * stride + k), stride, across, deep)
            else:
                copy_block(panel, panel_width, at(b, k * stride + j), stride, deep, across)
            start = c if k else Matrix(at(task.bias, j), 0)
            if nonzero < task.densest * height * deep:
                sparse_gemm(task.sparse_code, c, start, a, masks, panel, across)
            else:
                gemm(task.dense_code, c, start, a, Matrix(panel, panel_width), across)
