"""The `check` query: sets of poses that are tried, and never written."""

import math
from typing import NoReturn

import numpy as np

from hitgrid.arrays import Addresses, Array, Doubles, Integers, Slots
from hitgrid.domains.filters import Kind
from hitgrid.domains.gathering import FIRST_ROOM
from hitgrid.domains.nearest_first import NO_TREES
from hitgrid.geometry.bodies import Bodies
from hitgrid.jit import WIDTH, in_chunks
from hitgrid.limits import MAX_LENGTH
from hitgrid.schema.columns import IdList
from hitgrid.schema.planning import Check, Checked
from hitgrid.trials.first_pairs import find_first_pairs
from hitgrid.trials.least_gaps import find_least_gaps
from hitgrid.trials.posing import FEW_MOVERS, SOUND, Poses, Trial
from hitgrid.world.queries.staging import workspace_for
from hitgrid.world.state.fields import refuse_matrix_objects, refuse_pose, unit_quaternions
from hitgrid.world.state.lookups import find_all
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_NO_POSITIONS, _NO_ROTATIONS, _NO_MATRICES = np.empty((0, 3)), np.empty((0, 4)), np.empty((0, 16))
_GRAIN, _GAP_GRAIN = 512, 64  # poses
_WORTH_GRIDS = 1 << 16  # comparisons of two boxes, in a small world
_GROWTH = 8


def check(state: State, query: Check) -> Checked:
    """The `check` operation."""
    state.limits.check("max_rays", query.sets, query.first_column)
    comparisons = query.sets * len(query.ids) * state.facts.used_slots
    view = state.view(gridded=state.is_small and comparisons > _WORTH_GRIDS)
    slots, trial = _prepared(state, view, query.ids)
    poses = _poses_of(state, query, slots)
    margin = state.facts.settings.margin if query.margin is None else query.margin
    pairs = _first_pairs(state, query, trial, poses, margin)
    if not query.distances:
        return Checked(state.ids.of(pairs))
    reach = math.inf if query.max_distance is None else query.max_distance
    gaps = np.zeros(len(pairs))
    apart = np.arange(len(pairs)) if margin else np.flatnonzero(pairs[:, 0] < 0)
    _measure(trial, poses, NO_TREES, apart, reach, gaps)
    if len(far := np.flatnonzero(np.isnan(gaps))):
        trees = np.array([grid.box_tree.address for grid in view.grids], np.int64)
        _measure(trial, poses, trees, far, reach, gaps)
    return Checked(state.ids.of(pairs), gaps)


def _prepared(state: State, view: View, ids: IdList) -> tuple[Slots, Trial]:
    """The slots of the ids, and their trial. A planner names the same ones in call after call."""
    key = tuple(ids) if isinstance(ids, list) else ids.tobytes()
    if (last := view.last_trial) and last[0] == key:
        return last[1:]
    table, slots = state.table, find_all(state, ids, "ids[{}]")
    movers, parent_rows, places = _movers_of(state, slots)
    trial = Trial(
        view.scene,
        table.local_bodies,
        table["parent"],
        movers,
        np.sort(movers),
        parent_rows,
        places,
        len(slots),
        float(state.limits.max_coordinate),
        _has_own_pairs(table.bodies, movers),
    )
    view.last_trial = key, slots, trial
    return slots, trial


def _poses_of(state: State, query: Check, slots: Slots) -> Poses:
    positions = _NO_POSITIONS if query.positions is None else query.positions
    matrices = _NO_MATRICES if query.matrices is None else query.matrices
    if state.limits.max_coordinate < MAX_LENGTH:  # a request's own numbers are within that
        given = matrices[:, 12:15] if len(matrices) else positions
        state.limits.check("max_coordinate", abs(given).max(initial=0), query.first_column)
    if query.rotations is None:
        return positions, _NO_ROTATIONS, matrices
    refuse_matrix_objects(state, slots, "rotations")
    return positions, unit_quaternions(query.rotations), matrices


def _movers_of(state: State, slots: Slots) -> tuple[Slots, Integers, Integers]:
    """Some objects and their descendants, with `parent_rows` and `places`, as in a `Trial`."""
    if not state.has_parents:
        return slots, np.full(len(slots), -1), np.arange(len(slots))
    parents = state.table["parent"]
    movers = np.concatenate((slots[parents[slots] == 0], state.families(slots)))
    return movers, _rows_in(movers, parents[movers]), _rows_in(slots, movers)


def _rows_in(column: Slots, wanted: Array) -> Integers:
    """Where each is, or -1."""
    order = column.argsort()
    rows = order.take(column.searchsorted(wanted, sorter=order), mode="clip")
    return np.where(column[rows] == wanted, rows, -1)


def _has_own_pairs(bodies: Bodies, movers: Slots) -> bool:
    if len(movers) <= FEW_MOVERS:  # asking would take longer than looking
        return len(movers) > 1
    kind = Kind.shared_by(movers.astype(np.int32), bodies)
    return not (kind.ignores(kind) or bodies.static[movers].all())


def _room_for(trial: Trial) -> tuple[Bodies, Integers, Array]:
    """One thread's stage, and the arrays that `line_up` fills."""
    count = len(trial.movers)
    return workspace_for(count).stage, np.empty(count, np.int64), np.empty((6, count + WIDTH))


def _first_pairs(state: State, query: Check, trial: Trial, poses: Poses, margin: float) -> Array:
    pairs = np.empty((query.sets, 2), np.int64)

    def work(start: int, stop: int) -> None:
        room, length = _room_for(trial), FIRST_ROOM + len(trial.movers)
        while start < stop:
            near, length = np.empty(length, np.int64), _GROWTH * length
            start, faulty = find_first_pairs(trial, poses, margin, start, stop, *room, near, pairs)
            if faulty != SOUND:
                _refuse(state, query, start, trial.movers.item(faulty), room[0], faulty)

    in_chunks(work, len(pairs), _GRAIN // len(trial.movers) + 1)
    return pairs


def _measure(
    trial: Trial, poses: Poses, trees: Addresses, sets: Integers, reach: float, gaps: Doubles
) -> None:
    in_chunks(
        lambda a, b: find_least_gaps(
            trial, poses, trees, sets[a:b], *_room_for(trial), reach, gaps
        ),
        len(sets),
        _GAP_GRAIN // len(trial.movers) + 1,
    )


def _refuse(
    state: State, query: Check, number: int, slot: int, stage: Bodies, row: int
) -> NoReturn:
    subject, field = f"in set {number}, object {state.ids.one(slot)!r}", query.first_column
    if np.isnan(stage.extent[row, 0]):
        refuse_pose(state, field, f"{subject}, under its parent,", stage.position[row].tolist())
    raise state.limits.exceeded("max_coordinate", field, f"{subject} has a size, once scaled,")
