"""Puts pairs of slots in the order of their ids, and compares two such lists."""

import numpy as np

from hitgrid.geometry.vectors import Array
from hitgrid.jit import inline, kernel, routine, scratch

_MOST_DIGIT_BITS = 11
_new_counts = scratch(np.int64, 1 << _MOST_DIGIT_BITS)


def in_order(pairs: Array, keys: Array) -> Array:
    """Each pair once, its lower id first, sorted."""
    rows = np.empty((2, len(pairs), 2), np.int32)
    side, count = _sort(pairs, keys, rows, np.empty((2, len(pairs)), np.int64))
    return rows[side, :count].copy()


def changes(before: Array, now: Array, keys: Array) -> tuple[Array, Array]:
    """Of two ordered lists: the pairs that are only in `now`, and those only in `before`."""
    began, ended = np.empty_like(now), np.empty_like(before)
    began_count, ended_count = _compare(before, now, keys, began, ended)
    return began[:began_count], ended[:ended_count]


@inline
def _copy_pair(source: Array, row: int, target: Array, to: int) -> None:
    target[to, 0], target[to, 1] = source[row, 0], source[row, 1]


@kernel
def _sort(pairs: Array, keys: Array, rows: Array, digits: Array) -> tuple[int, int]:
    for row in range(len(pairs)):
        turned = int(keys[pairs[row, 0]] > keys[pairs[row, 1]])
        rows[0, row, 0], rows[0, row, 1] = pairs[row, turned], pairs[row, 1 - turned]
    side = _sort_by(0, keys, rows, digits, _sort_by(1, keys, rows, digits, 0))
    done, count = rows[side], min(len(pairs), 1)
    for row in range(1, len(pairs)):
        _copy_pair(done, row, done, count)
        count += (done[row, 0] != done[count - 1, 0]) | (done[row, 1] != done[count - 1, 1])
    return side, count


@routine
def _sort_by(column: int, keys: Array, rows: Array, digits: Array, side: int) -> int:
    """A stable radix sort between the two sides of `rows`, on just the bits that differ."""
    total, differing = rows.shape[1], 0
    for row in range(total):
        digits[side, row] = keys[rows[side, row, column]]
        differing |= digits[side, row] ^ digits[side, 0]
    bits = 0
    while differing >> bits:
        bits += 1
    passes = -(-bits // (_MOST_DIGIT_BITS if total > 2048 else 6))
    width = -(-bits // max(passes, 1))
    counts, mask = _new_counts(), (1 << width) - 1
    for shift in range(0, bits, max(width, 1)):
        for digit in range(mask + 1):
            counts[digit] = 0
        for row in range(total):
            counts[digits[side, row] >> shift & mask] += 1
        start = 0
        for digit in range(mask + 1):
            counts[digit], start = start, start + counts[digit]
        for row in range(total):
            key = digits[side, row]
            to = counts[key >> shift & mask]
            counts[key >> shift & mask] = to + 1
            digits[1 - side, to] = key
            _copy_pair(rows[side], row, rows[1 - side], to)
        side = 1 - side
    return side


@kernel
def _compare(before: Array, now: Array, keys: Array, began: Array, ended: Array) -> tuple[int, int]:
    old = new = began_count = ended_count = 0
    while old < len(before) or new < len(now):
        has_ended, has_begun = new == len(now), old == len(before)
        if not (has_ended or has_begun):
            column = int(before[old, 0] == now[new, 0])
            if column and before[old, 1] == now[new, 1]:
                old, new = old + 1, new + 1
                continue
            has_ended = keys[before[old, column]] < keys[now[new, column]]
        if has_ended:
            _copy_pair(before, old, ended, ended_count)
            old, ended_count = old + 1, ended_count + 1
        else:
            _copy_pair(now, new, began, began_count)
            new, began_count = new + 1, began_count + 1
    return began_count, ended_count
