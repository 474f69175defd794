"""The part of a tick that keeps fast objects from tunnelling.

A fast object that has moved is swept in a straight line from where it was at the last tick, as it
is turned now. Whatever it is tested against moves along its own line in the same way. If either is
fast and has `sweep_rotation`, both also turn from how they stood at the last tick. So do their
ancestors, which takes them along arcs.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hitgrid.arrays import Array, Doubles, Flags, Pairs, Slots, Vectors
from hitgrid.domains.candidates import NO_SLOTS
from hitgrid.geometry.arcs import Joints, find_backs, strays_of
from hitgrid.geometry.bodies import MESH
from hitgrid.geometry.meshes.manifolds import COLUMNS, TIME
from hitgrid.geometry.motion import spins_since, swings_since
from hitgrid.geometry.queries.arc_impacts import Substeps, first_substeps
from hitgrid.geometry.queries.contact import as_columns
from hitgrid.geometry.queries.intersection import verdicts_on
from hitgrid.geometry.queries.swept_contacts import swept_contacts
from hitgrid.geometry.queries.time_of_impact import NO_SPINS, times_of_impact
from hitgrid.jit import raised, zeros
from hitgrid.schema.replies import Contacts
from hitgrid.world.state.state import State
from hitgrid.world.step.ordering import in_order
from hitgrid.world.step.pairs import contacts_of

_ARCS_AT_ONCE = 1 << 14  # each pair of them takes some 700 bytes


class Ways:
    """How objects have moved since the last tick."""

    def __init__(self, state: State) -> None:
        self._state, self._table, self._margin = state, state.table, state.facts.settings.margin
        self.swept = NO_SLOTS if state.table.is_blank("fast") else self._find_swept()
        """The fast objects that have moved, or made a turn that is swept."""

    def _find_swept(self) -> Slots:
        table = self._table
        slots = raised(table["fast"] & table["dirty"] & table["alive"])
        moved = table["position"].take(slots, axis=0) != table["origin"].take(slots, axis=0)
        if self._has_turns:
            asking = slots * table["sweep_rotation"][slots]  # slot 0 never turns
            moved |= spins_since(table.bodies, table["start_rotation"], asking) != 0
            if self._state.has_parents and asking.any():
                moved[self._strays[asking] > 0] = True
        return slots.compress(moved.any(axis=1))

    @cached_property
    def _has_turns(self) -> bool:
        """Whether any may have to be swept."""
        is_blank = self._table.is_blank
        is_unturned = is_blank("start_rotation") and is_blank("local_start_rotation")
        return not (is_blank("sweep_rotation") or is_unturned)

    @cached_property
    def _movers(self) -> Slots:
        return raised(self._table["dirty"] & self._table["alive"])

    @cached_property
    def _joints(self) -> Joints:
        table, movers, rows = self._table, self._movers, len(self._table)
        carriers, backs, spins = zeros(rows, "i4"), zeros(rows, ("f8", 3)), zeros(rows, ("f8", 3))
        carriers[movers] = table["parent"][movers] * ~table["adrift"][movers]
        free, carried = movers[carriers[movers] == 0], movers[carriers[movers] != 0]
        spins[free] = spins_since(table.bodies, table["start_rotation"], free)
        spins[carried] = spins_since(table.local_bodies, table["local_start_rotation"], carried)
        joints = Joints(table.bodies, table.local_bodies, carriers, backs, spins)
        find_backs(joints, table["origin"], movers)
        return joints

    @cached_property
    def _strays(self) -> Doubles:
        """For each slot, how far an arc takes it from its line."""
        strays = zeros(len(self._table), "f8")
        strays[self._movers] = strays_of(self._joints, self._movers)
        return strays

    def _swings(self, slots: Slots) -> Vectors:
        swings = swings_since(self._table.bodies, self._table["start_rotation"], slots)
        return np.maximum(swings, self._strays[slots, None]) if self._state.has_parents else swings

    def _ask_for_turns(self, pairs: Pairs) -> Flags:
        asks: Flags = self._table["fast"][pairs] & self._table["sweep_rotation"][pairs]
        return asks[:, 0] | asks[:, 1]

    def _spins(self, pairs: Pairs) -> Vectors:
        """How the objects of some pairs turn: two rows for each, or none if nothing does."""
        if not self._has_turns:
            return NO_SPINS
        slots = (pairs * self._ask_for_turns(pairs)[:, None]).astype(np.int64).ravel()
        return spins_since(self._table.bodies, self._table["start_rotation"], slots)

    def _are_curved(self, pairs: Pairs) -> Flags:
        if not (self._has_turns and self._state.has_parents):
            return np.zeros(len(pairs), np.bool_)
        return self._ask_for_turns(pairs) & self._strays[pairs].any(axis=1)

    def _substeps(self, pairs: Pairs, marks: Flags) -> Iterator[tuple[Array, Substeps]]:
        """Rows of the marked pairs, some at a time, and the substeps in which they first touch."""
        marked = np.flatnonzero(marks)
        for start in range(0, len(marked), _ARCS_AT_ONCE):
            rows = marked[start : start + _ARCS_AT_ONCE]
            yield rows, first_substeps(self._joints, pairs[rows], self._margin)

    def _times(self, pairs: Pairs) -> Doubles:
        """The share of the tick at which each pair first touched, or infinity."""
        table, curved = self._table, self._are_curved(pairs)
        straight = pairs[~curved] if (has_arcs := curved.any()) else pairs
        spins = self._spins(straight)
        found = times_of_impact(table.bodies, table["origin"], straight, spins, self._margin)
        if not has_arcs:
            return found
        times = np.empty(len(pairs))
        times[~curved] = found
        for rows, steps in self._substeps(pairs, curved):
            times[rows] = steps.in_tick(steps.times)
        return times

    def touched(self) -> Iterator[Pairs]:
        """The pairs with a swept object that touched at any time in the tick."""
        state, swings = self._state, self._swings if self._has_turns else None
        for batch in state.candidates.along(
            state.table["origin"], swings, self.swept, self._movers
        ):
            pairs = in_order(batch, state.ids.keys)
            yield pairs.compress(self._times(pairs) <= 1, axis=0)

    def contacts(self, pairs: Pairs, most: int) -> Contacts:
        """A swept pair's is that of its first touch, unless it has touched all along."""
        bodies, origins, margin = self._table.bodies, self._table["origin"], self._margin
        if not len(self.swept):
            return contacts_of(self._state, pairs, margin, most)
        is_swept = np.isin(pairs[:, 0], self.swept) | np.isin(pairs[:, 1], self.swept)
        times = np.full(len(pairs), np.nan)
        times[is_swept] = np.minimum(self._times(pairs[is_swept]), 1)
        has_rows = (most > 1) & (bodies.form[pairs] == MESH).any(axis=1)
        at_end, at_once = ~is_swept, (times == 0) & ~has_rows
        at_end[at_once] = verdicts_on(bodies, pairs[at_once], margin)
        curved = self._are_curved(pairs) & ~at_end
        own = pairs[~curved]
        given = own, self._spins(own), times[~curved], at_end[~curved]
        straight = swept_contacts(bodies, origins, *given, margin, most)
        if not curved.any():
            return as_columns(*straight)
        found, counts = np.empty((len(pairs), most, COLUMNS)), np.empty(len(pairs), np.int64)
        found[~curved], counts[~curved] = straight
        for rows, steps in self._substeps(pairs, curved):
            given = steps.pairs, steps.spins, np.minimum(steps.times, 1), at_end[rows]
            found[rows], counts[rows] = swept_contacts(
                steps.bodies, steps.origins, *given, margin, most
            )
            shares = np.where(np.arange(most) < counts[rows, None], found[rows, :, TIME], 0)
            found[rows, :, TIME] = steps.in_tick(shares.T).T
        return as_columns(found, counts)
