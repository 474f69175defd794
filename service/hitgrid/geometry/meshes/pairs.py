"""Whether a mesh touches another body.

Convex hulls that are apart prove that bodies are, and most near misses end there. To a search, a
mesh is its hull. If the hulls overlap, the point that shows it is often in both solids too. Beside
a much larger mesh, whose hull says little, the smaller one's is tested against faces
(`carving.py`). What is left takes a descent through the trees.
"""

from hitgrid.geometry.bodies import (
    HULL,
    MESH,
    NO_MODEL,
    ROUND_SPHERE,
    TRIANGLE,
    Body,
    ball,
    model_at,
    obb,
    points_in,
)
from hitgrid.geometry.convex.contacts import girth
from hitgrid.geometry.convex.gjk import intersects_convex, new_corners, search
from hitgrid.geometry.meshes.carving import NO_FACE, new_fence, new_parts, next_face, start_carving
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.held_points import point_held
from hitgrid.geometry.meshes.pieces import has_round_pieces, piece_at
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    apply_transposed,
    centre_and_half,
    cross,
    dot,
    greater,
    largest,
    length,
    lesser,
    lower,
    smallest,
    splat,
    sub,
    upper,
)
from hitgrid.jit import inline, linked

_FEW_CORNERS = 512
FEW_BESIDE_A_CLOUD = 4096  # whose points within a body's box are each dear to a descent
_DWARFING = 4  # a ratio of sizes
_MOST_FALSE_ALARMS = 8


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


@inline
def has_at_most(body: Body, corners: int) -> bool:
    """Whether it is no mesh, or one with at most so many corners."""
    return body.form != MESH or len(points_in(model_at(body.model)["corners"])) <= corners


@inline
def has_quick_hull(body: Body) -> bool:
    """Whether it is no mesh, or one with so few corners that a search on its hull is quick."""
    return has_at_most(body, _FEW_CORNERS)


@linked
def intersects_mesh_shape(a: Body, b: Body, margin: float, slack: float) -> bool:
    """Whether two bodies, at least one of them a mesh, are at most `margin` apart."""
    size_a, size_b = girth(a), girth(b)
    small, large = (a, b) if size_a < size_b else (b, a)
    is_dwarfed = _DWARFING * lesser(size_a, size_b) < greater(size_a, size_b)
    if large.form == MESH and (is_dwarfed or not has_quick_hull(large)):
        most = FEW_BESIDE_A_CLOUD if has_round_pieces(large) else _FEW_CORNERS
        if small.form in (HULL, MESH) and has_at_most(small, most):
            return _intersects_small(large, small, margin, slack)
    elif has_quick_hull(small):
        reach = margin + a.radius + b.radius + slack
        gap = search(a, b, reach, reach, slack / 4, new_corners(), new_corners())
        if gap.least > reach:
            return False
        if _has_point(a, gap.point, slack) and _has_point(b, gap.point, slack):
            return True
    return _intersects_by_descent(a, b, margin, slack)


@inline
def _has_point(body: Body, point: Vec, slack: float) -> bool:
    if body.form == MESH:
        return holds(body, point)
    return intersects_convex(body, ball(point, 0.0), 0.0, slack / 2)


@linked
def _intersects_small(mesh: Body, small: Body, margin: float, slack: float) -> bool:
    """Only the faces that touch the small body's hull are tested against the body itself."""
    carving = start_carving(mesh, small, margin + slack, new_fence(), new_parts())
    for _ in range(_MOST_FALSE_ALARMS):
        face = next_face(carving, slack)
        if face == NO_FACE:
            return point_held(mesh, small)[0]
        if _meets_piece(small, piece_at(mesh, face), margin, slack):
            return True
    return _intersects_by_descent(mesh, small, margin, slack)  # its hull is a poor likeness


@inline
def _meets_piece(body: Body, piece: Body, margin: float, slack: float) -> bool:
    if body.form != MESH:
        return intersects_convex(body, piece, margin, slack)
    if piece.form == TRIANGLE:
        return _meets_triangle(body, piece, margin, slack)
    return _intersects_by_descent(body, piece, margin, slack)


@linked
def _meets_triangle(mesh: Body, triangle: Body, margin: float, slack: float) -> bool:
    """A triangle's basis is flat, so its upright box stands for it in the descent."""
    p, q, r = triangle.basis
    middle, half = centre_and_half(lower(lower(p, q), r), upper(upper(p, q), r))
    descent = begin(mesh, obb(add(triangle.centre, middle), half), ZERO, new_stack())
    while advance(descent, margin + slack, 1.0):
        if _pieces_meet(pieces(descent)[0], triangle, margin, slack):
            return True
    return holds(mesh, triangle.centre)


@inline
def _pieces_meet(a: Body, b: Body, margin: float, slack: float) -> bool:
    return not plainly_apart(a, b, margin + slack) and intersects_convex(a, b, margin, slack)


@linked
def _intersects_by_descent(a: Body, b: Body, margin: float, slack: float) -> bool:
    descent = begin(a, b, ZERO, new_stack())
    while advance(descent, margin + slack, 1.0):
        first, second = pieces(descent)
        if _pieces_meet(first, second, margin, slack):
            return True
    return one_holds_other(a, b)
