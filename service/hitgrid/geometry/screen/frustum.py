"""Which objects reach into an area of the window, or lie wholly within it.

Only what section planes keep of an object counts. Every question comes down to whether the object
has a point beyond some planes. A rectangle is four planes, beside the near and the far one.

A lasso need not be convex, but each of its edges is drawn by a convex wall. A convex piece that
meets no wall is wholly inside the lasso or wholly outside, and one point of it tells which.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Flags, Slots
from hitgrid.geometry.bodies import MESH, Bodies, Body, body_at, centre_from, offset_at
from hitgrid.geometry.convex.halfspaces import (
    NOWHERE,
    Planes,
    put_plane,
    shortest_beyond,
    shortfall,
)
from hitgrid.geometry.convex.regions import point_beyond
from hitgrid.geometry.meshes.containment import holds, is_solid, middle_of
from hitgrid.geometry.meshes.pieces import piece_at
from hitgrid.geometry.screen.areas import (
    Edges,
    Extent,
    Lasso,
    distance_to_edges,
    drawn_extent,
    edges_between,
    encircles,
    line_form,
    may_cross,
)
from hitgrid.geometry.screen.cones import MOST_PLANES, Cone, Form, box_around, cone_from, projected
from hitgrid.geometry.screen.faces import faces_near, new_face_stack, next_faces
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    absolute,
    add,
    dot,
    greater,
    largest,
    length,
    lesser,
    load,
    max_abs,
    neg,
    splat,
    times,
)
from hitgrid.jit import inline, kernel, linked, metered, routine, scratch

_WALL_PLANES = 4
_new_planes = scratch(np.float64, MOST_PLANES + _WALL_PLANES, 4)
_ANYWHERE, _INSIDE, _OUTSIDE = range(3)  # where a point that is sought must be drawn
_ON_THE_LINE = 1e-7  # pixels
_CLEARLY = 3  # slacks


class _Subject(NamedTuple):
    """One object, and the area that it is judged by."""

    body: Body
    slack: float
    cone: Cone
    edges: Edges  # all that are level with it, if any is near it


class _Disc(NamedTuple):
    """It has no edge in it, so it answers for every point that is drawn there."""

    x: float
    y: float
    radius: float
    is_inside: bool


@kernel
def judge(
    cone_rows: Planes,
    size: tuple[float, float],
    lasso: Lasso,
    encloses: bool,
    bodies: Bodies,
    slots: Slots,
    out_selected: Flags,
) -> None:
    """The cone's planes bound a rectangle of this size, which holds the lasso, if there is one."""
    cone, planes, work = cone_from(cone_rows), _new_planes(), 0
    for at, slot in enumerate(slots):
        work, out_selected[at] = metered(work, 100), False
        centre, half = centre_from(bodies, slot, cone.origin), load(bodies.extent, slot)
        place = max_abs(centre) + largest(half) + max_abs(offset_at(bodies, slot))
        slack = 1e-10 * largest(half) + EPSILON * (16 * place + 2 * max_abs(cone.origin))
        cuts, count = _planes_through(cone, centre, half, slack, planes)
        if count < 0:
            continue
        extent, edges, is_near_edge = (0.0, 0.0, size[0], size[1]), lasso.edges, False
        if len(edges):
            extent = _within(drawn_extent(cone, centre, add(half, splat(slack))), size)
            first, stop = edges_between(lasso, extent[1], extent[3])
            edges = edges[first:stop]
            work = metered(work, 3 * len(edges))
            for row in range(len(edges)):
                is_near_edge |= may_cross(edges, row, extent)
            if not (is_near_edge or encircles(edges, extent[0], extent[1])):
                continue
        if not (count or is_near_edge):
            out_selected[at] = True
            continue
        body = body_at(bodies, slot, cone.origin)
        subject = _Subject(body, slack, cone, edges if is_near_edge else edges[:0])
        if encloses:
            out_selected[at] = _is_enclosed(subject, extent, planes, cuts, count)
        else:
            out_selected[at] = _is_touched(subject, extent, planes, count)


@inline
def _within(extent: Extent, size: tuple[float, float]) -> Extent:
    left, top, right, bottom = extent
    return greater(left, 0.0), greater(top, 0.0), lesser(right, size[0]), lesser(bottom, size[1])


@inline
def _planes_through(
    cone: Cone, centre: Vec, half: Vec, slack: float, out_planes: Planes
) -> tuple[int, int]:
    """List those that cross a box, loosened, with the cuts first.

    Returns how many are cuts, and how many there are; or -1 if one leaves nothing of the box.
    """
    cuts = count = 0
    for row in range(len(cone.planes) - 1, -1, -1):
        normal, lack = load(cone.planes, row), shortfall(cone.planes, row, centre) - slack
        reach = dot(absolute(normal), half)
        if not lack <= reach:
            return 0, -1
        if lack > -reach:
            put_plane(out_planes, count, normal, cone.planes[row, 3] - slack)
            cuts, count = cuts + (row >= cone.first_cut), count + 1
    return cuts, count


