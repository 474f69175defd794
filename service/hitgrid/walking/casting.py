"""How far a walker can go in a straight line.

Its distance from a convex piece is a convex function of time, so Newton's method comes at a touch
from one side and never passes it. A piece blocks only if the walker would sink a little into its
skin, and the walker then stops at the full skin. So a walker that slides along one face never
meets the edge of a flush neighbour: there are no seams.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import TRIANGLE, Body, height, moved, support
from hitgrid.geometry.convex.contacts import convex_contact
from hitgrid.geometry.convex.simplex import nearest_on_triangle
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    dot,
    greater,
    length,
    lesser,
    load,
    neg,
    store,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, metered
from hitgrid.walking.nearby import cover, meets_box, nearby_piece, swept_box
from hitgrid.walking.walkers import AXIS, NORMAL, PIECES, Walker

GIVE = 1e-2
"""The share of its skin that a walker may sink into, as at a seam that rounding left uneven."""
_PRECISION = 1e-5  # as a share of that
_MOST_STEPS = 48


class Separation(NamedTuple):
    gap: float  # negative in an overlap
    normal: Vec  # at the walker
    point: Vec  # of the piece


class Hit(NamedTuple):
    slot: int  # negative if nothing was hit
    time: float
    gap: float  # along the normal, at that time
    normal: Vec
    point: Vec


NO_HIT = Hit(-1, 1.0, math.inf, ZERO, ZERO)


@linked
def cast(walker: Walker, at: Vec, travel: Vec) -> Hit:
    """What a walker is nearer to than its skin blocks only a move that takes it nearer still."""
    cover(walker, at, travel, ZERO)
    nearby, body, skin = walker.nearby, moved(walker.body, at), walker.skin
    (low, high), best, until, work = swept_box(walker, at, travel), NO_HIT, 1.0, 0
    for row in range(nearby.counts[PIECES]):
        work = metered(work, 20)
        if not meets_box(nearby, row, low, high):
            continue
        piece = nearby_piece(walker, row)
        axis = axis_between(walker, row, piece, body)
        gap = gap_along(piece, body, axis)
        if lesser(gap, gap + until * dot(travel, axis)) >= walker.clearance * (1 - GIVE):
            continue
        time, (gap, normal, point) = _meeting(walker, row, piece, body, travel, until)
        if time < until:
            closing = -dot(travel, normal)
            stop = greater(time - (skin - gap) / closing, 0.0)
            hit = Hit(nearby.owners[row], stop, gap + closing * (time - stop), normal, point)
            best, until = hit, time
    return best


@inline
def _meeting(
    walker: Walker, row: int, piece: Body, body: Body, travel: Vec, until: float
) -> tuple[float, Separation]:
    """When a body has sunk as far as it may, which is never if not `until` some time."""
    time, apart, skin = 0.0, separation(walker, row, piece, body), walker.clearance
    give = GIVE * greater(lesser(apart.gap, skin), skin / 64)
    least = lesser(apart.gap, skin) - give
    for steps_left in range(_MOST_STEPS, -1, -1):
        spare, closing = apart.gap - least, -dot(travel, apart.normal)
        if closing <= 0 or spare >= closing * (until - time):
            return math.inf, apart
        time += greater(spare, 0.0) / closing
        if spare <= _PRECISION * give or not steps_left:
            break
        apart = separation(walker, row, piece, moved(body, times(travel, time)))
    return time, Separation(least, apart.normal, apart.point)


@inline
def _facing(walker: Walker, row: int, piece: Body, body: Body) -> Vec:
    """The normal of a triangle, on the side of the walker's `body`. Else it is only a guess."""
    way = sub(add(body.centre, sub(walker.centre, walker.body.centre)), piece.centre)
    if piece.form != TRIANGLE:
        return unit(way)
    normal = load(walker.nearby.pieces[row], NORMAL)
    return normal if dot(normal, way) >= 0 else neg(normal)


@inline
def axis_between(walker: Walker, row: int, piece: Body, body: Body) -> Vec:
    """One that is likely to part the walker's `body` from a piece."""
    axis = load(walker.nearby.pieces[row], AXIS)
    return _facing(walker, row, piece, body) if axis == ZERO else axis


@inline
def gap_along(piece: Body, body: Body, axis: Vec) -> float:
    """The true gap is no less."""
    if piece.form == TRIANGLE:
        top = greater(greater(dot(piece.basis[1], axis), dot(piece.basis[2], axis)), 0.0)
        return -height(body, neg(axis)) - dot(piece.centre, axis) - top
    return -height(body, neg(axis)) - height(piece, axis)


@inline
def separation(walker: Walker, row: int, piece: Body, body: Body) -> Separation:
    """Of the walker's `body` from the piece in a row, which remembers the normal."""
    face, precision = _facing(walker, row, piece, body), walker.clearance * GIVE * _PRECISION
    found = _separation(piece, face, body, precision)
    store(walker.nearby.pieces[row], AXIS, found.normal)
    return found


@linked
def _separation(piece: Body, face: Vec, body: Body, precision: float) -> Separation:
    if piece.form == TRIANGLE:
        # Usually the nearest point of the body is the one that is lowest over the triangle.
        foot, (_, first, second) = support(body, neg(face)), piece.basis
        corner = sub(piece.centre, foot)
        way = nearest_on_triangle(corner, add(corner, first), add(corner, second))[0]
        distance, normal = length(way), neg(unit(way))
        error = dot(sub(foot, support(body, neg(normal))), normal)
        if distance > precision and error <= precision / 512 and dot(normal, face) > 0:
            return Separation(distance - body.radius, normal, add(foot, way))
    point, normal, depth = convex_contact(piece, body, math.inf, 64 * precision)
    return Separation(-depth, normal, along(point, normal, depth / 2))
