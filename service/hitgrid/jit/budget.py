"""One way to stop a call: for a time limit, a caller that has gone, or Ctrl+C.

Every loop that can be long meters its work, in rough nanoseconds, against a word of its thread's.
When that runs out the kernel calls `_refuel`, where Python runs its signal handlers and the call's
budget is checked. What is raised there ends the kernel.
"""

import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic

from hitgrid.jit.callbacks import callback, exported

Result = TypeVar("Result")

_FUEL = 6_000_000  # each refill may have to wait for Python's lock
_BRIEF_FUEL = 250_000
_LEAST_SPENT = 4000
_LOCK_POLL_SECONDS = 0.02


class StoppedError(Exception):
    """A call was stopped by its budget. The world is as it was."""


class OutOfTimeError(StoppedError):
    """Its time is up, or it is brief and came to a step that cannot be stopped."""


class CancelledError(StoppedError):
    """Nobody wants its answer any more."""


class Budget:
    """How long one call may work. Waiting, compiling and building the index do not count."""

    _deadline, _held_since, _pauses, _is_cancelled = math.inf, 0.0, 0, False

    def __init__(
        self, seconds: float = math.inf, *, is_brief: bool = False, parent: "Budget | None" = None
    ) -> None:
        """One that `is_brief` never waits at all, so an event loop can try a call with it."""
        self._seconds, self.is_brief, self._parent = seconds, is_brief, parent

    def cancel(self) -> None:
        """Stop the call soon. Any thread may ask."""
        self._is_cancelled = True

    def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Do some work on this thread, or raise `StoppedError`. Time counts from the first run."""
        if self._deadline == math.inf:
            self._deadline = monotonic() + self._seconds
        if self.is_brief:
            _set_fuel(_key, _BRIEF_FUEL)
        outer = _thread.budget
        try:
            _thread.budget = self
            return work(*arguments)
        finally:
            _thread.budget = outer

    def check(self) -> None:
        """Raise if the call is to stop."""
        if self._is_cancelled:
            raise CancelledError
        if not self._pauses and monotonic() > self._deadline:
            raise OutOfTimeError
        if self._parent:
            self._parent.check()

    def _hold_clock(self, change: int) -> None:
        """Several threads may hold it at once."""
        with _clocks:
            if self._pauses:
                self._deadline += monotonic() - self._held_since
            self._held_since = monotonic()
            self._pauses += change
        if self._parent:
            self._parent._hold_clock(change)


class _Thread(threading.local):
    budget: Budget | None = None


_thread, _clocks = _Thread(), threading.Lock()


def current_budget() -> Budget | None:
    """That of the call which this thread is working on."""
    return _thread.budget


def checkpoint() -> None:
    """For long loops in Python: raise if the call is to stop."""
    if budget := _thread.budget:
        budget.check()


def refuse_if_brief() -> None:
    """Before a step that may be long, and cannot be stopped."""
    if (budget := _thread.budget) and budget.is_brief:
        raise OutOfTimeError


@contextmanager
def uncounted() -> Iterator[None]:
    """Around work that later calls gain from, which is therefore never stopped."""
    refuse_if_brief()
    if (budget := _thread.budget) is None:
        yield
        return
    budget._hold_clock(1)
    try:
        _thread.budget = None
        yield
    finally:
        _thread.budget = budget
        budget._hold_clock(-1)


def wait_until_free(lock: Any) -> None:
    """Before a plain `with lock`, which Ctrl+C cannot leave held, but no budget can cut short."""
    if (budget := _thread.budget) is None:
        return
    is_free = lock.acquire(blocking=False)
    while not is_free:
        budget.check()
        with uncounted():
            is_free = lock.acquire(timeout=_LOCK_POLL_SECONDS)
    lock.release()


class _Compiling(event.Listener):  # type: ignore[misc]
    def on_start(self, _: Any) -> None:
        if budget := _thread.budget:
            budget._hold_clock(1)

    def on_end(self, _: Any) -> None:
        if budget := _thread.budget:
            budget._hold_clock(-1)


def _refuel() -> int:
    checkpoint()
    return _BRIEF_FUEL if (budget := _thread.budget) and budget.is_brief else _FUEL


def python_function(name: str, result: Any, *parameters: Any) -> Any:
    """One of CPython's C functions."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


event.register("numba:compiler_lock", _Compiling())
# CPython's thread-specific storage needs no lock, and is the same on every system.
_key = python_function("PyThread_tss_alloc", ctypes.c_void_p)()
python_function("PyThread_tss_create", ctypes.c_int, ctypes.c_void_p)(_key)
_set_fuel = python_function("PyThread_tss_set", ctypes.c_int, ctypes.c_void_p, ctypes.c_ssize_t)
_key_at, _call_refuel = exported("hitgrid.fuel", _key), callback("hitgrid.refuel", _refuel)


def _build_spend(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    def call(name: str, result: Any, *more: Any) -> Any:
        values = _key_at(context, builder), *more
        kind = ir.FunctionType(result, [value.type for value in values])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    left = builder.sub(call("PyThread_tss_get", cgutils.intp_t), args[0])
    call("PyThread_tss_set", cgutils.int32_t, left)
    with cgutils.if_unlikely(builder, builder.icmp_signed("<", left, left.type(0))):
        call("PyThread_tss_set", cgutils.int32_t, _call_refuel(context, builder))
    return context.get_dummy_value()


spend = cast(
    "Callable[[int], None]",
    (lambda _: checkpoint())
    if numba.config.DISABLE_JIT
    else intrinsic(lambda _, _work: (numba.void(numba.int64), _build_spend)),
)
"""Count so many nanoseconds of work, and perhaps stop the kernel. This itself takes about ten."""


def _build_metered(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    total = builder.add(*args)
    is_due = builder.icmp_signed(">=", total, total.type(_LEAST_SPENT))
    with cgutils.if_unlikely(builder, is_due):  # which keeps a loop's values in their registers
        _build_spend(context, builder, signature, [total])
    return builder.select(is_due, total.type(0), total)


def _check_in_python(*_: int) -> int:
    checkpoint()
    return 0


metered = cast(
    "Callable[[int, int], int]",
    _check_in_python
    if numba.config.DISABLE_JIT
    else intrinsic(
        lambda _, _unspent, _work: (numba.int64(numba.int64, numba.int64), _build_metered)
    ),
)
"""`spend`, for short steps: `unspent = metered(unspent, nanoseconds)`.

What is unspent at a loop's end is dropped, so its caller's own figure should allow for it.
"""
