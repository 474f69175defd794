"""Walks through the grids to the objects that may be drawn near the mouse.

Domains are taken as the leaves of an octree that is never built: a block is split into its eight
children, which SIMD tests against the cone at once. The walk is an iterator, so its caller can
shorten the reach as it learns more. It may give an object more than once.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.domains.cells import Cell, Cells, box_at, cell_of, cells_at, entries_in, is_flat
from hitgrid.domains.entries import ROW_SHIFT
from hitgrid.domains.occupancy import TIER_BITS, Occupancy, may_be_occupied, occupancy_at
from hitgrid.domains.scene import Scene
from hitgrid.geometry.meshes.bvh8 import nearest_last
from hitgrid.geometry.screen.cones import Cone, may_reach, remoteness
from hitgrid.geometry.vectors import EPSILON, along, centre_and_half, max_abs, splat, sub
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lane_numbers,
    linked,
    metered,
    prefetch,
    put_lanes,
    scratch,
    spend,
    unsigned,
    where,
    wide,
)

NO_MORE = -1
_SPARE_STEPS = 64
_RECENT = 256  # objects that were given lately, by their low bits, are not given again
# A walk's state is one array: these numbers, then the recent slots, then the waiting blocks.
_GRID, _AT, _STOP, _BY_ROW, _STEPS_LEFT, _DEPTH, _FIRST_RECENT = range(7)
_FIRST_BLOCK = _FIRST_RECENT + _RECENT
_BLOCK = 4  # its lowest domain, and its level: it is 2 ** level domains on a side
new_object_walk = scratch(np.int64, _FIRST_BLOCK + _BLOCK * WIDTH * 64)
_new_lanes = scratch(np.int64, WIDTH)
_new_order = scratch(np.float64, WIDTH)


class ObjectWalk(NamedTuple):
    scene: Scene  # one for rays
    cone: Cone
    state: Integers


@inline
def objects_near(scene: Scene, cone: Cone, state: Integers) -> ObjectWalk:
    """Start a walk, given a `new_object_walk`."""
    for at in range(_FIRST_BLOCK):
        state[at] = -1
    state[_DEPTH] = 0
    return ObjectWalk(scene, cone, state)


@linked
def next_object(walk: ObjectWalk, reach: float) -> int:
    """The slot of one whose box may be within reach, whatever the filters say; or `NO_MORE`."""
    scene, cone, state = walk
    work = 0
    while True:
        work = metered(work, 100)
        if state[_AT] < state[_STOP]:
            slot = _try_entries(cells_at(scene.grids[state[_GRID]]), cone, reach, state)
            if slot != NO_MORE:
                spend(work + 300)
                return slot
        elif state[_DEPTH]:
            grid = state[_GRID]
            _open(cells_at(scene.grids[grid]), occupancy_at(scene.occupancies[grid]), walk, reach)
        elif state[_GRID] + 1 < len(scene.grids):
            state[_GRID] += 1
            _enter(cells_at(scene.grids[state[_GRID]]), state)
        else:
            return NO_MORE


@inline
def _try_entries(cells: Cells, cone: Cone, reach: float, state: Integers) -> int:
    """Go on to the first whose box may be within reach, but not far."""
    by_row, is_near, at, row = state[_BY_ROW], False, state[_AT], 0
    stop = min(state[_STOP], at + WIDTH)
    while at < stop and not is_near:
        row = at if by_row else cells.entries[unsigned(at)] >> ROW_SHIFT
        low, high = box_at(cells.boxes, row)
        centre, half = centre_and_half(sub(low, cone.origin), sub(high, cone.origin))
        at, is_near = at + 1, may_reach(cone, centre, half, reach)
    state[_AT] = at
    if not is_near:
        return NO_MORE
    slot = wide(cells.owners[row])
    is_recent = state[_FIRST_RECENT + slot % _RECENT] == slot
    state[_FIRST_RECENT + slot % _RECENT] = slot
    return NO_MORE if is_recent else slot


@inline
def _try_all(cells: Cells, state: Integers) -> None:
    state[_AT], state[_STOP], state[_BY_ROW], state[_DEPTH] = 0, len(cells.boxes), True, 0


@inline
def _push(state: Integers, corner: Cell, level: int) -> None:
    at = _FIRST_BLOCK + _BLOCK * state[_DEPTH]
    state[at], state[at + 1], state[at + 2], state[at + 3] = corner[0], corner[1], corner[2], level
    state[_DEPTH] += 1


@inline
def _enter(cells: Cells, state: Integers) -> None:
    """Begin a grid, at the least block whose children cover it and lie on their own lattice."""
    if is_flat(cells):
        _try_all(cells, state)
        return
    (x, y, z), (i, j, k) = cell_of(cells.low, cells.size), cell_of(cells.high, cells.size)
    shift = 0
    while max(i - x, j - y, k - z) > 1:
        x, y, z, i, j, k, shift = x >> 1, y >> 1, z >> 1, i >> 1, j >> 1, k >> 1, shift + 1
    state[_BY_ROW], state[_STEPS_LEFT] = False, len(cells.boxes) // 2 + _SPARE_STEPS
    _push(state, (x << shift, y << shift, z << shift), shift + 1)


@inline
def _open(cells: Cells, occupancy: Occupancy, walk: ObjectWalk, reach: float) -> None:
    """Take the last waiting block."""
    state = walk.state
    state[_DEPTH] -= 1
    state[_STEPS_LEFT] -= 1
    at = _FIRST_BLOCK + _BLOCK * state[_DEPTH]
    corner, level = (state[at], state[at + 1], state[at + 2]), state[at + 3]
    if state[_STEPS_LEFT] < 0:  # by now, the boxes would have been quicker to try one by one
        _try_all(cells, state)
    elif not level:
        state[_AT], state[_STOP] = entries_in(cells, corner)
    else:
        _split(cells, occupancy, walk, corner, level - 1, reach)


@inline
def _child(corner: Cell, shift: int, lane: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    return (
        corner[0] + ((lane & 1) << shift),
        corner[1] + ((lane >> 1 & 1) << shift),
        corner[2] + ((lane >> 2) << shift),
    )


@inline
def _middle(is_second: Lanes) -> Lanes:
    return where(is_second == 0, 0.5, 1.5)


@inline
def _split(
    cells: Cells, occupancy: Occupancy, walk: ObjectWalk, corner: Cell, level: int, reach: float
) -> None:
    """Have the children wait that may be within reach, the nearest last. The level is theirs."""
    cone, lanes, order = walk.cone, _new_lanes(), _new_order()
    lane, side = lane_numbers(), cells.size * 2.0**level
    low = sub((corner[0] * cells.size, corner[1] * cells.size, corner[2] * cells.size), cone.origin)
    steps = _middle(lane & 1), _middle(lane & 2), _middle(lane & 4)
    centres = along(low, steps, side)
    half = side / 2 + 8 * EPSILON * (max_abs(cells.low) + max_abs(cells.high) + side)
    (x, y, z), (i, j, k) = _child(corner, level, lane), cell_of(cells.high, cells.size)
    (a, b, c), last = cell_of(cells.low, cells.size), (1 << level) - 1
    near = (x <= i) & (y <= j) & (z <= k) & (a - last <= x) & (b - last <= y) & (c - last <= z)
    near = near & may_reach(cone, centres, splat(half), reach)
    count = count_bits(bits_of(near))
    put_lanes(lanes, 0, flagged_first(near, lane))
    if count > 1:
        put_lanes(order, 0, flagged_first(near, remoteness(cone, centres)))
        nearest_last(lanes, order, 0, count)
    for number in lanes[:count]:
        child = _child(corner, level, number)
        if _may_hold_a_box(cells, occupancy, child, level):
            _push(walk.state, child, level)


@inline
def _may_hold_a_box(cells: Cells, occupancy: Occupancy, corner: Cell, level: int) -> bool:
    if level:
        return level % TIER_BITS != 0 or may_be_occupied(occupancy, corner, level // TIER_BITS)
    first, stop = entries_in(cells, corner)
    for at in range(first, min(stop, first + WIDTH)):
        prefetch(cells.boxes, cells.entries[at] >> ROW_SHIFT)
    return first < stop
