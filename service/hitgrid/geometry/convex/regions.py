"""A point of a convex body that lies beyond some planes, by cutting planes (Kelley, 1960).

Take the point beyond all planes that is nearest to the body's middle. If the body lacks it, GJK
gives a plane between the two. The whole body is beyond that one, so it joins the others and loses
no answer. In the end the point is in the body, or the planes leave no room. A search that stalls
errs towards touching.
"""

import math

import numpy as np

from hitgrid.geometry.bodies import Body, ball, height, moved, support
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.convex.halfspaces import (
    NOWHERE,
    Planes,
    put_plane,
    shortest_beyond,
    shortfall,
)
from hitgrid.geometry.vectors import ZERO, Vec, add, along, dot, load, neg
from hitgrid.jit import inline, linked, scratch, spend

_new_planes = scratch(np.float64, 128, 4)


@linked
def point_beyond(body: Body, middle: Vec, planes: Planes, slack: float) -> Vec:
    """`middle` is a point of the body. The answer may be off by `slack`; or it is `NOWHERE`."""
    body, cutting, count, lacks_middle = moved(body, neg(middle)), _new_planes(), 0, False
    for row in range(len(planes)):
        normal, level = load(planes, row), shortfall(planes, row, middle)
        if level > 0 and height(body, normal) < level:
            return NOWHERE
        if level > 0 or -height(body, neg(normal)) < level:
            put_plane(cutting, count, normal, level)
            count, lacks_middle = count + 1, lacks_middle or level > 0
    if not lacks_middle:
        return middle
    if count > 1:
        return add(middle, _by_cutting(body, cutting, count, slack))
    normal = load(cutting, 0)
    top = along(support(body, normal), normal, body.radius)
    return along(middle, top, (1 + cutting[0, 3] / dot(top, normal)) / 2)


@inline
def _by_cutting(body: Body, planes: Planes, first_free: int, slack: float) -> Vec:
    point = ZERO
    for count in range(first_free, len(planes)):
        spend(30 * count)
        point = shortest_beyond(planes[:count], slack / 4)
        if point == NOWHERE:
            break
        gap = measure(ball(point, 0.0), body, math.inf, slack / 4)
        distance = gap.least - body.radius
        if not distance > slack / 2:
            break
        put_plane(planes, count, gap.normal, dot(gap.normal, point) + distance)
    return point
