"""How far a walker can go in a straight line.

Its distance from a convex piece is a convex function of time, so Newton's method comes at a touch
from one side and never passes it. A piece blocks only if the walker would sink a little into its
skin, and the walker then stops at the full skin. So a walker that slides along one face never
meets the edge of a flush neighbour: there are no seams.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import TRIANGLE, Body, moved, support
from hitgrid.geometry.convex.contacts import convex_contact
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    cross,
    dot,
    greater,
    lesser,
    load,
    neg,
    sub,
    times,
)
from hitgrid.jit import inline, linked, metered
from hitgrid.walking.nearby import cover, meets_box, piece_at, swept_box
from hitgrid.walking.walkers import NORMAL, PIECES, Walker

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
        piece = piece_at(walker, row)
        face = facing(walker, row, piece, body)
        if piece.form == TRIANGLE:
            gap = gap_along(piece, body, face)
            if lesser(gap, gap + until * dot(travel, face)) >= walker.clearance * (1 - GIVE):
                continue
        time, (gap, normal, point) = _meeting(piece, face, body, travel, until, walker.clearance)
        if time < until:
            closing = -dot(travel, normal)
            stop = greater(time - (skin - gap) / closing, 0.0)
            hit = Hit(nearby.owners[row], stop, gap + closing * (time - stop), normal, point)
            best, until = hit, time
    return best


@inline
def _meeting(
    piece: Body, face: Vec, body: Body, travel: Vec, until: float, skin: float
) -> tuple[float, Separation]:
    """When a body has sunk as far as it may, which is never if not `until` some time."""
    time, apart = 0.0, separation(piece, face, body, skin)
    give = GIVE * greater(lesser(apart.gap, skin), skin / 64)
    least = lesser(apart.gap, skin) - give
    for steps_left in range(_MOST_STEPS, -1, -1):
        spare, closing = apart.gap - least, -dot(travel, apart.normal)
        if closing <= 0 or spare >= closing * (until - time):
            return math.inf, apart
        time += greater(spare, 0.0) / closing
        if spare <= _PRECISION * give or not steps_left:
            break
        apart = separation(piece, face, moved(body, times(travel, time)), skin)
    return time, Separation(least, apart.normal, apart.point)


@inline
def facing(walker: Walker, row: int, piece: Body, body: Body) -> Vec:
    """The normal of a triangle, on the side of the walker's `body`."""
    if piece.form != TRIANGLE:
        return ZERO
    normal = load(walker.nearby.pieces[row], NORMAL)
    centre = add(body.centre, sub(walker.centre, walker.body.centre))
    return normal if dot(normal, sub(centre, piece.centre)) >= 0 else neg(normal)


@inline
def gap_along(triangle: Body, body: Body, normal: Vec) -> float:
    """The corners are asked too, since the normal of a sliver may be far from true."""
    _, first, second = triangle.basis
    top = greater(greater(dot(first, normal), dot(second, normal)), 0.0)
    return dot(sub(support(body, neg(normal)), triangle.centre), normal) - top - body.radius


@linked
def separation(piece: Body, face: Vec, body: Body, skin: float) -> Separation:
    """`face` is what `facing` gives."""
    if piece.form == TRIANGLE:
        _, first, second = piece.basis
        foot = sub(support(body, neg(face)), piece.centre)
        area = cross(first, second)
        u, v = dot(cross(foot, second), area), dot(cross(first, foot), area)
        rise = dot(foot, face)
        if rise > 0 and u > 0 and v > 0 and u + v < dot(area, area):
            return Separation(rise - body.radius, face, add(piece.centre, along(foot, face, -rise)))
    point, normal, depth = convex_contact(piece, body, math.inf, skin * GIVE * _PRECISION)
    return Separation(-depth, normal, along(point, normal, depth / 2))
