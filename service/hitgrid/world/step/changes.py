"""Compares two lists of pairs that are in the order of their ids."""

import numpy as np

from hitgrid.arrays import Flags, Keys, Pairs
from hitgrid.jit import Chunk, as_integers, inline, kernel, list_chosen, parallel_listing, unsigned


def changes(before: Pairs, now: Pairs, keys: Keys) -> tuple[Pairs, Pairs]:
    """The pairs that are only in `now`, and those only in `before`."""
    began, ended, is_gone = np.empty_like(now), np.empty_like(before), np.empty(len(before), "?")
    began_count, ended_count = _compare(before, now, keys, is_gone, began, ended)
    return began[:began_count], ended[:ended_count]


@kernel
def _compare(
    before: Pairs, now: Pairs, keys: Keys, is_gone: Flags, began: Pairs, ended: Pairs
) -> tuple[int, int]:
    is_gone[:] = True
    began_count = _merge(len(now), before, now, keys, is_gone, began)
    return began_count, list_chosen(len(before), before, is_gone, ended)


@inline
def _precedes(before: Pairs, old: int, now: Pairs, new: int, keys: Keys) -> bool:
    a, b = before[unsigned(old)], now[unsigned(new)]
    column = unsigned(a[0] == b[0])
    return bool(keys[unsigned(a[column])] < keys[unsigned(b[column])])


@parallel_listing(1024, inner=True)
def _merge(
    chunk: Chunk, before: Pairs, now: Pairs, keys: Keys, is_gone: Flags, began: Pairs
) -> int:
    olds, news, listed = as_integers(before), as_integers(now), as_integers(began)
    old, above = 0, len(before)
    while old < above:
        middle = (old + above) // 2
        is_early = _precedes(before, middle, now, chunk.start, keys)
        old, above = (middle + 1, above) if is_early else (old, middle)
    new = end = chunk.start
    while new < chunk.stop:
        if old < len(olds) and olds[unsigned(old)] == news[unsigned(new)]:
            is_gone[unsigned(old)], old, new = False, old + 1, new + 1
        elif old < len(olds) and _precedes(before, old, now, new, keys):
            old += 1
        else:
            listed[unsigned(end)], end, new = news[unsigned(new)], end + 1, new + 1
    return end - chunk.start
