"""A mesh's triangles about a point, nearest first, and those that pass through a convex region."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Integers, Vectors
from hitgrid.geometry.bodies import MESH, Body, local_bounds, model_at, points_in
from hitgrid.geometry.clashes.cells import MOST_CORNERS
from hitgrid.geometry.clashes.planes import (
    Plane,
    Planes,
    above,
    divides,
    no_plane,
    plane_at,
    plane_of,
)
from hitgrid.geometry.convex.simplex import nearest_on_triangle
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.bvh8 import (
    MOST_WAITING,
    ROOT,
    all_corners,
    faces_of,
    nearest_last,
    nodes_in,
)
from hitgrid.geometry.vectors import (
    ONES,
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    apply_transposed,
    as_vec,
    centre_and_half,
    dot,
    inverse,
    largest,
    length,
    lengths,
    load,
    lower,
    product,
    quotient,
    splat,
    square,
    store,
    stretch,
    sub,
    times,
    transpose,
    upper,
)
from hitgrid.jit import (
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lanes_at,
    linked,
    metered,
    put_lanes,
    routine,
    scratch,
    spend,
    wide,
)

_DEPTH, _FACE, _STOP = range(MOST_WAITING, MOST_WAITING + 3)
new_parts, new_gaps = scratch(np.int64, _STOP + 1), scratch(np.float64, MOST_WAITING)
_MOST_POINTS = 3 * MOST_CORNERS + 4
_new_polygon = scratch(np.float64, _MOST_POINTS, 3)
no_planes = scratch(np.float64, 0, 4)
EVERYWHERE = (ZERO, (math.inf, math.inf, math.inf))
Box = tuple[Vec, Vec]  # a centre and half extents, as the BVH measures them


class Placed(NamedTuple):
    """A body, with what a walk of its BVH needs."""

    body: Body
    origin: Vec  # the centre of its bounds
    to_local: Basis
    scales: Vec  # a local offset that is scaled by these is no longer than it is in the world
    has_inside: bool
    tally: Integers  # its one entry counts the faces that walks have come to


class Walk(NamedTuple):
    point: Vec
    box: Box
    parts: Integers  # those still to be looked at; then their count, and the present run of faces
    gaps: Doubles  # their squared distances from the point, or less


@routine
def placed(body: Body, tally: Integers) -> Placed:
    to_local = inverse(body.basis)
    spacings = quotient(ONES, lengths(transpose(to_local)))
    x, y, z = stretch(transpose(to_local), spacings)
    xy, yz, zx = abs(dot(x, y)), abs(dot(y, z)), abs(dot(z, x))
    shear = 1 + largest((xy + zx, xy + yz, yz + zx))  # Gershgorin's bound on an eigenvalue
    return Placed(
        body,
        add(body.centre, apply(body.basis, local_bounds(body)[0])),
        to_local,
        times(spacings, 1 / math.sqrt(shear)),
        body.form != MESH or (body.solid and bool(model_at(body.model)["closed"])),
        tally,
    )


@inline
def vertex_of(mesh: Placed, vertex: int) -> Vec:
    model = model_at(mesh.body.model)
    offset = sub(load(points_in(model["vertices"]), vertex), as_vec(model["centre"]))
    return add(mesh.origin, apply(mesh.body.basis, offset))


@inline
def triangle_of(mesh: Placed, face: int) -> Basis:
    corners = faces_in(model_at(mesh.body.model)["faces"])[face]["corners"]
    return vertex_of(mesh, corners[0]), vertex_of(mesh, corners[1]), vertex_of(mesh, corners[2])


@linked
def way_to(triangle: Basis, point: Vec) -> Vec:
    """From a point to the nearest one of a triangle."""
    a, b, c = triangle
    return nearest_on_triangle(sub(a, point), sub(b, point), sub(c, point))[0]


@inline
def _local(mesh: Placed, point: Vec) -> Vec:
    return apply(mesh.to_local, sub(point, mesh.origin))


@routine
def box_around(mesh: Placed, points: Vectors, grown: float) -> Box:
    low, high = splat(math.inf), splat(-math.inf)
    for row in range(len(points)):
        local = _local(mesh, load(points, row))
        low, high = lower(low, local), upper(high, local)
    centre, half = centre_and_half(low, high)
    return centre, add(half, quotient(splat(grown), mesh.scales))


@inline
def begin_walk(mesh: Placed, point: Vec, box: Box, parts: Integers, gaps: Doubles) -> Walk:
    parts[0], gaps[0] = ROOT, 0.0
    parts[_DEPTH], parts[_FACE], parts[_STOP] = 1, 0, 0
    return Walk(_local(mesh, point), box, parts, gaps)


@linked
def next_face(mesh: Placed, walk: Walk, planes: Planes, reach: float) -> bool:
    """Go on to a face that may be in reach, in the box and behind all planes, if there is one."""
    nodes, (point, box, parts, gaps) = nodes_in(model_at(mesh.body.model)["nodes"]), walk
    parts[_FACE] += 1
    mesh.tally[0] += 1
    if parts[_FACE] < parts[_STOP]:
        return True
    depth, work = parts[_DEPTH], 0
    while depth:
        depth, work = depth - 1, metered(work, 40)
        if gaps[depth] > reach * reach:
            continue
        if parts[depth] < 0:
            parts[_DEPTH], (parts[_FACE], parts[_STOP]) = depth, faces_of(parts[depth])
            spend(work + 200)
            return True
        node = nodes[parts[depth]]
        low, high = all_corners(node["child_bounds"])
        centre, half = centre_and_half(low, high)
        beyond = sub(absolute(sub(centre, point)), half)
        squares = square(product(add(beyond, absolute(beyond)), times(mesh.scales, 0.5)))
        x, y, z = sub(absolute(sub(centre, box[0])), half)
        met = (squares <= reach * reach) & (x <= box[1][0]) & (y <= box[1][1]) & (z <= box[1][2])
        for row in range(len(planes)):
            plane = plane_at(planes, row)
            normal = apply_transposed(mesh.body.basis, plane.normal)
            lowest = dot(centre, normal) - dot(half, absolute(normal))
            met = met & (lowest <= -above(plane, mesh.origin))
        put_lanes(parts, depth, flagged_first(met, lanes_at(node["parts"], 0)))
        put_lanes(gaps, depth, flagged_first(met, squares))
        count = count_bits(bits_of(met))
        if count > 1:
            nearest_last(parts, gaps, depth, depth + count)
        depth += count
    return False


@inline
def face_at(walk: Walk) -> int:
    return wide(walk.parts[_FACE])


@linked
def way_to_surface(mesh: Placed, point: Vec) -> Vec:
    """To the nearest point of any triangle."""
    walk, best, reach = begin_walk(mesh, point, EVERYWHERE, new_parts(), new_gaps()), ZERO, math.inf
    while next_face(mesh, walk, no_planes(), reach):
        way = way_to(triangle_of(mesh, face_at(walk)), point)
        if length(way) < reach:
            best, reach = way, length(way)
    return best


@linked
def cutting_plane(mesh: Placed, corners: Vectors, sides: Planes, near: Vec, margin: float) -> Plane:
    """That of the nearest triangle that passes through a convex region, by more than `margin`."""
    walk = begin_walk(mesh, near, box_around(mesh, corners, margin), new_parts(), new_gaps())
    best, reach = no_plane(), math.inf
    while next_face(mesh, walk, sides, reach):
        triangle = triangle_of(mesh, face_at(walk))
        if _is_beyond_a_side(triangle, sides, margin):
            continue
        plane = plane_of(triangle)
        if divides(plane, corners, margin):
            distance = length(way_to(triangle, near))
            if distance < reach and _enters(triangle, sides, margin):
                best, reach = plane, distance
    return best


@inline
def _is_beyond_a_side(triangle: Basis, sides: Planes, margin: float) -> bool:
    for row in range(len(sides)):
        side, (a, b, c) = plane_at(sides, row), triangle
        if min(above(side, a), above(side, b), above(side, c)) > -margin:
            return True
    return False


@routine
def _enters(triangle: Basis, sides: Planes, margin: float) -> bool:
    """Whether clipping leaves anything of it, after Sutherland and Hodgman."""
    polygon, rest, count = _new_polygon(), _new_polygon(), 3
    for corner in range(3):
        store(polygon, corner, triangle[corner])
    for row in range(len(sides)):
        side, start, kept = plane_at(sides, row), load(polygon, count - 1), 0
        for corner in range(min(count, _MOST_POINTS // 2)):
            end = load(polygon, corner)
            before, after = above(side, start) + margin, above(side, end) + margin
            if (before < 0) != (after < 0):
                store(rest, kept, along(start, sub(end, start), before / (before - after)))
                kept += 1
            if after < 0:
                store(rest, kept, end)
                kept += 1
            start = end
        if not kept:
            return False
        polygon, rest, count = rest, polygon, kept
    return True
