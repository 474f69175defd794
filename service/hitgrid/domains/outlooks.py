"""What one question sees of a scene: each row of a query may have its own instant and group.

Exact tests read rows of `Bodies`. An object between two ticks has none, so it is posed on a stage:
a small table of the thread's own.
"""

import math
from typing import Any, NamedTuple

from hitgrid.arrays import Array, Doubles, Integers, Slots
from hitgrid.domains.filters import QueryFilter, filter_at, is_in_group, place_of, sees
from hitgrid.domains.intervals import pose_between, pose_columns
from hitgrid.domains.scene import Scene, locate, scene_at
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.bounds import fit_one
from hitgrid.geometry.poses import load_pose, store_pose
from hitgrid.geometry.vectors import load, store
from hitgrid.jit import Struct, inline, kernel, linked, metered, struct_finder

UNSEEN = -1


class Workspace(Struct):
    """One thread's room for the objects near one question. All three are of one length."""

    slots: Slots
    stage: Bodies
    stage_rows: Slots  # 0, 1, 2 and so on


workspace_at = struct_finder(Workspace)


class Questions(NamedTuple):
    """What the rows of a query share, by address, which is quickest to pass; and what they own."""

    scene: int
    query_filter: int
    workspace: int
    room: int  # its length
    groups: Integers  # that are not seen; one or each
    instants: Doubles  # likewise; all lie in the scene's interval


class Outlook(NamedTuple):
    scene: Scene
    query_filter: QueryFilter
    group: int  # that is not seen, beside the filter's
    fraction: float  # of the scene's interval
    stage: Bodies


@inline
def row_in(column: Array, row: int) -> Any:
    """Where a row's value is, in a column that has one for all rows or one for each."""
    return row if len(column) > 1 else 0


@inline
def outlook_of(questions: Questions, row: int) -> Outlook:
    group = questions.groups[row_in(questions.groups, row)]
    instant = questions.instants[row_in(questions.instants, row)]
    fraction, stage = instant - math.floor(instant), workspace_at(questions.workspace).stage
    return Outlook(
        scene_at(questions.scene), filter_at(questions.query_filter), group, fraction, stage
    )


@inline
def sight_of(outlook: Outlook, slot: int) -> tuple[Bodies, int]:
    """A row that has an object as it is seen, until the next call; or else `UNSEEN`."""
    bodies, row = locate(outlook.scene, slot)
    if not sees(outlook.query_filter, slot, bodies, row) or is_in_group(bodies, row, outlook.group):
        return bodies, UNSEEN
    if place_of(slot, outlook.scene.interval.movers) < 0:
        return bodies, row
    put_on_stage(outlook.scene, slot, outlook.fraction, outlook.stage, 0)
    return outlook.stage, 0


@linked
def put_on_stage(scene: Scene, slot: int, fraction: float, out_stage: Bodies, at: int) -> int:
    """Give a row all that an exact test reads. Returns the row."""
    bodies, row = locate(scene, slot)
    out_stage.shape[at], out_stage.volume[at] = bodies.shape[row], bodies.volume[row]
    out_stage.model[at], out_stage.solid[at] = bodies.model[row], bodies.solid[row]
    store(out_stage.size, at, load(bodies.size, row))
    if place_of(slot, scene.interval.movers) >= 0:
        store_pose(pose_columns(out_stage), at, pose_between(scene.interval, slot, fraction))
        fit_one(out_stage, at)
        return at
    store_pose(pose_columns(out_stage), at, load_pose(pose_columns(bodies), row))
    out_stage.form[at], out_stage.radius[at] = bodies.form[row], bodies.radius[row]
    store(out_stage.offset, at, load(bodies.offset, row))
    store(out_stage.extent, at, load(bodies.extent, row))
    return at


@inline
def put_all_on_stage(scene: Scene, slots: Slots, fraction: float, out_stage: Bodies) -> None:
    work = 0
    for at, slot in enumerate(slots):
        put_on_stage(scene, slot, fraction, out_stage, at)
        work = metered(work, 300)


@kernel
def fill_stage(scene: Scene, slots: Slots, fraction: float, out_stage: Bodies) -> None:
    put_all_on_stage(scene, slots, fraction, out_stage)
