"""Poses one set's objects on a stage, a thread's own table, as `move` would pose them."""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Integers, Owners, Quaternions, Rows, Slots, Vectors
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.filters import may_pair, place_of
from hitgrid.domains.gathering import sort_by_key
from hitgrid.domains.intervals import pose_columns
from hitgrid.domains.scene import Scene
from hitgrid.domains.small_worlds import put_bounds
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.bounds import fit_one
from hitgrid.geometry.poses import NO_ROTATION, Pose, composed, load_pose, store_pose
from hitgrid.geometry.rotations import load_quaternion
from hitgrid.geometry.soundness import REACH_PER_COORDINATE, is_sound
from hitgrid.geometry.vectors import (
    ONES,
    as_vec,
    load,
    longest_axis,
    lower,
    splat,
    store,
    sub,
    upper,
)
from hitgrid.jit import Struct, inline, linked, metered, spend

SOUND = -1
FEW_MOVERS = 64  # whose boxes are quicker to compare, each with each, than to sort
Poses = tuple[Vectors, Quaternions, Annotated[Array, Rows(np.float64, (16,))]]
"""The positions, rotations and matrices of all sets. A column that was left out is empty."""


class Trial(Struct):
    """What all sets share. The movers are the named objects and their descendants."""

    scene: Scene
    local_bodies: Bodies  # the world's, with children's poses in their parents' frames
    parents: Owners
    movers: Slots  # each has this row of the stage; parents come first
    sorted_movers: Slots
    parent_rows: Integers  # or -1, where the parent is no mover
    places: Integers  # among the rows of a set; or -1, for one that only follows
    set_size: int
    farthest: float  # the limit on coordinates
    has_own_pairs: bool  # false only if no two movers may be a pair


@inline
def dress_stage(trial: Trial, out_stage: Bodies) -> None:
    """Give it what no pose changes."""
    bodies = trial.scene.bodies
    spend(20 * len(trial.movers))
    for row, slot in enumerate(trial.movers):
        out_stage.shape[row], out_stage.volume[row] = bodies.shape[slot], bodies.volume[slot]
        out_stage.model[row], out_stage.solid[row] = bodies.model[slot], bodies.solid[slot]
        store(out_stage.size, row, load(bodies.size, slot))


@linked
def pose_set(trial: Trial, poses: Poses, number: int, out_stage: Bodies) -> int:
    """Returns `SOUND`, or the first row past the limits. An unsound pose has NaN as its extent."""
    world, stage, work = pose_columns(trial.scene.bodies), pose_columns(out_stage), 0
    spend(500)
    for row, slot in enumerate(trial.movers):
        parent, above, work = trial.parents[slot], trial.parent_rows[row], metered(work, 200)
        pose = load_pose(pose_columns(trial.local_bodies if parent else trial.scene.bodies), slot)
        if trial.places[row] >= 0:
            pose = _moved(poses, number * trial.set_size + trial.places[row], pose)
        if parent:
            frame = load_pose(world, parent) if above < 0 else load_pose(stage, above)
            pose = composed(frame, pose)
        store_pose(stage, row, pose)
        if parent and not is_sound(pose, trial.farthest):
            store(out_stage.extent, row, splat(math.nan))
            return row
        if fit_one(out_stage, row) > REACH_PER_COORDINATE * trial.farthest:
            return row
    return SOUND


@inline
def _moved(poses: Poses, row: int, pose: Pose) -> Pose:
    positions, rotations, matrices = poses
    if len(matrices):
        matrix = matrices[row]
        basis = as_vec(matrix), as_vec(matrix[4:]), as_vec(matrix[8:])
        return Pose(as_vec(matrix[12:]), NO_ROTATION, ONES, True, basis)
    position = load(positions, row) if len(positions) else pose.position
    rotation = load_quaternion(rotations, row) if len(rotations) else pose.rotation
    return Pose(position, rotation, pose.scale, pose.has_matrix, pose.matrix)


@inline
def is_allowed(bodies: Bodies, a: int, b: int) -> bool:
    """Whether `collisions` would give two slots, were they to touch."""
    return not (bodies.static[a] and bodies.static[b]) and may_pair(bodies, a, b)


@inline
def is_obstacle(trial: Trial, mover: int, slot: int) -> bool:
    """Whether an entry of a grid is of an object that stays, and may pair with a mover's slot."""
    bodies = trial.scene.bodies
    is_partner = bodies.alive[slot] and is_allowed(bodies, mover, slot)
    return is_partner and place_of(slot, trial.sorted_movers) < 0


@inline
def line_up(stage: Bodies, grown: float, out_order: Integers, out_bounds: Array) -> int:
    """List the stage's rows, and a column of bounds for each.

    Unless they are few, they are sorted by their low ends on the axis that is returned.
    """
    count, axis = len(out_order), 0
    for row in range(count):
        out_order[row] = row
    if count > FEW_MOVERS:
        least, most = splat(math.inf), splat(-math.inf)
        for row in range(count):
            position = load(stage.position, row)
            least, most = lower(least, position), upper(most, position)
        axis = longest_axis(sub(most, least))
        for row in range(count):
            out_bounds[0, row] = tight_box(stage, row, grown)[0][axis]
        sort_by_key(out_order, out_bounds[0])
    put_bounds(stage, out_order, grown, out_bounds)
    return axis
