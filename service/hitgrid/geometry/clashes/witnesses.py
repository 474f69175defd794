"""Bounds on the depth of a cell's points.

A witness is something that is known to be outside: an exposed piece of a face, by its row, or the
half space beyond a supporting plane, by its row inverted. No point is deeper than it is far from a
witness, and that distance is convex. So is a weighted mean of such distances, which is therefore
greatest at a corner.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Integers, Vectors
from hitgrid.geometry.bodies import MESH, height, model_at, points_in
from hitgrid.geometry.clashes.cells import MOST_CORNERS, add_plane
from hitgrid.geometry.clashes.exits import NO_PIECE, Exit, exit_from, new_prism, piece_at
from hitgrid.geometry.clashes.game import MOST_FUNCTIONS, solve
from hitgrid.geometry.clashes.planes import (
    PRISM_SIDES,
    Plane,
    above,
    no_plane,
    plane_at,
    put_prism,
    through,
)
from hitgrid.geometry.clashes.surfaces import Placed, way_to
from hitgrid.geometry.clashes.workspace import MOST_HEIRS, PLANES, SUPPORTS, Workspace, take
from hitgrid.geometry.vectors import ZERO, Basis, Vec, along, dot, greater, length, load, sub, unit
from hitgrid.jit import inline, linked, routine, scratch, spend

_MOST_ROUNDS = (MOST_FUNCTIONS - MOST_HEIRS) // 2
_WORTH_ADDING = 0.002  # of the bound
_FEW_VERTICES, _FEW_SUPPORTS = 256, 256
new_witnesses, new_shares = scratch(np.int64, MOST_FUNCTIONS), scratch(np.float64, MOST_CORNERS)
_new_values = scratch(np.float64, MOST_FUNCTIONS, MOST_CORNERS)
_new_weights = scratch(np.float64, MOST_FUNCTIONS)


class Bound(NamedTuple):
    depth: float  # no point of the cell is deeper
    point: Vec  # where the witnesses leave most room
    way_out: Exit  # from there
    heirs: int  # so many witnesses gave the bound, and have been put first


@linked
def bound_of(
    space: Workspace,
    solid: Placed,
    corners: Vectors,
    witnesses: Integers,
    count: int,
    floor: float,
    slack: float,
    out_shares: Doubles,
) -> Bound:
    """Add to `count` witnesses for as long as that helps, or until the bound is down to `floor`.

    The point is the mean of the corners by `out_shares`.
    """
    values, weights = _new_values(), _new_weights()
    for row in range(count):
        _measure(space, witnesses[row], corners, values[row])
    out_shares[:] = 1 / len(corners)
    depth, point, way_out, weighed = math.inf, ZERO, Exit(0.0, ZERO, NO_PIECE), 0
    for _ in range(_MOST_ROUNDS):
        spend(2000)
        if count:
            depth, weighed = solve(values, weights[:count], out_shares), count
        if depth <= floor:
            break
        point = ZERO
        for row in range(len(corners)):
            point = along(point, load(corners, row), out_shares[row])
        way_out, wanted = exit_from(space, solid, point, slack), depth * (1 - _WORTH_ADDING)
        if _may_take_support(space, solid):
            plane = Plane(way_out.normal, height(solid.body, way_out.normal))
            witnesses[count] = ~add_plane(space, plane)
            if _helps(space, witnesses[count], corners, out_shares, wanted, values[count]):
                count, wanted = count + 1, -above(plane, point) - _WORTH_ADDING * floor
            else:
                take(space, PLANES, -1)
        if way_out.piece != NO_PIECE:
            witnesses[count] = way_out.piece
            count += _helps(space, way_out.piece, corners, out_shares, wanted, values[count])
        if count == weighed:
            break
    heirs = 0
    for row in range(weighed):
        if weights[row] > 0 and heirs < MOST_HEIRS:
            witnesses[heirs], heirs = witnesses[row], heirs + 1
    return Bound(depth, point, way_out, heirs)


@inline
def _may_take_support(space: Workspace, solid: Placed) -> bool:
    """It takes all of a mesh's vertices, so a large one is asked only early in a search."""
    if solid.body.form != MESH or take(space, SUPPORTS, 1) < _FEW_SUPPORTS:
        return True
    return len(points_in(model_at(solid.body.model)["vertices"])) <= _FEW_VERTICES


@routine
def _measure(space: Workspace, witness: int, corners: Vectors, out_values: Doubles) -> None:
    for row in range(len(corners)):
        if witness < 0:
            out_values[row] = -above(plane_at(space.planes, ~witness), load(corners, row))
        else:
            out_values[row] = length(way_to(piece_at(space, witness), load(corners, row)))


@routine
def _helps(
    space: Workspace,
    witness: int,
    corners: Vectors,
    shares: Doubles,
    wanted: float,
    out_values: Doubles,
) -> bool:
    _measure(space, witness, corners, out_values)
    mean = 0.0
    for row in range(len(corners)):
        mean += shares[row] * out_values[row]
    return mean < wanted


@linked
def crease_of(piece: Basis, corners: Vectors, shares: Doubles, point: Vec, excess: float) -> Plane:
    """Where the distance to a piece bends most, between the corners whose mean is `point`.

    Bending is all that puts a bound above the truth, here by `excess`. The distance is linear over
    the piece, so the planes of its prism are tried first.
    """
    prism, best, most = new_prism(), no_plane(), excess / 8
    put_prism(prism, piece, 0.0)
    for side in range(PRISM_SIDES - 1):
        plane, ahead, behind = plane_at(prism, side), 0.0, 0.0
        for row in range(len(corners)):
            rise = shares[row] * above(plane, load(corners, row))
            ahead, behind = ahead + greater(rise, 0.0), behind + greater(-rise, 0.0)
        if min(ahead, behind) > most:
            best, most = plane, min(ahead, behind)
    if best.normal != ZERO:
        return best
    most = 0.0
    for row in range(len(corners)):
        for other in range(row if shares[row] > 0 else 0):
            if shares[other] > 0:
                a, b = load(corners, row), load(corners, other)
                turn = sub(unit(way_to(piece, b)), unit(way_to(piece, a)))
                bend = shares[row] * shares[other] * dot(turn, sub(a, b))
                if bend > most:
                    best, most = through(point, turn), bend
    return best
