"""A push that frees a body from a mesh, where the shortest is too dear to find.

The body is taken ever farther out in a few directions until it is free. From there it slides back
towards its place along whatever it meets. So the push does free it, and leaves it just touching.
"""

import math

import numpy as np

from hitgrid.geometry.bodies import Body, moved
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth
from hitgrid.geometry.convex.halfspaces import put_plane, shortest_beyond, shortfall
from hitgrid.geometry.convex.obstacles import overlap_along
from hitgrid.geometry.meshes.manifolds import Manifold, Row, add_row
from hitgrid.geometry.meshes.meetings import first_meeting
from hitgrid.geometry.meshes.pairs import intersects_mesh_shape
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    along,
    cross,
    dot,
    greater,
    length,
    lesser,
    load,
    neg,
    store,
    sub,
    times,
    unit,
)
from hitgrid.jit import linked, scratch

_ROUNDS, _MOST_PLANES = 4, 8
_new_planes = scratch(np.float64, _MOST_PLANES, 4)
_new_points = scratch(np.float64, _MOST_PLANES, 3)


@linked
def way_out(
    a: Body, b: Body, hints: tuple[Vec, Vec], least: float, skin: float, slack: float
) -> Vec:
    """A push of at least that length which leaves a gap: along a hint, or an axis of either."""
    reach = greater(least, 1e-4 * lesser(girth(a), girth(b))) + 2 * skin
    axes, best, shortest = hints + a.basis + b.basis, ZERO, math.inf
    repeats = 0  # a bit for each axis that lies along an earlier one
    for row in range(len(axes)):
        for earlier in range(row):
            repeats |= (cross(unit(axes[row]), unit(axes[earlier])) == ZERO) << row
    while shortest == math.inf and reach < math.inf:
        for row in range(2 * len(axes)):
            push = times(unit(axes[row // 2]), -reach if row % 2 else reach)
            if not (
                repeats >> row // 2 & 1 or intersects_mesh_shape(a, moved(b, push), skin / 2, slack)
            ):
                back = first_meeting(a, moved(b, push), neg(push), skin / 2, slack)[0]
                needed = reach * (1 - lesser(back, 1.0))
                if needed < shortest - skin:
                    best, shortest = push, needed
        reach *= 2
    return best


@linked
def slide_back(
    a: Body, b: Body, free: Vec, skin: float, slack: float, out_surfaces: Manifold
) -> tuple[Vec, Vec, int]:
    """From a push that leaves a quarter of `skin`, to one nearby that leaves the two touching.

    Also gives the normal of a plane that it ends on, and lists those that the body meets unpushed.
    The slide keeps a gap, which makes every normal well defined and rounds off the seams.
    """
    planes, points, fine = _new_planes(), _new_points(), slack / 64
    best, normal, rows = free, unit(free), 0
    for turn in range(_ROUNDS):
        goal, count, is_clear, before = ZERO, 0, False, length(best)
        while count < _MOST_PLANES and length(goal) <= length(free) + 16 * skin:
            travel = sub(goal, free)
            time, first, second = first_meeting(a, moved(b, free), travel, skin / 8, fine)
            is_clear = time > 1
            if is_clear:
                break
            reached = along(free, travel, time)
            point, away, _ = convex_contact(first, second, math.inf, fine)
            needed = overlap_along(first, second, away) + dot(away, reached)
            put_plane(planes, count, away, needed + skin)
            store(points, count, along(point, reached, -0.5))
            if length(reached) < length(best) - skin:
                best, normal = reached, away
            count += 1
            goal = shortest_beyond(planes[:count], fine)
        if not (is_clear and count):
            break
        for row in range(count):
            planes[row, 3] -= skin
        best, normal = shortest_beyond(planes[:count], fine), load(planes, count - 1)
        free, rows = goal, 0
        for row in range(count):
            surface = Contact(load(points, row), load(planes, row), planes[row, 3])
            if shortfall(planes, row, best) >= -skin and surface.depth >= -skin:
                rows = add_row(out_surfaces, rows, Row(surface, False, math.nan))
        if turn and length(best) > 0.99 * before - skin:
            break
    return best, normal, rows
