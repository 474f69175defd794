"""The workers that help with the short, parallel passes of a tick.

They stay in compiled code, since waking a Python thread takes as long as such a pass. Between
passes they poll for a moment, and then sleep. One caller at a time leads; others work alone.

The leader takes chunks from the front and the workers from the back, so that with two threads each
meets the same rows in every pass. The leader never waits for a worker that has not claimed a chunk,
so one that wakes late, or never, delays nothing.
"""

import atexit
import ctypes
import os
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from time import sleep

from hitgrid.jit.budget import Budget, CancelledError, python_function, spend, uncounted
from hitgrid.jit.callbacks import callback, exported
from hitgrid.jit.decorators import inline, kernel, routine
from hitgrid.jit.linking import linked
from hitgrid.jit.primitives import (
    address_of,
    atomic_load,
    c_function,
    call_address,
    caller_of,
    exchange,
    fetch_add,
    with_finally,
)

_MOST_WORKERS = 63
_POLLS = 600  # before a worker sleeps: some 200 microseconds
_SPINS = 200_000  # before the leader gives way to a worker that may be waiting for its core
_WORTH_WAKING = 4  # chunks

# The words that the threads share. Those that change with every chunk have their own cache lines.
_WANTED, _HIRED, _IS_LED, _IS_CANCELLED, _FAILURES, _RUN, _JOB, _CHUNKS, _COMPILING = range(9)
_UNCLAIMED, _BACK, _FINISHED = 16, 17, 32
_IS_ASLEEP, _BELL = 48, 48 + _MOST_WORKERS + 1  # a word for each worker, counted from one
_WORDS = _BELL + _MOST_WORKERS + 1

# It is never freed, since workers outlive the interpreter.
_allocate = python_function("PyMem_RawCalloc", ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)
_shared = (ctypes.c_int64 * _WORDS).from_address(_allocate(_WORDS, 8))
_start = address_of(exported("hitgrid.team", ctypes.addressof(_shared)))
_failures: SimpleQueue[BaseException] = SimpleQueue()
_counting = threading.Lock()

_new_lock = python_function("PyThread_allocate_lock", ctypes.c_void_p)
_acquire, _release = c_function("PyThread_acquire_lock"), c_function("PyThread_release_lock")
_yield_core = c_function("SwitchToThread" if sys.platform == "win32" else "sched_yield")


def set_team_size(threads: int) -> None:
    """The leader is one of them. The others start when they are first needed."""
    _shared[_WANTED] = min(threads - 1, _MOST_WORKERS)


def _forget_workers() -> None:
    _shared[_HIRED:] = [0] * (_WORDS - _HIRED)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)
# Later, Python ends a thread that asks for its lock, and a leader would wait for it for ever.
atexit.register(set_team_size, 1)


class _WhileWanted(Budget):
    def check(self) -> None:
        if _shared[_IS_CANCELLED]:
            raise CancelledError

    def _hold_clock(self, change: int) -> None:
        """The clock that counts is the leader's."""
        with _counting:
            _shared[_COMPILING] += change


def _be_worker(number: int) -> None:
    while True:
        try:
            with suppress(CancelledError):  # the leader has an error of its own
                _WhileWanted().run(_serve, number)
        except BaseException as error:  # noqa: BLE001 - the leader raises it
            _failures.put(error)


def load_team() -> None:
    """Compile or load the workers' code."""
    _serve(0)


def _start_workers() -> int:
    load_team()  # so that all that a worker raises comes from a chunk
    while (number := _shared[_HIRED] + 1) <= _shared[_WANTED] and (bell := _new_lock()):
        _shared[_BELL + number], _shared[_HIRED] = bell, number
        with suppress(RuntimeError):  # there is no memory for a thread
            threading.Thread(None, _be_worker, "hitgrid-team", (number,), daemon=True).start()
    return 0


def _raise_failure() -> int:
    raise _failures.get()


def _wait_while_compiling() -> int:
    with uncounted():
        while _shared[_COMPILING]:
            sleep(0.001)
    return 0


_hire = caller_of(callback("hitgrid.hire", _start_workers))
_fail = caller_of(callback("hitgrid.fail", _raise_failure))
_sit_out = caller_of(callback("hitgrid.sit_out", _wait_while_compiling))


