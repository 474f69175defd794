"""The nearest few hits of one ray.

A list has room for twice as many as are wanted. Whenever it fills, it is sorted and cut back,
which also tells the ray that it need go no farther than the last.
"""

from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Array, Keys, Rows
from hitgrid.domains.sorting import sorter
from hitgrid.geometry.queries.ray import Ray, facing
from hitgrid.geometry.vectors import Vec, along
from hitgrid.jit import inline, linked

MISSED = -1
DISTANCE, SLOT, TRIANGLE, POINT, NORMAL, COLUMNS = 0, 1, 2, 3, 6, 9
HitRows = Annotated[Array, Rows(np.float64, (COLUMNS,))]


class Hit(NamedTuple):
    slot: int
    distance: float
    normal: Vec  # as `cast_at` gives it
    triangle: int


@inline
def beats(slot: int, distance: float, best_slot: int, best: float, keys: Keys) -> bool:
    """Whether a hit that is no farther than the best so far takes its place."""
    return bool(distance < best or best_slot == MISSED or keys[slot] < keys[best_slot])


@inline
def put_hit(hits: HitRows, row: int, hit: Hit, ray: Ray) -> None:
    hits[row, DISTANCE], hits[row, SLOT], hits[row, TRIANGLE] = hit.distance, hit.slot, hit.triangle
    point, normal = (
        along(ray.origin, ray.direction, hit.distance),
        facing(hit.normal, ray.direction),
    )
    for axis in range(3):
        hits[row, POINT + axis], hits[row, NORMAL + axis] = point[axis], normal[axis]


@inline
def _rank(hits: HitRows, row: int, keys: Keys) -> tuple[float, int]:
    return hits[row, DISTANCE], keys[int(hits[row, SLOT])]


@inline
def _swap(hits: HitRows, a: int, b: int) -> None:
    for column in range(COLUMNS):
        hits[a, column], hits[b, column] = hits[b, column], hits[a, column]


_sort = sorter(_rank, _swap)


@linked
def cut_back(hits: HitRows, count: int, keys: Keys) -> int:
    """Put the nearest first, each object once, in at most half the rows. Returns how many."""
    _sort(hits[:count], keys)
    kept = 0
    for row in range(count):
        if not kept or hits[row, SLOT] != hits[kept - 1, SLOT]:
            _swap(hits, row, kept)
            kept += 1
    return min(kept, len(hits) // 2)
