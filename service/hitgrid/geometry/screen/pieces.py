"""The point of one triangle or convex piece that is drawn nearest to the mouse.

What the planes keep of a piece is convex, and so is its outline. So the nearest point is also the
nearest of the piece under those planes alone that it lies on: none, one, or more. Each case gives a
candidate, and the best that all the planes keep is the answer.

- On none: GJK on the screen. The support map is asked for the point that most undercuts the gap so
  far, which is Dinkelbach's step for a ratio, so the piece may even reach behind the camera.
- On one: the same, for the piece's section by that plane.
- On two or more: their line has one chord in the piece.
"""

import math

from hitgrid.geometry.bodies import Body, support
from hitgrid.geometry.convex.halfspaces import shortfall
from hitgrid.geometry.convex.rays import hits, settled
from hitgrid.geometry.queries.ray import chord_through
from hitgrid.geometry.screen.cones import (
    GRAIN,
    Cone,
    Spot,
    foot_between,
    gap_of,
    keeps,
    nearer,
    nearest_between,
    no_spot,
    projected,
    spot_at,
)
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    add,
    along,
    cross,
    dot,
    length,
    load,
    neg,
    square,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, routine, spend

_NO_PLANE = -1
_MOST_STEPS = 64
_PARALLEL = 1e-13


@linked
def nearest_of_triangle(
    cone: Cone, corners: Basis, is_faced: bool, caps: bool, slack: float
) -> Spot:
    """On its rim, as the planes leave it. If it is not faced, only the rims of caps count."""
    (a, b, c), best = corners, no_spot()
    for _ in range(3 * is_faced):
        best = nearer(cone, best, nearest_between(cone, a, b, slack))
        a, b, c = b, c, a
    for row in range(0 if is_faced else cone.first_cut, len(cone.planes) * (is_faced or caps)):
        for _ in range(3):
            lack = shortfall(cone.planes, row, a)
            to_b, to_c = shortfall(cone.planes, row, b), shortfall(cone.planes, row, c)
            if (lack > 0) != (to_b > 0) and (lack > 0) != (to_c > 0):
                ends = _crossing(a, b, lack, to_b), _crossing(a, c, lack, to_c)
                best = nearer(cone, best, nearest_between(cone, ends[0], ends[1], slack))
            a, b, c = b, c, a
    return best


@inline
def _crossing(a: Vec, b: Vec, at_a: float, at_b: float) -> Vec:
    return along(a, sub(b, a), at_a / (at_a - at_b))


@linked
def nearest_of_convex(cone: Cone, body: Body, reach: float, caps: bool, slack: float) -> Spot:
    """A point of the body, perhaps not the first on its ray. Past `reach`, it may be none."""
    best, cutting = no_spot(), 0
    for row in range(len(cone.planes)):
        normal = load(cone.planes, row)
        if shortfall(cone.planes, row, _extreme(body, normal)) > slack:
            return best
        cutting |= (shortfall(cone.planes, row, _extreme(body, neg(normal))) > slack) << row
    for row in range(_NO_PLANE, len(cone.planes)):
        if row == _NO_PLANE or cutting >> row & 1:
            spot = _search(cone, body, row, reach, slack)
            best = nearer(cone, best, spot) if keeps(cone, spot.point, slack) else best
            for other in range(row):
                if cutting >> other & 1:
                    best = nearer(cone, best, _on_both(cone, body, other, row, caps, slack))
    return best


@routine
def _extreme(body: Body, direction: Vec) -> Vec:
    return along(support(body, direction), unit(direction), body.radius)


