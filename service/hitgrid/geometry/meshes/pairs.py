"""Whether a mesh touches another body, and how far it is from one."""

import math

from hitgrid.geometry.bodies import MESH, TRIANGLE, Body
from hitgrid.geometry.convex.contacts import Contact
from hitgrid.geometry.convex.gjk import intersects_convex, measure
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.held_points import point_held
from hitgrid.geometry.vectors import (
    ZERO,
    add,
    along,
    apply_transposed,
    cross,
    dot,
    greater,
    largest,
    length,
    smallest,
    splat,
    sub,
)
from hitgrid.jit import inline, linked


@inline
def _clear_of_plane(a: Body, b: Body, reach: float) -> bool:
    """Whether triangle `b` is wholly to one side of triangle `a`."""
    normal = cross(a.basis[1], a.basis[2])
    own = apply_transposed(a.basis, normal)  # all zero, but for the rounding of a sliver's normal
    heights = add(apply_transposed(b.basis, normal), splat(dot(sub(b.centre, a.centre), normal)))
    gap = greater(smallest(heights) - largest(own), smallest(own) - largest(heights))
    return gap > reach * length(normal)


@inline
def plainly_apart(a: Body, b: Body, reach: float) -> bool:
    """A quick no for most pairs of triangles."""
    if a.form != TRIANGLE or b.form != TRIANGLE:
        return False
    return _clear_of_plane(a, b, reach) or _clear_of_plane(b, a, reach)


@inline
def one_holds_other(a: Body, b: Body) -> bool:
    """Whether a part of either is inside the other. It matters only if no surfaces cross."""
    return (a.form == MESH and point_held(a, b)[0]) or (b.form == MESH and point_held(b, a)[0])


@linked
def intersects_mesh_shape(a: Body, b: Body, margin: float, slack: float) -> bool:
    """Whether two bodies, at least one of them a mesh, are at most `margin` apart."""
    descent = begin(a, b, ZERO, new_stack())
    while advance(descent, margin + slack, 1.0):
        first, second = pieces(descent)
        if not plainly_apart(first, second, margin + slack) and intersects_convex(
            first, second, margin, slack
        ):
            return True
    return one_holds_other(a, b)


@linked
def closest_approach(a: Body, b: Body, reach: float, slack: float) -> Contact:
    """Where two surfaces come closest. The depth is minus infinity if that is out of reach.

    It stops at the first two pieces whose cores touch.
    """
    best = Contact(ZERO, ZERO, -math.inf)
    descent = begin(a, b, ZERO, new_stack())
    while advance(descent, reach + slack, 1.0):
        first, second = pieces(descent)
        gap = measure(first, second, reach + slack, slack / 4)
        distance = greater(gap.least, 0.0) - first.radius - second.radius
        if distance <= reach + slack and -distance > best.depth:
            middle = along(gap.point, gap.normal, first.radius + distance / 2)
            best, reach = Contact(middle, gap.normal, -distance), distance
            if gap.least <= slack:
                break
    return best
