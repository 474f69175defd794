"""Which sides and corners of a mesh's faces are edges and vertices.

Both are judged by a fan of directions. Those of a side are the half planes of the faces on it,
and those of a corner are the edges that leave it. Equal directions count once, so a repeated or
two-sided face changes nothing, and winding plays no part. A fan of one direction is a border or an
end, one of three is a junction, and one of two is as sharp as the turn between them.

Sharpness is the tangent of half the turn. Corners are the same if their positions are.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import model_at, points_in
from hitgrid.geometry.features.neighbours import new_stack, next_leaf, restart
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    cross,
    dot,
    greater,
    largest,
    length,
    lesser,
    lower,
    splat,
    spread,
    square,
    sub,
    times,
    upper,
)
from hitgrid.jit import inline, linked, metered, unsigned

_SINGLE_ROUNDING = 2.0**-22  # of the largest coordinate
_LEAST_DOUBT, _MOST_DOUBT = 1e-5, 1e-3  # radians that rounding is taken to have turned a direction
_SLIVER = 1e-6  # of its length: a narrower face has no plane of its own
OFF_CENTRE = 0.382  # a share of a side at which no other side is likely to end


class Fan(NamedTuple):
    size: int  # 3 stands for any more
    first: Vec
    second: Vec
    doubt: float


@inline
def _has(fan: Fan, direction: Vec, doubt: float) -> bool:
    gap = lesser(square(sub(direction, fan.first)), square(sub(direction, fan.second)))
    return gap <= greater(doubt, fan.doubt) ** 2


@inline
def _with(fan: Fan, direction: Vec, doubt: float) -> Fan:
    if _has(fan, direction, doubt):
        return fan
    first = fan.first if fan.size else direction
    return Fan(min(fan.size + 1, 3), first, direction, greater(doubt, fan.doubt))


@inline
def sharpness_of(fan: Fan, allowance: float) -> float:
    """With a turn that is less by so many radians."""
    if fan.size != 2:
        return math.inf if fan.size else 0.0
    bend = greater(length(add(fan.first, fan.second)) - allowance, 0.0)
    return bend / length(sub(fan.first, fan.second))


@inline
def _doubt(basis: Basis, corner: Vec, lever: float) -> float:
    grain = _SINGLE_ROUNDING * largest(spread(basis, absolute(corner)))
    return lesser(_LEAST_DOUBT + grain / lever, _MOST_DOUBT)


@inline
def _sliver_width(a: Vec, b: Vec, c: Vec) -> float:
    """What a face is narrower than, if it is a sliver, and otherwise zero."""
    longest = largest((square(sub(b, a)), square(sub(c, b)), square(sub(a, c))))
    is_sliver = square(cross(sub(b, a), sub(c, a))) <= (_SLIVER * longest) ** 2
    return _SLIVER * math.sqrt(longest) if is_sliver else 0.0


@inline
def _with_face(fan: Fan, basis: Basis, p: Vec, q: Vec, tip: Vec) -> Fan:
    """A half plane is told by its normal, taken the same way round the side for every face."""
    side = apply(basis, sub(q, p))
    normal = cross(side, apply(basis, sub(tip, p)))
    size = length(normal)
    return _with(fan, times(normal, 1 / size), _doubt(basis, tip, size / length(side)))


@linked
def fan_of_side(address: int, basis: Basis, p: Vec, q: Vec) -> Fan:
    """Of the side between two corners, in a mesh that `basis` has transformed."""
    model, stack = model_at(address), new_stack()
    faces, vertices = faces_in(model["faces"]), points_in(model["vertices"])
    fan, gap, work = Fan(0, ZERO, ZERO, 0.0), 0.0, 0
    restart(stack)
    while True:
        first, stop = next_leaf(model, lower(p, q), upper(p, q), stack)
        if first == stop:
            return _fan_across_slivers(address, basis, p, q, 2 * gap) if gap else fan
        work = metered(work, 60)
        for row in range(first, stop):
            a, b, c = corners_of(faces[unsigned(row)], vertices)
            if a == b or b == c or c == a:  # noqa: PLR1714
                continue
            on_a, on_b, on_c = a == p or a == q, b == p or b == q, c == p or c == q  # noqa: PLR1714
            if on_a + on_b + on_c == 2:
                width = _sliver_width(a, b, c)
                gap = greater(gap, width)
                if not width:
                    fan = _with_face(fan, basis, p, q, a if not on_a else c if on_b else b)


@inline
def _runs_through(a: Vec, b: Vec, point: Vec, way: Vec, gap: float) -> bool:
    """Whether a side passes within `gap` of a point, in line with `way`."""
    side, offset = sub(b, a), sub(point, a)
    is_near = square(cross(side, offset)) <= gap**2 * square(side)
    is_in_line = square(cross(side, way)) <= 4 * gap**2 * greater(square(side), square(way))
    return is_near and is_in_line and 0 <= dot(side, offset) <= square(side)


@linked
def _fan_across_slivers(address: int, basis: Basis, p: Vec, q: Vec, gap: float) -> Fan:
    """Slivers seal T-junctions, so the faces beyond them lie on the side without sharing it."""
    model, stack = model_at(address), new_stack()
    faces, vertices = faces_in(model["faces"]), points_in(model["vertices"])
    fan, way, work = Fan(0, ZERO, ZERO, 0.0), sub(q, p), 0
    point = along(p, way, OFF_CENTRE)
    restart(stack)
    while square(way) > gap**2:
        first, stop = next_leaf(model, add(point, splat(gap)), sub(point, splat(gap)), stack)
        if first == stop:
            break
        work = metered(work, 100)
        for row in range(first, stop):
            a, b, c = corners_of(faces[unsigned(row)], vertices)
            for _ in range(0 if a == b or _sliver_width(a, b, c) else 3):
                if _runs_through(a, b, point, way, gap):
                    start, end = (a, b) if dot(sub(b, a), way) > 0 else (b, a)
                    fan = _with_face(fan, basis, start, end, c)
                a, b, c = b, c, a
    return fan


@inline
def is_edge(address: int, basis: Basis, p: Vec, q: Vec, crease: float) -> bool:
    """Whether a side is a segment, a border, or sharper than `crease`."""
    if model_at(address)["face_corners"] < 3:
        return True
    fan = fan_of_side(address, basis, p, q)
    return sharpness_of(fan, fan.doubt) > crease


@linked
def is_vertex(address: int, basis: Basis, corner: Vec, crease: float) -> bool:
    """Whether a corner is a lone point, or where edges end or meet other than in a line."""
    model, stack = model_at(address), new_stack()
    faces, vertices = faces_in(model["faces"]), points_in(model["vertices"])
    fan, work = Fan(0, ZERO, ZERO, 0.0), 0
    restart(stack)
    while fan.size < 3 and model["face_corners"] > 1:
        first, stop = next_leaf(model, corner, corner, stack)
        if first == stop:
            break
        work = metered(work, 1000)
        for row in range(first, stop):
            corners = corners_of(faces[unsigned(row)], vertices)
            if not (corners[0] == corner or corners[1] == corner or corners[2] == corner):
                continue
            for other in corners:
                if other == corner:
                    continue
                way = apply(basis, sub(other, corner))
                direction, doubt = times(way, 1 / length(way)), _doubt(basis, corner, length(way))
                is_new = fan.size < 3 and not _has(fan, direction, doubt)
                if is_new and is_edge(address, basis, corner, other, crease):
                    fan = _with(fan, direction, doubt)
    return sharpness_of(fan, fan.doubt) > 0 if fan.size else model["face_corners"] < 3
