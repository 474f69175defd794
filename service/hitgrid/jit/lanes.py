"""SIMD lanes: eight numbers that compiled code works on at once.

They take the operators of a numpy array, which is what they are when the JIT is off. A plain number
beside them stands for eight of itself. LLVM splits them to suit the CPU's registers, and each lane
rounds as a single number does, so answers are the same on every CPU.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hitgrid.arrays import Array, Singles, Vectors
from hitgrid.jit.avx2 import compress_by_table
from hitgrid.jit.decorators import Function
from hitgrid.jit.primitives import shuffled

WIDTH = 8
Lanes = Any


class _LanesType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")


_FLOATS, _INTEGERS, _FLAGS = map(_LanesType, (numba.float64, numba.int64, numba.boolean))
_SINGLES = _LanesType(numba.float32)


@register_model(_LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def _kind_of(*operands: Any) -> _LanesType:
    if _SINGLES in operands:
        return _SINGLES
    elements = [getattr(operand, "element", operand) for operand in operands]
    if any(isinstance(element, numba.types.Float) for element in elements):
        return _FLOATS
    return _FLAGS if all(element == numba.boolean for element in elements) else _INTEGERS


def _spread(context: Any, builder: Any, types: Any, values: Any) -> list[Any]:
    """The operands as lanes of one kind."""
    kind, spread = _kind_of(*types), []
    blank = context.get_value_type(kind)(ir.Undefined)
    for own, value in zip(types, values, strict=True):
        lanes = value
        if not isinstance(own, _LanesType):
            number = context.cast(builder, value, own, kind.element)
            first = builder.insert_element(blank, number, cgutils.int32_t(0))
            lanes = builder.shuffle_vector(
                first, blank, ir.VectorType(cgutils.int32_t, WIDTH)(None)
            )
        elif own != kind:  # flags count as 0 and 1
            lanes = builder.zext(value, blank.type)
        spread.append(lanes)
    return spread


def _define(operation: Any, on_integers: str, on_floats: str | None = None) -> None:
    """The names are LLVM's instructions, or the sign of a comparison."""
    compares = not on_integers.isidentifier()

    def result(a: Any, b: Any) -> _LanesType | None:
        if isinstance(a, _LanesType) or isinstance(b, _LanesType):
            return _FLAGS if compares else _kind_of(a, b)
        return None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a, b = _spread(context, builder, signature.args, args)
        floats = _kind_of(*signature.args) in (_FLOATS, _SINGLES)
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(on_integers, a, b)
        return getattr(builder, str(on_floats) if floats else on_integers)(a, b)

    type_callable(operation)(lambda _: result)
    for number in (_LanesType, numba.types.Number, numba.types.Boolean):
        lower_builtin(operation, _LanesType, number)(build)
        if number is not _LanesType:
            lower_builtin(operation, number, _LanesType)(build)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")  # for floats only
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "ashr")
_define(operator.eq, "==")
_define(operator.ne, "!=")
_define(operator.lt, "<")
_define(operator.le, "<=")
type_callable(abs)(lambda _: lambda lanes: lanes if lanes == _FLOATS else None)


@lower_builtin(abs, _LanesType)  # type: ignore[untyped-decorator]
def _absolute(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return _call(builder, f"llvm.fabs.v{WIDTH}f64", args[0])


def _call(builder: Any, name: str, lanes: Any, *more: Any) -> Any:
    """One of LLVM's functions whose result is of the kind of its first argument."""
    declared = ir.FunctionType(lanes.type, [argument.type for argument in (lanes, *more)])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, declared, name), [lanes, *more]
    )


