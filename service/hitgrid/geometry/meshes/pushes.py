"""The shortest push that frees a body from a mesh, by best-first search among all pushes.

The pushes that leave two convex parts overlapping are a convex set, their obstacle. Wanted is the
shortest push outside every obstacle. The search keeps convex cells of pushes, and holds to this:

    every push that frees the body is in some cell.

It starts with all pushes as one cell. A step takes the shortest push of any cell, which is thus a
lower bound. If that frees the body, it is the answer. If not, two parts overlap there, and a
polytope inside their obstacle is cut out of the cell, which leaves a smaller cell beyond each of
its faces. No freeing push is lost, since none is inside an obstacle. A cut removes a ball about as
wide as the overlap, so the overlaps that are found go to zero.

Upper bounds come from `tangents.py`, which can often end the search at once. Cells that cannot beat
the best of them are dropped, and when none is left, that one is proved.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Doubles, Vectors
from hitgrid.geometry.bodies import MESH, Body, local_bounds, moved
from hitgrid.geometry.convex.contacts import girth
from hitgrid.geometry.convex.halfspaces import NOWHERE, Planes, put_plane, shortest_beyond
from hitgrid.geometry.convex.obstacles import MOST_PLANES, inscribe
from hitgrid.geometry.meshes.meetings import Meeting, deep_meeting
from hitgrid.geometry.meshes.tangents import Goal, overlap_of, settle
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    dot,
    greater,
    length,
    lengths,
    lesser,
    load,
    neg,
    product,
    smallest,
    store,
    times,
)
from hitgrid.jit import inline, linked, scratch, spend

_MOST_CELLS, _MOST_WALLS = 2048, 512
_STEPS_IF_SHALLOW, _STEPS_IF_DEEP = 512, 24
_CUT_PRECISION = 1e-4  # as a share of the overlap
_FIRST_SETTLING = 6
_ROOT = 0
_new_planes = scratch(np.float64, _MOST_CELLS, 4)
_new_kin = scratch(np.int64, _MOST_CELLS, 2)
_new_pushes = scratch(np.float64, _MOST_CELLS, 3)
_new_lengths = scratch(np.float64, _MOST_CELLS)
_new_walls = scratch(np.float64, _MOST_WALLS, 4)
_new_cut = scratch(np.float64, MOST_PLANES, 4)


class Cells(NamedTuple):
    """A cell is what its parent has beyond its own plane, and short of its elder siblings'."""

    planes: Planes
    kin: Array  # the parent, and the eldest sibling
    pushes: Vectors  # the shortest in each
    lengths: Doubles  # of those; infinite once a cell has been cut
    walls: Planes  # room for all the planes of one cell


@linked
def shortest_push(a: Body, b: Body, meeting: Meeting, goal: Goal, slack: float) -> tuple[Vec, Vec]:
    """A push that frees `b`, or `NOWHERE`; and a lower bound, which is the same once proved."""
    bound = times(meeting.contact.normal, meeting.contact.depth + goal.gap)
    if overlap_of(deep_meeting(a, moved(b, bound), goal.gap, slack), goal) <= 0:
        return bound, bound
    cells = Cells(_new_planes(), _new_kin(), _new_pushes(), _new_lengths(), _new_walls())
    cut, cell, count, push, best = _new_cut(), _ROOT, 1, ZERO, NOWHERE
    farthest, settling = 2 * length(bound) + girth(b), _FIRST_SETTLING
    store(cells.pushes, _ROOT, ZERO)
    for step in range(_STEPS_IF_SHALLOW):
        overlap = overlap_of(meeting, goal)
        if overlap <= 0:
            return push, push
        if step == settling and b.form != MESH:  # most searches are over before this pays
            (free, is_proved), settling = settle(a, b, push, goal, slack), 2 * settling
            if is_proved:
                return free, free
            best = free if length(free) < length(best) else best
        bound = push if length(push) > length(bound) else bound
        if step >= _STEPS_IF_DEEP and length(bound) >= _shallow(b):
            break
        first, second, contact = meeting
        precision = greater(_CUT_PRECISION * overlap, goal.tolerance / 2)
        faces = inscribe(first, second, goal.gap, contact, precision, cut)
        walls, reach = _wall(cells, cell), lesser(length(best) - goal.accuracy, farthest)
        if count + faces > _MOST_CELLS or walls + faces > _MOST_WALLS:
            break
        count = _cut(cells, count, cell, walls, cut[:faces], reach, slack)
        cell = _nearest(cells.lengths[:count])
        if cells.lengths[cell] >= reach:
            return best, best if reach < farthest else bound
        push = load(cells.pushes, cell)
        meeting = deep_meeting(a, moved(b, push), goal.gap, slack)
    return best, bound


@inline
def _shallow(body: Body) -> float:
    """At least a quarter of a convex body's least width. Two meshes get only a short search."""
    if body.form == MESH:
        return 0.0
    return smallest(product(local_bounds(body)[1], lengths(body.basis))) / 2


@inline
def _wall(cells: Cells, cell: int) -> int:
    """List the planes that a cell is beyond. The count may be more than there was room for."""
    count = 0
    while cell != _ROOT:
        for other in range(cell, cells.kin[cell, 1] - 1, -1):
            side, row = 1.0 if other == cell else -1.0, min(count, _MOST_WALLS - 1)
            normal, offset = load(cells.planes, other), cells.planes[other, 3]
            put_plane(cells.walls, row, times(normal, side), offset * side)
            count += 1
        cell = cells.kin[cell, 0]
    return count


@inline
def _cut(
    cells: Cells, count: int, cell: int, walls: int, faces: Planes, reach: float, slack: float
) -> int:
    """Swap a cell for its parts beyond a polytope's faces. Returns how many cells there are."""
    spend(20 * walls * len(faces))
    cells.lengths[cell], centre, eldest = math.inf, load(cells.pushes, cell), count
    for face in range(len(faces)):
        normal = load(faces, face)
        offset = faces[face, 3] + dot(normal, centre)
        put_plane(cells.walls, walls, normal, offset)
        push = shortest_beyond(cells.walls[: walls + 1], slack / 4) if offset < reach else NOWHERE
        if length(push) < reach:
            put_plane(cells.planes, count, normal, offset)
            store(cells.pushes, count, push)
            cells.kin[count, 0], cells.kin[count, 1] = cell, eldest
            cells.lengths[count] = length(push)
            put_plane(cells.walls, walls, neg(normal), -offset)
            count, walls = count + 1, walls + 1
    return count


@inline
def _nearest(lengths: Doubles) -> int:
    nearest = 0
    for cell in range(len(lengths)):
        nearest = cell if lengths[cell] < lengths[nearest] else nearest
    return nearest
