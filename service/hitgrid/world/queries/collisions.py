"""The `collisions` query: pairs without a tick."""

import numpy as np

from hitgrid.arrays import Pairs, Slots
from hitgrid.geometry.queries.clash import NO_CLASH, find_clashes
from hitgrid.geometry.queries.intersection import colliding
from hitgrid.schema.replies import Clashes, Collisions
from hitgrid.schema.requests import CollisionsQuery
from hitgrid.world.queries.listing import named_slots
from hitgrid.world.state.state import State
from hitgrid.world.step.pairs import contacts_of, gathered, present_pairs


def collisions(state: State, query: CollisionsQuery) -> Collisions:
    """The `collisions` operation."""
    own_margin = state.facts.settings.margin
    margin = own_margin if query.margin is None else query.margin
    if query.tolerance is not None:
        margin = 0.0
    if margin == own_margin and query.id is None and not (query.static or query.between):
        pairs = present_pairs(state)
    else:
        candidates = state.candidates.around(_askers(state, query), margin, static_too=query.static)
        batches = (
            colliding(state.table.bodies, _between(state, pairs, query), margin)
            for pairs in candidates
        )
        pairs = gathered(state, batches)
    clashes = None
    if query.tolerance is not None:
        pairs, clashes = _clashing(state, pairs, query.tolerance)
    contacts = contacts_of(state, pairs, margin) if query.contacts else None
    return Collisions(state.facts.version, state.ids.of(pairs), contacts, clashes=clashes)


def _clashing(state: State, touching: Pairs, tolerance: float) -> tuple[Pairs, Clashes]:
    depths, points = find_clashes(state.table.bodies, touching, tolerance)
    kept = depths != NO_CLASH
    return touching[kept], Clashes(depths[kept], points[kept])


def _askers(state: State, query: CollisionsQuery) -> Slots:
    """Slots of which every wanted pair has at least one."""
    if query.id is not None:
        return named_slots(state, query.id)
    table = state.table
    if query.between:
        return np.flatnonzero(table["alive"] & (table["layer"] & query.between[0] != 0))
    return np.flatnonzero(table["alive"] if query.static else table["alive"] & ~table["static"])


def _between(state: State, pairs: Pairs, query: CollisionsQuery) -> Pairs:
    if not query.between:
        return pairs
    first, second = (state.table["layer"][pairs] & mask != 0 for mask in query.between)
    return pairs.compress((first & second[:, ::-1]).any(axis=1), axis=0)
