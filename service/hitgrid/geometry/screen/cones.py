"""The cone of all that is drawn within some pixels of the mouse.

Points are offsets from the origin of the mouse's ray. A point is drawn at `(x / w, y / w)` pixels
from the mouse, where `x`, `y` and `w` are affine in it. The length of that is its *gap*. For an
orthographic camera `w` is constant, and the cone is a cylinder.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.geometry.bodies import Body, local_bounds
from hitgrid.geometry.convex.halfspaces import Planes, put_plane, shortfall
from hitgrid.geometry.vectors import (
    EPSILON,
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    apply_transposed,
    cross,
    dot,
    greater,
    largest,
    lesser,
    load,
    max_abs,
    neg,
    spread,
    sub,
    unit,
)
from hitgrid.jit import Lanes, inline, routine, scratch

MOST_PLANES = 14  # near and far, the viewport's four sides, and eight cuts
GRAIN = 2.0**-20
"""Gaps are rounded to this many pixels, so that equal ones tie."""
new_planes = scratch(np.float64, MOST_PLANES, 4)

Form = tuple[Vec, float]  # its value at `p` is `dot(form[0], p) + form[1]`


class Cone(NamedTuple):
    origin: Vec  # in the world
    direction: Vec
    x: Form
    y: Form
    w: Form
    planes: Planes  # all that is seen lies beyond each; the first is the near plane
    first_cut: int  # the planes from here on are the query's `clip_planes`


class Spot(NamedTuple):
    """A point that is seen."""

    gap: float  # infinite if there is no such point
    point: Vec


@inline
def cone_from(rows: Planes) -> Cone:
    """Rows of four: the origin and `first_cut`, the direction, the three forms, and the planes."""
    x, y, w = (load(rows, 2), rows[2, 3]), (load(rows, 3), rows[3, 3]), (load(rows, 4), rows[4, 3])
    return Cone(load(rows, 0), load(rows, 1), x, y, w, rows[5:], int(rows[0, 3]))


@inline
def value_of(form: Form, point: Vec) -> float:
    return dot(form[0], point) + form[1]


@inline
def projected(cone: Cone, point: Vec) -> Vec:
    """Its `x`, `y` and `w`."""
    return value_of(cone.x, point), value_of(cone.y, point), value_of(cone.w, point)


@inline
def gap_of(drawn: Vec) -> float:
    """Of a `projected` point."""
    x, y, w = drawn
    return math.sqrt(x * x + y * y) / w if w > 0 else math.inf


@inline
def no_spot() -> Spot:
    return Spot(math.inf, (0.0, 0.0, 0.0))


@inline
def spot_at(cone: Cone, point: Vec) -> Spot:
    """Whether or not the planes keep it."""
    return Spot(np.rint(gap_of(projected(cone, point)) / GRAIN) * GRAIN, point)


@inline
def rank_of(cone: Cone, spot: Spot) -> tuple[float, float]:
    """The lesser is nearer to the mouse, or as near and in front."""
    return spot.gap, dot(spot.point, cone.direction)


@inline
def nearer(cone: Cone, a: Spot, b: Spot) -> Spot:
    return b if rank_of(cone, b) < rank_of(cone, a) else a


@inline
def direction_through(cone: Cone, point: Vec) -> Vec:
    """Of the ray that draws a point."""
    (x, y, w), depth = projected(cone, point), cone.w[0]
    direction = unit(cross(along(cone.x[0], depth, -x / w), along(cone.y[0], depth, -y / w)))
    return direction if dot(direction, load(cone.planes, 0)) > 0 else neg(direction)


@inline
def box_around(body: Body) -> tuple[Vec, Vec]:
    """The centre and the half extents of an upright one. Not for a triangle."""
    centre, half = local_bounds(body)
    return add(body.centre, apply(body.basis, centre)), spread(body.basis, half)


@inline
def slack_for(centre: Vec, half: Vec) -> float:
    """How far rounding can put a point of this box on the wrong side of a plane."""
    return 16 * EPSILON * (max_abs(centre) + largest(half))


@inline
def _excess(form: Form, centre: Vec, half: Vec) -> float:
    """Twice the least size of a form's value in a box."""
    least = abs(value_of(form, centre)) - dot(absolute(form[0]), half)
    return least + abs(least)


