"""Grids that hold every object for a whole interval, so that any fraction of it can use them.

At fraction `t`, each point of a mover is within some `stray` of its start plus `t * travel`. That
is carried up through its ancestors: each adds a travel of its own, and a stray by its turning.
"""

import math

import numpy as np

from hitgrid.arrays import Aabbs, Owners, Vectors
from hitgrid.domains.cells import Box, store_box
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.filters import place_of
from hitgrid.domains.grid import Grid
from hitgrid.domains.intervals import Interval, link_of, rows_of
from hitgrid.domains.sizing import build_grids, slice_boxes, slice_counts
from hitgrid.geometry.bodies import AS_OBB, AS_SPHERE, CAPSULE, NO_MODEL, Bodies, model_at
from hitgrid.geometry.poses import Pose, basis_of
from hitgrid.geometry.rotations import rotation_in, spin_between
from hitgrid.geometry.vectors import (
    ONES,
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    apply,
    as_vec,
    compose,
    greater,
    largest,
    length,
    lesser,
    load,
    lower,
    max_abs,
    splat,
    spread,
    store,
    sub,
    transpose,
    upper,
)
from hitgrid.jit import in_chunks, inline, kernel, linked, metered

_FEW = 32  # movers, which are tried one by one
_MOST_SLICES = 16
_BALL_OVER_REACH = 2.1  # a bounding sphere is no wider than this, and has its centre in the hull


def grids_through(interval: Interval, grids: list[Grid]) -> list[Grid]:
    """From those of the interval's first tick."""
    movers = interval.movers.astype(np.int32)
    if not len(movers):
        return grids
    if grids[0].is_flat:
        return [_flat(interval, grids[0].cells.owners)]
    needed = [
        grid
        for grid in grids
        if len(grid) > len(movers) or not np.isin(grid.cells.owners, movers).all()
    ]
    if len(movers) <= _FEW:
        return [*needed, _flat(interval, movers)]
    return sorted(needed + _gridded(interval, movers, grids[0].cells.size), key=len, reverse=True)


def _flat(interval: Interval, slots: Owners) -> Grid:
    boxes = np.empty((len(slots), 2, 3))
    bounds = _bound_ways(interval, slots, boxes, np.empty((len(slots), 3)))
    return Grid.unsorted(boxes, slots, bounds)


def _gridded(interval: Interval, slots: Owners, size: float) -> list[Grid]:
    """A long way becomes a chain of boxes."""
    boxes, travels = np.empty((len(slots), 2, 3)), np.empty((len(slots), 3))
    in_chunks(
        lambda a, b: _bound_ways(interval, slots[a:b], boxes[a:b], travels[a:b]), len(slots), 4096
    )
    if (abs(travels) > size).any():
        boxes[:, 0] -= np.minimum(travels, 0)
        boxes[:, 1] -= np.maximum(travels, 0)
        widths = (boxes[:, 1] - boxes[:, 0]).max(axis=1)
        counts = np.minimum(slice_counts(abs(travels).max(axis=1), widths, size), _MOST_SLICES)
        boxes, rows = slice_boxes(boxes, travels, counts)
        slots = slots[rows]
    return build_grids(boxes, slots, size, interval.start.bodies)


@kernel
def _bound_ways(interval: Interval, slots: Owners, out_boxes: Aabbs, out_travels: Vectors) -> Box:
    """A box around each way. Returns one around them all."""
    least, most, work = splat(math.inf), splat(-math.inf), 0
    for at, slot in enumerate(slots):
        bodies, _, row = rows_of(interval.start, slot)
        travel, stray = ZERO, 0.0
        if place_of(slot, interval.movers) >= 0:
            travel, stray = _way_of(interval, slot)
        low, high = tight_box(bodies, row, stray + 1e-9 * max_abs(travel))
        low, high = add(low, lower(travel, ZERO)), add(high, upper(travel, ZERO))
        store_box(out_boxes, at, low, high)
        store(out_travels, at, travel)
        least, most, work = lower(least, low), upper(most, high), metered(work, 200)
    return least, most


@linked
def _way_of(interval: Interval, slot: int) -> tuple[Vec, float]:
    """A mover's travel and stray."""
    bodies, _, row = rows_of(interval.start, slot)
    reach = radius = _local_reach(bodies, row)  # from the frame's origin, and from the mover's
    travel, stray = ZERO, 0.0
    while slot:
        (start, parent), (end, _) = link_of(interval.start, slot), link_of(interval.end, slot)
        gain, change = _gain_of(start), _change_between(start, end)
        stray = gain * stray + change * (reach + length(travel) + stray)
        travel = add(apply(basis_of(start), travel), sub(end.position, start.position))
        reach, radius = gain * reach + length(start.position), (gain + change) * radius
        slot = parent
    if stray and bodies.volume[row] == AS_SPHERE:  # it is fitted afresh, not carried along
        stray += _BALL_OVER_REACH * radius
    return travel, stray + 1e-13 * reach


@inline
def _local_reach(bodies: Bodies, row: int) -> float:
    """How far a shape, or the oriented box that stands for it, is from its own origin."""
    if bodies.model[row] == NO_MODEL:
        x, y, z = load(bodies.size, row)
        return length((x, y + x * (bodies.shape[row] == CAPSULE), z))
    model = model_at(bodies.model[row])
    if bodies.volume[row] == AS_OBB:
        return length(as_vec(model["obb_centre"])) + length(as_vec(model["obb_half"]))
    return length(add(absolute(as_vec(model["centre"])), as_vec(model["half"])))


@inline
def _norm(basis: Basis) -> float:
    """At least the most that it lengthens a vector, and just that if it has no shear."""
    return math.sqrt(largest(spread(compose(transpose(basis), basis), ONES)))


@inline
def _gain_of(pose: Pose) -> float:
    return _norm(pose.matrix) if pose.has_matrix else max_abs(pose.scale)


@inline
def _change_between(start: Pose, end: Pose) -> float:
    """How far from where it starts a unit vector can be, as one basis becomes the other."""
    gain = greater(_gain_of(start), _gain_of(end))
    if not (start.has_matrix or end.has_matrix):
        chord = lesser(length(spin_between(start.rotation, end.rotation)), 2.0)
        return chord * gain + max_abs(sub(end.scale, start.scale))
    (a, b, c), (x, y, z) = first, last = basis_of(start), basis_of(end)
    if first == last:
        return 0.0
    chord = lesser(length(spin_between(rotation_in(first), rotation_in(last))), 2.0)
    # The stretches differ by no more than the bases do, plus what the turn accounts for.
    return 2 * chord * gain + _norm((sub(x, a), sub(y, b), sub(z, c)))
