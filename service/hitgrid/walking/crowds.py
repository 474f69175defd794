"""All the walkers of a walk. Each sees the world as it was before, so their order is no matter."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Slots, Vectors
from hitgrid.geometry.vectors import ZERO, add, load, store
from hitgrid.jit import in_chunks, kernel, refuse_if_brief
from hitgrid.walking.strides import walked
from hitgrid.walking.walkers import OVERFLOWED, Course, Nearby, walker_in

MOST_NEARBY = 1 << 20
"""Of triangles, or of objects, around one stride."""
_FIRST_ROOM = 1 << 8
_GRAIN = 64
_MISSING = (math.nan, math.nan, math.nan)


class Ends(NamedTuple):
    """A row for each walker. Where there is no ground or wall, slots are -1 and normals NaN."""

    positions: Vectors
    ground_slots: Slots
    ground_normals: Vectors
    wall_slots: Slots
    wall_normals: Vectors


class CrowdedError(Exception):
    """More than `MOST_NEARBY` are around the walker in some row."""

    def __init__(self, row: int) -> None:
        self.row = row


def walk_all(course: Course, slots: Slots, translations: Vectors) -> Ends:
    """It changes nothing in the world."""
    vectors, met = np.empty((3, len(slots), 3)), np.empty((2, len(slots)), np.int64)
    in_chunks(partial(_walk_span, course, slots, translations, vectors, met), len(slots), _GRAIN)
    return Ends(vectors[0], met[0], vectors[1], met[1], vectors[2])


def _walk_span(
    course: Course,
    slots: Slots,
    translations: Vectors,
    out_vectors: Array,
    out_met: Array,
    start: int,
    stop: int,
) -> None:
    room = _FIRST_ROOM
    while True:
        nearby = Nearby.with_room(room)
        start = _walk(course, nearby, slots, translations, out_vectors, out_met, start, stop)
        if start == stop:
            return
        if room == MOST_NEARBY:
            raise CrowdedError(start)
        refuse_if_brief()
        room *= 8


@kernel
def _walk(
    course: Course,
    nearby: Nearby,
    slots: Slots,
    translations: Vectors,
    out_vectors: Array,
    out_met: Array,
    start: int,
    stop: int,
) -> int:
    """Returns the row that `nearby` had too little room for, or `stop`."""
    for row in range(start, stop):
        translation = load(translations, row)
        walker = walker_in(course, nearby, slots[row], translation)
        at, ground, wall = walked(walker, translation)
        if nearby.counts[OVERFLOWED]:
            return row
        out_met[0, row], out_met[1, row] = ground.slot, wall.slot
        store(out_vectors[0], row, add(walker.origin, at))
        store(out_vectors[1], row, add(ground.normal, ZERO) if ground.slot >= 0 else _MISSING)
        store(out_vectors[2], row, add(wall.normal, ZERO) if wall.slot >= 0 else _MISSING)
    return stop
