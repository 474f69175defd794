"""The first thing that stops a shape which is pushed along a line.

What the shape touches at the start stops it only if the motion goes into it. Otherwise it is a
floor, and so is all that lies behind the same plane: a character can walk over the seams between
tiles or triangles.

A shape that starts buried in a solid mesh passes the faces that lead out, and no others.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Array, Rows, Slots
from hitgrid.geometry.bodies import (
    MESH,
    PROBE,
    TRIANGLE,
    Bodies,
    Body,
    body_at,
    centre_from,
    height,
    moved,
    support,
)
from hitgrid.geometry.convex.advancement import time_of_impact
from hitgrid.geometry.convex.contacts import Contact, convex_contact
from hitgrid.geometry.meshes.containment import holds_middle, lets_in, middle_of
from hitgrid.geometry.meshes.descent import (
    advance,
    begin,
    first_face,
    new_stack,
    pieces,
    second_face,
)
from hitgrid.geometry.meshes.pairs import closest_approach, one_holds_other
from hitgrid.geometry.queries.contact import contact_between
from hitgrid.geometry.queries.intersection import APART, quick_verdict
from hitgrid.geometry.queries.time_of_impact import moving_slack
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    cross,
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
from hitgrid.jit import inline, linked, routine, scratch, spend

LEVEL = 1e-7
"""The slope that still counts as along a surface."""

_SUNK_OF_HEIGHT, _SUNK_OF_LENGTH = 0.025, 0.05
_MOST_FLOORS = 16
_OFFSET, _LEEWAY = 3, 4  # what follows the normal in a floor's row
Floors = Annotated[Array, Rows(np.float64, (5,))]
_new_planes = scratch(np.float64, _MOST_FLOORS, 5)


class Stop(NamedTuple):
    time: float  # infinite if nothing stops the shape
    contact: Contact  # its normal points at the shape


@inline
def goes_into(travel: Vec, normal: Vec) -> bool:
    return dot(travel, normal) < -LEVEL * length(travel)


@linked
def first_stop(
    probe: Bodies, bodies: Bodies, slots: Slots, travel: Vec
) -> tuple[int, float, Vec, Vec, float]:
    """The first of some slots to stop a probe, or -1; and the time, point, normal and depth."""
    origin, planes, count, until = load(probe.position, PROBE), _new_planes(), 0, 1.0
    shape = body_at(probe, PROBE, origin)
    for slot in slots:
        spend(1000)
        slack = _slack(probe, bodies, slot)
        if quick_verdict(probe, PROBE, bodies, slot, 4 * slack) != APART:
            count = _add_floors(body_at(bodies, slot, origin), shape, travel, slack, planes, count)
    first, best = -1, Stop(math.inf, Contact(ZERO, ZERO, 0.0))
    for slot in slots:
        spend(1000)
        body, slack = body_at(bodies, slot, origin), _slack(probe, bodies, slot)
        is_buried = MESH in (body.form, shape.form) and _is_buried(body, shape, slack)
        time, (point, normal, depth) = _first_stop(
            body, shape, travel, until, is_buried, slack, planes[:count]
        )
        until, point = lesser(until, time), add(origin, point)
        if is_buried:  # it is stopped at once if it goes deeper
            within = contact_between(probe, PROBE, ZERO, bodies, slot, ZERO, 0.0)
            if goes_into(travel, neg(within.normal)):
                time, point, normal, depth = 0.0, within.point, neg(within.normal), within.depth
        if time < best.time:
            first, best = slot, Stop(time, Contact(point, add(normal, ZERO), depth))
    return first, best.time, best.contact.point, best.contact.normal, best.contact.depth


@inline
def _slack(probe: Bodies, bodies: Bodies, slot: int) -> float:
    """Rounding grows with the way to an object, however far the shape would go on."""
    way = centre_from(bodies, slot, load(probe.position, PROBE))
    return moving_slack(probe, PROBE, bodies, slot, way)


@linked
def _is_buried(body: Body, shape: Body, slack: float) -> bool:
    """A mesh's vertex that rests on the other's surface may test as inside, and is not buried."""
    if holds_middle(body, shape) or holds_middle(shape, body):
        return True
    return (
        body.form == shape.form
        and one_holds_other(body, shape)
        and closest_approach(body, shape, slack, slack).depth < -slack
    )


@linked
def _add_floors(
    body: Body, shape: Body, travel: Vec, slack: float, planes: Floors, count: int
) -> int:
    descent = begin(body, shape, ZERO, new_stack())
    while count < _MOST_FLOORS and advance(descent, slack, 1.0):
        piece, own = pieces(descent)
        if _is_behind(piece, planes[:count], ZERO, slack):
            continue
        _, normal, depth = convex_contact(piece, own, slack, slack)
        if depth > slack and piece.form == own.form == TRIANGLE:
            # A mesh cuts a floor only with its sides, which small triangles leave sideways.
            up = unit(cross(piece.basis[1], piece.basis[2]))
            up = up if dot(sub(middle_of(shape), piece.centre), up) >= 0 else neg(up)
            normal = up if _carries(piece, shape, up, travel, slack) else normal
        if depth >= -slack and _carries(piece, shape, normal, travel, slack):
            store(planes, count, normal)
            planes[count, _OFFSET] = height(piece, normal)
            planes[count, _LEEWAY] = _leeway(shape, normal, travel, slack)
            count += 1
    return count


@routine
def _leeway(shape: Body, up: Vec, travel: Vec, slack: float) -> float:
    """How far a shape may sink into a floor: little for one that is low, or thin as a pole."""
    ahead = unit(travel)
    tall = height(shape, up) + height(shape, neg(up))
    long = height(shape, ahead) + height(shape, neg(ahead))
    blur = slack + 1e-6 * greater(tall, long)  # all that a flat shape gets
    return greater(lesser(_SUNK_OF_HEIGHT * tall, _SUNK_OF_LENGTH * long), blur)


@routine
def _carries(piece: Body, shape: Body, up: Vec, travel: Vec, slack: float) -> bool:
    """Whether a piece is under all of the shape, and the motion does not go into it."""
    if goes_into(travel, up):
        return False
    return height(piece, up) + height(shape, neg(up)) <= _leeway(shape, up, travel, slack)


@routine
def _is_behind(piece: Body, floors: Floors, way: Vec, slack: float) -> bool:
    """Whether a piece that the shape meets after going `way` is part of a floor.

    A floor's slope is only known so well, which tells more the farther off a piece is. But however
    far that is, nothing rises out of a floor, nor the shape into one, by more than its leeway.
    """
    for row in range(len(floors)):
        normal, leeway = load(floors, row), floors[row, _LEEWAY]
        top = support(piece, normal)
        rise = dot(top, normal) + piece.radius - floors[row, _OFFSET]
        if rise <= slack + lesser(LEVEL * length(top), leeway) and dot(way, normal) >= -leeway:
            return True
    return False


@linked
def _first_stop(
    body: Body, shape: Body, travel: Vec, until: float, buried: bool, slack: float, floors: Floors
) -> Stop:
    descent, best = (
        begin(body, shape, travel, new_stack()),
        Stop(math.inf, Contact(ZERO, ZERO, 0.0)),
    )
    while advance(descent, slack, until):
        piece, own = pieces(descent)
        time = time_of_impact(piece, own, travel, until, 0.0, slack)
        if time > until or _is_behind(piece, floors, times(travel, time), slack):
            continue
        if buried and not (
            lets_in(body, first_face(descent), piece, travel, slack)
            and lets_in(shape, second_face(descent), own, neg(travel), slack)
        ):
            continue
        point, normal, depth = convex_contact(
            piece, moved(own, times(travel, time)), math.inf, slack
        )
        depth = depth if time == 0 and depth > slack else 0.0
        if time > 0 and piece.form == own.form == TRIANGLE and goes_into(travel, neg(normal)):
            normal = neg(normal)  # two that meet flat on could part to either side
        if time == 0 and not goes_into(travel, normal):
            continue
        # Of triangles that are met at once, the deepest or most head-on speaks for the mesh.
        rank = time, -depth, dot(normal, travel)
        if rank < (best.time, -best.contact.depth, dot(best.contact.normal, travel)):
            best, until = Stop(time, Contact(point, normal, depth)), time
    return best
