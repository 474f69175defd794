"""A freeing push that no push nearby can beat, and often a quick proof that none at all can.

What lies beyond a tangent plane of every obstacle is free. Taking the shortest such push, and then
the tangents there, leads down to a push `x` that is a sum of normals: `x = sum(w[j] * n[j])`.

Let `r >= sum(w)`, and suppose that for each `j` the ball of radius `r` about `x - r * n[j]` is all
obstacle. A free push `x + d` is outside each, so `d . d + 2 * r * n[j] . d >= 0`. Adding these up
by their weights gives `d . d + 2 * x . d >= 0`, which says that it is no shorter than `x`.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.geometry.bodies import Body, moved
from hitgrid.geometry.convex.contacts import convex_contact, girth
from hitgrid.geometry.convex.halfspaces import (
    NOWHERE,
    Planes,
    put_plane,
    shortest_beyond,
    shortfall,
)
from hitgrid.geometry.convex.obstacles import overlap_along
from hitgrid.geometry.meshes.meetings import Meeting, deep_meeting
from hitgrid.geometry.vectors import ZERO, Vec, along, dot, length, load, sub
from hitgrid.jit import inline, linked, scratch

_ROUNDS, _MOST_TANGENTS = 12, 6
_new_tangents = scratch(np.float64, _MOST_TANGENTS, 4)


class Goal(NamedTuple):
    """What counts as freeing a body, and as the shortest way to."""

    gap: float  # that is to be left
    tolerance: float  # by which a push may fall short of that
    accuracy: float  # by which it may be longer than the shortest


@inline
def overlap_of(meeting: Meeting, goal: Goal) -> float:
    """Above zero unless the body is free."""
    return meeting.contact.depth + goal.gap - goal.tolerance


@linked
def settle(a: Body, b: Body, near: Vec, goal: Goal, slack: float) -> tuple[Vec, bool]:
    """A freeing push, found from `near`, or `NOWHERE`; and whether it is proved the shortest."""
    tangents, best, is_proved = _new_tangents(), NOWHERE, False
    for _ in range(_ROUNDS):
        push, count = _beyond_tangents(a, b, near, goal, slack, tangents)
        if length(push) >= length(best) - slack:
            break
        is_proved = is_proved or _is_shortest(a, b, push, tangents[:count], goal, slack)
        near = best = push
    return best, is_proved


@linked
def _beyond_tangents(
    a: Body, b: Body, near: Vec, goal: Goal, slack: float, out_tangents: Planes
) -> tuple[Vec, int]:
    """Each obstacle that is in the way adds its tangent, as seen from `near`."""
    push, count = ZERO, 0
    while push != NOWHERE:
        meeting = deep_meeting(a, moved(b, push), goal.gap, slack)
        if overlap_of(meeting, goal) <= 0:
            break
        if count == len(out_tangents):
            return NOWHERE, 0
        first, second, (_, normal, _) = meeting
        if push != near:
            normal = convex_contact(first, moved(second, sub(near, push)), math.inf, slack).normal
        needed = overlap_along(first, second, normal) + dot(normal, push) + goal.gap
        put_plane(out_tangents, count, normal, needed)
        count += 1
        push = shortest_beyond(out_tangents[:count], slack / 4)
    return push, count


@inline
def _is_shortest(a: Body, b: Body, push: Vec, tangents: Planes, goal: Goal, slack: float) -> bool:
    """It overwrites the tangents."""
    count = 0
    for row in range(len(tangents)):
        if shortfall(tangents, row, push) >= -slack:
            put_plane(tangents, count, load(tangents, row), 1.0)
            count += 1
    radius = dot(push, shortest_beyond(tangents[:count], 1e-12))  # at least the sum of the weights
    if not 0 < radius < girth(b) + 2 * length(push):
        return False
    for row in range(count):
        centre = along(push, load(tangents, row), -radius)
        depth = deep_meeting(a, moved(b, centre), goal.gap, slack).contact.depth + goal.gap
        if (radius - depth) * radius > goal.accuracy * length(push):
            return False
    return True
