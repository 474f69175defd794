"""The `collisions` query: pairs without a tick."""

from collections.abc import Iterable, Iterator

import numpy as np

from hitgrid.arrays import Pairs, Slots
from hitgrid.domains.candidates import NO_PAIRS
from hitgrid.geometry.queries.clash import find_clashes
from hitgrid.geometry.queries.intersection import colliding
from hitgrid.schema.replies import Clashes, Collisions
from hitgrid.schema.requests import CollisionsQuery
from hitgrid.world.queries.listing import named_slots
from hitgrid.world.state.state import State
from hitgrid.world.step.ordering import in_order
from hitgrid.world.step.pairs import contacts_of, gathered, present_pairs


def collisions(state: State, query: CollisionsQuery) -> Collisions:
    """The `collisions` operation."""
    own_margin, clashes = state.facts.settings.margin, None
    margin = own_margin if query.margin is None else query.margin
    if query.tolerance is not None:
        margin = 0.0
        pairs, clashes = _clashing(state, _candidates(state, query, margin), query.tolerance)
    elif margin == own_margin and query.id is None and not (query.static or query.between):
        pairs = present_pairs(state)
    else:
        batches = _candidates(state, query, margin)
        pairs = gathered(state, (colliding(state.table.bodies, each, margin) for each in batches))
    contacts = contacts_of(state, pairs, margin, query.max_contacts) if query.contacts else None
    return Collisions(state.facts.version, state.ids.of(pairs), contacts, clashes=clashes)


def _candidates(state: State, query: CollisionsQuery, margin: float) -> Iterator[Pairs]:
    for pairs in state.candidates.around(_askers(state, query), margin, static_too=query.static):
        yield _between(state, pairs, query)


def _clashing(state: State, batches: Iterable[Pairs], tolerance: float) -> tuple[Pairs, Clashes]:
    """Whether they touch is not asked first, as for meshes that often takes longer."""
    found = [(NO_PAIRS, np.empty(0), np.empty((0, 3)))]

    def clashing(candidates: Pairs) -> Pairs:
        ordered = in_order(candidates, state.ids.keys)
        found.append(find_clashes(state.table.bodies, ordered, tolerance))
        return found[-1][0]

    pairs = gathered(state, map(clashing, batches))
    unsorted, depths, points = map(np.concatenate, zip(*found, strict=True))
    wanted, given = (each.view(np.int64).ravel() for each in (pairs, unsorted))
    order = given.argsort()
    rows = order[np.searchsorted(given, wanted, sorter=order)]
    return pairs, Clashes(depths[rows], points[rows])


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
