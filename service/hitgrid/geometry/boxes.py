"""Closed forms for boxes, which spare the commonest pairs a search."""

import math

from hitgrid.geometry.bodies import Body
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    absolute,
    apply_transposed,
    cross,
    dot,
    greater,
    half_width,
    length,
    lengths,
    product,
    quotient,
    square,
    sub,
    upper,
)
from hitgrid.jit import inline


@inline
def distance_to_brick(point: Vec, box: Body) -> float:
    factors = lengths(box.basis)
    local = quotient(apply_transposed(box.basis, sub(point, box.centre)), factors)
    return length(upper(sub(absolute(local), product(box.size, factors)), ZERO))


@inline
def _gap_along(a: Body, b: Body, axis: Vec) -> float:
    """Any axis is a fair test, so the noise in the cross product of parallel edges is harmless."""
    gap = abs(dot(sub(b.centre, a.centre), axis))
    gap -= half_width(a.basis, a.size, axis) + half_width(b.basis, b.size, axis)
    return gap / math.sqrt(square(axis)) if gap > 0 else 0.0


@inline
def brick_gap(a: Body, b: Body, enough: float) -> float:
    """The widest gap on the 15 separating axes, or the first that is above `enough`.

    It is zero exactly when the boxes meet, and never more than their distance.
    """
    gap = 0.0
    for i in range(3):
        gap = greater(gap, greater(_gap_along(a, b, a.basis[i]), _gap_along(a, b, b.basis[i])))
    if gap > enough:
        return gap
    for i in range(3):
        for j in range(3):
            gap = greater(gap, _gap_along(a, b, cross(a.basis[i], b.basis[j])))
    return gap
