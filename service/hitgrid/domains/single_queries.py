"""A whole query in one kernel call.

These take their structs by address, as plain numbers are the cheapest arguments that there are.
"""

import numpy as np

from hitgrid.arrays import Slots
from hitgrid.domains.dda import MISSED, HitRows, cast_ray, put_hit
from hitgrid.domains.filters import filter_at
from hitgrid.domains.gathering import FEW, FIRST_ROOM, gather
from hitgrid.domains.joins import FULL
from hitgrid.domains.scene import scene_at
from hitgrid.geometry.bodies import Bodies, bodies_at
from hitgrid.geometry.queries.intersection import keep_touched
from hitgrid.geometry.queries.probe import Placement, place
from hitgrid.geometry.queries.ray import Ray
from hitgrid.geometry.queries.shape_cast import NO_STOP, Stop, first_stop
from hitgrid.geometry.vectors import ZERO, Vec, unit
from hitgrid.jit import kernel, scratch

TOO_MANY = -2
"""In place of a count or a slot: more than a `FEW` objects are near. The probe has been placed."""

_new_slots = scratch(np.int64, FIRST_ROOM)


@kernel
def cast_one(
    scene: int,
    query_filter: int,
    line: tuple[Vec, Vec],
    exits: bool,
    backfaces: bool,
    reach: float,
    out_hits: HitRows,
) -> int:
    """With room for one hit, it finds the nearest; with more, all. Returns how many it wrote."""
    ray, wants_all = Ray(line[0], unit(line[1]), exits, backfaces), len(out_hits) > 1
    out_all = out_hits[: len(out_hits) * wants_all]
    hit, count = cast_ray(scene_at(scene), filter_at(query_filter), ray, reach, out_all)
    if hit.slot == MISSED:
        return count
    put_hit(out_hits, 0, hit, ray)
    return 1


@kernel
def overlap_one(
    scene: int, query_filter: int, probe: int, placement: Placement, margin: float, out_slots: Slots
) -> tuple[float, int]:
    """How far the probe reaches, and how many slots it touches."""
    world, shape = scene_at(scene), bodies_at(probe)
    reach = place(shape, placement)
    count = gather(world, filter_at(query_filter), shape, margin, ZERO, out_slots)
    if count == FULL or count > FEW:
        return reach, TOO_MANY
    return reach, keep_touched(shape, world.bodies, out_slots[:count], margin)


@kernel
def sweep_one(
    scene: int, query_filter: int, probe: int, placement: Placement, travel: Vec
) -> tuple[float, Stop]:
    """How far the probe reaches, and its `first_stop`."""
    world, shape, slots = scene_at(scene), bodies_at(probe), _new_slots()
    reach = place(shape, placement)
    count = gather(world, filter_at(query_filter), shape, 0.0, travel, slots)
    if count == FULL or count > FEW:
        return reach, Stop(TOO_MANY, NO_STOP.triangle, NO_STOP.time, NO_STOP.contact)
    return reach, first_stop(shape, world.bodies, slots[:count], travel)


@kernel
def sweep_among(probe: Bodies, bodies: Bodies, slots: Slots, travel: Vec) -> Stop:
    return first_stop(probe, bodies, slots, travel)
