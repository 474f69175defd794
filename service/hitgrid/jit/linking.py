"""Functions that are compiled and cached apart from their callers, when they are first reached.

Numba would copy a function into every kernel that can reach it, and optimise it there again. This
way each is compiled once, and a world of spheres never waits for the code of meshes.
"""

import ctypes
from collections.abc import Callable
from typing import Any, cast, get_type_hints

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from hitgrid.jit.cache import KernelCache
from hitgrid.jit.callbacks import callback, exported
from hitgrid.jit.decorators import OPTIONS, Function
from hitgrid.jit.primitives import raise_if_failed
from hitgrid.jit.structs import numba_type

LINKERS: dict[str, Callable[[], int]] = {}
"""By name, what compiles or loads each linked function that has been imported."""


def linked(function: Function) -> Function:
    """A large function for compiled callers only. Its annotations are its exact types."""
    if numba.config.DISABLE_JIT:
        return function
    name, hints = (
        f"{function.__module__}.{function.__name__}",
        get_type_hints(function, include_extras=True),
    )
    result = numba_type(hints.pop("return"))
    parameters = tuple(map(numba_type, hints.values()))
    compiled = numba.njit(no_cpython_wrapper=True, **OPTIONS)(function)
    compiled._cache = KernelCache(function)
    entry = ctypes.c_int64()

    def link() -> int:
        compiled.compile(result(*parameters))
        code = compiled.overloads[parameters]
        entry.value = code.library.get_pointer_to_function(code.fndesc.llvm_func_name)
        return entry.value

    LINKERS[name] = link
    entry_at, call_link = (
        exported(f"{name}.entry", ctypes.addressof(entry)),
        callback(f"{name}.link", link),
    )

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, convention = cgutils.intp_t, context.call_conv
        known = builder.load(builder.bitcast(entry_at(context, builder), word.as_pointer()))
        address = cgutils.alloca_once_value(builder, known)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, known)):
            builder.store(call_link(context, builder), address)
        kind = convention.get_function_type(result, parameters).as_pointer()
        values = _converted(context, builder, args[0], signature.args[0], parameters)
        callee = builder.inttoptr(builder.load(address), kind)
        status, value = convention.call_function(builder, callee, result, parameters, values)
        raise_if_failed(context, builder, status)
        return value

    def declare(_context: Any, *arguments: Any) -> Any:
        return result(numba.types.StarArgTuple.from_types(arguments)), build

    return cast("Function", intrinsic(declare))


def _converted(context: Any, builder: Any, values: Any, given: Any, wanted: Any) -> list[Any]:
    """The parts of a tuple. Numba itself converts no named tuple."""
    parts = []
    for value, old, new in zip(cgutils.unpack_tuple(builder, values), given, wanted, strict=True):
        if isinstance(new, numba.types.BaseTuple):
            parts.append(
                context.make_tuple(builder, new, _converted(context, builder, value, old, new))
            )
        else:
            parts.append(context.cast(builder, value, old, new))
    return parts
