"""When two convex bodies that move in straight lines first touch.

Each step goes as far as the plane between the two allows (conservative advancement; van den
Bergen, 2004). No step can pass a touch, so nothing is too thin to be met.
"""

import math

from hitgrid.geometry.bodies import Body, moved
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.vectors import Vec, dot, lesser, times
from hitgrid.jit import linked

_MAX_STEPS = 100


@linked
def time_of_impact(
    a: Body, b: Body, travel: Vec, until: float, margin: float, slack: float
) -> float:
    """When `b`, moving by `travel` as time goes to one, comes within `margin`; else infinity."""
    time = 0.0
    for _ in range(_MAX_STEPS):
        gap = measure(a, moved(b, times(travel, time)), math.inf, slack / 4)
        distance, closing = gap.least - a.radius - b.radius - margin, -dot(travel, gap.normal)
        if distance <= slack:
            break
        if closing <= 0 or distance - closing * (until - time) > slack:
            return math.inf
        time = lesser(time + distance / closing, until)
    return time
