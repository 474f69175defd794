"""A few of numpy's plainest steps as parallel passes, for the arrays that a tick goes through."""

import numpy as np

from hitgrid.arrays import Array, Codes, Flags, Integers, Pairs, Slots
from hitgrid.jit.decorators import inline, kernel, unsigned
from hitgrid.jit.memory import as_integers, move_rows
from hitgrid.jit.passes import Chunk, parallel, parallel_listing

RUN = 64
"""So many flags are counted at once, and passed over if none is raised."""
_WORTH_SHARING = 1 << 19  # bytes
_SAMPLES = 16


def copy_into(target: Array, source: Array) -> Array:
    """`target[:] = source`, for two of one shape and type that hold no objects."""
    if source.nbytes < _WORTH_SHARING:
        target[:] = source
    else:
        _copy(source.nbytes, source.reshape(-1).view(np.uint8), target.reshape(-1).view(np.uint8))
    return target


@parallel(1 << 17)
def _copy(chunk: Chunk, source: Codes, target: Codes) -> int:
    move_rows(source, chunk.start, target, chunk.start, chunk.stop - chunk.start)
    return 0


@inline
def count_raised(flags: Array, start: int, stop: int) -> int:
    """How many of a `RUN` of flags or codes are not zero."""
    count = np.uint8(0)
    for at in range(start, stop):
        count = np.uint8(count + (flags[unsigned(at)] != 0))
    return np.int64(count)  # type: ignore[return-value]


@inline
def list_raised(flags: Array, start: int, stop: int, rows: Integers, end: int) -> int:
    """Add their rows to a list that has room for all. Returns its new end."""
    for at in range(start, stop):
        rows[unsigned(end)] = at
        end += flags[unsigned(at)] != 0
    return end


def raised(flags: Flags) -> Slots:
    """`np.flatnonzero`."""
    rows = np.empty(len(flags), np.int64)
    return rows[: _list_raised(len(flags), flags, rows)]


@parallel_listing(1 << 15)
def _list_raised(chunk: Chunk, flags: Flags, rows: Integers) -> int:
    end = chunk.start
    for start in range(chunk.start, chunk.stop, RUN):
        stop = min(start + RUN, chunk.stop)
        if count_raised(flags, start, stop):
            end = list_raised(flags, start, stop, rows, end)
    return end - chunk.start


@kernel
def raise_flags(flags: Codes, slots: Slots, bits: int) -> None:
    """`flags[slots] |= bits`. Threads would fight for the same memory unless the slots ascend."""
    stride, ascend = len(slots) // _SAMPLES + 1, True
    for row in range(stride, len(slots), stride):
        ascend &= slots[row - stride] < slots[row]
    if ascend:
        _raise_in_chunks(len(slots), flags, slots, bits)
    else:
        _raise_each(flags, slots, bits)


@inline
def _raise_each(flags: Codes, slots: Slots, bits: int) -> None:
    for slot in slots:
        flags[unsigned(slot)] |= bits


@parallel(1 << 14, inner=True)
def _raise_in_chunks(chunk: Chunk, flags: Codes, slots: Slots, bits: int) -> int:
    _raise_each(flags, slots[chunk.start : chunk.stop], bits)
    return 0


def chosen(pairs: Pairs, flags: Flags) -> Pairs:
    """`pairs[flags]`."""
    kept = np.empty_like(pairs)
    return kept[: list_chosen(len(pairs), pairs, flags, kept)]


@parallel_listing(1 << 13)
def list_chosen(chunk: Chunk, pairs: Pairs, flags: Flags, kept: Pairs) -> int:
    """The same, for kernels."""
    source, target, end = as_integers(pairs), as_integers(kept), chunk.start
    for row in range(chunk.start, chunk.stop):
        target[unsigned(end)] = source[unsigned(row)]
        end += flags[unsigned(row)]
    return end - chunk.start
