"""The obstacle of two convex bodies: the pushes of the second that leave them overlapping."""

import math

from hitgrid.geometry.bodies import HULL, TRIANGLE, Body, height, local_bounds
from hitgrid.geometry.convex.contacts import Contact, girth
from hitgrid.geometry.convex.gjk import difference
from hitgrid.geometry.convex.halfspaces import Planes, put_plane
from hitgrid.geometry.convex.polytope import (
    Polytope,
    expand,
    nearest_face,
    new_direction,
    new_faces,
    new_normals,
    new_offsets,
    new_points,
    start,
)
from hitgrid.geometry.vectors import (
    Vec,
    along,
    cross,
    dot,
    lengths,
    lesser,
    load,
    longest_axis,
    neg,
    perpendicular,
    product,
    smallest,
    store,
    sub,
    unit,
)
from hitgrid.jit import inline, linked, routine, spend

_FLAT = 1e-9  # of the girth
_MOST_CORNERS = 48
MOST_PLANES = 2 * _MOST_CORNERS


@routine
def overlap_along(a: Body, b: Body, normal: Vec) -> float:
    """How far `b` must go along a unit vector for a plane across it to part the two."""
    return height(a, normal) + height(b, neg(normal))


@inline
def width_along(body: Body, axis: Vec) -> float:
    return overlap_along(body, body, axis)


@linked
def part_either_way(a: Body, b: Body, normal: Vec, slack: float) -> bool:
    """Whether two bodies that touch may have no thickness along their normal, to give it a sign."""
    if a.form == b.form == TRIANGLE:
        return True
    return width_along(a, normal) + width_along(b, normal) <= slack + _FLAT * (girth(a) + girth(b))


@linked
def is_flat(body: Body, thickness: float) -> bool:
    """Whether a convex body has no volume to speak of."""
    spans = product(local_bounds(body)[1], lengths(body.basis))
    if smallest(spans) <= thickness or body.form != HULL:
        return smallest(spans) <= thickness
    spine = difference(body, body, unit(body.basis[longest_axis(spans)]))[0]
    side = perpendicular(spine)
    rib = difference(body, body, side)[0]
    return lesser(dot(rib, side), width_along(body, unit(cross(spine, rib)))) <= thickness


@inline
def _farthest(a: Body, b: Body, skin: float, direction: Vec) -> Vec:
    return along(difference(a, b, direction)[0], direction, a.radius + b.radius + skin)


@linked
def inscribe(
    a: Body, b: Body, skin: float, contact: Contact, precision: float, out_planes: Planes
) -> int:
    """List the faces, nearest first, of a polytope inside the obstacle of bodies with this contact.

    The obstacle is grown by `skin`. The polytope is finest near the origin, and holds it about as
    deep as the obstacle does.
    """
    shape = Polytope(new_points(), new_points(), new_faces(), new_normals(), new_offsets())
    first = _farthest(a, b, skin, contact.normal)
    store(shape.corners, 0, first)
    for row in range(1, 4):
        way = contact.normal if row == 1 else new_direction(shape.corners, row)
        ahead, behind = _farthest(a, b, skin, way), _farthest(a, b, skin, neg(way))
        is_ahead = dot(sub(ahead, first), way) > dot(sub(first, behind), way)
        store(shape.corners, row, ahead if is_ahead else behind)
    faces = start(shape)
    for row in range(4, _MOST_CORNERS):
        spend(1000)
        nearest = nearest_face(shape, faces)
        normal, offset = load(shape.normals, nearest), shape.offsets[nearest]
        corner = _farthest(a, b, skin, normal)
        if lesser(contact.depth + skin, dot(corner, normal)) <= offset + precision:
            break
        store(shape.corners, row, corner)
        faces = expand(shape, faces, nearest, row, precision / 64)
    for count in range(MOST_PLANES):
        nearest = nearest_face(shape, faces)
        if shape.offsets[nearest] == math.inf:
            return count
        put_plane(out_planes, count, load(shape.normals, nearest), shape.offsets[nearest])
        shape.offsets[nearest] = math.inf
    return MOST_PLANES
