"""Which pieces of a mesh and of another body meet: the deepest, or the first on a way."""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import MESH, TRIANGLE, Body, ball, moved
from hitgrid.geometry.convex.advancement import time_of_impact
from hitgrid.geometry.convex.contacts import Contact, convex_contact, turned
from hitgrid.geometry.convex.obstacles import overlap_along
from hitgrid.geometry.meshes.approach import LEAST_LENGTH, closest_approach
from hitgrid.geometry.meshes.containment import holds_middle, middle_of
from hitgrid.geometry.meshes.descent import advance, begin, new_stack, pieces
from hitgrid.geometry.meshes.held_points import point_held
from hitgrid.geometry.meshes.pairs import plainly_apart
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    apply_transposed,
    cross,
    dot,
    greater,
    largest,
    length,
    lesser,
    neg,
    smallest,
    sub,
    times,
)
from hitgrid.jit import inline, linked

NO_CONTACT = Contact(ZERO, ZERO, -math.inf)
_ENOUGH_TRIANGLES, _ENOUGH_PAIRS = 64, 8


class Meeting(NamedTuple):
    """A convex part of each body. No push that is shorter than the contact's depth parts them."""

    first: Body
    second: Body
    contact: Contact


@linked
def deep_meeting(a: Body, b: Body, skin: float, slack: float) -> Meeting:
    """Parts of a mesh `a` and of `b` that are within `skin`: the deepest, unless very many overlap.

    Where one body is inside the other, the outer one's part is a ball of its interior.
    """
    best, left = Meeting(a, b, NO_CONTACT), _ENOUGH_PAIRS if b.form == MESH else _ENOUGH_TRIANGLES
    descent, reach = begin(a, b, ZERO, new_stack()), skin + slack
    # Parts overlap no more than their boxes do, so the reach shrinks, and may go below zero.
    while left and advance(descent, lesser(reach, -best.contact.depth), 1.0):
        first, second = pieces(descent)
        _, normal, depth = best.contact
        if plainly_apart(first, second, reach) or (
            depth > -math.inf and overlap_along(first, second, normal) <= depth + slack / 4
        ):
            continue
        contact = convex_contact(first, second, reach, slack)
        left -= contact.depth > 4 * slack - skin / 2
        if contact.depth > depth and contact.depth >= -reach:
            best = Meeting(first, second, contact)
    if b.form != MESH and holds_middle(a, b):
        buried = from_within(a, b, middle_of(b), slack)
        return buried if buried.contact.depth > best.contact.depth else best
    if b.form == MESH and best.contact.depth < -skin / 2:
        for turn in range(2):
            is_held, point = point_held(a, b)
            if is_held:
                outer, inner, way = from_within(a, ball(point, 0.0), point, slack)
                return Meeting(inner, outer, turned(way)) if turn else Meeting(outer, inner, way)
            a, b = b, a
    return best


@linked
def from_within(solid: Body, inner: Body, point: Vec, slack: float) -> Meeting:
    """The largest ball about a point of `inner` that a solid holds. Its normal leads out."""
    way_in = closest_approach(solid, ball(point, 0.0), math.inf, slack)
    if way_in.depth >= -slack:  # a point on the surface says nothing of a direction
        return Meeting(solid, inner, NO_CONTACT)
    interior = ball(point, -way_in.depth)
    depth = convex_contact(interior, inner, math.inf, slack).depth
    return Meeting(interior, inner, Contact(point, neg(way_in.normal), depth))


@linked
def first_meeting(
    a: Body, b: Body, travel: Vec, margin: float, slack: float
) -> tuple[float, Body, Body]:
    """When two surfaces come within `margin` as `b` travels, or infinity; and the pieces, then."""
    descent, best, own, other = begin(a, b, travel, new_stack()), math.inf, a, b
    while best > 0 and advance(descent, margin + slack, lesser(best, 1.0)):
        first, second = pieces(descent)
        way = times(travel, lesser(best, 1.0))
        if first.form == second.form == TRIANGLE and _pass_by(first, second, way, margin + slack):
            continue
        time = time_of_impact(first, second, travel, lesser(best, 1.0), margin, slack)
        if time < best:
            best, own, other = time, first, moved(second, times(travel, time))
    return best, own, other


@inline
def _pass_by(a: Body, b: Body, way: Vec, reach: float) -> bool:
    """A quick yes for most triangles that stay apart while `b` goes its way.

    Parts that slide past each other have boxes that meet, but a plane between them: one along a
    triangle, or along the way and an edge.
    """
    if _stay_apart_on(cross(a.basis[1], a.basis[2]), a, b, way, reach):
        return True
    if _stay_apart_on(cross(b.basis[1], b.basis[2]), a, b, way, reach):
        return True
    for _, edge, other in a.basis, b.basis:
        for side in edge, other, sub(other, edge):
            if _stay_apart_on(cross(side, way), a, b, way, reach):
                return True
    return False


@inline
def _stay_apart_on(axis: Vec, a: Body, b: Body, way: Vec, reach: float) -> bool:
    own, other = apply_transposed(a.basis, axis), apply_transposed(b.basis, axis)
    start = dot(sub(b.centre, a.centre), axis)
    end = start + dot(way, axis)
    above = lesser(start, end) + smallest(other) - largest(own)
    below = smallest(own) - largest(other) - greater(start, end)
    return greater(above, below) > reach * (length(axis) + LEAST_LENGTH)
