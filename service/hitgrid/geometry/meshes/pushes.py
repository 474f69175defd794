"""The shortest push that frees a body from a mesh, by best-first search among all pushes.

The pushes that leave two convex parts overlapping are a convex set, their obstacle. Wanted is the
shortest push outside every obstacle. The search keeps convex cells of pushes, and holds to this:

    every push that frees the body is in some cell.

It starts with all pushes as one cell. A step takes the cell with the shortest push. If that push
frees the body, no cell has a shorter one, so it is the answer. If not, two parts overlap there, and
a polytope inside their obstacle is cut out of the cell, which leaves a smaller cell beyond each of
its faces. No freeing push is lost, since none is inside an obstacle.

Each cut removes a ball around the push that was tried, about as wide as the overlap there. So the
overlaps that are found go to zero, and the push that is next to be tried is always a lower bound.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Doubles, Vectors
from hitgrid.geometry.bodies import (
    MESH,
    Body,
    local_bounds,
    moved,
)
from hitgrid.geometry.convex.contacts import girth
from hitgrid.geometry.convex.halfspaces import Planes, put_plane, shortest_beyond
from hitgrid.geometry.convex.obstacles import MOST_PLANES, inscribe
from hitgrid.geometry.meshes.meetings import Meeting, deep_meeting
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    dot,
    greater,
    length,
    lengths,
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
    farthest: float  # cells that are beyond this are dropped


@linked
def shortest_push(
    a: Body, b: Body, meeting: Meeting, skin: float, tolerance: float, slack: float
) -> tuple[bool, Vec]:
    """Whether it was found, and the push of `b` that leaves a gap of `skin`, within `tolerance`.

    If the search gives up, no push that is shorter than the one returned leaves that gap.
    """
    bound = times(meeting.contact.normal, meeting.contact.depth + skin)
    if deep_meeting(a, moved(b, bound), skin, slack).contact.depth + skin <= tolerance:
        return True, bound
    farthest, shallow = 2 * length(bound) + girth(b), _shallow(b)
    cells = Cells(_new_planes(), _new_kin(), _new_pushes(), _new_lengths(), _new_walls(), farthest)
    cut, cell, count, push = _new_cut(), _ROOT, 1, ZERO
    for step in range(_STEPS_IF_SHALLOW):
        first, second, contact = meeting
        if contact.depth + skin <= tolerance:
            return True, push
        bound = push if length(push) > length(bound) else bound
        if step >= _STEPS_IF_DEEP and length(bound) >= shallow:
            break
        precision = greater(_CUT_PRECISION * (contact.depth + skin), tolerance / 2)
        faces, walls = inscribe(first, second, skin, contact, precision, cut), _wall(cells, cell)
        if count + faces > _MOST_CELLS or walls + faces > _MOST_WALLS:
            break
        count = _cut(cells, count, cell, walls, cut[:faces], push, slack)
        cell = _nearest(cells.lengths[:count])
        if cells.lengths[cell] == math.inf:
            break
        push = load(cells.pushes, cell)
        meeting = deep_meeting(a, moved(b, push), skin, slack)
    return False, bound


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
    cells: Cells, count: int, cell: int, walls: int, faces: Planes, centre: Vec, slack: float
) -> int:
    """Swap a cell for its parts beyond a polytope's faces. Returns how many cells there are."""
    spend(20 * walls * len(faces))
    cells.lengths[cell], eldest = math.inf, count
    for face in range(len(faces)):
        normal = load(faces, face)
        offset = faces[face, 3] + dot(normal, centre)
        put_plane(cells.walls, walls, normal, offset)
        push = shortest_beyond(cells.walls[: walls + 1], slack / 4)
        if length(push) <= cells.farthest:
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
