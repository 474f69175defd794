"""Where to cut a cell whose bound is still too high."""

import math
from typing import NamedTuple

from hitgrid.arrays import Doubles, Vectors
from hitgrid.geometry.bodies import MESH, ball, height
from hitgrid.geometry.clashes.cells import (
    Cell,
    centre_of,
    halving_plane,
    simplifying_plane,
)
from hitgrid.geometry.clashes.exits import NO_PIECE, piece_at
from hitgrid.geometry.clashes.planes import (
    Plane,
    Planes,
    above,
    divides,
    is_plane,
    no_plane,
)
from hitgrid.geometry.clashes.surfaces import (
    Placed,
    cutting_plane,
)
from hitgrid.geometry.clashes.witnesses import Bound, crease_of
from hitgrid.geometry.clashes.workspace import (
    Workspace,
)
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.vectors import Vec
from hitgrid.jit import inline, linked

MANY_CORNERS = 20
_HALVED_EVERY = 8  # of the cuts along creases


class Couple(NamedTuple):
    guest: Placed
    host: Placed
    slack: float  # a length that is all rounding


@linked
def choose_cut(
    space: Workspace,
    couple: Couple,
    cell: Cell,
    sides: Planes,
    bound: Bound,
    shares: Doubles,
    floor: float,
    about_centre: Plane,
    level: int,
) -> tuple[Plane, int]:
    """A plane that divides a cell, and the level of the two parts.

    `about_centre` is the fence that the cell's centre has, if it is outside either body.
    """
    corners, cut, way_out = space.corners[cell.first : cell.stop], no_plane(), bound.way_out
    if len(corners) >= MANY_CORNERS:
        cut = simplifying_plane(space, cell, sides, centre_of(corners))
    if not is_plane(cut):
        cut = _face_to_cut_by(couple, corners, sides, bound, floor, about_centre)
    if not is_plane(cut) and way_out.piece != NO_PIECE:
        level += 1
        if level % _HALVED_EVERY:
            excess = bound.depth - abs(way_out.depth)
            cut = crease_of(piece_at(space, way_out.piece), corners, shares, bound.point, excess)
    return cut if divides(cut, corners, couple.slack) else halving_plane(corners), level


@inline
def _face_to_cut_by(
    couple: Couple, corners: Vectors, sides: Planes, bound: Bound, floor: float, about_centre: Plane
) -> Plane:
    """One that parts the bound's point, or else the centre, from a body that it is outside of."""
    (guest, host, slack), depth = couple, bound.way_out.depth
    if depth > floor:
        return fence_of(guest, corners, sides, bound.point, slack)[1]
    if depth < -floor and host.body.form == MESH and not is_plane(about_centre):
        return cutting_plane(host, corners, sides, bound.point, slack)
    return about_centre


@linked
def fence_of(
    body: Placed, corners: Vectors, sides: Planes, point: Vec, slack: float
) -> tuple[bool, Plane]:
    """If a point of a cell is outside a body: whether all of it is, or else a plane to cut it by.

    A mesh with no inside has only cells that lie in it.
    """
    if body.body.form == MESH:
        if not body.has_inside or holds(body.body, point):
            return False, no_plane()
        plane = cutting_plane(body, corners, sides, point, slack)
        return not is_plane(plane), plane
    normal = measure(body.body, ball(point, 0.0), math.inf, slack).normal
    plane = Plane(normal, height(body.body, normal) + 2 * slack)  # so that no cell is quite flat
    if above(plane, point) <= slack:
        return False, no_plane()
    return not divides(plane, corners, 0.0), plane
