# mypy: allow-untyped-defs
"""Tiles: tuples of vectors that stay in registers.

Each intrinsic takes the tile's shape from its arguments, and its Python loops run while compiling.
So one kernel, written with these, is unrolled for whatever shape the processor wants.
"""

import json
from functools import partial, reduce

from llvmlite import ir
from numba import types
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic

from inkdigit.kernels.vectors import FUSE, Vector, emit_store_first, splat

WORD = ir.IntType(64)


def multiply_add(builder, total, left, right):
    return builder.fadd(total, builder.fmul(left, right, flags=FUSE), flags=FUSE)


def _row_numbers(builder, top, height, count):
    """A tile that reaches past the last row repeats that row."""
    last = builder.sub(height, WORD(1))
    rows = (builder.add(top, WORD(i)) for i in range(count.literal_value))
    return [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]


@intrinsic(prefer_literal=True)
def strided_rows(_, data, stride, top, height, count):
    """Pointers to `count` rows from `top`, where row i starts at data[i * stride]."""

    def emit(context, builder, signature, arguments):
        rows = _row_numbers(builder, *arguments[2:4], count)
        starts = [builder.gep(arguments[0], [builder.mul(row, arguments[1])]) for row in rows]
        return context.make_tuple(builder, signature.return_type, starts)

    return types.UniTuple(data, count.literal_value)(data, *[types.intp] * 3, count), emit


@intrinsic(prefer_literal=True)
def listed_rows(_, data, offsets, top, height, count):
    """The same, where row i starts at data[offsets[i]]."""

    def emit(context, builder, signature, arguments):
        rows = _row_numbers(builder, *arguments[2:4], count)
        places = [builder.load(builder.gep(arguments[1], [row])) for row in rows]
        starts = [builder.gep(arguments[0], [place]) for place in places]
        return context.make_tuple(builder, signature.return_type, starts)

    return types.UniTuple(data, count.literal_value)(data, offsets, *[types.intp] * 2, count), emit


@intrinsic(prefer_literal=True)
def repeated_rows(_, rows, stride, count):
    """The pointers `count` times over, each time `stride` further on."""
    kind = types.UniTuple(rows.dtype, rows.count * count.literal_value)

    def emit(context, builder, signature, arguments):
        steps = (builder.mul(arguments[1], WORD(i)) for i in range(count.literal_value))
        firsts = unpack_tuple(builder, arguments[0])
        starts = [builder.gep(row, [step]) for step in steps for row in firsts]
        return context.make_tuple(builder, kind, starts)

    return kind(rows, types.intp, count), emit


@intrinsic(prefer_literal=True)
def zero_tile(_, rows, vectors, lanes):
    vector = Vector(types.float32, lanes.literal_value)
    tile = types.UniTuple(vector, rows.literal_value * vectors.literal_value)
    return tile(rows, vectors, lanes), lambda context, *_: context.get_constant_null(tile)


