"""The point of an object's outline that is nearest to a mouse whose own ray has hit nothing."""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import MESH, Body, model_at, points_in
from hitgrid.geometry.convex.halfspaces import shortfall
from hitgrid.geometry.convex.rays import hits, settled
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.pieces import piece_at
from hitgrid.geometry.queries.ray import CAP, NO_TRIANGLE, chord_through
from hitgrid.geometry.screen.cones import (
    Cone,
    Spot,
    box_around,
    direction_through,
    kept_span,
    may_reach,
    nearest_between,
    new_planes,
    no_spot,
    rank_of,
    slack_for,
)
from hitgrid.geometry.screen.faces import faces_near, new_face_stack, next_faces
from hitgrid.geometry.screen.pieces import line_on_both, nearest_of_convex, nearest_of_triangle
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    apply,
    determinant,
    dot,
    greater,
    length,
    lesser,
    load,
    times,
)
from hitgrid.jit import inline, linked, wide


class Sides(NamedTuple):
    """Which surfaces are drawn, beside the fronts."""

    backfaces: bool
    caps: bool


class Outline(NamedTuple):
    spot: Spot
    normal: Vec  # this and the next are as in a `RayHit`
    triangle: int


@inline
def _none() -> Outline:
    return Outline(no_spot(), ZERO, NO_TRIANGLE)


@inline
def nearest_outline(cone: Cone, body: Body, sides: Sides, reach: float) -> Outline:
    """One that is beyond `reach` may or may not be found."""
    if body.form == MESH:
        return _of_mesh(cone, body, sides, reach)
    return _of_convex(cone, body, sides.caps, reach)


@linked
def _of_convex(cone: Cone, body: Body, caps: bool, reach: float) -> Outline:
    centre, half = box_around(body)
    slack = slack_for(centre, half)
    if not may_reach(cone, centre, half, reach):
        return _none()
    spot = nearest_of_convex(cone, body, reach, caps, slack)
    if spot.gap > reach or _is_looked_through(cone, body, slack):
        return _none()
    # A face that is seen edge on has many points at that gap, and the first is wanted.
    way = direction_through(cone, spot.point)
    back = length(spot.point)  # from there, the chord allows for the rounding of the point
    chord = chord_through(body, along(spot.point, way, -back), way)
    since = kept_span(cone, spot.point, way, (-math.inf, math.inf), slack)[0]
    enter = settled(chord)[0] - back if hits(chord) else 0.0
    spot = Spot(spot.gap, along(spot.point, way, lesser(greater(enter, since), 0.0)))
    if enter >= since:
        return Outline(spot, chord.enter_normal, NO_TRIANGLE)
    cap = _cap_at(cone, spot.point, slack) if caps else ZERO
    return (
        Outline(spot, chord.leave_normal, NO_TRIANGLE) if cap == ZERO else Outline(spot, cap, CAP)
    )


@inline
def _is_looked_through(cone: Cone, body: Body, slack: float) -> bool:
    """The mouse's ray passes through it without a hit, as it does a shape about the camera."""
    chord = chord_through(body, ZERO, cone.direction)
    first, last = kept_span(cone, ZERO, cone.direction, (chord.enter, chord.leave), -slack)
    return first < last


@inline
def _cap_at(cone: Cone, point: Vec, slack: float) -> Vec:
    """The normal of a cut that a point lies in, and that is seen from outside; or else zero."""
    way = direction_through(cone, point)
    for row in range(cone.first_cut, len(cone.planes)):
        normal = load(cone.planes, row)
        if shortfall(cone.planes, row, point) >= -4 * slack and dot(normal, way) > 0:
            return normal
    return ZERO


@linked
def _of_mesh(cone: Cone, mesh: Body, sides: Sides, reach: float) -> Outline:
    model, (centre, half) = model_at(mesh.model), box_around(mesh)
    slack, is_capped = slack_for(centre, half), sides.caps and mesh.solid and model["closed"]
    best, rank = _none(), ((math.inf, math.inf), False, 0)
    walk = faces_near(cone, mesh, new_face_stack(), new_planes())
    first, stop = next_faces(walk, reach)
    while first < stop:
        for row in range(first, stop):
            number, is_back = wide(faces_in(model["faces"])[row]["number"]), False
            if model["face_corners"] == 3:
                drawn = Sides(sides.backfaces, is_capped)
                found, is_back = _of_triangle(cone, mesh, row, drawn, slack)
            else:
                found = _of_convex(cone, piece_at(mesh, row), sides.caps, reach)
            # An outline runs between a triangle that faces the camera and one that does not.
            if found.spot.gap <= reach and (rank_of(cone, found.spot), is_back, number) < rank:
                rank, reach = (rank_of(cone, found.spot), is_back, number), found.spot.gap
                best = Outline(found.spot, found.normal, CAP if found.triangle == CAP else number)
        first, stop = next_faces(walk, reach)
    if is_capped:
        found = _where_caps_end(cone, mesh, reach)
        best = found if rank_of(cone, found.spot) < rank[0] else best
    return best


@inline
def _of_triangle(
    cone: Cone, mesh: Body, row: int, sides: Sides, slack: float
) -> tuple[Outline, bool]:
    """And whether it fails to face the camera."""
    model, centre, basis = model_at(mesh.model), mesh.centre, mesh.basis
    p, q, r = corners_of(faces_in(model["faces"])[row], points_in(model["vertices"]))
    a, b, c = (
        add(centre, apply(basis, p)),
        add(centre, apply(basis, q)),
        add(centre, apply(basis, r)),
    )
    normal = times(triangle_normal(a, b, c), math.copysign(1.0, determinant(basis)))
    # The eye is the point of the mouse's line at which w is zero, which may be at infinity.
    from_eye = along(times(a, dot(cone.w[0], cone.direction)), cone.direction, cone.w[1])
    is_back, is_drawn = dot(normal, from_eye) >= 0, sides.backfaces or dot(normal, from_eye) <= 0
    spot = nearest_of_triangle(cone, (a, b, c), is_drawn, sides.caps, slack)
    if is_drawn or spot.gap == math.inf:
        return Outline(spot, normal, NO_TRIANGLE), is_back
    cap = _cap_at(cone, spot.point, slack)
    return _none() if cap == ZERO else Outline(spot, cap, CAP), is_back


@inline
def _where_caps_end(cone: Cone, mesh: Body, reach: float) -> Outline:
    """Where another plane ends a cap within a solid, its outline lies on no triangle."""
    best, (centre, half) = _none(), box_around(mesh)
    slack, size = slack_for(centre, half), length(half)
    for second in range(cone.first_cut, len(cone.planes)):
        for first in range(second):
            middle, way = line_on_both(cone, first, second, centre)
            spot = nearest_between(cone, along(middle, way, -size), along(middle, way, size), slack)
            if way != ZERO and spot.gap <= reach and holds(mesh, spot.point):
                best, reach = Outline(spot, _cap_at(cone, spot.point, slack), CAP), spot.gap
    return best
