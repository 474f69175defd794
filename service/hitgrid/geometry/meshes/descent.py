"""Walks down a mesh's tree, and another's if there are two, to the pieces that come close.

A piece is a triangle, or a whole convex body. The walk is an iterator, so touching, distance,
contact and sweep are each a short loop over it, and each can narrow its reach as it learns more.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.geometry.bodies import (
    BALL,
    MESH,
    NO_MODEL,
    TRIANGLE,
    Body,
    local_bounds,
    model_at,
    points_in,
)
from hitgrid.geometry.meshes.tree import (
    LEAF_FACES,
    MAX_DEPTH,
    box_of,
    corners_of,
    faces_in,
    nodes_in,
)
from hitgrid.geometry.vectors import (
    ZERO,
    Array,
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    as_vec,
    compose,
    dot,
    greater,
    half_width,
    inverse,
    largest,
    length,
    lengths,
    lesser,
    lower,
    magnitude,
    rates,
    slab_interval,
    spread,
    square,
    sub,
    times,
    transpose,
    unit,
    upper,
)
from hitgrid.jit import inline, routine, scratch, wide

# A part is a node of a tree, or, inverted and so negative, a piece.
_WHOLE = -1
_TOP = 2 * (MAX_DEPTH + LEAF_FACES)  # the last row of a stack holds its depth
new_stack = scratch(np.int64, _TOP + 1, 2)


class Side(NamedTuple):
    """One body, and the other as seen from its own coordinates, about its bounds' centre."""

    body: Body
    origin: Vec  # that centre, in the world
    scales: Vec
    metre: Vec  # how far a world length of one can reach along each local axis
    other_basis: Basis
    other_origin: Vec
    other_rate: Vec


class Descent(NamedTuple):
    a: Side
    b: Side
    spare: float  # added to every reach: a ball's radius, and rounding
    moves: bool
    stack: Array  # pairs of parts that are still to be looked at


@inline
def _origin(body: Body) -> Vec:
    return add(body.centre, apply(body.basis, local_bounds(body)[0]))


@routine
def _side(body: Body, other: Body, travel: Vec) -> Side:
    to_local, origin = inverse(body.basis), _origin(body)
    return Side(
        body,
        origin,
        lengths(body.basis),
        lengths(transpose(to_local)),
        compose(to_local, other.basis),
        apply(to_local, sub(_origin(other), origin)),
        rates(apply(to_local, travel)),
    )


@inline
def begin(a: Body, b: Body, travel: Vec, stack: Array) -> Descent:
    """Start a walk in which `b` moves by `travel` as time goes to one."""
    stack[0, 0], stack[0, 1] = 0 if a.form == MESH else _WHOLE, 0 if b.form == MESH else _WHOLE
    stack[_TOP, 0] = 1
    first, second = _side(a, b, travel), _side(b, a, times(travel, -1.0))
    radii = (a.radius if a.form == BALL else 0.0) + (b.radius if b.form == BALL else 0.0)
    rounding = 1e-14 * (magnitude(first.origin) + magnitude(second.origin) + magnitude(travel))
    return Descent(first, second, radii + rounding, travel != ZERO, stack)


@inline
def _box(body: Body, part: int) -> tuple[Vec, Vec]:
    """The centre and the half extents of a part, about the body's origin."""
    if body.form != MESH:
        return ZERO, ZERO if body.form == BALL else local_bounds(body)[1]
    model = model_at(body.model)
    if part >= 0:
        low, high = box_of(nodes_in(model["nodes"])[part])
    else:
        p, q, r = corners_of(faces_in(model["faces"])[~part], points_in(model["vertices"]))
        centre = as_vec(model["centre"])
        low, high = sub(lower(lower(p, q), r), centre), sub(upper(upper(p, q), r), centre)
    return times(add(low, high), 0.5), times(sub(high, low), 0.5)


@inline
def _seen_from(side: Side, other_centre: Vec) -> Vec:
    return add(side.other_origin, apply(side.other_basis, other_centre))


