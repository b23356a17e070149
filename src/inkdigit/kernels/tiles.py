# mypy: allow-untyped-defs
"""Tiles: tuples of vectors that stay in registers.

Each intrinsic takes the tile's shape from its arguments, and its Python loops run while compiling.
So one kernel, written with these, is unrolled for whatever shape the processor wants.
"""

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
def transform_tile(_, y, y_places, x, x_places, matrix, lanes, adds):
    """y = matrix @ x @ matrix.T, or y += that, for square tiles whose entries are vectors.

    The places say where each entry starts. The matrix is given as text, such as "1 0; -2 1", so
    that its zeros and ones are compiled away.
    """
    factors = [[float(n) for n in row.split()] for row in matrix.literal_value.split(";")]
    kind, side = ir.VectorType(ir.FloatType(), lanes.literal_value), len(factors[0])

    def emit(context, builder, signature, arguments):
        def entry(data, places, i):
            place = builder.load(builder.gep(places, [WORD(i)]))
            return builder.bitcast(builder.gep(data, [place]), kind.as_pointer())

        def combined(row, vectors):
            pairs = sorted(zip(row, vectors, strict=True), key=lambda pair: pair[0] != 1)
            terms = [builder.fmul(vector, kind(f), flags=FUSE) for f, vector in pairs if f]
            return reduce(partial(builder.fadd, flags=FUSE), terms)  # starting from 1 x is free

        columns = []
        for j in range(side):
            places = (entry(*arguments[2:4], i * side + j) for i in range(side))
            column = [builder.load(place, align=4) for place in places]
            columns.append([combined(row, column) for row in factors])
        for i, vectors in enumerate(zip(*columns, strict=True)):
            for j, row in enumerate(factors):
                value, place = combined(row, vectors), entry(*arguments[:2], i * len(factors) + j)
                if adds.literal_value:
                    value = builder.fadd(value, builder.load(place, align=4))
                builder.store(value, place, align=4)

    return types.void(y, y_places, x, x_places, matrix, lanes, adds), emit
