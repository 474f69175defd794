"""The shortest way out of a solid body.

In a mesh, a face may be buried, wholly or in part, where shells overlap or abut. So a face is cut
into pieces that no other face meets. Each then has one thing on either side, and is buried if that
is the inside on both. Pieces are cut only as a search comes near them, and kept until it ends.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.geometry.bodies import MESH, ball, height, model_at
from hitgrid.geometry.clashes.planes import PRISM_SIDES, Plane, above, is_plane, plane_of, put_prism
from hitgrid.geometry.clashes.surfaces import (
    EVERYWHERE,
    Placed,
    begin_walk,
    cutting_plane,
    face_at,
    new_gaps,
    new_parts,
    next_face,
    no_planes,
    triangle_of,
    way_to,
)
from hitgrid.geometry.clashes.workspace import PIECES, Workspace, has_room, take
from hitgrid.geometry.convex.contacts import convex_contact
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    along,
    as_basis,
    as_vec,
    dot,
    largest,
    length,
    lengths,
    max_abs,
    spread,
    store,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, routine, scratch, wide

NO_PIECE = -1
_UNSEEN, _EXPOSED, _BURIED = -1, -2, -3  # any other state is the row of the first of three parts
_MOST_WAITING = 256
ASKEW = (0.2718, 0.3141, 0.1618)  # shorter than 1, and along no face that anyone would draw
_new_waiting = scratch(np.int64, _MOST_WAITING)
_new_corners = scratch(np.float64, 3, 3)
new_prism = scratch(np.float64, PRISM_SIDES, 4)


class Exit(NamedTuple):
    depth: float  # negative for a point that is outside
    normal: Vec  # outwards
    piece: int  # of a mesh: where the way ends


@linked
def exit_from(space: Workspace, solid: Placed, point: Vec, slack: float) -> Exit:
    if solid.body.form != MESH:
        normal = convex_contact(solid.body, ball(point, 0.0), math.inf, slack).normal
        return Exit(height(solid.body, normal) - dot(normal, point), normal, NO_PIECE)
    walk = begin_walk(solid, point, EVERYWHERE, new_parts(), new_gaps())
    piece, reach = NO_PIECE, math.inf
    while next_face(solid, walk, no_planes(), reach):
        triangle = triangle_of(solid, face_at(walk))
        if length(way_to(triangle, point)) < reach:
            whole = _piece_for(space, face_at(walk), triangle)
            found, reach = _nearest_exposed(space, solid, whole, point, reach)
            piece = piece if found == NO_PIECE else found
    if piece == NO_PIECE:
        return Exit(0.0, unit(ZERO), piece)
    way = way_to(piece_at(space, piece), point)
    # All within reach is on one side, and the point itself may be in a crack between two shells.
    sign = 1.0 if holds(solid.body, along(point, ASKEW, reach)) else -1.0
    return Exit(sign * reach, times(unit(way), sign), piece)


@inline
def piece_at(space: Workspace, piece: int) -> Basis:
    return as_basis(space.pieces[piece]["corners"])


@inline
def _piece_for(space: Workspace, face: int, triangle: Basis) -> int:
    row = wide(space.rows[face])
    if not (0 <= row < space.used[PIECES] and space.pieces[row]["face"] == face):
        row = space.rows[face] = _add_piece(space, face, triangle)
    return row


@routine
def _add_piece(space: Workspace, face: int, triangle: Basis) -> int:
    """With no room left, the last row is used again. The search is then about to end."""
    row = take(space, PIECES, 1 if space.used[PIECES] + 1 < len(space.pieces) else 0)
    piece = space.pieces[row]
    piece["face"], piece["state"] = face, _UNSEEN
    for corner in range(3):
        store(piece["corners"], corner, triangle[corner])
    return row


@linked
def _nearest_exposed(
    space: Workspace, mesh: Placed, whole: int, point: Vec, reach: float
) -> tuple[int, float]:
    """The part of a face, if one is nearer than `reach`, and the reach that is left."""
    waiting, count, best = _new_waiting(), 1, NO_PIECE
    waiting[0], flush = whole, _flush(mesh, piece_at(space, whole))
    while count:
        count -= 1
        row = waiting[count]
        piece, distance = space.pieces[row], length(way_to(piece_at(space, row), point))
        if distance >= reach:
            continue
        if piece["state"] == _UNSEEN:
            may_cut = count + 3 <= _MOST_WAITING and has_room(space)
            piece["state"] = _examined(space, mesh, row, flush) if may_cut else _EXPOSED
        if piece["state"] == _EXPOSED:
            best, reach = row, distance
        elif piece["state"] != _BURIED:
            for part in range(3):
                waiting[count + part] = piece["state"] + part
            count += 3
    return best, reach


@inline
def _flush(mesh: Placed, face: Basis) -> float:
    """The widest crack that is none: what single precision leaves, unless the mesh is far finer."""
    model, (a, b, c) = model_at(mesh.body.model), face
    half = as_vec(model["half"])
    farthest = max_abs(spread(mesh.body.basis, add(absolute(as_vec(model["centre"])), half)))
    rounding = min(2.0**-22 * farthest, 2e-4 * length(spread(mesh.body.basis, half)))
    return 1e-5 * largest(lengths((sub(a, b), sub(b, c), sub(c, a)))) + rounding


@linked
def _examined(space: Workspace, mesh: Placed, row: int, flush: float) -> int:
    """A piece's state."""
    triangle, prism, corners = piece_at(space, row), new_prism(), _new_corners()
    for corner in range(3):
        store(corners, corner, triangle[corner])
    centre = times(add(add(triangle[0], triangle[1]), triangle[2]), 1 / 3)
    put_prism(prism, triangle, 2 * flush)
    cut = cutting_plane(mesh, corners, prism, centre, flush)
    if is_plane(cut):
        return _split(space, triangle, cut)
    normal = plane_of(triangle).normal
    is_buried = holds(mesh.body, along(centre, normal, flush)) and holds(
        mesh.body, along(centre, normal, -flush)
    )
    return _BURIED if is_buried else _EXPOSED


@inline
def _split(space: Workspace, triangle: Basis, cut: Plane) -> int:
    a, b, c = triangle
    while (above(cut, b) > 0) != (above(cut, c) > 0):
        a, b, c = b, c, a
    on_ab = along(a, sub(b, a), above(cut, a) / (above(cut, a) - above(cut, b)))
    on_ac = along(a, sub(c, a), above(cut, a) / (above(cut, a) - above(cut, c)))
    first = _add_piece(space, NO_PIECE, (a, on_ab, on_ac))
    _add_piece(space, NO_PIECE, (on_ab, b, c))
    _add_piece(space, NO_PIECE, (on_ab, c, on_ac))
    return first
