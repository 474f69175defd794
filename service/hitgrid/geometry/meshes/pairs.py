"""Whether a mesh touches another body."""

from hitgrid.geometry.bodies import MESH, NO_MODEL, ROUND_SPHERE, TRIANGLE, Body
from hitgrid.geometry.convex.gjk import intersects_convex
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.held_points import point_held
from hitgrid.geometry.vectors import (
    ZERO,
    add,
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
def _ball_clear_of_plane(triangle: Body, ball: Body, reach: float) -> bool:
    centre = Body(TRIANGLE, ball.centre, (ZERO, ZERO, ZERO), ZERO, 0.0, NO_MODEL, False)
    return _clear_of_plane(triangle, centre, reach + ball.radius)


@inline
def plainly_apart(a: Body, b: Body, reach: float) -> bool:
    """A quick no for most pairs of triangles, or of a triangle and a ball."""
    if a.form == TRIANGLE and b.form == TRIANGLE:
        return _clear_of_plane(a, b, reach) or _clear_of_plane(b, a, reach)
    if a.form == TRIANGLE and b.form == ROUND_SPHERE:
        return _ball_clear_of_plane(a, b, reach)
    return a.form == ROUND_SPHERE and b.form == TRIANGLE and _ball_clear_of_plane(b, a, reach)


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
