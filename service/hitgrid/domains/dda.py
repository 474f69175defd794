"""Rays through a grid, front to back (Amanatides and Woo, 1987), leaping over empty space."""

import math

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.domains.cells import Cell, Cells, box_at, cell_of, cells_at, entries_in, is_flat
from hitgrid.domains.entries import ROW_SHIFT, STEPS, fields, meets, probe_for
from hitgrid.domains.hit_lists import (
    COLUMNS,
    DISTANCE,
    MISSED,
    Hit,
    HitRows,
    beats,
    cut_back,
    put_hit,
)
from hitgrid.domains.occupancy import TIER_BITS, Occupancy, empty_tiers, occupancy_at
from hitgrid.domains.outlooks import UNSEEN, Outlook, sight_of
from hitgrid.geometry.queries.ray import NO_TRIANGLE, Ray, cast_at, cast_at_cut
from hitgrid.geometry.sections import Cut, cut_of
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    absolute,
    along,
    greater,
    lesser,
    lower,
    rates,
    slab_interval,
    sub,
    upper,
)
from hitgrid.jit import inline, linked, metered, prefetch, scratch, wide

_EARLY = 1 - 16 * EPSILON  # makes a computed time of entry certainly not late
_SPARE_STEPS = 64
_new_rows, _new_hits = scratch(np.int64, 64), scratch(np.float64, 1, COLUMNS)


@inline
def _way_out(cell: int, shift: int, start: float, rate: float, size: float) -> tuple[int, float]:
    """Along one axis: the last domain of this block that the ray is in, and when it leaves it."""
    wall = ((cell >> shift) + (rate > 0)) << shift
    return wall - (rate > 0), math.inf if abs(rate) >= 1e200 else (wall * size - start) * rate


@inline
def _between(value: int, a: int, b: int) -> int:
    return min(max(value, min(a, b)), max(a, b))


@inline
def _step(cell: Cell, tier: int, ray: Ray, rate: Vec, size: float) -> tuple[Cell, float]:
    """The domain after this block, and when it is entered."""
    shift, start = tier * TIER_BITS, ray.origin
    end_x, time_x = _way_out(cell[0], shift, start[0], rate[0], size)
    end_y, time_y = _way_out(cell[1], shift, start[1], rate[1], size)
    end_z, time_z = _way_out(cell[2], shift, start[2], rate[2], size)
    time = lesser(lesser(time_x, time_y), time_z)
    x, y, z = cell
    if tier:  # clamped, so that rounding can never send the walk backwards
        at = cell_of(along(start, ray.direction, time), size)
        x, y, z = _between(at[0], x, end_x), _between(at[1], y, end_y), _between(at[2], z, end_z)
    if time == time_x:
        x = end_x + (1 if rate[0] > 0 else -1)
    elif time == time_y:
        y = end_y + (1 if rate[1] > 0 else -1)
    else:
        z = end_z + (1 if rate[2] > 0 else -1)
    return (x, y, z), time


@inline
def _within(
    low: Vec, high: Vec, ray: Ray, rate: Vec, since: float, reach: float
) -> tuple[float, float]:
    """The part of a ray that is in a box; it ends before it starts if there is none."""
    enter, leave = slab_interval(sub(low, ray.origin), sub(high, ray.origin), rate)
    return greater(enter * _EARLY, since), lesser(leave, reach)


@inline
def _probe(cell: Cell, ray: Ray, enter: float, leave: float, size: float) -> int:
    """For the box around the part of a ray that is in a domain, with a little to spare."""
    entry, scale = 0, STEPS / size
    for axis in range(3):
        start = ray.origin[axis] - cell[axis] * size
        a, b = (
            (start + enter * ray.direction[axis]) * scale,
            (start + leave * ray.direction[axis]) * scale,
        )
        spare = 0.01 + 8 * EPSILON * scale * (abs(ray.origin[axis]) + leave)
        low, high = lesser(a, b) + 1 - spare, greater(a, b) + 1 + spare
        entry |= fields(
            axis, int(lesser(greater(low, 0.0), 31.0)), int(greater(lesser(high, 31.0), 0.0))
        )
    return probe_for(entry)


@inline
def _gather(cells: Cells, first: int, last: int, probe: int, rows: Integers) -> int:
    """The rows of the entries that meet a probe, as many as fit. With no probe, all rows."""
    count = 0
    for at in range(first, min(last, first + len(rows))):
        rows[count] = cells.entries[at] >> ROW_SHIFT if probe else at
        count += meets(probe, cells.entries[at]) if probe else 1
    for at in range(count):
        prefetch(cells.boxes, rows[at])
    return count


