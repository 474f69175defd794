"""What triangles hide, as planes: kept for a while, since one wall hides many features.

A point is drawn within a triangle if its `projected` form is a sum of the corners' with no weight
below zero. Each weight is affine in the point. The same weights give the point of the triangle that
is in front, so what a plane cuts from the triangle is cut from its shadow by a plane too.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.geometry.convex.halfspaces import Planes, put_plane, shortfall
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.screen.cones import MOST_PLANES, Cone, direction_through, projected
from hitgrid.geometry.vectors import (
    Basis,
    Vec,
    apply,
    apply_transposed,
    cross,
    determinant,
    dot,
    length,
    lesser,
    load,
    smallest,
    splat,
    stretch,
    times,
    unit,
)
from hitgrid.jit import inline, routine, scratch

NO_SHADOW = -1
_KEPT = 8
_ROWS = 4 + MOST_PLANES  # the triangle's own plane, its three sides, and those that cut it
_NEXT = _KEPT  # after the sizes: which shadow is to be replaced
_EDGE_ON = 1e-9  # a cosine
new_shadow_planes = scratch(np.float64, _KEPT * _ROWS, 4)
new_shadow_sizes = scratch(np.int64, _KEPT + 1)


class Shadows(NamedTuple):
    planes: Planes  # a shadow lies beyond all of its own
    sizes: Integers


@inline
def no_shadows(planes: Planes, sizes: Integers) -> Shadows:
    """Given `new_shadow_planes` and `new_shadow_sizes`."""
    for at in range(len(sizes)):
        sizes[at] = 0
    return Shadows(planes, sizes)


@inline
def _put_side(cone: Cone, weights: Vec, out_planes: Planes, row: int) -> None:
    """The plane on which `dot(weights, projected(point))` is zero."""
    normal = apply((cone.x[0], cone.y[0], cone.w[0]), weights)
    size, constant = length(normal), dot((cone.x[1], cone.y[1], cone.w[1]), weights)
    put_plane(out_planes, row, times(normal, 1 / size), -constant / size)


@routine
def add_shadow(shadows: Shadows, cone: Cone, corners: Basis, point: Vec, slack: float) -> int:
    """Keep a triangle's shadow if that holds a point. Returns its number, or `NO_SHADOW`."""
    (a, b, c), shadow = corners, shadows.sizes[_NEXT]
    normal = unit(triangle_normal(a, b, c))
    slope = dot(normal, direction_through(cone, point))
    p, q, r = projected(cone, a), projected(cone, b), projected(cone, c)
    volume = determinant((p, q, r))
    if abs(slope) < _EDGE_ON or not volume:
        return NO_SHADOW
    weights = stretch((cross(q, r), cross(r, p), cross(p, q)), splat(1 / volume))
    if smallest(apply_transposed(weights, projected(cone, point))) < -_EDGE_ON:
        return NO_SHADOW
    planes, size = shadows.planes[shadow * _ROWS :], 4
    normal = times(normal, 1.0 if slope > 0 else -1.0)
    put_plane(planes, 0, normal, dot(normal, a))
    for side in range(3):
        _put_side(cone, weights[side], planes, 1 + side)
    for row in range(len(cone.planes)):
        rooms = (
            slack - shortfall(cone.planes, row, a),
            slack - shortfall(cone.planes, row, b),
            slack - shortfall(cone.planes, row, c),
        )
        if smallest(rooms) < 0:
            _put_side(cone, apply(weights, rooms), planes, size)
            size += 1
    shadows.sizes[shadow] = size
    if not _holds(shadows, shadow, point, 0.0, slack):
        shadows.sizes[shadow] = 0
        return NO_SHADOW
    shadows.sizes[_NEXT] = (shadow + 1) % _KEPT
    return int(shadow)


@inline
def _holds(shadows: Shadows, shadow: int, point: Vec, depth: float, slack: float) -> bool:
    first, size = shadow * _ROWS, shadows.sizes[shadow]
    for row in range(first + 1, first + size):
        if not shortfall(shadows.planes, row, point) <= slack:
            return False
    return bool(size) and shortfall(shadows.planes, first, point) < -depth


@routine
def shadow_over(shadows: Shadows, point: Vec, depth: float, slack: float) -> int:
    """One whose triangle a point is more than `depth` behind, or `NO_SHADOW`."""
    for shadow in range(_KEPT):
        if _holds(shadows, shadow, point, depth, slack):
            return shadow
    return NO_SHADOW


@inline
def way_out(shadows: Shadows, shadow: int, point: Vec, way: Vec, slack: float) -> float:
    """The share of a way, from a point in a shadow, that stays in it."""
    share = 1.0
    for row in range(shadow * _ROWS, shadow * _ROWS + shadows.sizes[shadow]):
        rate = dot(load(shadows.planes, row), way)
        if rate < 0:
            share = lesser(share, (shortfall(shadows.planes, row, point) - slack) / rate)
    return share
