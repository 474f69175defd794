"""Arrays for compiled code that need no allocation."""

import ctypes
import math
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike

from hitgrid.arrays import Array, Integers, Pairs


def scratch(dtype: DTypeLike, *shape: int) -> Callable[[], Array]:
    """A function that gives an unset array on its caller's stack, valid until that returns."""
    if numba.config.DISABLE_JIT:
        return lambda: np.empty(shape, dtype)
    array_type = numba.types.Array(numba.from_dtype(np.dtype(dtype)), len(shape), "C")

    def build(context: Any, builder: Any, *_: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        data = cgutils.alloca_once(builder, element, size=math.prod(shape))
        data.align = 16
        return build_array(context, builder, array_type, data, shape)

    return cast("Callable[[], Array]", intrinsic(lambda _: (array_type(), build)))


def span_of(array: Array) -> tuple[int, int]:
    """The address and the rows of a C-ordered array, which must outlive every view of it."""
    return array.ctypes.data, len(array)


def viewer(dtype: DTypeLike, *row_shape: int) -> Callable[[Array], Array]:
    """A function that turns a `span_of` an array back into the array.

    This lets a world refer to any number of meshes, none of them copied into a common pool.
    """
    if numba.config.DISABLE_JIT:
        return lambda span: _view(span, np.dtype(dtype), row_shape)
    array_type = numba.types.Array(numba.from_dtype(np.dtype(dtype)), 1 + len(row_shape), "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = context.make_array(signature.args[0])(context, builder, args[0]).data
        address, rows = (builder.load(cgutils.gep(builder, words, at)) for at in (0, 1))
        data = builder.inttoptr(address, context.get_data_type(array_type.dtype).as_pointer())
        return build_array(context, builder, array_type, data, (rows, *row_shape))

    return cast("Callable[[Array], Array]", intrinsic(lambda _, span: (array_type(span), build)))


def dereferencer(dtype: np.dtype[Any]) -> Callable[[int], Any]:
    """A function that gives the record at an address."""
    if numba.config.DISABLE_JIT:
        return lambda address: _view((address, 1), dtype, ())[0]
    record_type = numba.from_dtype(dtype)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(record_type))

    return cast("Callable[[int], Any]", intrinsic(lambda _, at: (record_type(at), build)))


def _build_view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    data = builder.bitcast(array.data, cgutils.intp_t.as_pointer())
    rows = builder.extract_value(array.shape, 0)
    return build_array(context, builder, signature.return_type, data, (rows,))


as_integers: Callable[[Pairs], Integers] = (
    (lambda pairs: pairs.view(np.int64).ravel())
    if numba.config.DISABLE_JIT
    else intrinsic(lambda _, pairs: (numba.int64[::1](pairs), _build_view))
)
"""A view of pairs, with each as one integer whose low half is the first."""


def _row_at(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> tuple[Any, Any]:
    """The address of a row, and its size."""
    parts = context.make_array(array_type)(context, builder, array)
    size = builder.extract_value(parts.strides, 0)
    start = builder.bitcast(parts.data, cgutils.voidptr_t)
    return builder.gep(start, [builder.mul(row, size)]), size


def _build_move(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    source, size = _row_at(context, builder, signature.args[0], *args[:2])
    target, _ = _row_at(context, builder, signature.args[2], *args[2:4])
    with builder.if_then(builder.icmp_unsigned("!=", source, target)):
        cgutils.raw_memmove(builder, target, source, builder.mul(args[4], size), 1)
    return context.get_dummy_value()


def _move_in_python(source: Array, start: int, target: Array, to: int, count: int) -> None:
    target[to : to + count] = source[start : start + count]


def _declare_move(_: Any, source: Any, _start: Any, target: Any, _to: Any, _count: Any) -> Any:
    return numba.void(source, numba.intp, target, numba.intp, numba.intp), _build_move


move_rows: Callable[[Array, int, Array, int, int], None] = (
    _move_in_python if numba.config.DISABLE_JIT else intrinsic(_declare_move)
)
"""Copy so many rows from one place to another, which may overlap it."""


def _build_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address, size = _row_at(context, builder, signature.args[0], *args)
    hint = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    to_read, to_keep, as_data = map(cgutils.int32_t, (0, 3, 1))
    function = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
    builder.call(function, [address, to_read, to_keep, as_data])
    if signature.args[0].ndim > 1:  # such a row may straddle two lines of the cache
        last = builder.gep(address, [builder.sub(size, size.type(1))])
        builder.call(function, [last, to_read, to_keep, as_data])
    return context.get_dummy_value()


prefetch: Callable[[Array, int], None] = (
    (lambda _array, _row: None)
    if numba.config.DISABLE_JIT
    else intrinsic(lambda _, array, _row: (numba.void(array, numba.intp), _build_prefetch))
)
"""Start to fetch a row that will be needed soon. One that is out of range does no harm."""


def _view(span: Any, dtype: np.dtype[Any], row_shape: tuple[int, ...]) -> Array:
    address, rows = map(int, span)
    memory = (ctypes.c_char * (rows * math.prod(row_shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(rows, *row_shape)


def build_array(
    context: Any, builder: Any, array_type: Any, data: Any, shape: tuple[Any, ...]
) -> Any:
    """The code for a view of some memory."""

    def word(value: Any) -> Any:
        return context.get_constant(numba.intp, value) if isinstance(value, int) else value

    size = context.get_abi_sizeof(context.get_data_type(array_type.dtype))
    strides = [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    array = context.make_array(array_type)(context, builder)
    context.populate_array(
        array,
        data=data,
        shape=list(map(word, shape)),
        strides=list(map(word, strides)),
        itemsize=word(size),
        meminfo=None,
    )
    return array._getvalue()
