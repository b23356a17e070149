# mypy: allow-untyped-defs
"""A vector type for Numba. LLVM spreads a vector over the registers that the processor has.

Vectors take + - * / and comparisons, with each other and with numbers; a * b + c is one fused
instruction. Numba reads an intrinsic's arguments as types, so they carry no annotations here.
"""

import operator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

NARROW, LANES, WIDE = 8, 16, 64  # floats in a vector; LANES fill one cache line
I32 = ir.IntType(32)
FUSE = ["contract"]


class Vector(types.Type):
    def __init__(self, element, lanes):
        self.element, self.lanes = element, lanes
        super().__init__(f"Vector({element}, {lanes})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager, kind):
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _shuffle(builder, first, second, order):
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(order))(list(order)))


def splat(builder, number, lanes):
    one = builder.insert_element(ir.VectorType(number.type, lanes)(ir.Undefined), number, I32(0))
    return _shuffle(builder, one, one, [0] * lanes)


def emit_call(builder, name, result, *arguments):
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def emit_store_first(builder, vector, address, count):
    lanes = vector.type.count
    is_whole = builder.icmp_signed(">=", count, count.type(lanes))
    with builder.if_else(is_whole, likely=True) as (whole, cut_short):
        with whole:
            builder.store(vector, address, align=1)
        with cut_short:
            numbers = ir.VectorType(I32, lanes)(list(range(lanes)))
            limit = splat(builder, builder.trunc(count, I32), lanes)
            mask = builder.icmp_signed("<", numbers, limit)
            name = f"llvm.masked.store.v{lanes}{vector.type.element.intrinsic_name}"
            emit_call(builder, name, ir.VoidType(), vector, address, I32(1), mask)


def _as_vector(context, builder, value, kind, vector):
    """`value` itself, as floats if `vector` is, or the number `value` in every lane."""
    if isinstance(kind, Vector):
        is_whole = kind.element in types.integer_domain and vector.element == types.float32
        return builder.uitofp(value, context.get_value_type(vector)) if is_whole else value
    return splat(builder, context.cast(builder, value, kind, vector.element), vector.lanes)


def _address(context, builder, pointer, index, vector):
    where = builder.gep(pointer, [index])
    return builder.bitcast(where, context.get_value_type(vector).as_pointer())


def _loader(lanes):
    @intrinsic
    def load(_, pointer, index):
        vector = Vector(pointer.dtype, lanes)

        def emit(context, builder, signature, arguments):
            return builder.load(_address(context, builder, *arguments, vector), align=1)

        return vector(pointer, types.intp), emit

    return load


load_narrow, load, load_wide = _loader(NARROW), _loader(LANES), _loader(WIDE)


@intrinsic
def store(_, pointer, index, vector):
    def emit(context, builder, signature, arguments):
        *place, value = arguments
        builder.store(value, _address(context, builder, *place, vector), align=1)

    return types.void(pointer, types.intp, vector), emit


@intrinsic
def store_first(_, pointer, index, vector, count):
    """Store no more than `count` lanes: the end of a row must not spill into the next."""

    def emit(context, builder, signature, arguments):
        *place, value, lanes = arguments
        emit_store_first(builder, value, _address(context, builder, *place, vector), lanes)

    return types.void(pointer, types.intp, vector, types.intp), emit


@intrinsic
def at(_, pointer, index):
    """A pointer to pointer[index]."""
    return pointer(pointer, types.intp), lambda _, builder, __, xs: builder.gep(xs[0], xs[1:])


@intrinsic
def address_of(_, pointer):
    return types.int64(pointer), lambda _, builder, __, xs: builder.ptrtoint(xs[0], ir.IntType(64))


@intrinsic
def pointer_to(_, address, element):
    """The reverse of `address_of`, for elements of a NumPy type."""
    pointer = types.CPointer(element.instance_type)

    def emit(context, builder, signature, arguments):
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(types.int64, element), emit


@intrinsic
def prefetch(_, pointer):
    """Start fetching a cache line that will soon be read. Any address is safe."""

    def emit(context, builder, signature, arguments):
        line = builder.bitcast(arguments[0], ir.IntType(8).as_pointer())
        emit_call(builder, "llvm.prefetch", ir.VoidType(), line, I32(0), I32(3), I32(1))

    return types.void(pointer), emit


@intrinsic(prefer_literal=True)
def stack(_, like, size):
    """Room on the stack for a constant number of the elements that `like` points to."""

    def emit(context, builder, signature, arguments):
        room = cgutils.alloca_once(builder, context.get_data_type(like.dtype), size.literal_value)
        room.align = 64
        return room

    return like(like, size), emit


