"""The part of a tick that keeps fast objects from tunnelling.

A fast object that has moved is swept in a straight line from where it was at the last tick, as it
is turned now. Whatever it is tested against moves along its own line in the same way. If either is
fast and has `sweep_rotation`, both also turn from how they stood at the last tick.
"""

from collections.abc import Iterator

import numpy as np

from hitgrid.arrays import Pairs, Quaternions, Slots, Vectors
from hitgrid.geometry.motion import spins_since
from hitgrid.geometry.queries.contact import find_contacts
from hitgrid.geometry.queries.intersection import verdicts_on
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
        moved |= (spins_since(table.bodies, starts, slots) != 0) & table["sweep_rotation"][
            slots, None
        ]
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
    slots = (pairs * turns).astype(np.int64)  # slot 0 never turns
    return spins_since(table.bodies, starts, slots.ravel())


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
    own, times = pairs[rows], np.full(len(pairs), np.nan)
    times[rows] = np.minimum(
        times_of_impact(table.bodies, table["origin"], own, _spins(state, own), margin), 1
    )
    all_along = (times[rows] == 0) & verdicts_on(table.bodies, own, margin)
    shifts = np.zeros((len(pairs), 2, 3))
    left = np.where(all_along, 0, 1 - times[rows])
    shifts[rows] = (table["origin"][own] - table["position"][own]) * left[:, None, None]
    reach = margin + 1e-13 * abs(shifts).max(initial=0)  # for the rounding of the shifts
    contacts = find_contacts(table.bodies, table.bodies, pairs, reach, most, shifts)
    contacts.times = times if contacts.rows is None else times[contacts.rows]
    return contacts
