"""The distance between two objects, and the nearest point of each."""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import (
    MESH,
    Bodies,
    Body,
    body_at,
    centre_from,
    offset_at,
    slack_between,
)
from hitgrid.geometry.meshes.approach import across, closest_approach
from hitgrid.geometry.meshes.held_points import point_held
from hitgrid.geometry.vectors import ZERO, Vec, absolute, add, along, length, load, sub, upper
from hitgrid.jit import inline, linked, spend

_FINER = 512  # on a curved surface, the points have only half the digits of the distance


class Span(NamedTuple):
    """The shortest line from one body to another. Where they meet, it is a point of both."""

    distance: float  # infinite if out of reach
    start: Vec
    end: Vec


@inline
def bounds_gap(first: Bodies, a: int, second: Bodies, b: int) -> float:
    """The distance between two objects' upright bounds."""
    between = sub(centre_from(second, b, load(first.position, a)), offset_at(first, a))
    extents = add(load(first.extent, a), load(second.extent, b))
    return length(upper(sub(absolute(between), extents), ZERO))


@linked
def span_between(first: Bodies, a: int, second: Bodies, b: int, reach: float) -> Span:
    """In world coordinates. The slack is added to the reach, and a gap within it counts as 0."""
    slack, gap = slack_between(first, a, second, b), bounds_gap(first, a, second, b)
    if gap > reach + slack:
        return Span(math.inf, ZERO, ZERO)
    spend(1000)
    origin = load(first.position, a)
    own, other = body_at(first, a, origin), body_at(second, b, origin)
    distance, start, end = _local_span(own, other, reach, slack, gap == 0)
    return Span(distance, add(origin, start), add(origin, end))


@inline
def _local_span(a: Body, b: Body, reach: float, slack: float, may_hold: bool) -> Span:
    if may_hold and a.form == MESH:
        is_held, point = point_held(a, b)
        if is_held:
            return Span(0.0, point, point)
    if may_hold and b.form == MESH:
        is_held, point = point_held(b, a)
        if is_held:
            return Span(0.0, point, point)
    if MESH in (a.form, b.form):
        point, normal, depth = closest_approach(a, b, reach, slack)
    else:
        point, normal, depth = across(a, b, reach + slack, slack / _FINER)
    if depth == -math.inf or -depth > reach + slack:
        return Span(math.inf, ZERO, ZERO)
    if -depth <= slack:
        return Span(0.0, point, point)
    return Span(-depth, along(point, normal, depth / 2), along(point, normal, -depth / 2))