@inline
def _extreme_on(cone: Cone, body: Body, row: int, direction: Vec, slack: float) -> Vec:
    """The farthest point of the body's section by a plane.

    A point on each side gives one in the plane between them. The direction is tilted until those
    two tie; if the body then has no farther point, neither has its section.
    """
    normal = load(cone.planes, row)
    direction = unit(along(direction, normal, -dot(direction, normal)))
    kept, cut = _extreme(body, normal), _extreme(body, neg(normal))
    for _ in range(_MOST_STEPS):
        at_kept, at_cut = shortfall(cone.planes, row, kept), shortfall(cone.planes, row, cut)
        if at_kept > 0:  # it only touches the plane
            return kept
        tilted = along(times(direction, at_cut - at_kept), normal, dot(direction, sub(cut, kept)))
        point = _extreme(body, tilted)
        if dot(sub(point, kept), tilted) <= slack / 4 * length(tilted):
            break
        if shortfall(cone.planes, row, point) > 0:
            cut = point
        else:
            kept = point
    spend(2000)
    at_kept, at_cut = shortfall(cone.planes, row, kept), shortfall(cone.planes, row, cut)
    return _crossing(kept, cut, at_kept, at_cut)


@inline
def _search(cone: Cone, body: Body, row: int, reach: float, slack: float) -> Spot:
    """The nearest point of a body, or of its section. With the mouse over it, just some point."""
    direction, best, gap, a, b = cone.w[0], ZERO, math.inf, ZERO, ZERO
    for step in range(_MOST_STEPS):
        if row == _NO_PLANE:
            point = _extreme(body, direction)
        else:
            point = _extreme_on(cone, body, row, direction, slack)
        if not step:
            a = b = best = point
        near_a, near_b = _foot(cone, a, point), _foot(cone, b, point)
        gap_a, gap_b = gap_of(projected(cone, near_a)), gap_of(projected(cone, near_b))
        if not min(gap_a, gap_b) < gap:
            break
        a, best, gap = (a, near_a, gap_a) if gap_a <= gap_b else (b, near_b, gap_b)
        b, (x, y, w) = point, projected(cone, best)
        if gap < GRAIN / 1024:
            break
        outwards = times(add(times(cone.x[0], x), times(cone.y[0], y)), 1 / (gap * w))
        direction = sub(times(cone.w[0], gap), outwards)
        if not step and row == _NO_PLANE and _is_beyond(cone, body, outwards, reach):
            return no_spot()
    spend(2000)
    return spot_at(cone, best) if gap < math.inf else no_spot()


@inline
def _is_beyond(cone: Cone, body: Body, outwards: Vec, reach: float) -> bool:
    """Whether one plane that touches the cone of this reach proves a body outside it."""
    inwards = sub(times(cone.w[0], reach + GRAIN), outwards)
    return dot(inwards, _extreme(body, inwards)) + (reach + GRAIN) * cone.w[1] < 0


@inline
def _foot(cone: Cone, a: Vec, b: Vec) -> Vec:
    """The point between two that is drawn nearest. One of them may be behind the camera."""
    drawn_a, drawn_b = projected(cone, a), projected(cone, b)
    foot = along(a, sub(b, a), foot_between(drawn_a, drawn_b))
    end = a if gap_of(drawn_a) <= gap_of(drawn_b) else b
    return foot if gap_of(projected(cone, foot)) <= gap_of(projected(cone, end)) else end


@inline
def line_on_both(cone: Cone, first: int, second: int, near: Vec) -> tuple[Vec, Vec]:
    """Two planes' point that is nearest to one given, and their line's direction, or zero."""
    one, other = load(cone.planes, first), load(cone.planes, second)
    line = cross(one, other)
    if square(line) < _PARALLEL**2:
        return near, ZERO
    point = along(near, cross(other, line), shortfall(cone.planes, first, near) / square(line))
    point = along(point, cross(line, one), shortfall(cone.planes, second, near) / square(line))
    return point, unit(line)


@inline
def _on_both(cone: Cone, body: Body, first: int, second: int, caps: bool, slack: float) -> Spot:
    start, way = line_on_both(cone, first, second, body.centre)
    chord = chord_through(body, start, way)
    if way == ZERO or not hits(chord):
        return no_spot()
    enter, leave = settled(chord)
    a, b = along(start, way, enter), along(start, way, leave)
    if caps and second >= cone.first_cut:
        return nearest_between(cone, a, b, slack)
    # Where two openings meet nothing is drawn, so only the chord's own ends count.
    at_a = spot_at(cone, a) if keeps(cone, a, slack) else no_spot()
    return nearer(cone, at_a, spot_at(cone, b)) if keeps(cone, b, slack) else at_a
