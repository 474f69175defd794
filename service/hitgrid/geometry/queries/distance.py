"""The distance from a point to objects."""

import math

import numpy as np

from hitgrid.arrays import Array, Slots, Vectors
from hitgrid.geometry.bodies import (
    MESH,
    OBB,
    ROUND_SPHERE,
    Bodies,
    Body,
    ball,
    body_at,
    centre_from,
)
from hitgrid.geometry.convex.contacts import convex_contact
from hitgrid.geometry.convex.gjk import new_corners, search
from hitgrid.geometry.meshes.approach import closest_approach
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.pieces import has_round_pieces
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    absolute,
    add,
    along,
    apply,
    inverse,
    largest,
    length,
    lengths,
    lesser,
    load,
    lower,
    max_abs,
    neg,
    product,
    smallest,
    store,
    sub,
    times,
    unit,
    upper,
)
from hitgrid.jit import inline, kernel, linked, metered

_LOOSER = 1000  # a depth takes a search that cannot settle as finely as that for a distance


def nearest_points(
    bodies: Bodies, slots: Slots, point: Vec, reach: float, wanted: int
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
    slots: Slots,
    point: Vec,
    reach: float,
    only_first: bool,
    distances: Array,
    points: Vectors,
) -> None:
    work = 0
    for row, slot in enumerate(slots):
        work = metered(work, 200)
        distances[row], offset = nearest_on(bodies, slot, point, reach, False)
        store(points, row, add(point, offset))
        reach = lesser(reach, distances[row]) if only_first else reach


@inline
def nearest_on(
    bodies: Bodies, slot: int, point: Vec, reach: float, signed: bool
) -> tuple[float, Vec]:
    """The distance, which may be infinite if out of reach, and the way to the nearest point.

    Inside a solid both are zero; or, if `signed`, minus the depth and the shortest way out.
    """
    centre, extent = centre_from(bodies, slot, point), load(bodies.extent, slot)
    precision = 1e-13 * largest(extent) + 4 * EPSILON * max_abs(centre)
    if length(upper(sub(absolute(centre), extent), ZERO)) > reach + precision:
        return math.inf, ZERO
    body = body_at(bodies, slot, point)
    distance, offset = _from_outside(body, reach, precision)
    if distance > precision:
        return distance, offset
    if not signed:
        return 0.0, ZERO
    if has_round_pieces(body):
        depth, offset = _way_out_of_deepest_piece(body, precision)
    else:
        depth, offset = _way_out(body, precision)
    return (-depth, offset) if depth > precision else (0.0, ZERO)


@linked
def _way_out(body: Body, precision: float) -> tuple[float, Vec]:
    """For a point that is in a body, or on it."""
    if body.form == ROUND_SPHERE:
        depth = body.radius - length(body.centre)
        return depth, times(unit(neg(body.centre)), depth)
    if body.form == OBB:
        local = apply(inverse(body.basis), neg(body.centre))
        depths = product(sub(body.size, absolute(local)), lengths(body.basis))
        axis = 0 if depths[0] == smallest(depths) else 1 if depths[1] == smallest(depths) else 2
        return depths[axis], times(unit(body.basis[axis]), math.copysign(depths[axis], local[axis]))
    if body.form == MESH:
        return _to_surface(body, math.inf, precision) if holds(body, ZERO) else (0.0, ZERO)
    _, normal, depth = convex_contact(body, ball(ZERO, 0.0), math.inf, _LOOSER * precision)
    return depth, times(normal, depth)


@linked
def _way_out_of_deepest_piece(body: Body, precision: float) -> tuple[float, Vec]:
    descent, most, way = begin(body, ball(ZERO, 0.0), ZERO, new_stack()), 0.0, ZERO
    while advance(descent, -most, 1.0):
        depth, offset = _way_out(pieces(descent)[0], precision)
        if depth > most:
            most, way = depth, offset
    return most, way


@inline
def _to_surface(mesh: Body, reach: float, precision: float) -> tuple[float, Vec]:
    closest = closest_approach(mesh, ball(ZERO, 0.0), reach, precision)
    return -closest.depth, along(closest.point, closest.normal, closest.depth / 2)


@inline
def _from_outside(body: Body, reach: float, precision: float) -> tuple[float, Vec]:
    if body.form == ROUND_SPHERE:
        distance = length(body.centre) - body.radius
        return distance, times(body.centre, distance / length(body.centre))
    if body.form == OBB:  # GJK finds the distance in full, but the point only to half the digits
        local = apply(inverse(body.basis), neg(body.centre))
        offset = apply(body.basis, sub(upper(lower(local, body.size), neg(body.size)), local))
        return length(offset), offset
    if body.form == MESH:
        return (0.0, ZERO) if holds(body, ZERO) else _to_surface(body, reach, precision)
    # No precision is enough to stop at: the point settles long after the distance does.
    gap = search(
        body, ball(ZERO, 0.0), precision, math.inf, -math.inf, new_corners(), new_corners()
    )
    return gap.most - body.radius, along(gap.point, gap.normal, body.radius)