@inline
def _at(word: int) -> int:
    return _start() + 8 * word


@inline
def _get(word: int) -> int:
    return atomic_load(_at(word))


@inline
def is_in_a_pass() -> bool:
    """Whether some thread is in a pass that has several chunks. Sampling this gives their share."""
    return _get(_IS_LED) != 0


@inline
def _claim() -> bool:
    """The job stays as it is until the claimed chunk is finished."""
    return _get(_UNCLAIMED) > 0 and fetch_add(_at(_UNCLAIMED), -1) > 0


@inline
def _wake_after(number: int) -> None:
    """Each thread wakes two more, if there is work for them."""
    for other in range(2 * number + 1, min(2 * number + 2, _get(_WANTED)) + 1):
        is_needed = _get(_CHUNKS) >= _WORTH_WAKING * (other + 1) // 2
        if is_needed and _get(_IS_ASLEEP + other) and exchange(_at(_IS_ASLEEP + other), 0):
            _release(_get(_BELL + other))


@routine
def _run_last_chunk() -> None:
    call_address(_get(_RUN), _get(_JOB), fetch_add(_at(_BACK), -1) - 1)


@routine
def _report(has_failed: bool) -> None:
    if has_failed:
        fetch_add(_at(_FAILURES), 1)
    fetch_add(_at(_FINISHED), 1)


_help = with_finally(_run_last_chunk, _report)


@inline
def _sleep(number: int) -> None:
    """A pass that began just before the flag was raised rings no bell, so this looks once more."""
    _acquire(_get(_BELL + number), 0)  # a new lock is not held yet
    exchange(_at(_IS_ASLEEP + number), 1)
    has_work = number <= _get(_WANTED) and _get(_UNCLAIMED) > 0
    if not (has_work and exchange(_at(_IS_ASLEEP + number), 0)):
        _acquire(_get(_BELL + number), 1)


@kernel
def _serve(number: int) -> None:
    """Ends only if a chunk raises."""
    polls = 0
    while number:
        if number <= _get(_WANTED) and _claim():
            _wake_after(number)
            _help()
            polls = 0
        elif polls < _POLLS:
            _yield_core()
            polls += 1
        else:
            _sleep(number)
            polls = 0


@inline
def _is_worker_busy() -> bool:
    """Once no chunk is left to claim."""
    return _get(_FINISHED) < _get(_CHUNKS)


@routine
def _lead(run: int, job: int, chunks: int) -> None:
    for word, value in (_RUN, run), (_JOB, job), (_CHUNKS, chunks), (_BACK, chunks):
        exchange(_at(word), value)
    exchange(_at(_FINISHED), 0)
    exchange(_at(_UNCLAIMED), chunks)
    if chunks >= _WORTH_WAKING and _get(_HIRED) < _get(_WANTED):
        _hire()
    _wake_after(0)
    front = 0
    while _claim():
        fetch_add(_at(_FINISHED), 1)  # early, so that it counts even if it raises
        call_address(run, job, front)
        front += 1
    spins = 0
    while _is_worker_busy():
        spins += 1
        if _get(_COMPILING):
            _sit_out()
        elif spins > _SPINS:  # on a busy machine, the core may not come back for milliseconds
            _yield_core()
            spend(500)
    if _get(_FAILURES):
        _fail()


@routine
def _dismiss(has_failed: bool) -> None:
    """The job is on the leader's stack, so no worker may be left in it."""
    if has_failed:
        exchange(_at(_IS_CANCELLED), 1)
        fetch_add(_at(_FINISHED), max(exchange(_at(_UNCLAIMED), 0), 0))
        while _is_worker_busy():
            _yield_core()
        exchange(_at(_IS_CANCELLED), 0)
        exchange(_at(_FAILURES), 0)
    exchange(_at(_IS_LED), 0)


_lead_and_dismiss = with_finally(_lead, _dismiss)


@linked
def run_chunks(run: int, job: int, chunks: int) -> int:
    """Call the function at the address `run` with `job` and the number of each chunk."""
    if not exchange(_at(_IS_LED), 1):
        return _lead_and_dismiss(run, job, chunks)
    for number in range(chunks):
        call_address(run, job, number)
    return 0
