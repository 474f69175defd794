"""The distance between the cores of two convex bodies.

After Gilbert, Johnson and Keerthi (1988). The search narrows two bounds on the distance. Only
the lower one proves that bodies are apart, so callers decide by it: a search that stalls errs
towards touching.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Vectors
from hitgrid.geometry.bodies import Body, support
from hitgrid.geometry.convex.simplex import (
    Weights,
    nearest_on_segment,
    nearest_on_tetrahedron,
    nearest_on_triangle,
)
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    along,
    dot,
    length,
    load,
    max_abs,
    neg,
    store,
    sub,
    unit,
)
from hitgrid.jit import inline, linked, metered, scratch

_MAX_STEPS = 128
_ROUNDING = 16 * EPSILON
new_corners = scratch(np.float64, 4, 3)


class Gap(NamedTuple):
    """What a search has found."""

    least: float  # the cores are at least this far apart, along `normal`
    most: float
    normal: Vec  # from the first body to the second
    point: Vec  # of the first core, nearest to the second
    corners: int  # how many the last simplex has


@inline
def difference(a: Body, b: Body, direction: Vec) -> tuple[Vec, Vec]:
    """The farthest point of the set `a - b` in a direction, and the point of `a` that gave it."""
    on_a = support(a, direction)
    return sub(on_a, support(b, neg(direction))), on_a


@linked
def search(
    a: Body, b: Body, near: float, far: float, precision: float, simplex: Vectors, on_a: Vectors
) -> Gap:
    """Narrow the distance until it is at most `near`, above `far`, or known to `precision`."""
    direction = normal = unit(sub(b.centre, a.centre))
    least, most, count, weights = -math.inf, math.inf, 0, (1.0, 0.0, 0.0, 0.0)
    kept_most, kept_point, rounding, work = math.inf, ZERO, 0.0, 0
    for _ in range(_MAX_STEPS):
        work = metered(work, 100)
        corner, source = difference(a, b, direction)
        if -dot(corner, direction) > least:
            least, normal = -dot(corner, direction), direction
        if count and (least > far or most - least <= precision or _holds(simplex, count, corner)):
            break
        store(simplex, count, corner)
        store(on_a, count, source)
        nearest, new_weights = _nearest(simplex, count + 1)
        if least > near and nearest == ZERO:  # only rounding can enclose an origin proved outside
            break
        # A sliver of a simplex can lose its best corners, and the steps may run out just then.
        rounding = _ROUNDING * (max_abs(sub(b.centre, a.centre)) + max_abs(corner))
        if most + rounding < length(nearest) and most < kept_most:
            kept_most, kept_point = most, _weighted(on_a, weights, count)
        count, weights = _drop_unused(simplex, on_a, new_weights)
        most, direction = length(nearest), unit(neg(nearest))
        if most <= near or count == 4:
            break
    if kept_most + rounding < most:
        return Gap(least, kept_most, normal, kept_point, count)
    return Gap(least, most, normal, _weighted(on_a, weights, count), count)


@inline
def _weighted(points: Vectors, weights: Weights, count: int) -> Vec:
    point = ZERO
    for row in range(count):
        point = along(point, load(points, row), weights[row])
    return point


@inline
def _holds(simplex: Vectors, count: int, corner: Vec) -> bool:
    found = False
    for row in range(count):
        found |= load(simplex, row) == corner
    return found


@inline
def _nearest(simplex: Vectors, count: int) -> tuple[Vec, Weights]:
    a = load(simplex, 0)
    if count == 1:
        return a, (1.0, 0.0, 0.0, 0.0)
    if count == 2:
        point, t = nearest_on_segment(a, load(simplex, 1))
        return point, (1 - t, t, 0.0, 0.0)
    if count == 3:
        point, (u, v, w) = nearest_on_triangle(a, load(simplex, 1), load(simplex, 2))
        return point, (u, v, w, 0.0)
    return nearest_on_tetrahedron(a, load(simplex, 1), load(simplex, 2), load(simplex, 3))


@inline
def _drop_unused(simplex: Vectors, on_a: Vectors, weights: Weights) -> tuple[int, Weights]:
    count, kept = 0, (0.0, 0.0, 0.0, 0.0)
    for row in range(4):
        if weights[row] > 0:
            store(simplex, count, load(simplex, row))
            store(on_a, count, load(on_a, row))
            kept = (kept[1], kept[2], kept[3], weights[row])
            count += 1
    for _ in range(4 - count):
        kept = (kept[1], kept[2], kept[3], 0.0)
    return count, kept


@inline
def intersects_convex(a: Body, b: Body, margin: float, slack: float) -> bool:
    """Whether two convex bodies are at most `margin` apart, give or take `slack`."""
    reach = margin + a.radius + b.radius + slack
    return search(a, b, reach, reach, slack / 4, new_corners(), new_corners()).least <= reach


@inline
def measure(a: Body, b: Body, far: float, precision: float) -> Gap:
    """The distance between the cores, unless the bodies prove to be more than `far` apart."""
    reach = far + a.radius + b.radius
    return search(a, b, precision, reach, precision, new_corners(), new_corners())