@inline
def cast_ray(outlook: Outlook, ray: Ray, reach: float, out_all: HitRows) -> tuple[Hit, int]:
    """The nearest hit within reach that the filter's section keeps. Of equals, the lowest id wins.

    If `out_all` has rows, it is used as a list of hits instead, and their count is returned.
    """
    cut = cut_of(outlook.query_filter.section, ray.origin, ray.direction)
    scene, best, count = outlook.scene, Hit(MISSED, lesser(reach, cut.until), ZERO, NO_TRIANGLE), 0
    for at in range(len(scene.grids)):
        cells, occupancy = cells_at(scene.grids[at]), occupancy_at(scene.occupancies[at])
        best, count = _walk(outlook, cells, occupancy, ray, cut, best, out_all, count)
    return best, count


@linked
def first_hit(outlook: Outlook, ray: Ray, reach: float) -> Hit:
    """`cast_ray` for a kernel that should not hold a copy of the walk."""
    return cast_ray(outlook, ray, reach, _new_hits()[:0])[0]


@linked
def list_hits(outlook: Outlook, ray: Ray, reach: float, out_hits: HitRows) -> int:
    """The nearest, in order, in up to half of the rows. Returns how many there are."""
    _, count = cast_ray(outlook, ray, reach, out_hits)
    return cut_back(out_hits, count, outlook.scene.keys)


@inline
def _walk(
    outlook: Outlook,
    cells: Cells,
    occupancy: Occupancy,
    ray: Ray,
    cut: Cut,
    best: Hit,
    out_all: HitRows,
    count: int,
) -> tuple[Hit, int]:
    """Improve on a hit with one grid's objects."""
    near, rate, work = _new_rows(), rates(ray.direction), 0
    time, end = _within(cells.low, cells.high, ray, rate, cut.since, best.distance)
    if time > end:
        return best, count
    entry_point = lower(upper(along(ray.origin, ray.direction, time), cells.low), cells.high)
    cell = cell_of(entry_point, cells.size)
    # A handful of boxes is quicker to try than the domains between them are to visit.
    steps = (end - time) * sum(absolute(ray.direction)) / cells.size
    try_all = is_flat(cells) or len(cells.boxes) <= lesser(4 * steps, 32.0)
    # From so far away, rounding is wider than a domain, and a step would get no further.
    try_all |= end * (1 - _EARLY) > cells.size
    # Flags are hashed, so in a vast grid false ones can cut leaps short, tier after tier.
    steps_left = len(cells.boxes) + _SPARE_STEPS
    while time * _EARLY <= lesser(end, best.distance):
        first, last, probe, after, leave_time = 0, len(cells.boxes), 0, cell, math.inf
        if not try_all:
            tier = empty_tiers(occupancy, cell)
            after, leave_time = _step(cell, tier, ray, rate, cells.size)
            first, last = (0, 0) if tier else entries_in(cells, cell)
            probe = _probe(cell, ray, time, leave_time, cells.size)
            prefetch(cells.entries, entries_in(cells, after)[0])
        work = metered(work, 30 + 4 * (last - first))
        for start_at in range(first, last, len(near)):
            for at in range(_gather(cells, start_at, last, probe, near)):
                low, high = box_at(cells.boxes, near[at])
                enter, leave = _within(low, high, ray, rate, cut.since, best.distance)
                # A box that the ray entered well before this domain has been tried already.
                if time * _EARLY - cells.size / 8 <= enter <= leave:
                    slot, work = wide(cells.owners[near[at]]), metered(work, 100)
                    best, count = _try(outlook, slot, ray, cut, best, out_all, count)
        if try_all:
            break
        cell, time, steps_left = after, leave_time, steps_left - 1
        try_all = not steps_left
    return best, count


@inline
def _try(
    outlook: Outlook, slot: int, ray: Ray, cut: Cut, best: Hit, out_all: HitRows, count: int
) -> tuple[Hit, int]:
    (bodies, row), keys = sight_of(outlook, slot), outlook.scene.keys
    if row == UNSEEN:
        return best, count
    if len(outlook.query_filter.section.planes):
        distance, normal, triangle = cast_at_cut(bodies, row, ray, cut, best.distance)
    else:
        distance, normal, triangle = cast_at(bodies, row, ray, best.distance)
    if not distance <= best.distance or distance == math.inf:
        return best, count
    if len(out_all):
        put_hit(out_all, count, Hit(slot, distance, normal, triangle), ray)
        if count + 1 < len(out_all):
            return best, count + 1
        count = cut_back(out_all, count + 1, keys)
        reach = out_all[count - 1, DISTANCE] if 2 * count == len(out_all) else best.distance
        return Hit(MISSED, reach, ZERO, NO_TRIANGLE), count
    if beats(slot, distance, best.slot, best.distance, keys):
        return Hit(slot, distance, normal, triangle), count
    return best, count
