"""A whole query in one kernel call.

These take their structs by address, as plain numbers are the cheapest arguments that there are.
"""

import numpy as np

from hitgrid.arrays import Slots
from hitgrid.domains.dda import first_hit, list_hits
from hitgrid.domains.filters import NO_GROUP, QueryFilter, filter_at
from hitgrid.domains.gathering import FEW, FIRST_ROOM, gather
from hitgrid.domains.hit_lists import MISSED, HitRows, put_hit
from hitgrid.domains.joins import FULL
from hitgrid.domains.outlooks import Outlook
from hitgrid.domains.scene import Scene, is_plain, scene_at
from hitgrid.geometry.bodies import PROBE, Bodies, bodies_at
from hitgrid.geometry.motion import NOT_TURNED, Motion, felt_spin, rotation_at, swing
from hitgrid.geometry.queries.intersection import keep_touched
from hitgrid.geometry.queries.probe import Placement, place
from hitgrid.geometry.queries.ray import Ray
from hitgrid.geometry.queries.shape_cast import first_stop
from hitgrid.geometry.queries.turning_cast import first_turning_stop
from hitgrid.geometry.rotations import Quaternion, spin_between
from hitgrid.geometry.vectors import ZERO, Vec, largest, unit
from hitgrid.jit import inline, kernel, scratch

UNANSWERED = -2
"""In place of a count or a slot: more than a `FEW` objects are near, or they must first be staged.

The probe has been placed.
"""

PlainStop = tuple[int, int, float, Vec, Vec, float]
"""A `Stop` with its contact, as a kernel can return it."""

_new_slots = scratch(np.int64, FIRST_ROOM)


@kernel
def cast_one(
    scene: int,
    query_filter: int,
    stage: int,
    fraction: float,
    line: tuple[Vec, Vec],
    exits: bool,
    backfaces: bool,
    reach: float,
    out_hits: HitRows,
) -> int:
    """With one row, it finds the nearest hit; with more, a list. Returns how many it wrote."""
    outlook = Outlook(
        scene_at(scene), filter_at(query_filter), NO_GROUP, fraction, bodies_at(stage)
    )
    ray = Ray(line[0], unit(line[1]), exits, backfaces)
    if len(out_hits) > 1:
        return list_hits(outlook, ray, reach, out_hits)
    hit = first_hit(outlook, ray, reach)
    if hit.slot == MISSED:
        return 0
    put_hit(out_hits, 0, hit, ray)
    return 1


@kernel
def overlap_one(
    scene: int, query_filter: int, probe: int, placement: Placement, margin: float, out_slots: Slots
) -> tuple[float, int]:
    """How far the probe reaches, and how many slots it touches."""
    world, shape = scene_at(scene), bodies_at(probe)
    reach = place(shape, placement)
    count = _gather_few(world, filter_at(query_filter), shape, margin, ZERO, out_slots)
    if count == UNANSWERED:
        return reach, UNANSWERED
    return reach, keep_touched(shape, world.bodies, out_slots[:count], margin)


@kernel
def sweep_one(
    scene: int, query_filter: int, probe: int, placement: Placement, travel: Vec, end: Quaternion
) -> tuple[float, float, PlainStop]:
    """How far the probe reaches, how much farther as it turns to `end`, and what stops it."""
    world, shape, slots = scene_at(scene), bodies_at(probe), _new_slots()
    reach = place(shape, placement)
    spin = _spin_to(shape, end)
    margin = 0.0 if spin == ZERO else largest(swing(shape, PROBE, spin))
    count = _gather_few(world, filter_at(query_filter), shape, margin, travel, slots)
    if count == UNANSWERED:
        return reach, margin, (UNANSWERED, 0, 0.0, ZERO, ZERO, 0.0)
    return reach, margin, _first_stop(shape, world.bodies, slots[:count], travel, spin)


@kernel
def sweep_among(
    probe: Bodies, bodies: Bodies, slots: Slots, travel: Vec, end: Quaternion
) -> PlainStop:
    return _first_stop(probe, bodies, slots, travel, _spin_to(probe, end))


@inline
def _gather_few(
    scene: Scene,
    query_filter: QueryFilter,
    probe: Bodies,
    margin: float,
    travel: Vec,
    out_slots: Slots,
) -> int:
    if not is_plain(scene):
        return UNANSWERED
    count = gather(scene, query_filter, probe, margin, travel, out_slots)
    return UNANSWERED if count == FULL or count > FEW else count


@inline
def _spin_to(probe: Bodies, end: Quaternion) -> Vec:
    if end == NOT_TURNED:
        return ZERO
    return felt_spin(probe, PROBE, spin_between(rotation_at(probe, PROBE), end))


@inline
def _first_stop(probe: Bodies, bodies: Bodies, slots: Slots, travel: Vec, spin: Vec) -> PlainStop:
    if spin == ZERO:
        stop = first_stop(probe, bodies, slots, travel)
    else:
        stop = first_turning_stop(probe, bodies, slots, Motion(ZERO, travel, spin))
    point, normal, depth = stop.contact
    return stop.slot, stop.triangle, stop.time, point, normal, depth
