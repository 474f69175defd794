"""Three kinds of compiled function. The others are `linked`, and `parallel`."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from hitgrid.jit.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: the kernels rely on infinities, and on a*b - c*d being exactly antisymmetric.
OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """An entry point, called from Python and cached on disk."""
    return cached_as(function, function)


def cached_as(source: Callable[..., Any], function: Function) -> Function:
    """A kernel that is filed under another function, from which it was made."""
    if numba.config.DISABLE_JIT:
        return function
    compiled = numba.njit(**OPTIONS)(function)
    compiled._cache = KernelCache(source)
    return cast("Function", compiled)


def routine(function: Function) -> Function:
    """A function for compiled callers only."""
    return _inner(function, forceinline=False)


def inline(function: Function) -> Function:
    """A small function for compiled callers only, which costs no call."""
    return _inner(function, forceinline=True)


def _inner(function: Function, *, forceinline: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    compiled = numba.njit(forceinline=forceinline, no_cpython_wrapper=True, **OPTIONS)(function)
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, keywords: resolve(tuple(map(_plain, args)), keywords)
    return cast("Function", compiled)


def _plain(argument: Any) -> Any:
    """Left alone, Numba compiles a function again for each constant and each width of integer."""
    argument = numba.types.unliteral(argument)
    return numba.int64 if isinstance(argument, numba.types.Integer) else argument


wide = cast("Callable[[Any], int]", int if numba.config.DISABLE_JIT else np.int64)
"""An array's element as a full integer. In compiled code, `int` would keep its narrow type."""

unsigned = cast("Callable[[int], int]", int if numba.config.DISABLE_JIT else np.uint64)
"""An index that is known not to be negative, which spares the code that would wrap it around."""
