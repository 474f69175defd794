"""The push that parts two meshes' convex hulls, where that is proved to be their own shortest.

It frees the meshes too, so it is an upper bound. A point that is `r` deep in one and `s` deep in
the other is the centre of a ball in each, and no push shorter than `r + s` parts those. For parts
that rest on each other, or are sunk squarely, a few guesses at the point make the bounds meet.
"""

import math

from hitgrid.geometry.bodies import Body, ball, height, support
from hitgrid.geometry.convex.contacts import Contact, convex_contact
from hitgrid.geometry.convex.enclosures import enclosure_of
from hitgrid.geometry.meshes.approach import closest_approach
from hitgrid.geometry.meshes.containment import holds
from hitgrid.geometry.meshes.meetings import NO_CONTACT
from hitgrid.geometry.meshes.pairs import has_at_most
from hitgrid.geometry.vectors import (
    Vec,
    add,
    along,
    dot,
    greater,
    lower,
    neg,
    spread,
    sub,
    times,
    upper,
)
from hitgrid.jit import inline, linked

_MOST_CORNERS = 1024


@linked
def proved_hull_push(a: Body, b: Body, shared: Vec, accuracy: float, slack: float) -> Contact:
    """For meshes that meet, at `shared` if their surfaces do. With no proof it is `NO_CONTACT`."""
    if not (has_at_most(a, _MOST_CORNERS) and has_at_most(b, _MOST_CORNERS)):
        return NO_CONTACT
    _, normal, depth = convex_contact(a, b, math.inf, slack)
    if depth <= accuracy:
        return Contact(shared, normal, depth if depth > slack else 0.0)
    middle = _middle_of_overlap(a, b)
    top = along(middle, normal, height(a, normal) - dot(middle, normal))
    centres = (
        along(top, normal, -depth / 2),
        support(b, neg(normal)),
        support(a, normal),
        along(top, normal, -depth),
        top,
    )
    for centre in centres:
        if _depth_in(a, centre, slack) + _depth_in(b, centre, slack) >= depth - accuracy:
            return Contact(centre, normal, depth)
    return NO_CONTACT


@inline
def _middle_of_overlap(a: Body, b: Body) -> Vec:
    """Of their upright bounds."""
    own, other = enclosure_of(a), enclosure_of(b)
    half, other_half = spread(own.basis, own.half), spread(other.basis, other.half)
    low = upper(sub(own.centre, half), sub(other.centre, other_half))
    return times(add(low, lower(add(own.centre, half), add(other.centre, other_half))), 0.5)


@inline
def _depth_in(mesh: Body, point: Vec, slack: float) -> float:
    """At most the true one. Outside, it is minus the distance."""
    distance = greater(-closest_approach(mesh, ball(point, 0.0), math.inf, slack).depth, 0.0)
    return distance if holds(mesh, point) else -distance
