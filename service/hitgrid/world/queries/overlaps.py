"""Queries by a shape that is not part of the world: `overlap` and `sweep`."""

import numpy as np

from hitgrid.domains.gathering import FIRST_ROOM, near_probe
from hitgrid.domains.single_queries import TOO_MANY, overlap_one, sweep_among, sweep_one
from hitgrid.geometry.bodies import PROBE
from hitgrid.geometry.queries.contact import find_contacts
from hitgrid.geometry.queries.intersection import touched_by
from hitgrid.geometry.queries.ray import NO_TRIANGLE
from hitgrid.schema.replies import Overlaps, Swept
from hitgrid.schema.requests import Overlap, Sweep
from hitgrid.world.queries.probes import hull_of, probe_for
from hitgrid.world.state.fields import check_reach
from hitgrid.world.state.state import State


def overlap(state: State, query: Overlap) -> Overlaps:
    """The `overlap` operation."""
    view, hull, query_filter = state.view(), hull_of(query), state.query_filter(query)
    scene, margin, slots, contacts = view.scene, query.margin, np.empty(FIRST_ROOM, np.int64), None
    probe, placement = probe_for(state, query, hull)
    reach, count = overlap_one(
        scene.address, query_filter.address, probe.address, placement, margin, slots
    )
    check_reach(state, reach, "shape")
    if count == TOO_MANY:
        slots = touched_by(
            probe, scene.bodies, near_probe(scene, query_filter, probe, margin), margin
        )
    else:
        slots = slots[:count]
    if query.contacts:
        pairs = np.full((len(slots), 2), PROBE, np.int32)
        pairs[:, 1] = slots
        contacts = find_contacts(probe, scene.bodies, pairs, margin, query.max_contacts)
    return Overlaps(state.ids.of(slots), contacts)


def sweep(state: State, query: Sweep) -> Swept:
    """The `sweep` operation."""
    view, hull, query_filter = state.view(), hull_of(query), state.query_filter(query)
    scene, travel = view.scene, query.translation
    probe, placement = probe_for(state, query, hull)
    reach, stop = sweep_one(scene.address, query_filter.address, probe.address, placement, travel)
    check_reach(state, reach, "shape")
    if stop[0] == TOO_MANY:
        slots = near_probe(scene, query_filter, probe, 0.0, travel)
        stop = sweep_among(probe, scene.bodies, slots, travel)
    slot, triangle, time, (point, normal, depth) = stop
    if slot < 0:
        return Swept(None, None, None, None, None)
    face = None if triangle == NO_TRIANGLE else triangle
    return Swept(state.ids.one(slot), time, point, normal, depth, triangle=face)
