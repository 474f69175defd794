"""Whether two surfaces with no inside pass through each other.

Wherever two triangles cross, each surface is followed to both sides, in straight lines from vertex
to vertex that do not meet the other surface again. It goes on if it comes to a point that is more
than the tolerance from the other surface, and that far to its own side of the crossed triangle.
So the answer does not depend on the size of the triangles.

One surface is first nudged, by far less than the tolerance, so that no crossing runs along an edge.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import model_at, moved
from hitgrid.geometry.clashes.exits import ASKEW, new_prism
from hitgrid.geometry.clashes.planes import Plane, above, flipped, plane_at, plane_of, put_prism
from hitgrid.geometry.clashes.surfaces import (
    EVERYWHERE,
    Placed,
    begin_walk,
    face_at,
    new_gaps,
    new_parts,
    next_face,
    no_planes,
    placed,
    triangle_of,
    vertex_of,
    way_to,
    way_to_surface,
)
from hitgrid.geometry.clashes.workspace import MOST_CELLS, VISITS, Workspace, take
from hitgrid.geometry.meshes.bvh import faces_in
from hitgrid.geometry.meshes.descent import advance, begin, first_face, new_stack, second_face
from hitgrid.geometry.meshes.rays import cast_at_mesh
from hitgrid.geometry.vectors import ZERO, Basis, Vec, along, apply, dot, length, sub, times
from hitgrid.jit import inline, linked, routine, spend, wide

_NUDGE = 1e-3  # of the tolerance
_SAMPLES = 4  # on each line
_NEAR, _AWAY, _THROUGH = range(3)  # within the tolerance; beyond it; and on the right side too


class Trail(NamedTuple):
    """One surface, as it is followed away from the other."""

    own: Placed
    other: Placed
    which: int  # 0 or 1, to tell the vertices of the two apart
    side: Plane  # of the crossed triangle, facing the way to go
    tolerance: float
    slack: float


@linked
def crossing_of(
    space: Workspace, a: Placed, b: Placed, tolerance: float, slack: float
) -> tuple[bool, Vec]:
    """Whether they do, and a point of both."""
    b = placed(moved(b.body, times(ASKEW, max(_NUDGE * tolerance, 16 * slack))), b.tally)
    descent, allowance = begin(a.body, b.body, ZERO, new_stack()), 4 * MOST_CELLS
    space.used[VISITS] = 0
    while advance(descent, 0.0, 1.0):
        faces = first_face(descent), second_face(descent)
        triangles = triangle_of(a, faces[0]), triangle_of(b, faces[1])
        crosses, point = _meeting(triangles[0], triangles[1])
        for turn in range(4):
            if crosses:
                own, side = turn // 2, plane_of(triangles[1 - turn // 2])
                side = flipped(side) if turn % 2 else side
                trail = Trail(b if own else a, a if own else b, own, side, tolerance, slack)
                crosses, allowance = _goes_on(space, trail, faces[own], point, allowance)
        if crosses:
            return True, point
    return False, ZERO


@routine
def _meeting(a: Basis, b: Basis) -> tuple[bool, Vec]:
    """Whether two triangles cross, and the middle of the line in which they do."""
    plane, start, end, ends = plane_of(b), ZERO, ZERO, 0
    for edge in range(3):
        p, q = a[edge], a[(edge + 1) % 3]
        if (above(plane, p) > 0) != (above(plane, q) > 0):
            share = above(plane, p) / (above(plane, p) - above(plane, q))
            start, end, ends = end, along(p, sub(q, p), share), ends + 1
    if not ends:
        return False, ZERO
    enter, leave = _span_over(b, start, sub(end, start))
    enter, leave = max(enter, 0.0), min(leave, 1.0)
    return enter < leave, along(start, sub(end, start), (enter + leave) / 2)


@linked
def _span_over(triangle: Basis, start: Vec, direction: Vec) -> tuple[float, float]:
    """When a line in a triangle's plane enters it, and leaves it."""
    prism, enter, leave = new_prism(), -math.inf, math.inf
    put_prism(prism, triangle, 0.0)
    for edge in range(3):
        side = plane_at(prism, edge)
        rate, height = dot(side.normal, direction), above(side, start)
        if rate > 0:
            leave = min(leave, -height / rate)
        elif rate < 0:
            enter = max(enter, -height / rate)
        elif height >= 0:
            leave = -math.inf
    return enter, leave


@linked
def _goes_on(
    space: Workspace, trail: Trail, face: int, crossing: Vec, allowance: int
) -> tuple[bool, int]:
    """From a point of one of its faces. Also returns how many more vertices may be left from."""
    triangle, first = triangle_of(trail.own, face), space.used[VISITS]
    normal = plane_of(triangle).normal
    uphill = along(trail.side.normal, normal, -dot(trail.side.normal, normal))
    end, found = along(crossing, uphill, _span_over(triangle, crossing, uphill)[1]), _NEAR
    if trail.slack < above(trail.side, end) < math.inf:
        start = along(crossing, sub(end, crossing), trail.slack / above(trail.side, end))
        found = max(_follow(trail, start, end)[0], _spread(space, trail, face, start))
    at = first
    while found != _THROUGH and at < space.used[VISITS] and allowance:
        point, reach = vertex_of(trail.own, space.visited[at] // 2), _NUDGE * trail.tolerance / 16
        walk = begin_walk(trail.own, point, EVERYWHERE, new_parts(), new_gaps())
        while found != _THROUGH and next_face(trail.own, walk, no_planes(), reach):
            if length(way_to(triangle_of(trail.own, face_at(walk)), point)) <= reach:
                found = max(found, _spread(space, trail, face_at(walk), point))
        at, allowance = at + 1, allowance - 1
    if found != _NEAR:  # a patch that stays near is of no use to any crossing, and stays visited
        space.used[VISITS] = first
    return found == _THROUGH, allowance


@linked
def _spread(space: Workspace, trail: Trail, face: int, start: Vec) -> int:
    """Go from a point of a face to those of its vertices that are new, and queue those reached."""
    found = _NEAR
    for vertex in faces_in(model_at(trail.own.body.model)["faces"])[face]["corners"]:
        key = 2 * wide(vertex) + trail.which
        if not _is_visited(space, key):
            on_the_way, arrives = _follow(trail, start, vertex_of(trail.own, vertex))
            found = max(found, on_the_way)
            if arrives:
                space.rows[key] = take(space, VISITS, 1)
                space.visited[space.rows[key]] = key
    return found


@inline
def _is_visited(space: Workspace, key: int) -> bool:
    return bool(0 <= space.rows[key] < space.used[VISITS] and space.visited[space.rows[key]] == key)


@linked
def _follow(trail: Trail, start: Vec, end: Vec) -> tuple[int, bool]:
    """How far a line gets from the other surface before it meets it, and whether it never does."""
    spend(2000)
    other, line, found = trail.other, sub(end, start), _NEAR
    if line == ZERO:
        return found, True
    local = apply(other.to_local, sub(start, other.body.centre))
    time, _, hit = cast_at_mesh(
        other.body.model, local, apply(other.to_local, line), 1.0, 0.0, True
    )
    for sample in range(_SAMPLES, 0, -1):
        point = along(start, line, (1.0 if hit < 0 else time) * sample / _SAMPLES)
        if length(way_to_surface(other, point)) > trail.tolerance:
            if above(trail.side, point) > trail.tolerance:
                return _THROUGH, hit < 0
            found = _AWAY
    return found, hit < 0
