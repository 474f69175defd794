"""Finds the pieces of two turning bodies that come close, a part of the time at once.

A descent knows only straight motion. So within a substep both bodies are held as they are turned
at its middle, and the reach grows by the most that this misplaces them. Substeps are long where
little is near, and are halved until that blur is no wider than the pieces that it takes in.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import TRIANGLE, Body, local_bounds, moved
from hitgrid.geometry.convex.contacts import Contact, convex_contact, girth
from hitgrid.geometry.convex.obstacles import part_either_way
from hitgrid.geometry.convex.turning import Mover, at_time
from hitgrid.geometry.meshes.containment import lets_in
from hitgrid.geometry.meshes.descent import (
    Descent,
    Stack,
    advance,
    begin,
    first_face,
    new_stack,
    pieces,
    pieces_of,
    second_face,
)
from hitgrid.geometry.motion import lever, velocity_at
from hitgrid.geometry.vectors import (
    Vec,
    along,
    apply,
    dot,
    greater,
    length,
    lengths,
    lesser,
    neg,
    product,
    smallest,
    sub,
    times,
)
from hitgrid.jit import inline, linked, spend

_FEW_PAIRS = 16
_SHORTEST = 2.0**-12


class Substep(NamedTuple):
    start: float
    end: float
    reach: float  # for its descent


@inline
def substep_before(time: float) -> Substep:
    """What the first one follows."""
    return Substep(-1.0, time, 0.0)


@linked
def next_substep(a: Mover, b: Mover, last: Substep, until: float, reach: float) -> Substep:
    """The one after `last`, in which to find the pieces that come within `reach`."""
    start, width = last.end, 2 * (last.end - last.start)
    while True:
        spend(1000)
        end = lesser(start + width, until)
        speed = _speed_near(a, b, start, end, reach) + _speed_near(b, a, start, end, reach)
        blur, width = speed * (end - start) / 2, (end - start) / 2
        substep = Substep(start, end, reach + blur)
        if blur <= reach or width < _SHORTEST or _is_sharp(a, b, substep, blur):
            return substep


@inline
def _speed_near(own: Mover, other: Mover, start: float, end: float, reach: float) -> float:
    """How fast turning moves those points of one body that the other can reach."""
    apart = sub(other.motion.pivot, own.motion.pivot)
    travel = sub(other.motion.travel, own.motion.travel)
    farthest = greater(length(along(apart, travel, start)), length(along(apart, travel, end)))
    middle = apply(other.body.basis, local_bounds(other.body)[0])
    farthest += length(sub(middle, sub(other.motion.pivot, other.body.centre))) + girth(other.body)
    return length(own.motion.spin) * lesser(lever(own.body, own.motion), farthest + reach)


@inline
def _is_sharp(a: Mover, b: Mover, substep: Substep, blur: float) -> bool:
    """Whether a shorter substep would spare little."""
    descent, widths = begin_substep(a, b, substep, new_stack()), 0.0
    for _ in range(_FEW_PAIRS):
        if not advance(descent, substep.reach, 1.0):
            return True
        first, second = pieces(descent)
        widths += greater(_width(first), _width(second))
    return 4 * blur <= widths / _FEW_PAIRS


@inline
def _width(piece: Body) -> float:
    if piece.form == TRIANGLE:
        return girth(piece)
    return smallest(product(local_bounds(piece)[1], lengths(piece.basis)))


@inline
def begin_substep(a: Mover, b: Mover, substep: Substep, stack: Stack) -> Descent:
    """Start a walk whose time from zero to one is the substep's."""
    middle = (substep.start + substep.end) / 2
    travel = times(sub(b.motion.travel, a.motion.travel), substep.end - substep.start)
    return begin(at_time(a, middle), moved(at_time(b, middle), times(travel, -0.5)), travel, stack)


@inline
def moving_pieces(a: Mover, b: Mover, descent: Descent) -> tuple[Mover, Mover]:
    """The two that `advance` stopped at."""
    first, second = pieces_of(a.body, b.body, descent)
    return Mover(first, a.motion), Mover(second, b.motion)


@linked
def touch_at(a: Mover, b: Mover, time: float, slack: float) -> tuple[Contact, Vec]:
    """The contact of two pieces, and the second one's velocity there as seen from the first."""
    first, second = at_time(a, time), at_time(b, time)
    point, normal, depth = convex_contact(first, second, math.inf, slack)
    velocity = sub(velocity_at(b.motion, point, time), velocity_at(a.motion, point, time))
    if time > 0 and dot(velocity, normal) > 0 and part_either_way(first, second, normal, slack):
        normal = neg(normal)
    return Contact(point, normal, depth), velocity


@linked
def leads_in(
    a: Mover, b: Mover, descent: Descent, time: float, velocity: Vec, slack: float
) -> bool:
    """Whether neither of the pieces that meet is a face that only leads out of a solid."""
    own, other = at_time(a, time), at_time(b, time)
    first, second = pieces_of(own, other, descent)
    return lets_in(own, first_face(descent), first, velocity, slack) and lets_in(
        other, second_face(descent), second, neg(velocity), slack
    )
