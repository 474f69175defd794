"""A ray against one object."""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import (
    BOX,
    CYLINDER,
    HULL,
    MESH,
    OBB,
    ROUND_SPHERE,
    SPHERE,
    Bodies,
    Body,
    body_at,
    centre_from,
    local_bounds,
)
from hitgrid.geometry.convex.rays import (
    Chord,
    hits,
    settled,
    through_box,
    through_capsule,
    through_cylinder,
    through_sphere,
)
from hitgrid.geometry.convex.rounded_hulls import through_hull_of
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.meshes.rays import cast_at_mesh
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    absolute,
    add,
    apply,
    apply_transposed,
    dot,
    inverse,
    largest,
    max_abs,
    neg,
    spread,
    unit,
)
from hitgrid.jit import inline, linked

NO_TRIANGLE = -1


class Ray(NamedTuple):
    origin: Vec
    direction: Vec  # of unit length
    exits: bool  # whether a convex body that holds the origin is hit on the way out
    backfaces: bool


class RayHit(NamedTuple):
    distance: float  # infinite for a miss
    normal: Vec  # of any length, and facing either way
    triangle: int


@inline
def miss() -> RayHit:
    return RayHit(math.inf, ZERO, NO_TRIANGLE)


@inline
def facing(normal: Vec, direction: Vec) -> Vec:
    """The unit normal on the side that a ray comes from. Adding zero clears any -0.0."""
    normal = direction if normal == ZERO else normal  # a triangle of no area has none
    return add(unit(neg(normal) if dot(normal, direction) > 0 else normal), ZERO)


@inline
def cast_at(bodies: Bodies, slot: int, ray: Ray, reach: float) -> RayHit:
    """The first hit. One that is farther than `reach` may or may not be found."""
    if bodies.form[slot] != ROUND_SPHERE:
        return _cast_at_body(body_at(bodies, slot, ray.origin), ray, reach)
    start, radius = neg(centre_from(bodies, slot, ray.origin)), bodies.extent[slot, 0]
    slack = 4 * EPSILON * (max_abs(start) + radius)
    return _first_end(through_sphere(start, ray.direction, radius, slack), ray)


@linked
def _cast_at_body(body: Body, ray: Ray, reach: float) -> RayHit:
    # An affine map keeps the ray's parameter, so local distances are world distances.
    to_local = inverse(body.basis)
    start, direction = apply(to_local, neg(body.centre)), apply(to_local, ray.direction)
    centre, half = local_bounds(body)
    rounding = largest(spread(to_local, absolute(body.centre))) + max_abs(centre) + largest(half)
    slack = 8 * EPSILON * rounding
    if body.form == MESH:
        time, normal, triangle = cast_at_mesh(
            body.model,
            start,
            direction,
            reach,
            slack,
            ray.exits if has_round_pieces(body) else ray.backfaces,
        )
        hit = RayHit(time, normal, triangle)
    else:
        hit = _first_end(_chord(body, start, direction, slack), ray)
    return RayHit(hit.distance, apply_transposed(to_local, hit.normal), hit.triangle)


@inline
def _chord(body: Body, start: Vec, direction: Vec, slack: float) -> Chord:
    if body.form in (BOX, OBB):
        return through_box(start, direction, body.size, slack)
    if body.form == SPHERE:
        return through_sphere(start, direction, body.size[0], slack)
    if body.form == CYLINDER:
        return through_cylinder(start, direction, body.size, slack)
    if body.form == HULL:
        return through_hull_of(body.model, start, direction, slack)
    return through_capsule(start, direction, body.size, slack)


@inline
def _first_end(chord: Chord, ray: Ray) -> RayHit:
    if not hits(chord):
        return miss()
    enter, leave = settled(chord)
    if enter >= 0:
        return RayHit(enter + 0.0, chord.enter_normal, NO_TRIANGLE)
    if ray.exits and leave >= 0:
        return RayHit(leave + 0.0, chord.leave_normal, NO_TRIANGLE)
    return miss()
