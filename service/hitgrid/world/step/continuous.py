"""The part of a tick that keeps fast objects from tunnelling.

A fast object that has moved is swept in a straight line from where it was at the last tick, as it
is turned now. Whatever it is tested against moves along its own line in the same way.
"""

from collections.abc import Iterator

import numpy as np

from hitgrid.arrays import Pairs, Slots
from hitgrid.geometry.queries.contact import find_contacts
from hitgrid.geometry.queries.intersection import verdicts_on
from hitgrid.geometry.queries.time_of_impact import times_of_impact
from hitgrid.schema.replies import Contacts
from hitgrid.world.state.state import State
from hitgrid.world.state.view import NO_SLOTS
from hitgrid.world.step.ordering import in_order
from hitgrid.world.step.pairs import contacts_of


def swept_slots(state: State) -> Slots:
    """The fast objects that have moved since the last tick."""
    table = state.table
    if table.is_blank("fast"):
        return NO_SLOTS
    slots = np.flatnonzero(table["fast"] & table["dirty"] & table["alive"])
    moved = table["position"].take(slots, axis=0) != table["origin"].take(slots, axis=0)
    return slots.compress(moved.any(axis=1))


def touched_on_the_way(state: State, swept: Slots) -> Iterator[Pairs]:
    """The pairs with a swept object that touched at any time in the tick."""
    table, margin = state.table, state.facts.settings.margin
    movers = np.flatnonzero(table["dirty"] & table["alive"])
    for candidates in state.candidates.along(table["origin"], swept, movers):
        pairs = in_order(candidates, state.ids.keys)
        found = times_of_impact(table.bodies, table["origin"], pairs, margin)
        yield pairs.compress(found <= 1, axis=0)


def timed_contacts(state: State, pairs: Pairs, swept: Slots, most: int) -> Contacts:
    """A swept pair's contact is that of its first touch, unless it has touched all along."""
    table, margin = state.table, state.facts.settings.margin
    if not len(swept):
        return contacts_of(state, pairs, margin, most)
    rows = np.flatnonzero(np.isin(pairs, swept).any(axis=1))
    own, times = pairs[rows], np.full(len(pairs), np.nan)
    times[rows] = np.minimum(times_of_impact(table.bodies, table["origin"], own, margin), 1)
    all_along = (times[rows] == 0) & verdicts_on(table.bodies, own, margin)
    shifts = np.zeros((len(pairs), 2, 3))
    left = np.where(all_along, 0, 1 - times[rows])
    shifts[rows] = (table["origin"][own] - table["position"][own]) * left[:, None, None]
    reach = margin + 1e-13 * abs(shifts).max(initial=0)  # for the rounding of the shifts
    contacts = find_contacts(table.bodies, table.bodies, pairs, reach, most, shifts)
    contacts.times = times if contacts.rows is None else times[contacts.rows]
    return contacts
