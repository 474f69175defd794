"""A ray against one object, whole or as section planes leave it."""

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
    ball,
    body_at,
    centre_from,
    local_bounds,
    model_at,
    moved,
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
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.descent import advance, begin, first_face, new_stack, pieces
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.meshes.rays import cast_at_mesh
from hitgrid.geometry.sections import Cut
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    apply,
    apply_transposed,
    dot,
    inverse,
    largest,
    lesser,
    max_abs,
    neg,
    spread,
    times,
    unit,
)
from hitgrid.jit import inline, linked, wide

NO_TRIANGLE = -1
CAP = -2  # in place of a triangle: the face that a section plane cuts through a solid
_LATE = 1 + 4 * EPSILON  # so that rounding loses no tie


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


@inline
def local_ray(body: Body, direction: Vec) -> tuple[Basis, Vec, Vec, float]:
    """The map to a body's own coordinates; and there, a ray's start, direction and slack.

    An affine map keeps the ray's parameter, so local distances are world distances.
    """
    to_local = inverse(body.basis)
    centre, half = local_bounds(body)
    rounding = largest(spread(to_local, absolute(body.centre))) + max_abs(centre) + largest(half)
    start = apply(to_local, neg(body.centre))
    return to_local, start, apply(to_local, direction), 8 * EPSILON * rounding


@inline
def has_triangles(bodies: Bodies, slot: int) -> bool:
    """Whether what stands for an object is a mesh of triangles."""
    return bool(bodies.form[slot] == MESH and model_at(bodies.model[slot])["face_corners"] == 3)


@linked
def _cast_at_body(body: Body, ray: Ray, reach: float) -> RayHit:
    to_local, start, direction, slack = local_ray(body, ray.direction)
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


@linked
def cast_at_cut(bodies: Bodies, slot: int, ray: Ray, cut: Cut, reach: float) -> RayHit:
    """Like `cast_at`, for what section planes keep of the object."""
    body = body_at(bodies, slot, ray.origin)
    if has_round_pieces(body):
        return _cast_at_cut_pieces(body, ray, cut, reach)
    if body.form == MESH:
        return _cast_at_cut_mesh(body, ray, cut, reach)
    return _cast_at_cut_convex(body, ray, cut)


@inline
def _past_entry(cut: Cut) -> float:
    """A surface that comes no later than this lies in the plane that the ray came in by."""
    return 2 * cut.enter - cut.since


@inline
def _cast_at_cut_convex(body: Body, ray: Ray, cut: Cut) -> RayHit:
    chord = chord_through(body, ZERO, ray.direction)
    (enter, leave), is_cut_open = settled(chord), cut.enter >= 0
    if not hits(chord) or enter > cut.until or leave < cut.since:
        return miss()
    if enter >= cut.since:
        return RayHit(enter + 0.0, chord.enter_normal, NO_TRIANGLE)
    if is_cut_open and cut.caps and leave > _past_entry(cut):
        return RayHit(cut.enter, cut.enter_normal, CAP)
    if not (ray.backfaces if is_cut_open else ray.exits):
        return miss()
    if leave <= cut.until:
        return RayHit(leave + 0.0, chord.leave_normal, NO_TRIANGLE)
    return RayHit(cut.leave, cut.leave_normal, CAP) if cut.caps and cut.leave >= 0 else miss()


@inline
def _cast_between(mesh: Body, ray: Ray, since: float, until: float) -> RayHit:
    # The mesh is moved rather than the ray, which would round it far from the origin.
    hit = _cast_at_body(moved(mesh, times(ray.direction, -since)), ray, until * _LATE - since)
    return RayHit(since + hit.distance, hit.normal, hit.triangle)


@linked
def _cast_at_cut_pieces(mesh: Body, ray: Ray, cut: Cut, reach: float) -> RayHit:
    """Each ball or capsule is a solid. Those that hold the first kept point are tried apart."""
    entering = Ray(ray.origin, ray.direction, False, ray.backfaces)
    best = _cast_between(mesh, entering, cut.since, lesser(reach, cut.until))
    descent = begin(mesh, ball(times(ray.direction, cut.since), 0.0), ZERO, new_stack())
    while (cut.enter >= 0 or ray.exits) and advance(descent, 0.0, 1.0):
        distance, normal, face = _cast_at_cut_convex(pieces(descent)[0], ray, cut)
        if face != CAP:
            face = wide(faces_in(model_at(mesh.model)["faces"])[first_face(descent)]["number"])
        if (distance, face) < (best.distance, best.triangle):
            best = RayHit(distance, normal, face)
    return best


@inline
def _holds_at(mesh: Body, ray: Ray, distance: float) -> bool:
    return holds(mesh, times(ray.direction, distance))


@inline
def _cast_at_cut_mesh(mesh: Body, ray: Ray, cut: Cut, reach: float) -> RayHit:
    is_capped = cut.caps and cut.enter >= 0 and _holds_at(mesh, ray, _past_entry(cut))
    until = _past_entry(cut) if is_capped else lesser(reach, cut.until)
    hit = _cast_between(mesh, ray, cut.since, until)
    if hit.distance < math.inf:
        return hit
    if is_capped:
        return RayHit(cut.enter, cut.enter_normal, CAP)
    may_leave = cut.caps and ray.backfaces and 0 <= cut.leave <= reach and cut.leave < math.inf
    if may_leave and _holds_at(mesh, ray, cut.leave):
        return RayHit(cut.leave, cut.leave_normal, CAP)
    return miss()


@linked
def chord_through(body: Body, start: Vec, direction: Vec) -> Chord:
    """Of a whole line in a convex body, with its normals in the world."""
    body = moved(body, neg(start))
    if body.form == ROUND_SPHERE:
        slack = 4 * EPSILON * (max_abs(body.centre) + body.radius)
        return through_sphere(neg(body.centre), direction, body.radius, slack)
    to_local, start, direction, slack = local_ray(body, direction)
    enter, leave, first, last, loose_enter, loose_leave = _chord(body, start, direction, slack)
    first, last = apply_transposed(to_local, first), apply_transposed(to_local, last)
    return Chord(enter, leave, first, last, loose_enter, loose_leave)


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