def _compiled_as(typed: Callable[..., Any]) -> Callable[[Function], Function]:
    """Stands in for a plain function. `typed` gives the signature and the builder of its code."""
    return lambda plain: plain if numba.config.DISABLE_JIT else intrinsic(typed)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    """A pointer to eight elements of an array, and their type."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    start = context.cast(builder, args[1], signature.args[1], numba.intp)
    if numba.config.BOUNDSCHECK:
        for at in (start, builder.add(start, start.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, at, array.nitems)
    stored = ir.VectorType(context.get_data_type(signature.args[0].dtype), WIDTH)
    return builder.bitcast(builder.gep(array.data, [start]), stored.as_pointer()), stored


def _load(_: Any, array: Any, start: Any) -> Any:
    kind = _kind_of(array.dtype)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, stored = _address(context, builder, signature, args)
        lanes, wide = builder.load(pointer, typ=stored, align=1), context.get_value_type(kind)
        return (builder.fpext if kind == _FLOATS else builder.sext)(lanes, wide)

    return kind(array, start), build


@_compiled_as(_load)
def lanes_at(array: Array, start: int) -> Lanes:
    """Eight elements of a flat array, as doubles or as signed 64-bit integers."""
    return array[start + np.arange(WIDTH)].astype("f8" if array.dtype.kind == "f" else "i8")


def _load_singles(_: Any, array: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, stored = _address(context, builder, signature, args)
        return builder.load(pointer, typ=stored, align=1)

    return _SINGLES(array, start), build


@_compiled_as(_load_singles)
def singles_at(array: Singles, start: int) -> Lanes:
    """Eight elements that stay in single precision, as does all that is made of them."""
    return array[start + np.arange(WIDTH)]


def _rows_address(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, Any]:
    """A pointer to eight rows of three doubles, and their type."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], numba.intp)
    if numba.config.BOUNDSCHECK:
        for at in (row, builder.add(row, row.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, at, builder.extract_value(array.shape, 0))
    stored = ir.VectorType(ir.DoubleType(), 3 * WIDTH)
    first = builder.gep(array.data, [builder.mul(row, row.type(3))])
    return builder.bitcast(first, stored.as_pointer()), stored


def _load_rows(_: Any, array: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, stored = _rows_address(context, builder, signature, args)
        rows = builder.load(pointer, typ=stored, align=1)
        columns = [shuffled(builder, rows, rows, [*range(axis, 3 * WIDTH, 3)]) for axis in range(3)]
        return context.make_tuple(builder, signature.return_type, columns)

    return numba.types.UniTuple(_FLOATS, 3)(array, start), build


@_compiled_as(_load_rows)
def vectors_at(array: Vectors, start: int) -> Lanes:
    """Eight rows, as one vector whose x, y and z are lanes."""
    return tuple(array[start + np.arange(WIDTH)].T)


def _store_rows(_: Any, array: Any, start: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (x, y, z), both = cgutils.unpack_tuple(builder, args[2]), [*range(2 * WIDTH)]
        by_rows = [axis * WIDTH + lane for lane in range(WIDTH) for axis in range(3)]
        xy, zz = shuffled(builder, x, y, both), shuffled(builder, z, z, both)
        rows = shuffled(builder, xy, zz, by_rows)
        builder.store(rows, _rows_address(context, builder, signature, args)[0], align=1)
        return context.get_dummy_value()

    return numba.void(array, start, vector), build


@_compiled_as(_store_rows)
def put_vectors(array: Vectors, start: int, vector: Lanes) -> None:
    """The reverse of `vectors_at`."""
    array[start + np.arange(WIDTH)] = np.column_stack(vector)


def _root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda _, builder, __, args: _call(
        builder, f"llvm.sqrt.v{WIDTH}f64", *args
    )


@_compiled_as(_root)
def square_roots(lanes: Lanes) -> Lanes:
    """Of doubles."""
    return np.sqrt(lanes)


def _store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, stored = _address(context, builder, signature, args)
        narrow = builder.fptrunc if lanes == _FLOATS else builder.trunc
        builder.store(narrow(args[2], stored), pointer, align=1)
        return context.get_dummy_value()

    return numba.void(array, start, lanes), build


@_compiled_as(_store)
def put_lanes(array: Array, start: int, lanes: Lanes) -> None:
    """Write eight elements of a flat array."""
    array[start + np.arange(WIDTH)] = lanes


def _numbers(_: Any) -> Any:
    return _INTEGERS(), lambda context, *_: context.get_value_type(_INTEGERS)([*range(WIDTH)])


@_compiled_as(_numbers)
def lane_numbers() -> Lanes:
    """0 to 7."""
    return np.arange(WIDTH)


def _select(_: Any, flags: Any, a: Any, b: Any) -> Any:
    if not any(isinstance(operand, _LanesType) for operand in (flags, a, b)):
        kind = _kind_of(a, b).element
        return kind(flags, kind, kind), lambda _, builder, __, args: builder.select(*args)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(args[0], *_spread(context, builder, signature.args[1:], args[1:]))

    return _kind_of(a, b)(flags, a, b), build


@_compiled_as(_select)
def where(flags: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """`a` in the flagged lanes, and `b` in the others. Plain numbers give a plain number."""
    return np.asarray(np.where(flags, a, b))[()]


def _exchanged(builder: Any, lanes: Any, distance: int) -> Any:
    """Each lane has the value of the one whose number differs from its own by these bits."""
    return shuffled(builder, lanes, lanes, [lane ^ distance for lane in range(WIDTH)])


def _highest(_: Any, lanes: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        values = args[0]
        for distance in (4, 2, 1):
            others = _exchanged(builder, values, distance)
            values = builder.select(builder.fcmp_ordered("<", others, values), values, others)
        return builder.extract_element(values, cgutils.int32_t(0))

    return numba.float64(lanes), build


@_compiled_as(_highest)
def highest(lanes: Lanes) -> float:
    """The greatest of eight doubles, none of which is NaN."""
    return float(lanes.max())


def _rank(_: Any, flags: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        words = ir.VectorType(cgutils.int32_t, WIDTH)
        keys = builder.bitcast(builder.fptrunc(args[1], context.get_value_type(_SINGLES)), words)
        keys = builder.or_(builder.and_(keys, words([-WIDTH] * WIDTH)), words([*range(WIDTH)]))
        keys = builder.select(args[0], keys, words([-1] * WIDTH))
        for distance, side in ((1, 1), (3, 2), (1, 1), (7, 4), (2, 2), (1, 1)):  # a bitonic sort
            others = _exchanged(builder, keys, distance)
            most = _call(builder, f"llvm.smax.v{WIDTH}i32", keys, others)
            least = _call(builder, f"llvm.smin.v{WIDTH}i32", keys, others)
            places = [lane + WIDTH * bool(lane & side) for lane in range(WIDTH)]
            keys = shuffled(builder, most, least, places)
        return builder.zext(keys, context.get_value_type(_INTEGERS))

    return _INTEGERS(flags, lanes), build


@_compiled_as(_rank)
def ranked(flags: Lanes, lanes: Lanes) -> Lanes:
    """A key for each flagged lane, the greatest first, and then anything. None may be negative.

    A key is the bits of the value in single precision, with the lane's number for the last three.
    """
    keys = lanes.astype(np.float32).view(np.int32) & -WIDTH | np.arange(WIDTH)
    return np.sort(np.where(flags, keys, -1))[::-1]


def _compress(_: Any, flags: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        features = context.codegen().magic_tuple()[2].split(",")
        if "+avx2" in features and "+avx512f" not in features:
            return compress_by_table(builder, *args)
        name = f"llvm.experimental.vector.compress.v{WIDTH}{'f' if lanes == _FLOATS else 'i'}64"
        return _call(builder, name, args[1], args[0], args[1].type(ir.Undefined))

    return lanes(flags, lanes), build


@_compiled_as(_compress)
def flagged_first(flags: Lanes, lanes: Lanes) -> Lanes:
    """The flagged lanes in their order, and then anything."""
    return lanes[np.argsort(~flags, kind="stable")]


def _bits(_: Any, flags: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(WIDTH)), ir.IntType(64))

    return numba.int64(flags), build


@_compiled_as(_bits)
def bits_of(flags: Lanes) -> int:
    """An integer with a bit for each flagged lane."""
    return int(flags @ (1 << np.arange(WIDTH)))


def _ones(_: Any, _bits: Any) -> Any:
    return numba.int64(numba.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@_compiled_as(_ones)
def count_bits(bits: int) -> int:
    """How many bits are set."""
    return bits.bit_count()