@inline
def _when_close(
    side: Side, own: tuple[Vec, Vec], other: tuple[Vec, Vec], reach: float, moves: bool
) -> tuple[float, float]:
    """The times between which none of this side's three axes separates two boxes."""
    offset = sub(own[0], _seen_from(side, other[0]))
    room = along(add(own[1], spread(side.other_basis, other[1])), side.metre, reach)
    if moves:
        return slab_interval(sub(offset, room), add(offset, room), side.other_rate)
    return 0.0, -1.0 if largest(sub(absolute(offset), room)) > 0 else 1.0


@inline
def _gap_between(descent: Descent, a: tuple[Vec, Vec], b: tuple[Vec, Vec]) -> float:
    """Along the line between two boxes: what prunes a search that reaches far."""
    basis_a, basis_b = descent.a.body.basis, descent.b.body.basis
    line = sub(
        add(descent.b.origin, apply(basis_b, b[0])), add(descent.a.origin, apply(basis_a, a[0]))
    )
    axis = unit(line)
    return length(line) - half_width(basis_a, a[1], axis) - half_width(basis_b, b[1], axis)


@inline
def _split(side: Side, column: int, toward: Vec, stack: Array, depth: int) -> int:
    """Swap the pair at `depth` for those of one part's children, the nearest on top."""
    nodes = nodes_in(model_at(side.body.model)["nodes"])
    node, other = nodes[stack[depth, column]], stack[depth, 1 - column]
    first, count = wide(node["first"]), wide(node["count"])
    if count:
        for face in range(count):
            stack[depth + face, column], stack[depth + face, 1 - column] = ~(first + face), other
        return depth + count
    (a, b), (c, d), target = box_of(nodes[first]), box_of(nodes[first + 1]), times(toward, 2.0)
    swap = square(sub(add(a, b), target)) < square(sub(add(c, d), target))
    stack[depth, column], stack[depth + 1, column] = first + swap, first + 1 - swap
    stack[depth + 1, 1 - column] = other
    return depth + 2


@routine
def advance(descent: Descent, reach: float, until: float) -> bool:
    """Go on to two pieces that may come within `reach` by time `until`, if there are any."""
    a, b, spare, moves, stack = descent
    depth, reach = stack[_TOP, 0], reach + spare
    while depth:
        depth -= 1
        part_a, part_b = stack[depth, 0], stack[depth, 1]
        box_a, box_b = _box(a.body, part_a), _box(b.body, part_b)
        enter, leave = _when_close(a, box_a, box_b, reach, moves)
        if enter > leave:
            continue
        also_enter, also_leave = _when_close(b, box_b, box_a, reach, moves)
        if greater(greater(enter, also_enter), 0.0) > lesser(lesser(leave, also_leave), until):
            continue
        size_a, size_b = dot(box_a[1], a.scales), dot(box_b[1], b.scales)
        if (
            not moves
            and 4 * reach > size_a + size_b
            and _gap_between(descent, box_a, box_b) > reach
        ):
            continue
        if part_a < 0 and part_b < 0:
            stack[_TOP, 0] = depth
            return True
        if part_b < 0 or (part_a >= 0 and size_a >= size_b):
            depth = _split(a, 0, _seen_from(a, box_b[0]), stack, depth)
        else:
            depth = _split(b, 1, _seen_from(b, box_a[0]), stack, depth)
    return False


@inline
def _piece(body: Body, part: int) -> Body:
    if body.form != MESH:
        return body
    model = model_at(body.model)
    p, q, r = corners_of(faces_in(model["faces"])[~part], points_in(model["vertices"]))
    edges = ZERO, apply(body.basis, sub(q, p)), apply(body.basis, sub(r, p))
    return Body(TRIANGLE, add(body.centre, apply(body.basis, p)), edges, ZERO, 0.0, NO_MODEL, False)


@inline
def pieces(descent: Descent) -> tuple[Body, Body]:
    """The two convex bodies that `advance` stopped at."""
    part_a, part_b = descent.stack[descent.stack[_TOP, 0]]
    return _piece(descent.a.body, part_a), _piece(descent.b.body, part_b)


@inline
def first_face(descent: Descent) -> int:
    """Where the first of the `pieces` is among its mesh's faces."""
    return ~wide(descent.stack[descent.stack[_TOP, 0], 0])


@inline
def second_face(descent: Descent) -> int:
    return ~wide(descent.stack[descent.stack[_TOP, 0], 1])
