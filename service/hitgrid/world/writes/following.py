"""Children follow their parents: the table's poses are the world's, so no query knows of them."""

import numpy as np

from hitgrid.arrays import Integers, Owners, Quaternions, Slots
from hitgrid.geometry.motion import NOT_TURNED, spins_since
from hitgrid.geometry.poses import Pose, PoseColumns, composed, load_pose, store_pose
from hitgrid.geometry.rotations import (
    Quaternion,
    after,
    load_quaternion,
    rotation_in,
    rotation_in_signs,
)
from hitgrid.geometry.soundness import is_sound
from hitgrid.geometry.vectors import (
    store,
)
from hitgrid.jit import inline, kernel
from hitgrid.world.state.fields import Writer, refuse_pose
from hitgrid.world.state.state import State
from hitgrid.world.state.table import LOCAL_POSE, POSE

_MOVED, _TURNED, _SCALED, _SWITCHED, _BY_MATRIX = 1, 2, 4, 8, 16  # a bit for each of `POSE`


def follow(state: State) -> None:
    """Bring all that is beneath what the write has changed so far to its place."""
    if not state.has_parents:
        return
    write = state.open
    if changed := write.touched[write.followed :]:
        slots, parent_rows = state.children.lineages(np.concatenate(changed))
        if len(slots):
            _pose(state, slots, parent_rows)
    if write.teleported and len(slots := state.children.families(np.concatenate(write.teleported))):
        _teleport(state, slots)
    write.followed, write.teleported = len(write.touched), []


def _teleport(state: State, slots: Slots) -> None:
    """A child cannot share the way of a parent that has already gone some of it."""
    table = state.table
    Writer(state, slots, "").teleport()
    parents = table["parent"][slots].astype(np.int64)
    has_set_out = table["origin"].take(parents, axis=0) != table["position"].take(parents, axis=0)
    has_set_out |= spins_since(table.bodies, table["start_rotation"], parents) != 0
    if has_set_out.any():
        table.write("adrift", slots, has_set_out.any(axis=1))


def _pose(state: State, slots: Slots, parent_rows: Integers) -> None:
    """Only the columns that differ are written, so a step costs no more than a root's does."""
    table, count = state.table, len(slots)
    poses = (
        np.empty((count, 3)),
        np.empty((count, 4)),
        np.empty((count, 3)),
        np.empty(count, np.bool_),
        np.empty((count, 3, 3)),
    )
    starts = np.empty((count * state.notes_turns, 4))
    world, local = table.several(POSE), table.several(LOCAL_POSE)
    farthest = float(state.limits.max_coordinate)
    given = world, local, table["parent"], table["start_rotation"], farthest
    changes, faulty = _compose(*given, slots, parent_rows, poses, starts)
    if faulty >= 0:
        subject = f"under its parent, object {state.ids.one(slots.item(faulty))!r}"
        refuse_pose(state, "parent", subject, poses[0][faulty].tolist())
    for bit, name in enumerate(POSE[:-1]):
        if changes >> bit & 1:
            table.write(name, slots, poses[bit])
    if changes & _BY_MATRIX:
        table.write("matrix", slots[poses[3]], poses[4][poses[3]])
    if changes > _MOVED:
        if len(starts):
            table.write("start_rotation", slots, starts)
        Writer(state, slots, "parent").refit()
    state.changed(slots, replaced=False)


@kernel
def _compose(
    world: PoseColumns,
    local: PoseColumns,
    parents: Owners,
    starts: Quaternions,
    farthest: float,
    slots: Slots,
    parent_rows: Integers,
    out_poses: PoseColumns,
    out_starts: Quaternions,
) -> tuple[int, int]:
    """Returns which columns change, and the first row whose pose is unsound, or -1."""
    changes = 0
    for row, slot in enumerate(slots):
        above = parent_rows[row]
        frame = load_pose(world, parents[slot]) if above < 0 else load_pose(out_poses, above)
        old, new = load_pose(world, slot), composed(frame, load_pose(local, slot))
        store_pose(out_poses, row, new)
        if not is_sound(new, farthest):
            return changes, row
        changes |= _differences(old, new)
        if len(out_starts):
            start = _start_of(load_quaternion(starts, slot), old, new)
            store(out_starts, row, start[:3])
            out_starts[row, 3] = start[3]
    return changes, -1


@inline
def _differences(old: Pose, new: Pose) -> int:
    """A change of form rewrites all, since what a matrix stands in for may be stale."""
    if old.has_matrix != new.has_matrix:
        return _MOVED | _TURNED | _SCALED | _SWITCHED | _BY_MATRIX
    return (
        _MOVED * (old.position != new.position)
        | _TURNED * (old.rotation != new.rotation)
        | _SCALED * (old.scale != new.scale)
        | _BY_MATRIX * (old.matrix != new.matrix)
    )


@inline
def _start_of(start: Quaternion, old: Pose, new: Pose) -> Quaternion:
    """As `find_starts`, for a child, which can also cease to have a matrix."""
    if start == NOT_TURNED:
        start = rotation_in(old.matrix) if old.has_matrix else old.rotation
    if old.has_matrix != new.has_matrix:
        start = after(start, rotation_in_signs(new.scale if old.has_matrix else old.scale))
    return start
