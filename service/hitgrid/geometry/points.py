"""The distance from a point to objects."""

import math

import numpy as np

from hitgrid.geometry.bodies import BALL, BRICK, Bodies, Body, ball, body_at, centre_from
from hitgrid.geometry.gjk import measure
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Array,
    Vec,
    absolute,
    add,
    along,
    apply,
    inverse,
    largest,
    length,
    lesser,
    load,
    lower,
    magnitude,
    neg,
    store,
    sub,
    times,
    upper,
)
from hitgrid.jit import inline, kernel


def nearest_points(
    bodies: Bodies, slots: Array, point: Vec, reach: float, wanted: int
) -> tuple[Array, Array]:
    """Each object's distance and nearest point, which is `point` itself for one that holds it.

    The distance may be infinite for an object that is out of reach, or not among the `wanted`.
    """
    distances, points = np.empty(len(slots)), np.empty((len(slots), 3))
    _measure_all(bodies, slots, point, reach, wanted == 1, distances, points)
    return distances, points


@kernel
def _measure_all(
    bodies: Bodies,
    slots: Array,
    point: Vec,
    reach: float,
    only_first: bool,
    distances: Array,
    points: Array,
) -> None:
    for row, slot in enumerate(slots):
        centre, extent = centre_from(bodies, slot, point), load(bodies.extent, slot)
        precision = 1e-13 * largest(extent) + 4 * EPSILON * magnitude(centre)
        distance, offset = math.inf, ZERO
        if length(upper(sub(absolute(centre), extent), ZERO)) <= reach + precision:
            distance, offset = _nearest_on(body_at(bodies, slot, point), precision)
        if distance <= precision:
            distance, offset = 0.0, ZERO
        distances[row] = distance
        store(points, row, add(point, offset))
        reach = lesser(reach, distance) if only_first else reach


@inline
def _nearest_on(body: Body, precision: float) -> tuple[float, Vec]:
    if body.form == BALL:
        distance = length(body.centre) - body.radius
        return distance, times(body.centre, distance / length(body.centre))
    if body.form == BRICK:  # GJK finds the distance in full, but the point only to half the digits
        local = apply(inverse(body.basis), neg(body.centre))
        offset = apply(body.basis, sub(upper(lower(local, body.size), neg(body.size)), local))
        return length(offset), offset
    gap = measure(body, ball(ZERO, 0.0), math.inf, precision)
    return gap.most - body.radius, along(gap.point, gap.normal, body.radius)
