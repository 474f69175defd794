"""Finds a point of one body inside a solid mesh, where their surfaces do not cross.

Each connected part is then wholly inside or wholly outside, so one point speaks for it. In a cloud
every ball is such a part. There, one point speaks for each node whose box no face comes near.
"""

import numpy as np

from hitgrid.geometry.bodies import (
    BOX,
    MESH,
    NO_MODEL,
    Body,
    local_bounds,
    model_at,
    points_in,
    support,
)
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.bvh8 import (
    MOST_WAITING,
    ROOT,
    all_corners,
    corners_at,
    faces_of,
    nodes_in,
)
from hitgrid.geometry.meshes.containment import holds, is_solid, shells_in
from hitgrid.geometry.meshes.descent import advance, begin, new_stack
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.vectors import (
    IDENTITY,
    ZERO,
    Vec,
    absolute,
    add,
    apply,
    as_vec,
    centre_and_half,
    compose,
    inverse,
    load,
    spread,
    sub,
)
from hitgrid.jit import WIDTH, bits_of, inline, linked, metered, scratch, spend

_new_parts = scratch(np.int64, MOST_WAITING)


@inline
def _in_world(mesh: Body, point: Vec) -> Vec:
    return add(mesh.centre, apply(mesh.basis, point))


@linked
def point_held(outer: Body, inner: Body) -> tuple[bool, Vec]:
    """Whether there is a point of `inner` inside `outer`, and the point."""
    if not is_solid(outer):
        return False, inner.centre
    if inner.form != MESH:
        point = support(inner, IDENTITY[0])
        return holds(outer, point), point
    if has_round_pieces(inner):
        return _piece_held(outer, inner)
    model = model_at(inner.model)
    vertices, shells = points_in(model["vertices"]), shells_in(model["shells"])
    for shell in range(len(shells)):
        spend(1000)
        point = _in_world(inner, load(vertices, shells[shell]["vertex"]))
        if holds(outer, point):
            return True, point
    return False, inner.centre


@linked
def _piece_held(outer: Body, inner: Body) -> tuple[bool, Vec]:
    model, to_inner = model_at(inner.model), inverse(inner.basis)
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    middle, half = local_bounds(outer)  # and now as the tree of `inner` measures them
    middle = apply(to_inner, sub(_in_world(outer, middle), inner.centre))
    middle, half = (
        sub(middle, as_vec(model["centre"])),
        spread(compose(to_inner, outer.basis), half),
    )
    waiting, depth, work = _new_parts(), 1, 0
    waiting[0] = ROOT
    while depth:
        depth, work = depth - 1, metered(work, 500)
        if waiting[depth] < 0:
            first, stop = faces_of(waiting[depth])
            for row in range(first, stop):
                point = _in_world(
                    inner, load(points_in(model["vertices"]), faces[row]["corners"][0])
                )
                if holds(outer, point):
                    return True, point
            continue
        node = nodes[waiting[depth]]
        lows, highs = all_corners(node["child_bounds"])
        centres, halves = centre_and_half(lows, highs)
        x, y, z = sub(absolute(sub(centres, middle)), halves)
        met = bits_of((x <= half[0]) & (y <= half[1]) & (z <= half[2]))
        for lane in range(WIDTH):
            if met >> lane & 1:
                part, (low, high) = node["parts"][lane], corners_at(node["child_bounds"], lane)
                waiting[depth] = part
                depth += part < 0 or _may_be_held(outer, inner, low, high)
    return False, inner.centre


@linked
def _may_be_held(outer: Body, inner: Body, low: Vec, high: Vec) -> bool:
    """Whether any of a node's box may be inside."""
    centre, half = centre_and_half(low, high)
    centre = _in_world(inner, add(centre, local_bounds(inner)[0]))
    box = Body(BOX, centre, inner.basis, half, 0.0, NO_MODEL, True)
    return advance(begin(outer, box, ZERO, new_stack()), 0.0, 1.0) or holds(outer, centre)
