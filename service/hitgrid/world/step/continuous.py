"""The part of a tick that keeps fast objects from tunnelling.

A fast object that has moved is swept in a straight line from where it was at the last tick, as it
is turned now. Whatever it is tested against moves along its own line in the same way. If either is
fast and has `sweep_rotation`, both also turn from how they stood at the last tick.
"""

from collections.abc import Iterator

import numpy as np

from hitgrid.arrays import Pairs, Quaternions, Slots, Vectors
from hitgrid.geometry.motion import spins_since
from hitgrid.geometry.queries.intersection import verdicts_on
from hitgrid.geometry.queries.swept_contacts import swept_contacts
from hitgrid.geometry.queries.time_of_impact import NO_SPINS, times_of_impact
from hitgrid.schema.replies import Contacts
from hitgrid.world.state.state import State
from hitgrid.world.state.view import NO_SLOTS
from hitgrid.world.step.ordering import in_order
from hitgrid.world.step.pairs import contacts_of


def swept_slots(state: State) -> Slots:
    """The fast objects that have moved since the last tick, or made a turn that is swept."""
    table = state.table
    if table.is_blank("fast"):
        return NO_SLOTS
    slots = np.flatnonzero(table["fast"] & table["dirty"] & table["alive"])
    moved = table["position"].take(slots, axis=0) != table["origin"].take(slots, axis=0)
    if (starts := _starts(state)) is not None:
        asking = slots * table["sweep_rotation"][slots]  # slot 0 never turns
        moved |= spins_since(table.bodies, starts, asking) != 0
    return slots.compress(moved.any(axis=1))


def _starts(state: State) -> Quaternions | None:
    """The rotations at the last tick, unless no turn is to be swept."""
    table = state.table
    is_unused = table.is_blank("sweep_rotation") or table.is_blank("start_rotation")
    return None if is_unused else table["start_rotation"]


def _spins(state: State, pairs: Pairs) -> Vectors:
    """How the objects of some pairs turn: two rows for each, or none if nothing does."""
    table, starts = state.table, _starts(state)
    if starts is None:
        return NO_SPINS
    turns = (table["fast"][pairs] & table["sweep_rotation"][pairs]).any(axis=1, keepdims=True)
    return spins_since(table.bodies, starts, (pairs * turns).astype(np.int64).ravel())


def touched_on_the_way(state: State, swept: Slots) -> Iterator[Pairs]:
    """The pairs with a swept object that touched at any time in the tick."""
    table, margin = state.table, state.facts.settings.margin
    movers = np.flatnonzero(table["dirty"] & table["alive"])
    for candidates in state.candidates.along(table["origin"], _starts(state), swept, movers):
        pairs = in_order(candidates, state.ids.keys)
        found = times_of_impact(table.bodies, table["origin"], pairs, _spins(state, pairs), margin)
        yield pairs.compress(found <= 1, axis=0)


def timed_contacts(state: State, pairs: Pairs, swept: Slots, most: int) -> Contacts:
    """A swept pair's contact is that of its first touch, unless it has touched all along."""
    table, margin = state.table, state.facts.settings.margin
    if not len(swept):
        return contacts_of(state, pairs, margin, most)
    rows = np.flatnonzero(np.isin(pairs, swept).any(axis=1))
    origins, own, times = table["origin"], pairs[rows], np.full(len(pairs), np.nan)
    found = times_of_impact(table.bodies, origins, own, _spins(state, own), margin)
    times[rows], all_along = np.minimum(found, 1), np.zeros(len(pairs), np.bool_)
    all_along[rows] = (found == 0) & verdicts_on(table.bodies, own, margin)
    spins = _spins(state, pairs)
    return swept_contacts(table.bodies, origins, pairs, spins, times, all_along, margin, most)
