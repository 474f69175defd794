"""Puts points in the order of a k-d tree whose every part but the last is full.

Each run whose length and start are multiples of a power of two is halved across its longest side,
by quickselect. So a point's row is its path from the root, and serves as its Morton code. Unlike a
grid's codes, these follow the points however unevenly they lie, and leave no node half empty.
"""

import math
from functools import partial

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.vectors import load, longest_axis, lower, splat, store, sub, upper
from hitgrid.jit import in_chunks, inline, kernel, spend, unsigned

_CACHED = 1 << 14  # a run of this length is split all the way before the next is begun
_MULTIPLIER, _INCREMENT, _MODULUS = 1_103_515_245, 12_345, 1 << 31


def kd_order(points: Vectors, leaf: int) -> tuple[Vectors, Array]:
    """The points in that order, down to runs of `leaf`, and the rows that they came from."""
    points, rows = points.copy(), np.arange(len(points), dtype=np.int32)
    run = max(1 << (len(points) - 1).bit_length(), _CACHED)
    while run >= _CACHED:
        shortest = run // 2 if run > _CACHED else leaf
        in_chunks(partial(_split, points, rows, run, shortest), -(-len(points) // run), 1)
        run //= 2
    return points, rows


@kernel
def _split(points: Vectors, rows: Array, run: int, shortest: int, first: int, stop: int) -> None:
    """Halve some runs, and their halves in turn, until they are of the shortest length."""
    for whole in range(first * run, stop * run, run):
        end, half = min(whole + run, len(points)), run // 2
        while half >= shortest:
            for start in range(whole, end - half, 2 * half):
                _select(points, rows, start, start + half, min(start + 2 * half, end))
            spend(10 * (end - whole))
            half //= 2


@inline
def _select(points: Vectors, rows: Array, start: int, middle: int, stop: int) -> None:
    """Have no point before `middle` lie beyond any other, along their longest side."""
    low, high = splat(math.inf), splat(-math.inf)
    for at in range(start, stop):
        low, high = lower(low, load(points, at)), upper(high, load(points, at))
    keys, draw = points[:, longest_axis(sub(high, low))], middle
    while start < middle < stop:
        # A scan's rows come in sweeps, which would defeat pivots from fixed places.
        draw = (draw * _MULTIPLIER + _INCREMENT) % _MODULUS
        third = (stop - start) // 3
        at = start + draw * third // _MODULUS
        a, b, c = keys[at], keys[at + third], keys[at + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        split = _partition(points, rows, keys, start, stop, pivot)
        if split == start:  # the pivot is the least, and all that equal it are in order already
            split = _partition(points, rows, keys, start, stop, np.nextafter(pivot, math.inf))
            if split >= middle:
                return
        start, stop = (split, stop) if split <= middle else (start, split)


@inline
def _partition(
    points: Vectors, rows: Array, keys: Array, start: int, stop: int, pivot: float
) -> int:
    """Put first those whose keys are below a pivot, with no branch. Returns where they end."""
    split = start
    for at in range(start, stop):
        a, b = unsigned(at), unsigned(split)
        is_below, point = keys[a] < pivot, load(points, at)
        store(points, at, load(points, split))
        store(points, split, point)
        rows[a], rows[b] = rows[b], rows[a]
        split += is_below
    return split
