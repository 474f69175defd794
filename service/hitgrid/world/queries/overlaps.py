"""Queries by a shape that is not part of the world: `overlap` and `sweep`."""

import numpy as np

from hitgrid.domains.gathering import FIRST_ROOM, near_probe
from hitgrid.domains.single_queries import UNANSWERED, overlap_one, sweep_among, sweep_one
from hitgrid.geometry.bodies import PROBE
from hitgrid.geometry.motion import NOT_TURNED
from hitgrid.geometry.queries.contact import find_contacts
from hitgrid.geometry.queries.intersection import touched_by
from hitgrid.geometry.queries.ray import NO_TRIANGLE
from hitgrid.schema.replies import Overlaps, Swept
from hitgrid.schema.requests import Overlap, Sweep
from hitgrid.world.queries.probes import hull_of, probe_for
from hitgrid.world.queries.staging import Staged
from hitgrid.world.state.fields import check_reach, unit_quaternions
from hitgrid.world.state.state import State


def overlap(state: State, query: Overlap) -> Overlaps:
    """The `overlap` operation."""
    view, query_filter = state.view(query.at_tick), state.query_filter(query)
    scene, margin, rows = view.scene, query.margin, np.empty(FIRST_ROOM, np.int64)
    hull, contacts = hull_of(query.shape), None
    probe, placement = probe_for(state, query, hull)
    reach, count = overlap_one(
        scene.address, query_filter.address, probe.address, placement, margin, rows
    )
    check_reach(state, reach, "shape")
    if count == UNANSWERED:
        near = Staged.of(view, query.at_tick, near_probe(scene, query_filter, probe, margin))
        bodies, rows = near.bodies, touched_by(probe, near.bodies, near.rows, margin)
        slots = near.slots_of(rows)
    else:
        bodies, slots = scene.bodies, (rows := rows[:count])
    if query.contacts:
        pairs = np.full((len(rows), 2), PROBE, np.int32)
        pairs[:, 1] = rows
        contacts = find_contacts(probe, bodies, pairs, margin, query.max_contacts)
    return Overlaps(state.ids.of(slots), contacts)


def sweep(state: State, query: Sweep) -> Swept:
    """The `sweep` operation."""
    view, query_filter = state.view(query.at_tick), state.query_filter(query)
    scene, travel, hull = view.scene, query.translation, hull_of(query.shape)
    probe, placement = probe_for(state, query, hull)
    end = NOT_TURNED
    if query.end_rotation:
        end = tuple(unit_quaternions(np.array([query.end_rotation], np.float64))[0].tolist())
    reach, swing, stop = sweep_one(
        scene.address, query_filter.address, probe.address, placement, travel, end
    )
    check_reach(state, reach, "shape")
    if stop[0] == UNANSWERED:
        near = Staged.of(view, query.at_tick, near_probe(scene, query_filter, probe, swing, travel))
        stop = sweep_among(probe, near.bodies, near.rows, travel, end)
        stop = stop if stop[0] < 0 else (near.slot_of(stop[0]), *stop[1:])
    slot, triangle, time, point, normal, depth = stop
    if slot < 0:
        return Swept(None, None, None, None, None)
    face = None if triangle == NO_TRIANGLE else triangle
    return Swept(state.ids.one(slot), time, point, normal, depth, triangle=face)
