"""Puts pairs of slots in the order of their ids."""

import numpy as np

from hitgrid.arrays import Array, Integers, Keys, Pairs
from hitgrid.domains.sorting import sorter, swap_items
from hitgrid.jit import (
    MOST_CHUNKS,
    Chunk,
    chunk_count,
    inline,
    kernel,
    parallel,
    parallel_listing,
    prefetch,
    scratch,
    unsigned,
)

_AHEAD, _GRAIN = 16, 2048  # pairs
_new_ranges = scratch(np.int64, MOST_CHUNKS, 2)


def in_order(pairs: Pairs, keys: Keys) -> Pairs:
    """Each pair once, its lower id first, sorted.

    The leading bits of a pair's two keys are packed with its row, since numpy sorts plain integers
    several times as fast as anything else. Pairs with the same leading bits are sorted after.
    """
    pair_keys, packed = np.empty((count := len(pairs), 2), np.int64), np.empty(count, np.int64)
    _pack(pairs, keys, row_bits := count.bit_length(), pair_keys, packed)
    packed.sort()
    ordered = np.empty_like(pairs)
    return ordered[: _unpack(pairs, pair_keys, row_bits, packed, ordered)]


@inline
def _bit_length(value: int) -> int:
    bits = 0
    while value >> bits:
        bits += 1
    return bits


@kernel
def _pack(pairs: Pairs, keys: Keys, row_bits: int, pair_keys: Array, packed: Integers) -> None:
    ranges = _new_ranges()[: chunk_count(len(pairs), _GRAIN)]
    _fetch_keys(len(pairs), pairs, keys, pair_keys, ranges)
    least, most = np.iinfo(np.int64).max, 0
    for number in range(len(ranges)):
        least, most = min(least, ranges[number, 0]), max(most, ranges[number, 1])
    _pack_keys(len(pairs), pair_keys, least, _bit_length(max(most - least, 0)), row_bits, packed)


@parallel(_GRAIN, inner=True)
def _fetch_keys(chunk: Chunk, pairs: Pairs, keys: Keys, pair_keys: Array, ranges: Array) -> int:
    least, most = np.iinfo(np.int64).max, 0
    for row in range(unsigned(chunk.start), unsigned(chunk.stop)):
        a, b = keys[unsigned(pairs[row, 0])], keys[unsigned(pairs[row, 1])]
        pair_keys[row, 0], pair_keys[row, 1] = a, b
        least, most = min(least, a, b), max(most, a, b)
    ranges[chunk.number, 0], ranges[chunk.number, 1] = least, most
    return 0


@parallel(_GRAIN, inner=True)
def _pack_keys(
    chunk: Chunk, pair_keys: Array, least: int, bits: int, row_bits: int, packed: Integers
) -> int:
    first_bits = min(bits, 63 - row_bits)
    second_bits = min(bits, 63 - row_bits - first_bits)
    for row in range(chunk.start, chunk.stop):
        low, high = _sorted_keys(pair_keys, row)
        leading = (low - least) >> (bits - first_bits) << second_bits
        packed[unsigned(row)] = (leading | (high - least) >> (bits - second_bits)) << row_bits | row
    return 0


@inline
def _sorted_keys(pair_keys: Array, row: int) -> tuple[int, int]:
    a, b = pair_keys[unsigned(row), 0], pair_keys[unsigned(row), 1]
    return min(a, b), max(a, b)


@kernel
def _unpack(pairs: Pairs, pair_keys: Array, row_bits: int, packed: Integers, ordered: Pairs) -> int:
    _sort_runs(len(packed), pair_keys, row_bits, packed)
    return _list_distinct(len(packed), pairs, pair_keys, (1 << row_bits) - 1, packed, ordered)


@inline
def _rank(run: Integers, at: int, keys: tuple[Array, int]) -> tuple[int, int]:
    pair_keys, row_mask = keys
    return _sorted_keys(pair_keys, run[unsigned(at)] & row_mask)


_sort_run = sorter(_rank, swap_items)  # runs are short, but for the pairs of a floor


@parallel(_GRAIN, inner=True)
def _sort_runs(chunk: Chunk, pair_keys: Array, row_bits: int, packed: Integers) -> int:
    """Those that start in the chunk. Others read only their leading bits, which do not change."""
    start = chunk.start
    while 0 < start < chunk.stop and not (packed[start] ^ packed[start - 1]) >> row_bits:
        start += 1
    while start < chunk.stop:
        stop = start + 1
        while stop < len(packed) and not (packed[stop] ^ packed[start]) >> row_bits:
            stop += 1
        if stop - start > 1:
            _sort_run(packed[start:stop], (pair_keys, (1 << row_bits) - 1))
        start = stop
    return 0


@parallel_listing(_GRAIN, inner=True)
def _list_distinct(
    chunk: Chunk, pairs: Pairs, pair_keys: Array, row_mask: int, packed: Integers, ordered: Pairs
) -> int:
    end, previous = chunk.start, (-1, -1)
    if chunk.start:
        previous = _sorted_keys(pair_keys, packed[chunk.start - 1] & row_mask)
    for at in range(chunk.start, chunk.stop):
        ahead = packed[unsigned(min(at + _AHEAD, len(packed) - 1))] & row_mask
        prefetch(pairs, ahead)
        prefetch(pair_keys, ahead)
        row = packed[unsigned(at)] & row_mask
        turned = int(pair_keys[row, 0] > pair_keys[row, 1])
        ordered[end, 0], ordered[end, 1] = pairs[row, turned], pairs[row, 1 - turned]
        end += _sorted_keys(pair_keys, row) != previous
        previous = _sorted_keys(pair_keys, row)
    return end - chunk.start