@inline
def may_reach(cone: Cone, centre: Vec, half: Vec, reach: float) -> Lanes:
    """False proves that no seen point of a box has a gap within `reach`. A box may be lanes."""
    half = along(half, add(absolute(centre), half), 16 * EPSILON)
    x, y = _excess(cone.x, centre, half), _excess(cone.y, centre, half)
    room = (value_of(cone.w, centre) + dot(absolute(cone.w[0]), half)) * (2 * (reach + GRAIN))
    reaches = x * x + y * y <= room * abs(room)
    for row in range(len(cone.planes)):
        normal = load(cone.planes, row)
        reaches = reaches & (
            cone.planes[row, 3] <= dot(normal, centre) + dot(absolute(normal), half)
        )
    return reaches


@inline
def remoteness(cone: Cone, centre: Vec) -> Lanes:
    """An order in which to visit boxes, so that the reach shrinks early."""
    x, y = value_of(cone.x, centre), value_of(cone.y, centre)
    return x * x + y * y


@inline
def _local_form(form: Form, origin: Vec, basis: Basis) -> Form:
    return apply_transposed(basis, form[0]), value_of(form, origin)


@inline
def in_frame(cone: Cone, origin: Vec, basis: Basis, slack: float, out_planes: Planes) -> Cone:
    """The cone for `may_reach` of local boxes, whose point `p` is at `origin + basis * p`."""
    for row in range(len(cone.planes)):
        normal = apply_transposed(basis, load(cone.planes, row))
        put_plane(out_planes, row, normal, shortfall(cone.planes, row, origin) - slack)
    return Cone(
        cone.origin,
        cone.direction,
        _local_form(cone.x, origin, basis),
        _local_form(cone.y, origin, basis),
        _local_form(cone.w, origin, basis),
        out_planes[: len(cone.planes)],
        cone.first_cut,
    )


@inline
def keeps(cone: Cone, point: Vec, slack: float) -> bool:
    """Whether no plane cuts a point away."""
    is_kept = True
    for row in range(len(cone.planes)):
        is_kept &= shortfall(cone.planes, row, point) <= slack
    return is_kept


@inline
def kept_span(
    cone: Cone, start: Vec, way: Vec, span: tuple[float, float], slack: float
) -> tuple[float, float]:
    """Narrow a span of `t` to where `start + t * way` is kept. If nowhere, it ends too early."""
    first, last = span
    for row in range(len(cone.planes)):
        rate = dot(load(cone.planes, row), way)
        lack = shortfall(cone.planes, row, start) - slack
        if rate > 0:
            first = greater(first, lack / rate)
        elif rate < 0:
            last = lesser(last, lack / rate)
        elif lack > 0:
            return math.inf, -math.inf
    return first, last


@inline
def foot_between(a: Vec, b: Vec) -> float:
    """How far along the way between two `projected` points the gap is stationary, within 0 to 1."""
    across, down = b[0] * a[2] - a[0] * b[2], b[1] * a[2] - a[1] * b[2]  # the way that it is drawn
    share = (a[0] * across + a[1] * down) / ((a[0] - b[0]) * across + (a[1] - b[1]) * down)
    return lesser(greater(share, 0.0), 1.0)


@routine
def nearest_between(cone: Cone, a: Vec, b: Vec, slack: float) -> Spot:
    """The kept point of a segment that is drawn nearest to the mouse."""
    if b < a:  # in a fixed order, so that both triangles on an edge tie
        a, b = b, a
    first, last = kept_span(cone, a, sub(b, a), (0.0, 1.0), slack)
    if first > last:
        return no_spot()
    a, b = along(a, sub(b, a), first), along(b, sub(b, a), last - 1)
    foot = along(a, sub(b, a), foot_between(projected(cone, a), projected(cone, b)))
    ends = nearer(cone, spot_at(cone, a), spot_at(cone, b))
    # Rounded gaps tie over a short stretch, on which the foot is right unless it is seen end on.
    is_end_on = spot_at(cone, a).gap == spot_at(cone, b).gap == spot_at(cone, foot).gap
    return ends if is_end_on or ends.gap < spot_at(cone, foot).gap else spot_at(cone, foot)