@inline
def _is_touched(subject: _Subject, extent: Extent, planes: Planes, count: int) -> bool:
    for row in range(len(subject.edges)):
        if may_cross(subject.edges, row, extent) and _meets_wall(subject, planes, count, row, 0.0):
            return True
    return _has_point(subject, planes[:count], _INSIDE if len(subject.edges) else _ANYWHERE)


@inline
def _is_enclosed(subject: _Subject, extent: Extent, planes: Planes, cuts: int, count: int) -> bool:
    """It may touch the border. It overwrites the planes after the cuts."""
    margin = _CLEARLY * subject.slack
    for row in range(cuts, count):
        put_plane(planes, cuts, neg(load(planes, row)), margin - planes[row, 3])
        if _has_point(subject, planes[: cuts + 1], _ANYWHERE):
            return False
    for row in range(len(subject.edges)):
        if (
            may_cross(subject.edges, row, extent)
            and _meets_wall(subject, planes, cuts, row, margin)
            and _meets_wall(subject, planes, cuts, row, -margin)
        ):
            return False
    if len(subject.edges) and _has_point(subject, planes[:cuts], _OUTSIDE):
        return False
    return not cuts or _has_point(subject, planes[:cuts], _ANYWHERE)


@inline
def _put_form(out_planes: Planes, row: int, form: Form, margin: float) -> None:
    scale = 1 / length(form[0])
    put_plane(out_planes, row, times(form[0], scale), margin - form[1] * scale)


@routine
def _meets_wall(subject: _Subject, planes: Planes, count: int, edge: int, shift: float) -> bool:
    """Beyond the first planes. A wall that is shifted aside is as much shorter at each end."""
    _, slack, cone, edges = subject
    x0, y0, x1, y1 = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
    span = math.hypot(x1 - x0, y1 - y0)
    u, v = ((x1 - x0) / span, (y1 - y0) / span) if span else (1.0, 0.0)
    _put_form(planes, count, line_form(cone, -v, u, u * y0 - v * x0), shift - slack)
    _put_form(planes, count + 1, line_form(cone, v, -u, v * x0 - u * y0), -shift - slack)
    _put_form(planes, count + 2, line_form(cone, u, v, u * x0 + v * y0), abs(shift) - slack)
    _put_form(planes, count + 3, line_form(cone, -u, -v, -u * x1 - v * y1), abs(shift) - slack)
    return _has_point(subject, planes[: count + _WALL_PLANES], _ANYWHERE)


@inline
def _is_drawn(subject: _Subject, point: Vec, side: int, known: _Disc) -> tuple[bool, _Disc]:
    """Whether a point was found, and is drawn on a side of the lasso."""
    if point == NOWHERE or side == _ANYWHERE:
        return point != NOWHERE, known
    x, y, w = projected(subject.cone, point)
    x, y = x / w, y / w
    if not (x - known.x) ** 2 + (y - known.y) ** 2 < known.radius**2:
        radius = distance_to_edges(subject.edges, x, y) - _ON_THE_LINE
        known = _Disc(x, y, greater(radius, 0.0), radius <= 0 or encircles(subject.edges, x, y))
    return known.is_inside == (side == _INSIDE), known


@linked
def _has_point(subject: _Subject, planes: Planes, side: int) -> bool:
    """Beyond the planes. Of each convex piece, and of a solid mesh's inside, one point is tried."""
    body, slack, known = subject.body, subject.slack, _Disc(0.0, 0.0, 0.0, False)
    if body.form != MESH:
        return _is_drawn(subject, point_beyond(body, middle_of(body), planes, slack), side, known)[
            0
        ]
    blind = Cone(ZERO, ZERO, (ZERO, 0.0), (ZERO, 0.0), (ZERO, 1.0), planes, 0)  # only planes prune
    walk = faces_near(blind, body, new_face_stack(), _new_planes())
    first, stop = next_faces(walk, 0.0)
    while stop:
        for row in range(first, stop):
            piece = piece_at(body, row)
            point = point_beyond(piece, middle_of(piece), planes, slack)
            is_found, known = _is_drawn(subject, point, side, known)
            if is_found:
                return True
        first, stop = next_faces(walk, 0.0)
    if not is_solid(body):
        return False
    centre, about = box_around(body)[0], _new_planes()[: len(planes)]
    for row in range(len(planes)):
        put_plane(about, row, load(planes, row), shortfall(planes, row, centre))
    point = add(centre, shortest_beyond(about, slack / 4))
    return point != NOWHERE and holds(body, point) and _is_drawn(subject, point, side, known)[0]
