"""Boxes at any angle around parts of bodies, and lower bounds on the distance between two.

The gap between two sets' shadows on any axis is at most their distance, and equals it on the line
through their nearest points. Projecting a point from one box to the other and back comes close to
that line. It is only a guess at an axis, so shear and rounding can weaken a bound but not break it.
"""

from typing import NamedTuple

from hitgrid.geometry.bodies import ROUND_CAPSULE, ROUND_SPHERE, TRIANGLE, Body, local_bounds
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    add,
    along,
    apply,
    apply_transposed,
    dot,
    inverse,
    lower,
    neg,
    square,
    sub,
    times,
    transpose,
    upper,
)
from hitgrid.jit import Lanes, inline, where

_LEAST_SQUARE = 1e-300


class Enclosure(NamedTuple):
    """The points `centre + basis * p`, for `p` within `half` of zero, grown by `radius`."""

    centre: Vec
    basis: Basis
    duals: Basis  # the dot product with each gives a coordinate of `p`
    half: Vec
    radius: float


@inline
def enclosure_of(body: Body) -> Enclosure:
    """It is exact for a box, a ball and a round capsule. A triangle's is a flat rectangle."""
    if body.form == TRIANGLE:
        return _around_triangle(body.centre, body.basis[1], body.basis[2])
    if body.form == ROUND_SPHERE:
        return Enclosure(body.centre, body.basis, body.basis, ZERO, body.radius)
    duals = transpose(inverse(body.basis))
    if body.form == ROUND_CAPSULE:
        return Enclosure(body.centre, body.basis, duals, (0.0, body.size[1], 0.0), body.radius)
    middle, half = local_bounds(body)
    return Enclosure(add(body.centre, apply(body.basis, middle)), body.basis, duals, half, 0.0)


@inline
def _around_triangle(start: Vec, edge: Vec, other: Vec) -> Enclosure:
    """On its longest edge, which the third corner cannot overhang."""
    if square(other) > square(edge):
        edge, other = other, edge
    if square(sub(other, edge)) > square(edge):
        start, edge, other = add(start, edge), sub(other, edge), neg(edge)
    dual = times(edge, 1 / (square(edge) + _LEAST_SQUARE))
    rise = along(other, edge, -dot(other, dual))
    duals = dual, times(rise, 1 / (square(rise) + _LEAST_SQUARE)), ZERO
    centre = along(start, add(edge, rise), 0.5)
    return Enclosure(centre, (edge, rise, ZERO), duals, (0.5, 0.5, 0.0), 0.0)


@inline
def projected(box: Enclosure, offset: Vec) -> Vec:
    """The box's point nearest to another, or about that under shear. Both are from its centre."""
    local = apply_transposed(box.duals, offset)
    return apply(box.basis, upper(lower(local, box.half), neg(box.half)))


@inline
def _clamped(value: Lanes, limit: Lanes) -> Lanes:
    return where(limit < value, limit, where(value < 0.0 - limit, 0.0 - limit, value))


@inline
def projected_lanes(box: Enclosure, half: Lanes, offset: Lanes) -> Lanes:
    """Likewise for eight points, and for eight boxes at the same angle, if `half` is lanes."""
    x, y, z = apply_transposed(box.duals, offset)
    return apply(box.basis, (_clamped(x, half[0]), _clamped(y, half[1]), _clamped(z, half[2])))
