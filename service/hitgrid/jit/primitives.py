"""What compiled code needs to work with other threads, and Numba lacks. Addresses are integers."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hitgrid.jit.callbacks import Emit

_WORD = ir.IntType(64)


def _on_words(build: Callable[..., Any]) -> Callable[..., int]:
    """A function of integers. `build` gets Numba's context, LLVM's builder, and the arguments."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(cgutils.unpack_tuple(builder, args[0]), signature.args[0], strict=True)
        return build(context, builder, *(context.cast(builder, *at, numba.int64) for at in given))

    def declare(_context: Any, *words: Any) -> Any:
        return numba.int64(numba.types.StarArgTuple.from_types(words)), lower

    return cast("Callable[..., int]", intrinsic(declare))


def _read(_context: Any, builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.inttoptr(address, _WORD.as_pointer()), "seq_cst", 8)


def _atomic(operation: str) -> Callable[..., int]:
    def build(_context: Any, builder: Any, address: Any, value: Any) -> Any:
        word = builder.inttoptr(address, _WORD.as_pointer())
        return builder.atomic_rmw(operation, word, value, "seq_cst")

    return _on_words(build)


atomic_load = _on_words(_read)
fetch_add, exchange = _atomic("add"), _atomic("xchg")
"""Each changes the word at an address, and returns what it held."""


def address_of(emit: Emit) -> Callable[[], int]:
    """For something that was `exported`."""
    return _on_words(lambda context, builder: builder.ptrtoint(emit(context, builder), _WORD))


def caller_of(emit: Emit) -> Callable[[], int]:
    """For a `callback`."""
    return _on_words(emit)


def c_function(name: str) -> Callable[..., int]:
    """One whose arguments are integers or pointers. Its result means nothing."""

    def build(_context: Any, builder: Any, *words: Any) -> Any:
        kind = ir.FunctionType(_WORD, [_WORD] * len(words))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), words)

    return _on_words(build)


def shuffled(builder: Any, a: Any, b: Any, places: list[int]) -> Any:
    """The code that picks lanes by their places in `a` and then `b`."""
    return builder.shuffle_vector(a, b, ir.VectorType(cgutils.int32_t, len(places))(places))


def try_call(context: Any, builder: Any, routine: Any, types: Any, values: Any) -> tuple[Any, Any]:
    """The code that calls a routine, and gives its status and its result, raised or not."""
    routine.compile(tuple(types))
    compiled = routine.overloads[tuple(types)]
    context.add_linking_libs([compiled.library])
    called = context.call_internal_no_propagate(
        builder, compiled.fndesc, compiled.signature, values
    )
    return cast("tuple[Any, Any]", called)


def raise_if_failed(context: Any, builder: Any, status: Any) -> None:
    """The code that passes on what a call raised."""
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)


def with_finally(body: Callable[..., None], clean_up: Callable[[bool], None]) -> Callable[..., int]:
    """`try: body(...)`, `finally: clean_up(has_failed)`. Numba's own `try` loses the exception."""

    def build(context: Any, builder: Any, *words: Any) -> Any:
        status, _ = try_call(context, builder, body, [numba.int64] * len(words), words)
        try_call(context, builder, clean_up, [numba.boolean], [status.is_error])
        raise_if_failed(context, builder, status)
        return _WORD(0)

    return _on_words(build)


def _call_address(context: Any, builder: Any, address: Any, *words: Any) -> Any:
    convention, types = context.call_conv, [numba.int64] * len(words)
    function = builder.inttoptr(
        address, convention.get_function_type(numba.int64, types).as_pointer()
    )
    status, result = convention.call_function(builder, function, numba.int64, types, words)
    raise_if_failed(context, builder, status)
    return result


call_address = _on_words(_call_address)
"""Call a compiled function of integers by its address."""
