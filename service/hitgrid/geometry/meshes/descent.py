"""Walks down a mesh's tree, and another's if there are two, to the pieces that come close.

A piece is a face of a mesh, or a whole convex body. The walk is an iterator, so touching, distance,
contact and sweep are each a short loop over it, and each can narrow its reach as it learns more.
"""

from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Array, Rows
from hitgrid.geometry.bodies import (
    MESH,
    ROUND_SPHERE,
    Body,
    local_bounds,
    model_at,
)
from hitgrid.geometry.meshes.bvh8 import (
    CROWN,
    MOST_WAITING,
    all_corners,
    corners_at,
    faces_of,
    nearest_last,
    nodes_in,
)
from hitgrid.geometry.meshes.pieces import face_bounds, piece_at
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    centre_and_half,
    compose,
    dot,
    greater,
    half_width,
    inverse,
    largest,
    length,
    lengths,
    lesser,
    max_abs,
    rates,
    slab_interval,
    spread,
    square,
    sub,
    times,
    transpose,
    unit,
)
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lane_numbers,
    linked,
    metered,
    put_lanes,
    scratch,
    spend,
    unsigned,
    wide,
)

# A part is a child of a node, as `WIDTH * row + lane`, or, inverted and so negative, a piece.
_WHOLE, _WHOLE_MESH = -1, WIDTH * CROWN
_TOP = 2 * MOST_WAITING  # the last column of a stack holds its depth
_PIECE_WORK = 1000  # about what the caller does with two pieces
new_stack = scratch(np.int64, 2, _TOP + 1)
_new_distances = scratch(np.float64, WIDTH)
_Box = tuple[Vec, Vec]  # a centre, about the body's origin, and half extents
Stack = Annotated[Array, Rows(np.int64, (_TOP + 1,))]


class Side(NamedTuple):
    """One body, and the other as seen from its own coordinates, about its bounds' centre."""

    body: Body
    origin: Vec  # that centre, in the world
    scales: Vec
    metre: Vec  # how far a world length of one can reach along each local axis
    other_basis: Basis
    other_origin: Vec
    other_travel: Vec
    other_rate: Vec


class Descent(NamedTuple):
    a: Side
    b: Side
    spare: float  # added to every reach: a ball's radius, and rounding
    moves: bool
    stack: Stack  # pairs of parts that are still to be looked at


@inline
def _origin(body: Body) -> Vec:
    return add(body.centre, apply(body.basis, local_bounds(body)[0]))


@linked
def _side(body: Body, other: Body, travel: Vec) -> Side:
    to_local, origin = inverse(body.basis), _origin(body)
    return Side(
        body,
        origin,
        lengths(body.basis),
        lengths(transpose(to_local)),
        compose(to_local, other.basis),
        apply(to_local, sub(_origin(other), origin)),
        apply(to_local, travel),
        rates(apply(to_local, travel)),
    )


@inline
def begin(a: Body, b: Body, travel: Vec, stack: Array) -> Descent:
    """Start a walk in which `b` moves by `travel` as time goes to one."""
    stack[0, 0] = _WHOLE_MESH if a.form == MESH else _WHOLE
    stack[1, 0] = _WHOLE_MESH if b.form == MESH else _WHOLE
    stack[0, _TOP] = 1
    first, second = _side(a, b, travel), _side(b, a, times(travel, -1.0))
    radii = (a.radius if a.form == ROUND_SPHERE else 0.0) + (
        b.radius if b.form == ROUND_SPHERE else 0.0
    )
    rounding = 1e-14 * (max_abs(first.origin) + max_abs(second.origin) + max_abs(travel))
    return Descent(first, second, radii + rounding, travel != ZERO, stack)


