"""Walks down a mesh's tree to the faces that may be drawn near the mouse.

The walk is an iterator, so its caller can shorten the reach as it learns more.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.geometry.bodies import Body, model_at
from hitgrid.geometry.convex.halfspaces import Planes
from hitgrid.geometry.features.sharpness import NO_TABLE, distortion_of, sharpness_under
from hitgrid.geometry.meshes.bvh8 import (
    MOST_WAITING,
    ROOT,
    all_corners,
    faces_of,
    nearest_last,
    nodes_in,
)
from hitgrid.geometry.screen.cones import (
    Cone,
    box_around,
    in_frame,
    may_reach,
    remoteness,
    slack_for,
)
from hitgrid.geometry.vectors import centre_and_half
from hitgrid.jit import (
    WIDTH,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lanes_at,
    linked,
    metered,
    put_lanes,
    scratch,
    spend,
    unsigned,
)

_TOP = MOST_WAITING + WIDTH  # the last element of a stack holds its depth
new_face_stack = scratch(np.int64, _TOP + 1)
_new_order = scratch(np.float64, WIDTH)


class FaceWalk(NamedTuple):
    cone: Cone  # in the mesh's own coordinates, about its bounds' centre
    model: int
    stack: Integers  # parts that are still to be looked at
    table: int  # of sharpness, or `NO_TABLE`
    least: float  # with a table, parts that have no side this sharp are passed over


@inline
def faces_near(cone: Cone, mesh: Body, stack: Integers, planes: Planes) -> FaceWalk:
    """Start a walk, given a `new_face_stack` and `new_planes`."""
    stack[0], stack[_TOP], (centre, half) = ROOT, 1, box_around(mesh)
    local = in_frame(cone, centre, mesh.basis, slack_for(centre, half), planes)
    return FaceWalk(local, mesh.model, stack, NO_TABLE, 0.0)


@inline
def sharp_faces_near(
    cone: Cone, mesh: Body, crease: float, stack: Integers, planes: Planes
) -> FaceWalk:
    """Like `faces_near`, but it may skip faces with no side that is sharper than `crease`."""
    local, table = faces_near(cone, mesh, stack, planes).cone, model_at(mesh.model)["sharpness"]
    least = crease / distortion_of(mesh.basis) if table != NO_TABLE else 0.0
    return FaceWalk(local, mesh.model, stack, table, least)


@linked
def next_faces(walk: FaceWalk, reach: float) -> tuple[int, int]:
    """The start and the stop of a run of faces that may be within reach. At the end, both are 0."""
    cone, stack, order = walk.cone, walk.stack, _new_order()
    nodes, depth, work = nodes_in(model_at(walk.model)["nodes"]), stack[_TOP], 0
    while depth:
        depth, work = depth - 1, metered(work, 60)
        if stack[depth] < 0:
            stack[_TOP] = depth
            spend(work + 500)
            return faces_of(stack[depth])
        node = nodes[unsigned(stack[depth])]
        low, high = all_corners(node["child_bounds"])
        centres, halves = centre_and_half(low, high)
        near = may_reach(cone, centres, halves, reach)
        if walk.table != NO_TABLE:
            near = near & (walk.least < sharpness_under(walk.table, stack[depth]))
        count = count_bits(bits_of(near))
        put_lanes(stack, depth, flagged_first(near, lanes_at(node["parts"], 0)))
        if count > 1:
            put_lanes(order, 0, flagged_first(near, remoteness(cone, centres)))
            nearest_last(stack[depth:], order, 0, count)
        depth += count
    stack[_TOP] = 0
    return 0, 0
