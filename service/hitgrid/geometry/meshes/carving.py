"""Finds the faces of a large mesh or cloud that touch a small body's convex hull.

The hull is fenced in by planes, at first those of two boxes around it. A face that no plane keeps
out gets a search against the hull. If that proves it apart, the plane between them joins the fence,
and keeps out its neighbours too, whole nodes at a time. So a few searches clear thousands of faces.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Integers
from hitgrid.geometry.bodies import Body, height, local_bounds, model_at, points_in
from hitgrid.geometry.convex.contacts import girth
from hitgrid.geometry.convex.gjk import new_corners, search
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import (
    MOST_WAITING,
    ROOT,
    all_corners,
    faces_of,
    nearest_last,
    nodes_in,
)
from hitgrid.geometry.meshes.pieces import piece_at
from hitgrid.geometry.vectors import (
    Basis,
    Vec,
    absolute,
    add,
    apply,
    apply_transposed,
    as_vec,
    centre_and_half,
    cross,
    dot,
    half_width,
    length,
    max_abs,
    neg,
    square,
    sub,
    unit,
)
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lane_numbers,
    lanes_at,
    linked,
    metered,
    put_lanes,
    scratch,
)

NO_FACE = -1
_BOX_PLANES, _MOST_PLANES = 12, 5 * WIDTH  # later ones take the places of those after the boxes'

# The `fence` has a run of so many numbers for each of: a normal's x, y and z, as the mesh's tree
# measures; the height beyond which a box is out of reach; and the same for a face's corners.
_X, _Y, _Z, _FOR_BOXES, _FOR_FACES, _END = range(0, 6 * _MOST_PLANES, _MOST_PLANES)
# The `stack` has the waiting parts, and then four counts.
_DEPTH, _PLANES, _FACE, _STOP = range(MOST_WAITING, MOST_WAITING + 4)
new_fence, new_parts = scratch(np.float64, _END), scratch(np.int64, _STOP + 1)
_new_distances = scratch(np.float64, WIDTH)


class Carving(NamedTuple):
    mesh: Body
    small: Body
    origin: Vec  # of the mesh's tree, in the world
    middle: Vec  # of the small body's box
    reach: float  # with room for rounding
    fence: Doubles
    stack: Integers


@linked
def start_carving(
    mesh: Body, small: Body, reach: float, fence: Doubles, stack: Integers
) -> Carving:
    """The last two are `new_fence()` and `new_parts()`, which must be on the caller's stack."""
    centre, half = local_bounds(small)
    origin = add(mesh.centre, apply(mesh.basis, local_bounds(mesh)[0]))
    middle = add(small.centre, apply(small.basis, centre))
    places = max_abs(origin) + max_abs(mesh.centre) + max_abs(middle) + max_abs(small.centre)
    reach += 1e-14 * (places + girth(mesh) + girth(small))
    carving = Carving(mesh, small, origin, middle, reach, fence, stack)
    stack[0], stack[_DEPTH], stack[_PLANES], stack[_FACE], stack[_STOP] = ROOT, 1, 0, 0, 0
    for basis in (mesh.basis, small.basis):
        for normal in _face_normals(basis):
            level, width = dot(middle, normal), half_width(small.basis, half, normal)
            _add_plane(carving, normal, width + level)
            _add_plane(carving, neg(normal), width - level)
    return carving


@inline
def _face_normals(basis: Basis) -> Basis:
    x, y, z = basis
    return unit(cross(y, z)), unit(cross(z, x)), unit(cross(x, y))


@inline
def _add_plane(carving: Carving, normal: Vec, level: float) -> None:
    """The small body reaches no farther than `level` along a unit vector."""
    fence, at = carving.fence, carving.stack[_PLANES]
    carving.stack[_PLANES] += 1
    if at >= _MOST_PLANES:
        at = _BOX_PLANES + (at - _MOST_PLANES) % (_MOST_PLANES - _BOX_PLANES)
    local = apply_transposed(carving.mesh.basis, normal)
    limit = level + carving.reach - dot(carving.origin, normal)
    fence[_X + at], fence[_Y + at], fence[_Z + at] = local
    fence[_FOR_BOXES + at] = limit
    fence[_FOR_FACES + at] = limit + model_at(carving.mesh.model)["radius"] * length(local)


@linked
def next_face(carving: Carving, slack: float) -> int:
    """The row of one more face that may be within reach of the hull, or else `NO_FACE`."""
    mesh, small, stack, work = carving.mesh, carving.small, carving.stack, 0
    while stack[_DEPTH] or stack[_FACE] < stack[_STOP]:
        face, work = stack[_FACE], metered(work, 100)
        if face == stack[_STOP]:
            _open_top(carving)
            continue
        stack[_FACE] += 1
        if _is_fenced_out(carving, face):
            continue
        piece, work = piece_at(mesh, face), metered(work, 1000)
        near = carving.reach + piece.radius
        gap = search(small, piece, near, math.inf, slack / 4, new_corners(), new_corners())
        if gap.least <= near:
            return int(face)
        _add_plane(carving, gap.normal, height(small, gap.normal))
    return NO_FACE


@inline
def _open_top(carving: Carving) -> None:
    """Take up its faces, or swap it for its children within the fence, the nearest last."""
    stack, depth = carving.stack, carving.stack[_DEPTH] - 1
    part, stack[_DEPTH] = stack[depth], depth
    if part < 0:
        stack[_FACE], stack[_STOP] = faces_of(part)
        return
    node = nodes_in(model_at(carving.mesh.model)["nodes"])[part]
    low, high = all_corners(node["child_bounds"])
    centres, halves = centre_and_half(low, high)
    within = _within_fence(carving, centres, halves)
    count, distances = count_bits(bits_of(within)), _new_distances()
    put_lanes(stack, depth, flagged_first(within, lanes_at(node["parts"], 0)))
    if count > 1:
        offsets = add(sub(carving.origin, carving.middle), apply(carving.mesh.basis, centres))
        put_lanes(distances, 0, flagged_first(within, square(offsets)))
        nearest_last(stack[depth:], distances, 0, count)
    stack[_DEPTH] = depth + count


@inline
def _within_fence(carving: Carving, centres: Lanes, halves: Lanes) -> Lanes:
    """Flags for eight boxes. An absent child's centre is NaN, which is within nothing."""
    fence, within = carving.fence, lane_numbers() < WIDTH
    for at in range(min(carving.stack[_PLANES], _MOST_PLANES)):
        normal = fence[_X + at], fence[_Y + at], fence[_Z + at]
        lowest = dot(centres, normal) - dot(halves, absolute(normal))
        within = within & (lowest <= fence[_FOR_BOXES + at])
    return within


@inline
def _is_fenced_out(carving: Carving, face: int) -> bool:
    model, fence = model_at(carving.mesh.model), carving.fence
    p, q, r = corners_of(faces_in(model["faces"])[face], points_in(model["vertices"]))
    centre, planes = as_vec(model["centre"]), min(carving.stack[_PLANES], _MOST_PLANES)
    p, q, r = sub(p, centre), sub(q, centre), sub(r, centre)
    for at in range(0, planes, WIDTH):
        normals = lanes_at(fence, _X + at), lanes_at(fence, _Y + at), lanes_at(fence, _Z + at)
        limits = lanes_at(fence, _FOR_FACES + at)
        beyond = (
            (limits < dot(normals, p)) & (limits < dot(normals, q)) & (limits < dot(normals, r))
        )
        if bits_of(beyond & (lane_numbers() + at < planes)):
            return True
    return False