@intrinsic
def filled(_, like, number):
    """A vector as long as `like`, with the number in every lane. Integers become int32."""
    vector = Vector(types.int32 if number in types.integer_domain else types.float32, like.lanes)

    def emit(context, builder, signature, arguments):
        return _as_vector(context, builder, arguments[1], number, vector)

    return vector(like, number), emit


@intrinsic
def where(_, mask, yes, no):
    vector = yes if isinstance(yes, Vector) else no

    def emit(context, builder, signature, arguments):
        first = _as_vector(context, builder, arguments[1], yes, vector)
        second = _as_vector(context, builder, arguments[2], no, vector)
        return builder.select(arguments[0], first, second)

    return vector(mask, yes, no), emit


@intrinsic
def equals(_, numbers, number):
    """A mask of the whole numbers that equal this one."""

    def emit(context, builder, signature, arguments):
        wanted = _as_vector(context, builder, arguments[1], number, numbers)
        return builder.icmp_signed("==", arguments[0], wanted)

    return Vector(types.boolean, numbers.lanes)(numbers, number), emit


@intrinsic
def shift_in(_, numbers, mask):
    """Double each whole number, and add 1 where the mask is set."""

    def emit(context, builder, signature, arguments):
        doubled = builder.add(arguments[0], arguments[0])
        return builder.add(doubled, builder.zext(arguments[1], doubled.type))

    return numbers(numbers, mask), emit


@intrinsic
def population(_, number):
    """How many bits are set."""
    return types.int64(types.int64), lambda _, builder, __, xs: builder.ctpop(xs[0])


@intrinsic
def bits(_, mask):
    """A mask as one integer, a bit a lane."""

    def emit(context, builder, signature, arguments):
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def interleave(_, first, second):
    """Deal two vectors together like cards; give the two halves of the deck."""
    deck = [lane + side for lane in range(first.lanes) for side in (0, first.lanes)]
    halves = types.UniTuple(first, 2)

    def emit(context, builder, signature, arguments):
        orders = deck[: first.lanes], deck[first.lanes :]
        return context.make_tuple(
            builder, halves, [_shuffle(builder, *arguments, o) for o in orders]
        )

    return halves(first, second), emit


def _function(name):
    @intrinsic
    def apply(_, vector):
        def emit(context, builder, signature, arguments):
            full_name = f"llvm.{name}.v{vector.lanes}f32"
            return emit_call(builder, full_name, arguments[0].type, *arguments)

        return vector(vector), emit

    return apply


sqrt, absolute = _function("sqrt"), _function("fabs")


@intrinsic
def shifted_into_exponent(_, vector):
    """The floats whose exponents are the low bits of these."""

    def emit(context, builder, signature, arguments):
        words = ir.VectorType(I32, vector.lanes)
        shifted = builder.shl(builder.bitcast(arguments[0], words), words(23))
        return builder.bitcast(shifted, arguments[0].type)

    return vector(vector), emit


@intrinsic
def added_up(_, vector):
    """The sum of the lanes."""

    def emit(context, builder, signature, arguments):
        (sums,) = arguments
        while half := sums.type.count // 2:
            halves = (_shuffle(builder, sums, sums, range(i, i + half)) for i in (0, half))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, I32(0))

    return types.float32(vector), emit


def _define(operations, instruction, element=types.float32):
    def result(left, right):
        vectors = [kind for kind in (left, right) if isinstance(kind, Vector)]
        return Vector(element, vectors[0].lanes) if vectors else None

    def emit(context, builder, signature, arguments):
        floats = Vector(types.float32, signature.return_type.lanes)
        pairs = zip(arguments, signature.args, strict=True)
        return instruction(
            builder, *(_as_vector(context, builder, *pair, floats) for pair in pairs)
        )

    for operation in operations:
        type_callable(operation)(lambda _: result)
        for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(operation, *kinds)(emit)


_define([operator.add, operator.iadd], lambda b, x, y: b.fadd(x, y, flags=FUSE))
_define([operator.sub, operator.isub], lambda b, x, y: b.fsub(x, y, flags=FUSE))
_define([operator.mul, operator.imul], lambda b, x, y: b.fmul(x, y, flags=FUSE))
_define([operator.truediv], lambda b, x, y: b.fdiv(x, y))
_define([operator.gt], lambda b, x, y: b.fcmp_ordered(">", x, y), types.boolean)
_define([operator.le], lambda b, x, y: b.fcmp_ordered("<=", x, y), types.boolean)
_define([operator.ne], lambda b, x, y: b.fcmp_unordered("!=", x, y), types.boolean)
_define([operator.or_], lambda b, x, y: b.or_(x, y), types.boolean)
