"""When two convex bodies that turn as they move first touch.

This is conservative advancement with a bound of the second order. Along a fixed normal, the gap
between two bodies is the least of the gaps between their points. Each of those is a smooth
function of time, whose second derivative is at most `bend`. So over a step of length h, the gap is
never more than `bend * t * (h - t) / 2` below the chord between its values at the two ends. One
look at the end of a step therefore proves all of it clear, or tells how much of it is.

A bound on speed alone would have a wheel that spins at a height g take 1 / g steps; this takes
1 / sqrt(g).
"""

import math
from typing import NamedTuple

from hitgrid.geometry.bodies import Body, height, local_bounds
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.motion import Motion, lever, posed
from hitgrid.geometry.vectors import (
    Vec,
    cross,
    greater,
    largest,
    length,
    lengths,
    lesser,
    neg,
    product,
)
from hitgrid.jit import inline, linked, spend

_GRAZE = 1e-5  # of the smaller body's longest half extent
_MOST_GRAZING_STEPS = 24


class Mover(NamedTuple):
    """A body, or a piece of one, as it stands at time zero."""

    body: Body
    motion: Motion


class Closeness(NamedTuple):
    """What counts as touching."""

    margin: float
    slack: float  # any gap this far above the margin does,
    graze: float  # and one this far above it, if it lingers


@inline
def at_time(mover: Mover, time: float) -> Body:
    return posed(mover.body, mover.motion, time)


@inline
def closeness_of(a: Body, b: Body, margin: float, slack: float) -> Closeness:
    return Closeness(margin, slack, slack + _GRAZE * lesser(_size(a), _size(b)))


@inline
def _size(body: Body) -> float:
    return largest(product(local_bounds(body)[1], lengths(body.basis)))


@inline
def bend_along(normal: Vec, spin: Vec, arm: float) -> float:
    """The most that a point accelerates along a normal, if it is within `arm` of its axis."""
    return length(spin) * length(cross(spin, normal)) * arm


@inline
def clear_share(first: float, last: float, sag: float) -> float:
    """The first root, or else 1, of the chord from `first` > 0 to `last`, less `sag*u*(1 - u)`."""
    last, sag = last / first, sag / first
    slope = 1 + sag - last
    discriminant = slope * slope - 4 * sag
    if slope <= 0 or discriminant < 0:
        return 1.0
    return lesser(2 / (slope + math.sqrt(discriminant)), 1.0)


@inline
def next_stride(last_step: float, gap: float, bend: float) -> float:
    """Twice the last step, or one in which a steady gap is sure to be proved, if that is longer."""
    return greater(2 * last_step, 2 * math.sqrt(gap / bend)) if bend > 0 else math.inf


@linked
def turning_time_of_impact(a: Mover, b: Mover, time: float, until: float, near: Closeness) -> float:
    """The first time from `time` to `until` at which two convex bodies touch; else infinity."""
    margin, slack, graze = near
    arm_a, arm_b = lever(a.body, a.motion), lever(b.body, b.motion)
    step, grazing_steps, grazing_since = math.inf, 0, time
    while True:
        spend(1000)
        gap = measure(at_time(a, time), at_time(b, time), math.inf, slack / 4)
        distance, normal = gap.least - a.body.radius - b.body.radius - margin, gap.normal
        if not distance > slack:
            return time
        if time >= until:
            return math.inf
        grazing_since = grazing_since if grazing_steps else time
        grazing_steps = grazing_steps + 1 if distance <= graze else 0
        if grazing_steps > _MOST_GRAZING_STEPS:
            return grazing_since
        bend = bend_along(normal, a.motion.spin, arm_a) + bend_along(normal, b.motion.spin, arm_b)
        end = lesser(time + next_stride(step, distance, bend), until)
        last = -height(at_time(b, end), neg(normal)) - height(at_time(a, end), normal) - margin
        share = clear_share(distance - slack / 2, last - slack / 2, bend * (end - time) ** 2 / 2)
        if share == 1 and end == until and last > slack:
            return math.inf
        step = share * (end - time)
        if time + step == time:
            return time
        time = end if share == 1 else time + step
