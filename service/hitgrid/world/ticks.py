"""One step of a world."""

from itertools import chain

import numpy as np

from hitgrid.domains.candidates import NO_PAIRS
from hitgrid.geometry.vectors import Array, along, greater, load, magnitude, store
from hitgrid.jit import kernel
from hitgrid.schema.replies import Ticked
from hitgrid.schema.requests import Tick
from hitgrid.world.collisions import gathered, touching_now
from hitgrid.world.history import Moment
from hitgrid.world.ordering import changes
from hitgrid.world.state import State
from hitgrid.world.sweeping import swept_slots, timed_contacts, touched_on_the_way
from hitgrid.world.table import copy_marked
from hitgrid.world.updates import apply_update


def tick(state: State, request: Tick) -> Ticked:
    """The `tick` operation."""
    facts, ids = state.facts, state.ids
    _advance(state, request)
    batches, swept = touching_now(state), swept_slots(state)
    pairs = gathered(
        state, chain(batches, touched_on_the_way(state, swept)) if len(swept) else batches
    )
    began, ended = changes(facts.pairs, pairs, ids.keys)
    facts.pairs = pairs
    reported = pairs if request.report == "all" else began
    state.on_commit += [lambda: _close(state, swept), lambda: _remember(state)]
    return Ticked(
        tick=facts.tick,
        version=facts.version,
        pairs=ids.of(pairs) if request.report == "all" else None,
        began=ids.of(began),
        ended=ids.of(ended),
        contacts=timed_contacts(state, reported, swept) if request.contacts else None,
    )


def tick_blindly(state: State, request: Tick) -> None:
    """A tick that finds no pairs, for replaying one that another will follow."""
    _advance(state, request)
    state.facts.pairs = NO_PAIRS
    state.on_commit.append(lambda: _close(state, slice(None)))


def _advance(state: State, request: Tick) -> None:
    table = state.table
    state.facts.tick += 1
    if request.update:
        apply_update(state, request.update, "update.")
    if request.dt and len(slots := np.flatnonzero(table["has_velocity"] & table["alive"])):
        moved = np.empty((len(slots), 3))
        farthest = _drift(table["position"], table["velocity"], slots, request.dt, moved)
        state.limits.check("max_coordinate", farthest, "dt")
        table.write("position", slots, moved)
        state.changed(slots, replaced=False)


@kernel
def _drift(positions: Array, velocities: Array, slots: Array, dt: float, moved: Array) -> float:
    farthest = 0.0
    for row, slot in enumerate(slots):
        position = along(load(positions, slot), load(velocities, slot), dt)
        store(moved, row, position)
        farthest = greater(farthest, magnitude(position))
    return farthest


def _close(state: State, unsure: Array | slice) -> None:
    """`unsure` are the slots whose pairs need not hold for where they are now."""
    copy_marked(state.table["position"], state.table["origin"], state.stirred)
    state.after_tick()
    state.stirred[unsure] = True


def _remember(state: State) -> None:
    facts = state.facts
    if facts.settings.history:
        moment = Moment(facts.version, state.index.grids)
        state.history.mark(facts.tick, moment, state.catalogue.models)
