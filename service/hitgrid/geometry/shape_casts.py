"""The first thing that stops a shape which is pushed along a line.

What the shape touches at the start stops it only if the motion goes into it. Otherwise it is a
floor, and so is all that lies behind the same plane: a character can walk over the seams between
tiles or triangles.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.geometry.bodies import (
    MESH,
    TRIANGLE,
    Bodies,
    Body,
    body_at,
    centre_from,
    height,
    moved,
    support,
)
from hitgrid.geometry.convex_contacts import Contact, convex_contact
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.pairs import closest_approach, one_holds_other
from hitgrid.geometry.sweeps import convex_time, moving_slack
from hitgrid.geometry.vectors import (
    ONES,
    ZERO,
    Array,
    Vec,
    add,
    cross,
    dot,
    largest,
    length,
    lesser,
    load,
    neg,
    store,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, kernel, routine, scratch

BURIED = -1.0
"""In place of a time: the shape starts deep in a solid mesh, and the caller is to judge."""

_LEVEL = 1e-7  # the slope that still counts as along a surface
_SUNK = 0.05  # how much of its size a shape may sink into a floor
_MOST_FLOORS = 16
_new_planes = scratch(np.float64, _MOST_FLOORS, 4)


class Stop(NamedTuple):
    time: float  # infinite if nothing stops the shape
    contact: Contact  # its normal points at the shape


@inline
def goes_into(travel: Vec, normal: Vec) -> bool:
    return dot(travel, normal) < -_LEVEL * length(travel)


@kernel
def find_stops(bodies: Bodies, probe: int, slots: Array, travel: Vec, stops: Array) -> None:
    """Fill a row of `stops` for each slot: time, depth, point and normal.

    The time may be infinite for an object that is met later than another.
    """
    origin, planes, count, until = load(bodies.position, probe), _new_planes(), 0, 1.0
    shape, sunk = body_at(bodies, probe, origin), _SUNK * largest(load(bodies.extent, probe))
    for slot in slots:
        slack = _slack(bodies, probe, slot)
        count = _add_floors(
            body_at(bodies, slot, origin), shape, travel, sunk, slack, planes, count
        )
    for row, slot in enumerate(slots):
        body, slack = body_at(bodies, slot, origin), _slack(bodies, probe, slot)
        stop = Stop(BURIED, Contact(ZERO, ZERO, 0.0))
        if not _is_buried(body, shape, slack):
            stop = _first_stop(body, shape, travel, until, sunk, slack, planes[:count])
            until = lesser(until, stop.time)
        stops[row, 0, 0], stops[row, 0, 1] = stop.time, stop.contact.depth
        store(stops[row], 1, add(origin, stop.contact.point))
        store(stops[row], 2, add(stop.contact.normal, ZERO))


@inline
def _slack(bodies: Bodies, probe: int, slot: int) -> float:
    """Rounding grows with the way to an object, however far the shape would go on."""
    return moving_slack(
        bodies, probe, slot, centre_from(bodies, slot, load(bodies.position, probe))
    )


@inline
def _middle(body: Body) -> Vec:
    """A point well inside a convex body."""
    return times(add(support(body, ONES), support(body, neg(ONES))), 0.5)


@inline
def _is_buried(body: Body, shape: Body, slack: float) -> bool:
    """A mesh's vertex that rests on the other's surface may test as inside, and is not buried."""
    if MESH not in (body.form, shape.form):
        return False
    if body.form != shape.form:
        return holds(body, _middle(shape)) or holds(shape, _middle(body))
    return (
        one_holds_other(body, shape) and closest_approach(body, shape, slack, slack).depth < -slack
    )


@routine
def _add_floors(
    body: Body, shape: Body, travel: Vec, sunk: float, slack: float, planes: Array, count: int
) -> int:
    descent = begin(body, shape, ZERO, new_stack())
    while count < _MOST_FLOORS and advance(descent, slack, 1.0):
        piece, own = pieces(descent)
        if _is_behind(piece, planes[:count], ZERO, sunk, slack):
            continue
        _, normal, depth = convex_contact(piece, own, slack, slack)
        if depth > slack and piece.form == own.form == TRIANGLE:
            # A mesh cuts a floor only with its sides, which small triangles leave sideways.
            up = unit(cross(piece.basis[1], piece.basis[2]))
            up = up if dot(sub(_middle(shape), piece.centre), up) >= 0 else neg(up)
            normal = up if _carries(piece, shape, up, travel, sunk) else normal
        if depth >= -slack and _carries(piece, shape, normal, travel, sunk):
            store(planes, count, normal)
            planes[count, 3] = height(piece, normal)
            count += 1
    return count


@routine
def _carries(piece: Body, shape: Body, up: Vec, travel: Vec, sunk: float) -> bool:
    """Whether a piece is under all of the shape, and the motion does not go into it."""
    return not goes_into(travel, up) and height(piece, up) + height(shape, neg(up)) <= sunk


@routine
def _is_behind(piece: Body, floors: Array, way: Vec, sunk: float, slack: float) -> bool:
    """Whether a piece that the shape meets after going `way` is part of a floor.

    A floor's slope is only known so well, which tells more the farther off a piece is. But however
    far that is, nothing rises out of a floor, nor the shape into one, by more than `sunk`.
    """
    for row in range(len(floors)):
        normal = load(floors, row)
        top = support(piece, normal)
        rise = dot(top, normal) + piece.radius - floors[row, 3]
        if rise <= slack + lesser(_LEVEL * length(top), sunk) and dot(way, normal) >= -sunk:
            return True
    return False


@routine
def _first_stop(
    body: Body, shape: Body, travel: Vec, until: float, sunk: float, slack: float, floors: Array
) -> Stop:
    descent, best = (
        begin(body, shape, travel, new_stack()),
        Stop(math.inf, Contact(ZERO, ZERO, 0.0)),
    )
    while advance(descent, slack, until):
        piece, own = pieces(descent)
        time = convex_time(piece, own, travel, until, 0.0, slack)
        if time > until or _is_behind(piece, floors, times(travel, time), sunk, slack):
            continue
        point, normal, depth = convex_contact(
            piece, moved(own, times(travel, time)), math.inf, slack
        )
        depth = depth if time == 0 and depth > slack else 0.0
        if time == 0 and not goes_into(travel, normal):
            continue
        # Of triangles that are met at once, the deepest or most head-on speaks for the mesh.
        rank = time, -depth, dot(normal, travel)
        if rank < (best.time, -best.contact.depth, dot(best.contact.normal, travel)):
            best, until = Stop(time, Contact(point, normal, depth)), time
    return best
