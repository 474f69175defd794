"""The least gap of any allowed pair in each set of poses, by branch and bound.

Bounding boxes and balls give each pair a lower bound, and the balls an upper one, which limits the
walks through the grids. The pairs wait in a short list, and are taken from the lowest bound up.
One with a mesh first has its bound raised to the distance of the hulls, and waits again. So most
pairs are never measured, and usually only one by its triangles.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Array, Doubles, Flags, Integers
from hitgrid.domains.cells import Box
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.domains.nearest_first import (
    DONE,
    box_gap,
    is_sure,
    new_gaps,
    new_rows,
    next_slot,
    walk_from,
)
from hitgrid.geometry.bodies import MESH, Bodies, body_at, centre_from, offset_at, slack_between
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.meshes.pairs import has_quick_hull
from hitgrid.geometry.queries.intersection import intersects
from hitgrid.geometry.queries.separation import bounds_gap, span_between
from hitgrid.geometry.vectors import greater, length, lesser, load, sub
from hitgrid.jit import inline, kernel, linked, metered, scratch
from hitgrid.trials.posing import (
    FEW_MOVERS,
    Poses,
    Trial,
    dress_stage,
    is_allowed,
    is_obstacle,
    line_up,
    pose_set,
)

_MOST_WAITING = 256
_ROUNDED_UP = 1 + 1e-6  # a bounding ball's radius is in single precision
_new_integers, _new_doubles = scratch(np.int64, _MOST_WAITING), scratch(np.float64, _MOST_WAITING)
_new_flags = scratch(np.bool_, _MOST_WAITING)


class _Waiting(NamedTuple):
    """Pairs that have yet to be measured."""

    rows: Integers  # of the stage
    others: Integers  # a slot; or, inverted and so negative, a row of the stage
    floors: Doubles  # their lower bounds
    is_rough: Flags  # whether such a bound has yet to be raised


class _Progress(NamedTuple):
    held: int  # how many pairs are waiting
    ceiling: float  # no wider gap can be the answer
    least: float  # that has been measured


@kernel
def find_least_gaps(
    trial: Trial,
    poses: Poses,
    trees: Addresses,
    sets: Integers,
    stage: Bodies,
    order: Integers,
    bounds: Array,
    reach: float,
    out_gaps: Doubles,
) -> None:
    """A gap is infinite if it is out of reach, and NaN if it needs `trees`. The sets are sound."""
    waiting = _Waiting(_new_integers(), _new_integers(), _new_doubles(), _new_flags())
    dress_stage(trial, stage)
    for number in sets:
        pose_set(trial, poses, number, stage)
        progress, work = _Progress(0, reach, math.inf), 0
        if trial.has_own_pairs:
            progress = _offer_own_pairs(trial, stage, order, bounds, waiting, progress)
        for row in range(len(trial.movers)):
            if progress.least > 0:
                progress = _offer_obstacles(trial, stage, row, trees, waiting, progress)
            work = metered(work, 200)
        out_gaps[number] = _measure_waiting(trial, stage, waiting, progress).least


@linked
def _offer_obstacles(
    trial: Trial, stage: Bodies, row: int, trees: Addresses, waiting: _Waiting, progress: _Progress
) -> _Progress:
    walk = walk_from(tight_box(stage, row, 0.0), trial.scene.grids, trees, new_rows(), new_gaps())
    slot, work = next_slot(walk, progress.ceiling), 0
    while slot != DONE and progress.least > 0:
        if is_obstacle(trial, trial.movers[row], slot):
            progress = _offer(trial, stage, row, slot, waiting, progress)
        slot, work = next_slot(walk, progress.ceiling), metered(work, 100)
    if not is_sure(walk, progress.ceiling):
        progress = _measure_waiting(trial, stage, waiting, progress)
    is_settled = progress.least == 0 or is_sure(walk, progress.ceiling)
    return progress if is_settled else _Progress(0, 0.0, math.nan)


@inline
def _offer_own_pairs(
    trial: Trial,
    stage: Bodies,
    order: Integers,
    bounds: Array,
    waiting: _Waiting,
    progress: _Progress,
) -> _Progress:
    """By sweep and prune."""
    count, axis, work = len(order), line_up(stage, 0.0, order, bounds), 0
    for at in range(count - 1):
        box = _box_in(bounds, at)
        for other in range(at + 1, count):
            if count > FEW_MOVERS and bounds[axis, other] - box[1][axis] > progress.ceiling:
                break
            floor, work = box_gap(box, _box_in(bounds, other)), metered(work, 10)
            a, b = order[at], order[other]
            if floor <= progress.ceiling and is_allowed(
                trial.scene.bodies, trial.movers[a], trial.movers[b]
            ):
                progress = _offer(trial, stage, a, ~b, waiting, progress)
    return progress


@inline
def _box_in(bounds: Array, at: int) -> Box:
    low = bounds[0, at], bounds[1, at], bounds[2, at]
    return low, (bounds[3, at], bounds[4, at], bounds[5, at])


@inline
def _row_of(trial: Trial, stage: Bodies, other: int) -> tuple[Bodies, int]:
    return (stage, ~other) if other < 0 else (trial.scene.bodies, other)


@linked
def _offer(
    trial: Trial,
    stage: Bodies,
    row: int,
    other: int,
    waiting: _Waiting,
    progress: _Progress,
) -> _Progress:
    """Let a pair wait, unless its bounds rule it out."""
    bodies, at = _row_of(trial, stage, other)
    span = length(sub(centre_from(bodies, at, load(stage.position, row)), offset_at(stage, row)))
    slack = slack_between(stage, row, bodies, at)
    radii = _ROUNDED_UP * stage.radius[row] + _ROUNDED_UP * bodies.radius[at] + slack
    count, ceiling, least = progress
    floor = greater(bounds_gap(stage, row, bodies, at) - slack, span - radii)
    if floor > ceiling:
        return progress
    waiting.rows[count], waiting.others[count], waiting.floors[count] = row, other, floor
    waiting.is_rough[count] = stage.form[row] == MESH or bodies.form[at] == MESH
    progress = _Progress(count + 1, lesser(ceiling, span + radii), least)
    is_full = progress.held == _MOST_WAITING
    return _measure_waiting(trial, stage, waiting, progress) if is_full else progress


@linked
def _measure_waiting(
    trial: Trial, stage: Bodies, waiting: _Waiting, progress: _Progress
) -> _Progress:
    (rows, others, floors, is_rough), (count, ceiling, least), work = waiting, progress, 0
    while count and least > 0:
        lowest, work = 0, metered(work, 500)
        for at in range(1, count):
            lowest = at if floors[at] < floors[lowest] else lowest
        if floors[lowest] > ceiling:
            break
        bodies, at = _row_of(trial, stage, others[lowest])
        if is_rough[lowest]:
            floor = _gap_of_hulls(stage, rows[lowest], bodies, at, ceiling)
            floors[lowest], is_rough[lowest] = greater(floor, floors[lowest]), False
            continue
        gap = span_between(stage, rows[lowest], bodies, at, ceiling).distance
        ceiling, least, count = lesser(ceiling, gap), lesser(least, gap), count - 1
        rows[lowest], others[lowest], floors[lowest] = rows[count], others[count], floors[count]
        is_rough[lowest] = is_rough[count]
    return _Progress(0, ceiling, least)


@linked
def _gap_of_hulls(first: Bodies, a: int, second: Bodies, b: int, reach: float) -> float:
    """A lower bound on two objects' distance, which may be infinite if that is out of reach."""
    origin, slack = load(first.position, a), slack_between(first, a, second, b)
    own, other = body_at(first, a, origin), body_at(second, b, origin)
    is_quick, other_is_quick = has_quick_hull(own), has_quick_hull(other)
    if is_quick and other_is_quick:
        return measure(own, other, reach + slack, slack).least - own.radius - other.radius - slack
    is_beyond = (is_quick or other_is_quick) and not intersects(first, a, second, b, reach + slack)
    return math.inf if is_beyond else 0.0
