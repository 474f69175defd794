"""One step of a world."""

from functools import partial
from time import perf_counter

import numpy as np

from hitgrid.arrays import Pairs, Slots, Vectors
from hitgrid.domains.candidates import NO_PAIRS
from hitgrid.geometry.vectors import along, greater, load, max_abs, store
from hitgrid.jit import Chunk, parallel_max, raised
from hitgrid.schema.replies import Ticked
from hitgrid.schema.requests import Tick
from hitgrid.world.state.redo import Copied, Drifted, Paired
from hitgrid.world.state.state import State
from hitgrid.world.state.table import UNTIL_THE_TICK, assign, copy_marked
from hitgrid.world.state.view import Moment
from hitgrid.world.step.changes import changes
from hitgrid.world.step.continuous import Ways
from hitgrid.world.step.pairs import gathered, present_pairs
from hitgrid.world.step.phases import add_tick
from hitgrid.world.writes.following import follow
from hitgrid.world.writes.updates import apply_update
from hitgrid.world.writes.walking import walk


def tick(state: State, request: Tick) -> Ticked:
    """The `tick` operation."""
    facts, ids, started = state.facts, state.ids, perf_counter()
    _advance(state, request)
    update = request.update
    walked = walk(state, update, "update.") if update and update.walk else None
    follow(state)
    updated = perf_counter()
    if not state.is_small:
        _ = state.index
    indexed, passing = perf_counter(), _passing(state, ways := Ways(state))
    swept, pairs = perf_counter(), present_pairs(state, passing)
    paired = perf_counter()
    began, ended = changes(facts.pairs, pairs, ids.keys)
    facts.pairs = pairs
    reported = pairs if request.report == "all" else began
    state.open.redo += (Paired(began, ended), Copied("position", "origin", None))
    state.open.follow_up += (
        partial(_move_origins, state),
        partial(_start_afresh, state, ways.swept),
    )
    if facts.settings.history:
        state.open.follow_up.append(partial(_remember, state, state.moment()))
    reply = Ticked(
        tick=facts.tick,
        version=facts.version,
        pairs=ids.of(pairs) if request.report == "all" else None,
        began=ids.of(began),
        ended=ids.of(ended),
        walked=walked,
        contacts=ways.contacts(reported, request.max_contacts) if request.contacts else None,
    )
    add_tick(started, updated, indexed, swept, paired, perf_counter())
    return reply


def find_pairs(state: State) -> Pairs:
    """Those of a tick that ends now."""
    return present_pairs(state, _passing(state, Ways(state)))


def _passing(state: State, ways: Ways) -> Pairs:
    """The pairs that touched on their way."""
    return gathered(state, ways.touched()) if len(ways.swept) else NO_PAIRS


def _advance(state: State, request: Tick) -> None:
    table = state.table
    state.facts.tick += 1
    if request.update:
        apply_update(state, request.update, "update.")
    if request.dt and len(slots := raised(table["has_velocity"] & table["alive"])):
        _move_by_velocities(state, slots, request.dt)


def _move_by_velocities(state: State, slots: Slots, dt: float) -> None:
    table = state.table

    def drifted(column: str, slots: Slots) -> Vectors:
        moved = np.empty((len(slots), 3))
        farthest = _drift(len(slots), table[column], table["velocity"], slots, dt, moved)
        state.limits.check("max_coordinate", farthest, "dt")
        return moved

    state.open.redo.append(Drifted(dt))
    state.changed(slots, replaced=False)
    if state.has_parents and len(children := slots[(is_child := table["parent"][slots] != 0)]):
        # Loading `Drifted` moves these too, as if they had no parents.
        table.write("position", children, table["position"][children])
        table.write("local_position", children, drifted("local_position", children))
        slots = slots[~is_child]
    moved = drifted("position", slots)
    table.save("position", slots)
    assign(table["position"], slots, moved)
    follow(state)


@parallel_max(4096)
def _drift(
    chunk: Chunk, positions: Vectors, velocities: Vectors, slots: Slots, dt: float, moved: Vectors
) -> float:
    farthest = 0.0
    for row in range(chunk.start, chunk.stop):
        position = along(load(positions, slots[row]), load(velocities, slots[row]), dt)
        store(moved, row, position)
        farthest = greater(farthest, max_abs(position))
    return farthest


def _move_origins(state: State) -> None:
    positions, origins, dirty = state.table.several(("position", "origin", "dirty"))
    copy_marked(len(dirty), positions, origins, dirty)
    for name in UNTIL_THE_TICK:
        state.table.clear(name, dirty)


def _start_afresh(state: State, swept: Slots) -> None:
    """The pairs of a swept object need not hold for where it is now, so it stays dirty."""
    state.table["newborn"].fill(False)
    state.table["dirty"].fill(False)
    if len(swept):
        state.table["dirty"][swept] = True


def _remember(state: State, moment: Moment) -> None:
    state.history.mark(state.facts.tick, moment, state.catalogue.models)
