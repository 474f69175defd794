"""Rays through a grid, front to back (Amanatides and Woo, 1987), leaping over empty space."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.domains.cells import (
    LAST_SHIFT,
    ROW_SHIFT,
    Cell,
    Cells,
    box_at,
    bucket_of,
    cell_of,
)
from hitgrid.domains.filters import Sieve, sees
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.rays import Ray, cast_at
from hitgrid.geometry.vectors import (
    EPSILON,
    Array,
    Vec,
    absolute,
    along,
    greater,
    lesser,
    load,
    lower,
    rates,
    scramble,
    slab_interval,
    store,
    sub,
    unit,
    upper,
)
from hitgrid.jit import inline, kernel, wide

_TIER_BITS = 3  # a block of one tier is 8 blocks of the tier below on a side
_EARLY = 1 - 16 * EPSILON  # makes a computed time of entry certainly not late


class Occupancy(NamedTuple):
    """Hashed flags for ever larger blocks of domains. A clear flag proves a block empty."""

    tiers: int
    flags: Array


class Rays(NamedTuple):
    """A batch of rays, and the nearest hit of each so far."""

    origins: Array
    directions: Array
    exits: bool
    backfaces: bool
    distances: Array  # starts as how far each ray reaches
    slots: Array  # starts as -1
    normals: Array
    triangles: Array


def map_occupancy(cells: Cells) -> Occupancy:
    """As many tiers as it takes for a ray to cross the grid in a few dozen leaps."""
    across = max(high - low for low, high in zip(cells.low, cells.high, strict=True)) / cells.size
    tiers = max(0, (int(across).bit_length() - 4) // _TIER_BITS)
    flags = np.zeros(1 << (4 * tiers * len(cells.owners)).bit_length(), np.bool_)
    _flag_blocks(cells, Occupancy(tiers, flags))
    return Occupancy(tiers, flags)


@inline
def _block_of(cell: Cell, tier: int) -> Cell:
    shift = tier * _TIER_BITS
    return cell[0] >> shift, cell[1] >> shift, cell[2] >> shift


@inline
def _flag_of(occupancy: Occupancy, block: Cell, tier: int) -> int:
    return (scramble(block[0], block[1], block[2]) + tier) & (len(occupancy.flags) - 1)


@kernel
def _flag_blocks(cells: Cells, occupancy: Occupancy) -> None:
    for row in range(len(cells.boxes)):
        low, high = box_at(cells.boxes, row)
        for tier in range(1, occupancy.tiers + 1):
            first = _block_of(cell_of(low, cells.size), tier)
            last = _block_of(cell_of(high, cells.size), tier)
            for z in range(first[2], last[2] + 1):
                for y in range(first[1], last[1] + 1):
                    for x in range(first[0], last[0] + 1):
                        occupancy.flags[_flag_of(occupancy, (x, y, z), tier)] = True


@inline
def _empty_tiers(occupancy: Occupancy, cell: Cell) -> int:
    tier = 0
    while tier < occupancy.tiers:
        if occupancy.flags[_flag_of(occupancy, _block_of(cell, tier + 1), tier + 1)]:
            break
        tier += 1
    return tier


@inline
def _way_out(cell: int, shift: int, start: float, rate: float, size: float) -> tuple[int, float]:
    """Along one axis: the last domain of this block that the ray is in, and when it leaves it."""
    wall = ((cell >> shift) + (rate > 0)) << shift
    return wall - (rate > 0), math.inf if abs(rate) >= 1e200 else (wall * size - start) * rate


@inline
def _between(value: int, a: int, b: int) -> int:
    return min(max(value, min(a, b)), max(a, b))


@inline
def _step(cell: Cell, tier: int, ray: Ray, rate: Vec, size: float) -> tuple[Cell, float, int]:
    """The domain after this block, when it is entered, and the bit that marks entries new to it."""
    shift, start = tier * _TIER_BITS, ray.origin
    end_x, time_x = _way_out(cell[0], shift, start[0], rate[0], size)
    end_y, time_y = _way_out(cell[1], shift, start[1], rate[1], size)
    end_z, time_z = _way_out(cell[2], shift, start[2], rate[2], size)
    time = lesser(lesser(time_x, time_y), time_z)
    x, y, z = cell
    if tier:  # clamped, so that rounding can never send the walk backwards
        at = cell_of(along(start, ray.direction, time), size)
        x, y, z = _between(at[0], x, end_x), _between(at[1], y, end_y), _between(at[2], z, end_z)
    if time == time_x:
        axis, x = 0, end_x + (1 if rate[0] > 0 else -1)
    elif time == time_y:
        axis, y = 1, end_y + (1 if rate[1] > 0 else -1)
    else:
        axis, z = 2, end_z + (1 if rate[2] > 0 else -1)
    return (x, y, z), time, 0 if tier else 1 << (axis if rate[axis] > 0 else axis + LAST_SHIFT)


@inline
def _within(low: Vec, high: Vec, ray: Ray, rate: Vec, reach: float) -> tuple[float, float]:
    """The part of a ray that is in a box; it ends before it starts if there is none."""
    enter, leave = slab_interval(sub(low, ray.origin), sub(high, ray.origin), rate)
    return greater(enter * _EARLY, 0.0), lesser(leave, reach)


@inline
def _try(bodies: Bodies, order: Array, slot: int, ray: Ray, rays: Rays, row: int) -> None:
    best, holder = rays.distances[row], rays.slots[row]
    hit = cast_at(bodies, slot, ray, best)
    ties = hit.distance == best < math.inf and (holder < 0 or order[slot] < order[holder])
    if hit.distance < best or ties:
        rays.distances[row], rays.slots[row] = hit.distance, slot
        rays.triangles[row] = hit.triangle
        store(rays.normals, row, hit.normal)


@kernel
def walk(
    cells: Cells,
    occupancy: Occupancy,
    bodies: Bodies,
    sieve: Sieve,
    order: Array,
    rays: Rays,
    start: int,
    stop: int,
) -> None:
    """Improve on the hits of some rays with this grid's objects. `order` breaks ties."""
    for row in range(start, stop):
        ray = Ray(
            load(rays.origins, row), unit(load(rays.directions, row)), rays.exits, rays.backfaces
        )
        rate = rates(ray.direction)
        time, end = _within(cells.low, cells.high, ray, rate, rays.distances[row])
        if time > end:
            continue
        entry_point = lower(upper(along(ray.origin, ray.direction, time), cells.low), cells.high)
        cell, new = cell_of(entry_point, cells.size), 0
        # A handful of boxes is quicker to try than the domains between them are to visit.
        steps = (end - time) * sum(absolute(ray.direction)) / cells.size
        try_all = len(cells.boxes) <= lesser(4 * steps, 32.0)
        while time * _EARLY <= lesser(end, rays.distances[row]):
            tier, first, last = 0, 0, len(cells.boxes)
            if not try_all:
                tier = _empty_tiers(occupancy, cell)
                bucket = bucket_of(cells.starts, cell[0], cell[1], cell[2])
                first, last = wide(cells.starts[bucket]), wide(cells.starts[bucket + (tier == 0)])
            for at in range(first, last):
                entry = at << ROW_SHIFT if try_all else wide(cells.entries[at])
                low, high = box_at(cells.boxes, entry >> ROW_SHIFT)
                enter, leave = _within(low, high, ray, rate, rays.distances[row])
                if (enter <= leave) & (entry & new == new):
                    slot = cells.owners[entry >> ROW_SHIFT]
                    if sees(sieve, slot):
                        _try(bodies, order, slot, ray, rays, row)
            if try_all:
                break
            cell, time, new = _step(cell, tier, ray, rate, cells.size)