def _addresses(context, builder, rows, index, tile):
    """Where each of the tile's vectors lies, and in which column."""
    kind, rows = context.get_value_type(tile.dtype), unpack_tuple(builder, rows)
    return [
        (builder.bitcast(builder.gep(row, [builder.add(index, column)]), kind.as_pointer()), column)
        for row in rows
        for column in (WORD(j * kind.count) for j in range(tile.count // len(rows)))
    ]


@intrinsic(prefer_literal=True)
def load_tile(_, rows, index, vectors, lanes):
    vector = Vector(types.float32, lanes.literal_value)
    tile = types.UniTuple(vector, rows.count * vectors.literal_value)

    def emit(context, builder, signature, arguments):
        places = _addresses(context, builder, *arguments[:2], tile)
        return context.make_tuple(builder, tile, [builder.load(p, align=4) for p, _ in places])

    return tile(rows, types.intp, vectors, lanes), emit


@intrinsic
def store_tile(_, rows, index, tile, width):
    """Store no more than `width` columns."""

    def emit(context, builder, signature, arguments):
        places = _addresses(context, builder, *arguments[:2], tile)
        pairs = list(zip(unpack_tuple(builder, arguments[2]), places, strict=True))
        full_width = WORD(tile.count // rows.count * tile.dtype.lanes)
        is_whole = builder.icmp_signed(">=", arguments[3], full_width)
        with builder.if_else(is_whole, likely=True) as (whole, cut_short):
            with whole:
                for vector, (address, _) in pairs:
                    builder.store(vector, address, align=4)
            with cut_short:
                for vector, (address, column) in pairs:
                    emit_store_first(builder, vector, address, builder.sub(arguments[3], column))

    return types.void(rows, types.intp, tile, types.intp), emit


@intrinsic
def add_outer(_, sums, rows, index, right):
    """sums + the outer product of a column, [row[index] for row in rows], and the row `right`."""

    def emit(context, builder, signature, arguments):
        totals, results = iter(unpack_tuple(builder, arguments[0])), []
        for row in unpack_tuple(builder, arguments[1]):
            left = splat(builder, builder.load(builder.gep(row, [arguments[2]])), sums.dtype.lanes)
            for vector in unpack_tuple(builder, arguments[3]):
                results.append(multiply_add(builder, next(totals), left, vector))
        return context.make_tuple(builder, sums, results)

    return sums(sums, rows, types.intp, right), emit


@intrinsic
def add_to_rows(_, rows, index, factor, tile):
    """Add factor * tile to memory, a vector at a time, so that the rows may overlap."""

    def emit(context, builder, signature, arguments):
        left = splat(builder, arguments[2], tile.dtype.lanes)
        places = _addresses(context, builder, *arguments[:2], tile)
        for vector, (address, _) in zip(unpack_tuple(builder, arguments[3]), places, strict=True):
            total = multiply_add(builder, builder.load(address, align=4), left, vector)
            builder.store(total, address, align=4)

    return types.void(rows, types.intp, types.float32, tile), emit


@intrinsic(prefer_literal=True)
def transform_tile(_, y, x, matrices, lanes, ending, line):
    """y = down @ x @ across.T, for tiles whose entries are vectors.

    A tile is a pointer, with a table of where its entries start or else the step between them. The
    two matrices are given as JSON, so that their zeros and ones are compiled away. The ending is
    "store", "add" (to y), or "activate", by the bias and the floor in `line`.
    """
    down, across = json.loads(matrices.literal_value)
    kind = ir.VectorType(ir.FloatType(), lanes.literal_value)

    def emit(context, builder, signature, arguments):
        def entry(tile, i):
            data, places = unpack_tuple(builder, tile)
            if places.type == WORD:
                place = builder.mul(places, WORD(i))
            else:
                place = builder.load(builder.gep(places, [WORD(i)]))
            return builder.bitcast(builder.gep(data, [place]), kind.as_pointer())

        def combined(row, vectors):
            pairs = sorted(zip(row, vectors, strict=True), key=lambda pair: pair[0] != 1)
            terms = [builder.fmul(vector, kind(f), flags=FUSE) for f, vector in pairs if f]
            return reduce(partial(builder.fadd, flags=FUSE), terms)  # starting from 1 x is free

        bias, floor = unpack_tuple(builder, arguments[5])
        bias = builder.load(builder.bitcast(bias, kind.as_pointer()), align=4)
        floor, height, width = splat(builder, floor, kind.count), len(down[0]), len(across[0])
        columns = []
        for j in range(width):
            places = (entry(arguments[1], i * width + j) for i in range(height))
            column = [builder.load(place, align=4) for place in places]
            columns.append([combined(row, column) for row in down])
        for i, vectors in enumerate(zip(*columns, strict=True)):
            for j, row in enumerate(across):
                value, place = combined(row, vectors), entry(arguments[0], i * len(across) + j)
                if ending.literal_value == "add":
                    value = builder.fadd(value, builder.load(place, align=4))
                elif ending.literal_value == "activate":
                    value = builder.fadd(value, bias)
                    value = builder.select(builder.fcmp_ordered("<", value, floor), floor, value)
                builder.store(value, place, align=4)

    return types.void(y, x, matrices, lanes, ending, line), emit
