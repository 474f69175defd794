"""Whether a point is hidden, and where an edge comes out of hiding.

A point is hidden if the ray that draws it hits something first, so it is hidden by just what a
pick would hit. What is flush with the point does not count, nor does a ball or a capsule of its
own object that holds it.

The ray names a convex piece: a face, or a whole round body. That hides one stretch of an edge, so
the search leaps to the stretch's end and asks again. For a triangle the end has a closed form, and
for anything else it is found by bisection.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Slots
from hitgrid.domains.dda import first_hit, list_hits
from hitgrid.domains.hit_lists import COLUMNS, MISSED, SLOT, Hit
from hitgrid.domains.outlooks import Outlook, sight_of
from hitgrid.geometry.bodies import BOX, HULL, MESH, OBB, Body, body_at, model_at
from hitgrid.geometry.convex.halfspaces import shortfall
from hitgrid.geometry.features.neighbours import new_stack, next_leaf, restart, share_a_piece
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.queries.ray import CAP, NO_TRIANGLE, Ray, cast_at, cast_at_cut
from hitgrid.geometry.screen.cones import (
    Cone,
    Spot,
    box_around,
    direction_through,
    kept_span,
    no_spot,
    projected,
    spot_at,
    value_of,
)
from hitgrid.geometry.screen.shadows import (
    NO_SHADOW,
    Shadows,
    add_shadow,
    placed_face,
    shadow_over,
    way_out,
)
from hitgrid.geometry.sections import cut_of
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    absolute,
    add,
    along,
    apply,
    cross,
    dot,
    greater,
    inverse,
    length,
    lesser,
    load,
    max_abs,
    splat,
    spread,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, scratch, spend

_FLUSH_OF_DIAGONAL, _SINGLE_ROUNDING = 1e-5, 2.0**-22
_MOST_FLUSH = 0.01  # this and the next two are in pixels
_CRACK = 0.001  # a narrower gap is not seen through
_STRIDE = 0.25  # behind a round body that is cut open, whose shadow may have a hole
_GRAZING = 0.01  # a cosine: a flatter ray gets no more allowance for what is flush
_ROUGH_HALVINGS, _FINE_HALVINGS = 15, 40  # to get past a piece, and to give a point
_new_hits = scratch(np.float64, 4, COLUMNS)


class Onlooker(NamedTuple):
    outlook: Outlook
    cone: Cone
    exits: bool
    backfaces: bool
    shadows: Shadows
    suspect: Slots  # one: the last object that hid something and left no shadow, or `MISSED`


class Owner(NamedTuple):
    """The object whose features are looked at."""

    slot: int
    mesh: Body  # it, or a mesh of its shape
    diagonal: float


@inline
def is_polyhedron(body: Body) -> bool:
    """Whether it is a box, or a hull that no radius has rounded."""
    return body.form in (BOX, OBB) or (body.form == HULL and model_at(body.model)["radius"] == 0)


@inline
def _rounding(cone: Cone, point: Vec) -> float:
    return 16 * EPSILON * (max_abs(cone.origin) + max_abs(point))


@inline
def _flush(cone: Cone, owner: Owner, point: Vec) -> float:
    """How far single precision may have put a point from a surface that it is meant to be on."""
    flush = _FLUSH_OF_DIAGONAL * owner.diagonal + _SINGLE_ROUNDING * max_abs(
        add(cone.origin, point)
    )
    pixel = value_of(cone.w, point) / length(cone.x[0])
    return lesser(flush, _MOST_FLUSH * pixel) + _rounding(cone, point)


@inline
def _ray_to(onlooker: Onlooker, point: Vec) -> tuple[Ray, float]:
    """From the near plane, and how far it has to go."""
    cone = onlooker.cone
    direction = direction_through(cone, point)
    back = shortfall(cone.planes, 0, point) / dot(load(cone.planes, 0), direction)
    origin = add(cone.origin, along(point, direction, back))
    way = sub(point, sub(origin, cone.origin))  # aimed again, since the origin has been rounded
    return Ray(origin, unit(way), onlooker.exits, onlooker.backfaces), length(way)


@inline
def _hit_on(outlook: Outlook, slot: int, ray: Ray, reach: float) -> Hit:
    bodies, row = sight_of(outlook, slot)
    cut = cut_of(outlook.query_filter.section, ray.origin, ray.direction)
    distance, normal, triangle = cast_at_cut(bodies, row, ray, cut, reach)
    return Hit(slot, distance, normal, triangle)


@inline
def _is_before(hit: Hit, ray: Ray, distance: float, depth: float) -> bool:
    slope = greater(abs(dot(unit(hit.normal), ray.direction)), _GRAZING)
    return hit.slot != MISSED and (distance - hit.distance) * slope > depth


@inline
def _is_own_piece(owner: Owner, hit: Hit, hit_point: Vec, point: Vec, slack: float) -> bool:
    if hit.slot != owner.slot or not has_round_pieces(owner.mesh):
        return False
    return hit.triangle < 0 or share_a_piece(owner.mesh, point, hit_point, slack)


@linked
def _blocker_of(onlooker: Onlooker, owner: Owner, point: Vec, depth: float) -> Hit:
    """Something that a point is more than `depth` behind. Its slot is `MISSED` if there is none."""
    outlook, suspect, (ray, distance) = (
        onlooker.outlook,
        onlooker.suspect[0],
        _ray_to(onlooker, point),
    )
    spend(1000)
    if suspect != MISSED and suspect != owner.slot:  # noqa: PLR1714
        hit = _hit_on(outlook, suspect, ray, distance)
        if _is_before(hit, ray, distance, depth):
            return hit
    hit = first_hit(outlook, ray, distance - depth)
    if _is_own_piece(
        owner, hit, along(point, ray.direction, hit.distance - distance), point, depth
    ):
        hits = _new_hits()
        is_alone = list_hits(outlook, ray, distance - depth, hits) < 2
        hit = (
            Hit(MISSED, 0.0, ZERO, NO_TRIANGLE)
            if is_alone
            else _hit_on(outlook, int(hits[1, SLOT]), ray, distance)
        )
    return hit if _is_before(hit, ray, distance, depth) else Hit(MISSED, 0.0, ZERO, NO_TRIANGLE)


@linked
def _shadow_of(onlooker: Onlooker, hit: Hit, point: Vec) -> int:
    """Keep what hides a point in mind. Returns its shadow, if it is a triangle that has one."""
    cone, stack, (bodies, row) = onlooker.cone, new_stack(), sight_of(onlooker.outlook, hit.slot)
    if hit.triangle < 0 or model_at(bodies.model[row])["face_corners"] < 3:
        onlooker.suspect[0] = hit.slot
        return NO_SHADOW
    mesh, (ray, distance) = body_at(bodies, row, cone.origin), _ray_to(onlooker, point)
    model, to_local, slack = model_at(mesh.model), inverse(mesh.basis), _rounding(cone, point)
    local = apply(to_local, sub(along(point, ray.direction, hit.distance - distance), mesh.centre))
    spare = spread(to_local, splat(16 * slack))
    restart(stack)
    while True:
        first, stop = next_leaf(model, add(local, spare), sub(local, spare), stack)
        if first == stop:
            return NO_SHADOW
        spend(100)
        for face in faces_in(model["faces"])[first:stop]:
            if face["number"] == hit.triangle:
                shadow = add_shadow(onlooker.shadows, cone, placed_face(mesh, face), point, slack)
                if shadow != NO_SHADOW:
                    return shadow


@inline
def is_in_shadow(onlooker: Onlooker, owner: Owner, point: Vec) -> bool:
    """Whether what has been learnt so far shows that a vertex is hidden."""
    flush = _flush(onlooker.cone, owner, point)
    return shadow_over(onlooker.shadows, point, 3 * flush, -flush) != NO_SHADOW


@linked
def is_visible(onlooker: Onlooker, owner: Owner, vertex: Vec) -> bool:
    """It is looked at from just beside it, so that a floor which is seen edge on hides nothing."""
    cone = onlooker.cone
    flush, direction = _flush(cone, owner, vertex), direction_through(cone, vertex)
    aside = times(unit(cross(direction, along(cone.x[0], cone.y[0], 0.7))), flush)
    for _ in range(4):
        point, aside = add(vertex, aside), cross(direction, aside)
        if shadow_over(onlooker.shadows, point, 2 * flush, 0.0) == NO_SHADOW:
            hit = _blocker_of(onlooker, owner, point, 2 * flush)
            if hit.slot == MISSED:
                return True
            _shadow_of(onlooker, hit, point)
    return False


@inline
def _share_for(cone: Cone, point: Vec, way: Vec, pixels: float) -> float:
    """How much of a way from a point is drawn so long. It is infinite if no amount is."""
    (x, y, w), rise = projected(cone, point), dot(cone.w[0], way)
    across, down = dot(cone.x[0], way) * w - x * rise, dot(cone.y[0], way) * w - y * rise
    pace = math.sqrt(across * across + down * down) - pixels * w * rise
    return pixels * w * w / pace if pace > 0 else math.inf


@inline
def _is_cut_open(cone: Cone, body: Body) -> bool:
    (centre, half), is_open = box_around(body), False
    for row in range(len(cone.planes)):
        reach = dot(absolute(load(cone.planes, row)), half)
        is_cutter = row == 0 or row >= cone.first_cut
        is_open |= is_cutter and shortfall(cone.planes, row, centre) + reach > 0
    return is_open


@linked
def _share_behind(
    onlooker: Onlooker, owner: Owner, hit: Hit, point: Vec, way: Vec, halvings: int
) -> tuple[float, float]:
    """Bounds on the share of a way for which the piece that hides a point goes on hiding it."""
    cone, outlook = onlooker.cone, onlooker.outlook
    bodies, row = sight_of(outlook, hit.slot)
    body, (ray, _) = body_at(bodies, row, cone.origin), _ray_to(onlooker, point)
    entry, is_flat = along(ray.origin, ray.direction, hit.distance), is_polyhedron(body)
    low, high = 0.0, 1.0
    if not is_flat and body.form != MESH and _is_cut_open(cone, body):
        high = lesser(_share_for(cone, point, way, _STRIDE), 1.0)
    share = high
    for _ in range(halvings + 1):
        spend(500)
        trial = along(point, way, share)
        ray, distance = _ray_to(onlooker, trial)
        again = _hit_on(outlook, hit.slot, ray, distance)
        hides = again.distance < distance and again.triangle == hit.triangle
        if hides and (is_flat or hit.triangle == CAP):
            hides = again.normal == hit.normal
        if hides and hit.triangle == CAP and body.form == MESH:  # such a cap need not be convex
            across = sub(along(ray.origin, ray.direction, again.distance), entry)
            chord = Ray(entry, unit(across), False, True)
            hides = cast_at(bodies, row, chord, length(across)).distance > length(across)
        met = along(trial, ray.direction, again.distance - distance)
        hides = hides and not _is_own_piece(
            owner, again, met, trial, 4 * _rounding(onlooker.cone, met)
        )
        low, high = (share, high) if hides else (low, share)
        if low == high:
            break
        share = (low + high) / 2
    return low, high


@linked
def first_visible(onlooker: Onlooker, owner: Owner, start: Vec, end: Vec, reach: float) -> Spot:
    """On the way from a kept point, along which the gap grows, for as long as that is in reach."""
    cone, shadows, way = onlooker.cone, onlooker.shadows, sub(end, start)
    slack = _rounding(cone, start)
    last = kept_span(cone, start, way, (0.0, 1.0), slack)[1]
    way = times(way, greater(lesser(last, _share_for(cone, start, way, reach + _CRACK)), 0.0))
    hit, hidden, hidden_to, share = Hit(MISSED, 0.0, ZERO, NO_TRIANGLE), 0.0, 0.0, 0.0
    is_rough, tried = False, 0.0
    while spot_at(cone, along(start, way, hidden)).gap <= reach:
        point, rest = along(start, way, share), times(way, 1 - share)
        depth = 2 * _flush(cone, owner, point)
        shadow = shadow_over(shadows, point, depth, 0.0)
        if shadow == NO_SHADOW:
            blocker = _blocker_of(onlooker, owner, point, depth)
            if blocker.slot == MISSED:
                if is_rough:
                    point, rest = along(start, way, tried), times(way, hidden_to - tried)
                    high = _share_behind(onlooker, owner, hit, point, rest, _FINE_HALVINGS)[1]
                    return spot_at(cone, along(point, rest, high))
                return spot_at(cone, along(start, way, hidden_to))
            hit, shadow = blocker, _shadow_of(onlooker, blocker, point)
        if shadow == NO_SHADOW:
            low, high = _share_behind(onlooker, owner, hit, point, rest, _ROUGH_HALVINGS)
        else:
            low = high = greater(way_out(shadows, shadow, point, rest, slack), 0.0)
        if low == 1 or share == 1:
            break
        is_rough, tried = low < high, share
        hidden, hidden_to = share + low * (1 - share), share + high * (1 - share)
        step = greater(_share_for(cone, along(start, way, hidden_to), way, _CRACK), 4 * EPSILON)
        share = lesser(hidden_to + step, 1.0)
    return no_spot()
