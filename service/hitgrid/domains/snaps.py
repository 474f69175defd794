"""The visible vertex, or point of an edge, that is drawn nearest to the mouse.

Boxes and hulls are searched as meshes of their shapes. A corner or a side must pass three tests,
the cheapest first: it beats the best so far, it is a feature, and it is visible. The object under
the mouse goes first. It usually shortens the reach, and often its face hides all that is left.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Slots, Vectors
from hitgrid.domains.cones import NO_MORE, new_object_walk, next_object, objects_near
from hitgrid.domains.dda import first_hit
from hitgrid.domains.filters import NO_GROUP, filter_at
from hitgrid.domains.hit_lists import MISSED, Hit
from hitgrid.domains.outlooks import UNSEEN, Outlook, sight_of
from hitgrid.domains.scene import scene_at
from hitgrid.domains.sight_lines import (
    Onlooker,
    Owner,
    first_visible,
    is_in_shadow,
    is_polyhedron,
    is_visible,
)
from hitgrid.geometry.bodies import (
    BOX,
    HULL,
    MESH,
    NO_MODEL,
    OBB,
    Body,
    bodies_at,
    body_at,
    model_at,
    points_in,
)
from hitgrid.geometry.convex.halfspaces import Planes, put_plane
from hitgrid.geometry.features.creases import OFF_CENTRE, is_edge, is_vertex
from hitgrid.geometry.features.sharpness import FEW_FACES, NO_TABLE
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.queries.ray import CAP, Ray
from hitgrid.geometry.screen.cones import (
    GRAIN,
    Cone,
    Spot,
    box_around,
    cone_from,
    keeps,
    may_reach,
    nearest_between,
    new_planes,
    projected,
    slack_for,
    spot_at,
)
from hitgrid.geometry.screen.faces import new_face_stack, next_faces, sharp_faces_near
from hitgrid.geometry.screen.shadows import new_shadow_planes, new_shadow_sizes, no_shadows, placed
from hitgrid.geometry.screen.veils import Veil, no_veil, veil_at
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    add,
    along,
    as_vec,
    cross,
    dot,
    length,
    load,
    max_abs,
    store,
    stretch,
    sub,
    times,
)
from hitgrid.jit import inline, kernel, linked, scratch

NOTHING, VERTEX, EDGE = range(3)
MOST_LACKING = 256
"""A search lists up to so many meshes that lack their `sharpness`, which only speeds it up; and,
inverted and so negative, hulls that lack their `hull_mesh`, which it has had to pass over."""

_AS_DEEP = 1e-9  # of their distance: points that are this close in depth tie
_SPARE_PIXELS = 0.01  # for rounding
_RECENT = 127  # corners or sides, which several faces share, that are not tried again
_new_recent, _new_owners = scratch(np.float64, _RECENT, 3), scratch(np.int64, _RECENT)
_new_suspect = scratch(np.int64, 1)


class _Best(NamedTuple):
    slot: int  # `MISSED` at first, when the spot's gap is the radius
    spot: Spot
    corner: Vec  # of a vertex: in its mesh's own coordinates


class _Search(NamedTuple):
    onlooker: Onlooker
    cone: Cone  # the onlooker's, and then a plane that cuts away what is known to be hidden
    crease: float
    recent: Vectors
    owners: Slots  # of those
    lacking: Addresses  # how many it has, and then those models


@kernel
def snap_one(
    addresses: tuple[int, int, int, int],
    fraction: float,
    rows: Planes,
    flags: tuple[bool, bool, bool, bool],
    radius: float,
    crease: float,
    out_lacking: Addresses,
) -> tuple[int, int, Vec]:
    """The kind of feature, its object's slot, and its point.

    `crease` is the sharpness that an edge must exceed.
    """
    scene, query_filter, stage, cube = addresses
    exits, backfaces, wants_vertex, wants_edge = flags
    outlook = Outlook(
        scene_at(scene), filter_at(query_filter), NO_GROUP, fraction, bodies_at(stage)
    )
    cone, suspect = cone_from(rows), _new_suspect()
    shadows, suspect[0] = no_shadows(new_shadow_planes(), new_shadow_sizes()), MISSED
    onlooker = Onlooker(outlook, cone, exits, backfaces, shadows, suspect)
    search = _Search(
        onlooker, _with_spare_plane(cone), crease, _new_recent(), _new_owners(), out_lacking
    )
    search.owners[:], out_lacking[0] = MISSED, 0
    hit = first_hit(outlook, Ray(cone.origin, cone.direction, exits, backfaces), math.inf)
    veil = no_veil() if hit.slot == MISSED else _veil_of(onlooker, hit, cube, radius)
    for kind in range(VERTEX if wants_vertex else EDGE, (EDGE if wants_edge else VERTEX) + 1):
        best = _nearest(search, kind, hit.slot, veil, cube, radius)
        if best.slot != MISSED and kind == EDGE:
            return kind, best.slot, add(cone.origin, best.spot.point)
        if best.slot != MISSED:  # placed afresh, so that it does not depend on the camera
            bodies, row = sight_of(outlook, best.slot)
            return kind, best.slot, placed(_as_mesh(body_at(bodies, row, ZERO), cube), best.corner)
    return NOTHING, MISSED, ZERO


@inline
def _with_spare_plane(cone: Cone) -> Cone:
    planes = new_planes()[: len(cone.planes) + 1]
    for row in range(len(cone.planes)):
        put_plane(planes, row, load(cone.planes, row), cone.planes[row, 3])
    return Cone(cone.origin, cone.direction, cone.x, cone.y, cone.w, planes, cone.first_cut)


@inline
def _veil_of(onlooker: Onlooker, hit: Hit, cube: int, radius: float) -> Veil:
    cone, (bodies, row) = onlooker.cone, sight_of(onlooker.outlook, hit.slot)
    body = body_at(bodies, row, cone.origin)
    is_entered = is_polyhedron(body) and dot(hit.normal, cone.direction) < 0
    if hit.triangle == CAP or not (is_entered or body.form == MESH) or _lacks_mesh(body):
        return no_veil()
    mesh, point = _as_mesh(body, cube), times(cone.direction, hit.distance)
    return no_veil() if has_round_pieces(mesh) else veil_at(cone, mesh, point, hit.normal, radius)


@inline
def _nearest(search: _Search, kind: int, first: int, veil: Veil, cube: int, radius: float) -> _Best:
    outlook, cone, slot = search.onlooker.outlook, search.cone, first
    walk = objects_near(outlook.scene, cone, new_object_walk())
    best, is_first = _Best(MISSED, Spot(radius, ZERO), ZERO), first != MISSED
    while True:
        drawn = veil if best.spot.gap <= veil.reach else no_veil()
        put_plane(cone.planes, len(cone.planes) - 1, drawn.normal, drawn.offset)
        if not is_first:
            slot = next_object(walk, best.spot.gap)
            if slot == NO_MORE:
                return best
            if slot == first:
                continue
        (bodies, row), is_first = sight_of(outlook, slot), False
        if row == UNSEEN:
            continue
        body = body_at(bodies, row, cone.origin)
        centre, half = box_around(body)
        if not (body.form == MESH or is_polyhedron(body)):
            continue
        if may_reach(cone, centre, half, best.spot.gap):
            if _lacks_mesh(body):
                if _note(search.lacking, ~body.model):
                    return best
                continue
            if _lacks_table(body) and 2 * search.lacking[0] < MOST_LACKING:
                _note(search.lacking, body.model)
            owner = Owner(slot, _as_mesh(body, cube), 2 * length(half))
            best = _improved(search, owner, kind, best)


@inline
def _lacks_mesh(body: Body) -> bool:
    return body.form == HULL and bool(model_at(body.model)["hull_mesh"] == NO_MODEL)


@inline
def _lacks_table(body: Body) -> bool:
    if body.form != MESH:
        return False
    model = model_at(body.model)
    is_large = model["face_corners"] == 3 and len(faces_in(model["faces"])) > FEW_FACES
    return bool(is_large and model["sharpness"] == NO_TABLE)


@inline
def _note(lacking: Addresses, model: int) -> bool:
    """Returns whether the list is full."""
    lacking[0] = min(lacking[0] + 1, MOST_LACKING)
    lacking[lacking[0]] = model
    return bool(lacking[0] == MOST_LACKING)


@inline
def _as_mesh(body: Body, cube: int) -> Body:
    if body.form in (BOX, OBB):
        return Body(MESH, body.centre, stretch(body.basis, body.size), ZERO, 0.0, cube, False)
    model = model_at(body.model)["hull_mesh"] if body.form == HULL else body.model
    return Body(MESH, body.centre, body.basis, ZERO, 0.0, model, False)


@inline
def _beats(onlooker: Onlooker, slot: int, spot: Spot, best: _Best) -> bool:
    if spot.gap != best.spot.gap or best.slot == MISSED:
        return spot.gap <= best.spot.gap
    lead = dot(sub(best.spot.point, spot.point), onlooker.cone.direction)
    if abs(lead) > _AS_DEEP * max_abs(spot.point):
        return lead > 0
    return bool(onlooker.outlook.scene.keys[slot] < onlooker.outlook.scene.keys[best.slot])


@inline
def _is_new(search: _Search, slot: int, spot: Spot, mark: Vec) -> bool:
    """Whether a corner or a side, known by a point of it, was not tried lately."""
    at = int(spot.gap / GRAIN) % _RECENT
    is_new = search.owners[at] != slot or load(search.recent, at) != mark
    store(search.recent, at, mark)
    search.owners[at] = slot
    return is_new


@inline
def _may_come_within(a: Vec, b: Vec, reach: float) -> bool:
    """False proves that the way between two `projected` points stays out of reach."""
    reach += _SPARE_PIXELS
    for axis in range(2):
        for sign in (-1, 1):
            if sign * a[axis] > reach * a[2] and sign * b[axis] > reach * b[2]:
                return False
    across, down, offset = cross(a, b)  # the line that it is drawn on
    rounding = 4 * EPSILON * abs(a[0] * b[1])  # which is all there is of a way seen end on
    return abs(offset) - rounding <= reach * math.sqrt(across * across + down * down)


@linked
def _improved(search: _Search, owner: Owner, kind: int, best: _Best) -> _Best:
    """With the features of one object."""
    mesh, model = owner.mesh, model_at(owner.mesh.model)
    faces, vertices = faces_in(model["faces"]), points_in(model["vertices"])
    corners = model["face_corners"]
    count = corners if kind == VERTEX else corners * (corners - 1) // 2  # of each face's sides
    centre, half = box_around(mesh)
    slack, middle = slack_for(centre, half), as_vec(model["centre"])
    walk = sharp_faces_near(search.cone, mesh, search.crease, new_face_stack(), new_planes())
    while count:
        first, stop = next_faces(walk, best.spot.gap)
        if first == stop:
            break
        for row in range(first, stop):
            a, b, c = corners_of(faces[row], vertices)
            at_a, at_b, at_c = (
                projected(walk.cone, sub(a, middle)),
                projected(walk.cone, sub(b, middle)),
                projected(walk.cone, sub(c, middle)),
            )
            for _ in range(count):
                if kind == VERTEX and _may_come_within(at_a, at_a, best.spot.gap):
                    best = _with_corner(search, owner, a, slack, best)
                elif kind == EDGE and a != b and _may_come_within(at_a, at_b, best.spot.gap):
                    p, q = (a, b) if a < b else (b, a)
                    best = _with_side(search, owner, p, q, slack, best)
                a, b, c, at_a, at_b, at_c = b, c, a, at_b, at_c, at_a
    return best


@inline
def _with_corner(search: _Search, owner: Owner, corner: Vec, slack: float, best: _Best) -> _Best:
    onlooker, mesh = search.onlooker, owner.mesh
    spot = spot_at(onlooker.cone, placed(mesh, corner))
    is_better = (
        _beats(onlooker, owner.slot, spot, best)
        and keeps(search.cone, spot.point, slack)
        and _is_new(search, owner.slot, spot, corner)
        and not is_in_shadow(onlooker, owner, spot.point)
        and is_vertex(mesh.model, mesh.basis, corner, search.crease)
        and is_visible(onlooker, owner, spot.point)
    )
    return _Best(owner.slot, spot, corner) if is_better else best


@inline
def _with_side(search: _Search, owner: Owner, p: Vec, q: Vec, slack: float, best: _Best) -> _Best:
    onlooker, mesh = search.onlooker, owner.mesh
    ends = placed(mesh, p), placed(mesh, q)
    foot = nearest_between(search.cone, ends[0], ends[1], slack)
    may_be_better = (
        _beats(onlooker, owner.slot, foot, best)
        and _is_new(search, owner.slot, foot, along(p, sub(q, p), OFF_CENTRE))
        and is_edge(mesh.model, mesh.basis, p, q, search.crease)
    )
    for side in range(2 if may_be_better else 0):
        spot = first_visible(onlooker, owner, foot.point, ends[side], best.spot.gap)
        if _beats(onlooker, owner.slot, spot, best):
            best = _Best(owner.slot, spot, ZERO)
        if spot.point == foot.point and spot.gap == foot.gap:
            break
    return best
