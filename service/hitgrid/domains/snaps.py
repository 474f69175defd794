"""The visible vertex, or point of an edge, that is drawn nearest to the mouse.

Boxes and hulls are searched as meshes of their shapes. A corner or a side must pass three tests,
the cheapest first: it beats the best so far, it is a feature, and it is visible.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Slots, Vectors
from hitgrid.domains.cones import NO_MORE, new_object_walk, next_object, objects_near
from hitgrid.domains.filters import NO_GROUP, filter_at
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.outlooks import UNSEEN, Outlook, sight_of
from hitgrid.domains.scene import scene_at
from hitgrid.domains.sight_lines import (
    Onlooker,
    Owner,
    first_visible,
    is_in_shadow,
    is_polyhedron,
    is_visible,
    placed,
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
from hitgrid.geometry.convex.halfspaces import Planes
from hitgrid.geometry.features.creases import OFF_CENTRE, is_edge, is_vertex
from hitgrid.geometry.features.sharpness import FEW_FACES, NO_TABLE
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.screen.cones import (
    GRAIN,
    Spot,
    box_around,
    cone_from,
    keeps,
    may_reach,
    nearest_between,
    new_planes,
    slack_for,
    spot_at,
)
from hitgrid.geometry.screen.faces import new_face_stack, next_faces, sharp_faces_near
from hitgrid.geometry.screen.shadows import new_shadow_planes, new_shadow_sizes, no_shadows
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    dot,
    length,
    load,
    max_abs,
    store,
    stretch,
    sub,
)
from hitgrid.jit import inline, kernel, linked, scratch

NOTHING, VERTEX, EDGE = range(3)
NEEDS_TABLE, NEEDS_HULL = 3, 4
"""In place of a kind of feature: a model must first be given its `sharpness` or its `hull_mesh`."""

_AS_DEEP = 1e-9  # of their distance: points that are this close in depth tie
_RECENT = 127  # corners or sides, which several faces share, that are not tried again
_new_recent, _new_owners = scratch(np.float64, _RECENT, 3), scratch(np.int64, _RECENT)
_new_suspect = scratch(np.int64, 1)


class _Best(NamedTuple):
    slot: int  # `MISSED` at first, when the spot's gap is the radius
    spot: Spot
    corner: Vec  # of a vertex: in its mesh's own coordinates


class _Search(NamedTuple):
    onlooker: Onlooker
    crease: float
    recent: Vectors
    owners: Slots  # of those


@kernel
def snap_one(
    addresses: tuple[int, int, int, int],
    fraction: float,
    rows: Planes,
    flags: tuple[bool, bool, bool, bool],
    radius: float,
    crease: float,
) -> tuple[int, int, Vec]:
    """The kind of feature, its object's slot, and its point; or a need, and the model's address.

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
    search, state = _Search(onlooker, crease, _new_recent(), _new_owners()), new_object_walk()
    search.owners[:] = MISSED
    for kind in range(VERTEX if wants_vertex else EDGE, (EDGE if wants_edge else VERTEX) + 1):
        walk, best = (
            objects_near(outlook.scene, cone, state),
            _Best(MISSED, Spot(radius, ZERO), ZERO),
        )
        while True:
            slot = next_object(walk, best.spot.gap)
            if slot == NO_MORE:
                break
            bodies, row = sight_of(outlook, slot)
            if row == UNSEEN:
                continue
            body = body_at(bodies, row, cone.origin)
            centre, half = box_around(body)
            if not (body.form == MESH or is_polyhedron(body)) or not may_reach(
                cone, centre, half, best.spot.gap
            ):
                continue
            need = _need_of(body)
            if need != NOTHING:
                return need, body.model, ZERO
            owner = Owner(slot, _as_mesh(body, cube), 2 * length(half))
            best = _improved(search, owner, kind, best)
        if best.slot != MISSED and kind == EDGE:
            return kind, best.slot, add(cone.origin, best.spot.point)
        if best.slot != MISSED:  # placed afresh, so that it does not depend on the camera
            bodies, row = sight_of(outlook, best.slot)
            return kind, best.slot, placed(_as_mesh(body_at(bodies, row, ZERO), cube), best.corner)
    return NOTHING, MISSED, ZERO


@inline
def _need_of(body: Body) -> int:
    if body.form == HULL:
        return NEEDS_HULL if model_at(body.model)["hull_mesh"] == NO_MODEL else NOTHING
    if body.form != MESH:
        return NOTHING
    model = model_at(body.model)
    is_large = model["face_corners"] == 3 and len(faces_in(model["faces"])) > FEW_FACES
    return NEEDS_TABLE if is_large and model["sharpness"] == NO_TABLE else NOTHING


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


@linked
def _improved(search: _Search, owner: Owner, kind: int, best: _Best) -> _Best:
    """With the features of one object."""
    mesh, model = owner.mesh, model_at(owner.mesh.model)
    faces, vertices = faces_in(model["faces"]), points_in(model["vertices"])
    count = model["face_corners"] if kind == VERTEX else (0, 0, 1, 3)[model["face_corners"]]
    centre, half = box_around(mesh)
    slack = slack_for(centre, half)
    cone = search.onlooker.cone
    walk = sharp_faces_near(cone, mesh, search.crease, new_face_stack(), new_planes())
    while count:
        first, stop = next_faces(walk, best.spot.gap)
        if first == stop:
            break
        for row in range(first, stop):
            a, b, c = corners_of(faces[row], vertices)
            for _ in range(count):
                if kind == VERTEX:
                    best = _with_corner(search, owner, a, slack, best)
                elif a != b:
                    p, q = (a, b) if a < b else (b, a)
                    best = _with_side(search, owner, p, q, slack, best)
                a, b, c = b, c, a
    return best


@inline
def _with_corner(search: _Search, owner: Owner, corner: Vec, slack: float, best: _Best) -> _Best:
    onlooker, mesh = search.onlooker, owner.mesh
    spot = spot_at(onlooker.cone, placed(mesh, corner))
    is_better = (
        _beats(onlooker, owner.slot, spot, best)
        and keeps(onlooker.cone, spot.point, slack)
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
    foot = nearest_between(onlooker.cone, ends[0], ends[1], slack)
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