@inline
def _box(body: Body, part: int) -> _Box:
    if body.form != MESH:
        return ZERO, ZERO if body.form == ROUND_SPHERE else local_bounds(body)[1]
    model = model_at(body.model)
    if part >= 0:
        child_bounds = nodes_in(model["nodes"])[unsigned(part // WIDTH)]["child_bounds"]
        low, high = corners_at(child_bounds, part % WIDTH)
    else:
        low, high = face_bounds(body.model, ~part)
    return centre_and_half(low, high)


@inline
def _offset_and_room(side: Side, own: _Box, other: _Box, reach: float) -> tuple[Vec, Vec]:
    """Along this side's axes: how far apart two centres are, and may be. A box may be lanes."""
    offset = sub(own[0], add(side.other_origin, apply(side.other_basis, other[0])))
    return offset, along(add(own[1], spread(side.other_basis, other[1])), side.metre, reach)


@inline
def _when_close(
    side: Side, own: _Box, other: _Box, reach: float, moves: bool
) -> tuple[float, float]:
    """The times between which none of this side's three axes separates two boxes."""
    offset, room = _offset_and_room(side, own, other, reach)
    if moves:
        return slab_interval(sub(offset, room), add(offset, room), side.other_rate)
    return 0.0, -1.0 if largest(sub(absolute(offset), room)) > 0 else 1.0


@inline
def _may_come_close(side: Side, own: _Box, other: _Box, reach: float, until: float) -> Lanes:
    """Flags for eight pairs of boxes. Without motion, it is as sharp as `_when_close`."""
    offset, room = _offset_and_room(side, own, other, reach)
    half_way = times(side.other_travel, until / 2)
    (x, y, z), room = sub(offset, half_way), add(room, absolute(half_way))
    return (abs(x) <= room[0]) & (abs(y) <= room[1]) & (abs(z) <= room[2])


@inline
def _comes_close(descent: Descent, a: _Box, b: _Box, reach: float, until: float) -> bool:
    enter, leave = _when_close(descent.a, a, b, reach, descent.moves)
    if enter > leave:
        return False
    also_enter, also_leave = _when_close(descent.b, b, a, reach, descent.moves)
    return greater(greater(enter, also_enter), 0.0) <= lesser(lesser(leave, also_leave), until)


@inline
def _gap_between(descent: Descent, a: _Box, b: _Box) -> float:
    """Along the line between two boxes: what prunes a search that reaches far."""
    basis_a, basis_b = descent.a.body.basis, descent.b.body.basis
    line = sub(
        add(descent.b.origin, apply(basis_b, b[0])), add(descent.a.origin, apply(basis_a, a[0]))
    )
    axis = unit(line)
    return length(line) - half_width(basis_a, a[1], axis) - half_width(basis_b, b[1], axis)


@inline
def _split(
    side: Side, far_side: Side, other: _Box, parts: Array, others: Array, reach: float, until: float
) -> tuple[int, bool]:
    """Swap the first of `parts` for its children that may come close, the nearest last.

    Returns how many there are, and whether their boxes have been tested.
    """
    nodes = nodes_in(model_at(side.body.model)["nodes"])
    below = wide(nodes[unsigned(parts[0] // WIDTH)]["parts"][unsigned(parts[0] % WIDTH)])
    put_lanes(others, 0, lane_numbers() * 0 + others[0])
    if below < 0:
        first, stop = faces_of(below)
        put_lanes(parts, 0, ~first - lane_numbers())
        return stop - first, False
    low, high = all_corners(nodes[unsigned(below)]["child_bounds"])
    boxes, distances = centre_and_half(low, high), _new_distances()
    close = _may_come_close(side, boxes, other, reach, until)
    close = close & _may_come_close(far_side, other, boxes, reach, until)
    put_lanes(parts, 0, flagged_first(close, lane_numbers() + WIDTH * below))
    count = count_bits(bits_of(close))
    if count > 1:
        offsets = _offset_and_room(side, boxes, other, reach)[0]
        put_lanes(distances, 0, flagged_first(close, square(offsets)))
        nearest_last(parts, distances, 0, count)
    return count, True


@linked
def advance(descent: Descent, reach: float, until: float) -> bool:
    """Go on to two pieces that may come within `reach` by time `until`, if there are any."""
    a, b, spare, moves, stack = descent
    depth, reach = stack[0, _TOP], reach + spare
    untested = depth  # the pairs below may have been tested with a longer reach
    work = 0
    while depth:
        depth, work = depth - 1, metered(work, 60)
        parts_a, parts_b = stack[0][depth:], stack[1][depth:]
        part_a, part_b = parts_a[0], parts_b[0]
        box_a, box_b = _box(a.body, part_a), _box(b.body, part_b)
        if (moves or depth < untested) and not _comes_close(descent, box_a, box_b, reach, until):
            continue
        size_a, size_b = dot(box_a[1], a.scales), dot(box_b[1], b.scales)
        is_wide = not moves and 4 * reach > size_a + size_b
        if is_wide and _gap_between(descent, box_a, box_b) > reach:
            continue
        if part_a < 0 and part_b < 0:
            stack[0, _TOP] = depth
            spend(work + _PIECE_WORK)
            return True
        if part_b < 0 or (part_a >= 0 and size_a >= size_b):
            count, tested = _split(a, b, box_b, parts_a, parts_b, reach, until)
        else:
            count, tested = _split(b, a, box_a, parts_b, parts_a, reach, until)
        untested = min(untested, depth) if tested else depth + count
        depth += count
    return False


@inline
def _piece(body: Body, part: int) -> Body:
    return piece_at(body, ~part) if body.form == MESH else body


@inline
def _stopped_at(descent: Descent, side: int) -> int:
    return wide(descent.stack[side, descent.stack[0, _TOP]])


@inline
def pieces(descent: Descent) -> tuple[Body, Body]:
    """The two convex bodies that `advance` stopped at."""
    return pieces_of(descent.a.body, descent.b.body, descent)


@inline
def pieces_of(a: Body, b: Body, descent: Descent) -> tuple[Body, Body]:
    """The same two, of its bodies in other poses."""
    return _piece(a, _stopped_at(descent, 0)), _piece(b, _stopped_at(descent, 1))


@inline
def first_face(descent: Descent) -> int:
    """Where the first of the `pieces` is among its mesh's faces."""
    return ~_stopped_at(descent, 0)


@inline
def second_face(descent: Descent) -> int:
    return ~_stopped_at(descent, 1)
