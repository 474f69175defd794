"""The least gap of any allowed pair in each set of poses, by branch and bound.

Bounding boxes and balls give each pair a lower bound, and the balls an upper one, which prunes the
walk through the grids' trees. The pairs that are left wait in a short list, and are measured from
the lowest bound up, so that most are never measured.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Array, Doubles, Integers
from hitgrid.domains.box_trees import ROOT, box_tree_at, is_leaf, run_of
from hitgrid.domains.cells import Box, box_at, cells_at
from hitgrid.domains.fat_aabbs import tight_box
from hitgrid.geometry.bodies import MESH, Bodies, body_at, centre_from, offset_at, slack_between
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.meshes.pairs import closest_approach
from hitgrid.geometry.vectors import ZERO, greater, length, lesser, load, sub, upper
from hitgrid.jit import inline, kernel, linked, metered, scratch, wide
from hitgrid.trials.posing import (
    FEW_MOVERS,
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


class _Waiting(NamedTuple):
    """Pairs that have yet to be measured."""

    rows: Integers  # of the stage
    others: Integers  # a slot; or, inverted and so negative, a row of the stage
    floors: Doubles  # their lower bounds


class _Progress(NamedTuple):
    count: int  # of the waiting pairs
    ceiling: float  # no wider gap can be the answer
    least: float  # that has been measured


@kernel
def find_least_gaps(
    trial: Trial,
    trees: Addresses,
    sets: Integers,
    stage: Bodies,
    order: Integers,
    bounds: Array,
    gaps: Doubles,
) -> None:
    """`gaps` has how far to look in each set, and gets the gap, or infinity. The sets are sound."""
    waiting = _Waiting(_new_integers(), _new_integers(), _new_doubles())
    dress_stage(trial, stage)
    for number in sets:
        pose_set(trial, number, stage)
        progress = _Progress(0, gaps[number], math.inf)
        for row in range(len(trial.movers)):
            for grid, tree in enumerate(trees):
                cells = trial.scene.grids[grid]
                progress = _offer_obstacles(trial, stage, row, cells, tree, waiting, progress)
        if trial.has_own_pairs:
            progress = _offer_own_pairs(trial, stage, order, bounds, waiting, progress)
        gaps[number] = _measure_waiting(trial, stage, waiting, progress).least


@inline
def _gap_of_boxes(a: Box, b: Box) -> float:
    return length(upper(upper(sub(a[0], b[1]), sub(b[0], a[1])), ZERO))


@linked
def _offer_obstacles(
    trial: Trial,
    stage: Bodies,
    row: int,
    cells_address: int,
    tree_address: int,
    waiting: _Waiting,
    progress: _Progress,
) -> _Progress:
    cells, tree = cells_at(cells_address), box_tree_at(tree_address)
    box, nodes, depth, work = tight_box(stage, row, 0.0), _new_integers(), 1, 0
    nodes[0] = ROOT
    while depth and progress.least > 0:
        node, depth, work = nodes[depth - 1], depth - 1, metered(work, 100)
        bounds = box_at(tree.bounds, node)
        if bounds[0][0] > bounds[1][0] or _gap_of_boxes(box, bounds) > progress.ceiling:
            continue
        if not is_leaf(tree, node):
            left, right = box_at(tree.bounds, 2 * node), box_at(tree.bounds, 2 * node + 1)
            nearer = 2 * node + (_gap_of_boxes(box, right) < _gap_of_boxes(box, left))
            nodes[depth], nodes[depth + 1], depth = nearer ^ 1, nearer, depth + 2
            continue
        for entry in tree.order[run_of(tree, node)]:
            floor, slot = _gap_of_boxes(box, box_at(cells.boxes, entry)), wide(cells.owners[entry])
            if floor <= progress.ceiling and is_obstacle(trial, trial.movers[row], slot):
                progress = _offer(trial, stage, row, slot, floor, waiting, progress)
    return progress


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
            floor, work = _gap_of_boxes(box, _box_in(bounds, other)), metered(work, 10)
            a, b = order[at], order[other]
            if floor <= progress.ceiling and is_allowed(
                trial.scene.bodies, trial.movers[a], trial.movers[b]
            ):
                progress = _offer(trial, stage, a, ~b, floor, waiting, progress)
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
    floor: float,
    waiting: _Waiting,
    progress: _Progress,
) -> _Progress:
    """Let a pair wait, unless its balls rule it out."""
    bodies, at = _row_of(trial, stage, other)
    span = length(sub(centre_from(bodies, at, load(stage.position, row)), offset_at(stage, row)))
    radii = _ROUNDED_UP * stage.radius[row] + _ROUNDED_UP * bodies.radius[at]
    radii += slack_between(stage, row, bodies, at)
    count, ceiling, least = progress
    if span - radii > ceiling:
        return progress
    waiting.rows[count], waiting.others[count] = row, other
    waiting.floors[count] = greater(floor, span - radii)
    progress = _Progress(count + 1, lesser(ceiling, span + radii), least)
    is_full = progress.count == _MOST_WAITING
    return _measure_waiting(trial, stage, waiting, progress) if is_full else progress


@linked
def _measure_waiting(
    trial: Trial, stage: Bodies, waiting: _Waiting, progress: _Progress
) -> _Progress:
    (rows, others, floors), (count, ceiling, least), work = waiting, progress, 0
    while count and least > 0:
        lowest, work = 0, metered(work, 500)
        for at in range(1, count):
            lowest = at if floors[at] < floors[lowest] else lowest
        if floors[lowest] > ceiling:
            break
        bodies, at = _row_of(trial, stage, others[lowest])
        gap = _gap(stage, rows[lowest], bodies, at, ceiling)
        ceiling, least, count = lesser(ceiling, gap), lesser(least, gap), count - 1
        rows[lowest], others[lowest], floors[lowest] = rows[count], others[count], floors[count]
    return _Progress(0, ceiling, least)


@linked
def _gap(first: Bodies, a: int, second: Bodies, b: int, reach: float) -> float:
    origin, slack = load(first.position, a), slack_between(first, a, second, b)
    own, other = body_at(first, a, origin), body_at(second, b, origin)
    if MESH in (own.form, other.form):
        gap = -closest_approach(own, other, reach, slack).depth
    else:
        gap = measure(own, other, reach, slack / 4).least - own.radius - other.radius
    return math.inf if gap > reach + slack else greater(gap, 0.0)
