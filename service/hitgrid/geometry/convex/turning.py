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
_FINE_STEPS = 20_000  # after these, ever wider gaps count as touching, so that the search ends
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


class Step(NamedTuple):
    """A stretch of time that has been proved clear."""

    start: float
    end: float


@inline
def step_before(time: float) -> Step:
    return Step(-math.inf, time)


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
def gap_along(a: Mover, b: Mover, normal: Vec, time: float) -> float:
    """Between the planes that bound two bodies. The normal points from the first to the second."""
    return -height(at_time(b, time), neg(normal)) - height(at_time(a, time), normal)


@inline
def _bend(mover: Mover, normal: Vec) -> float:
    """The most that any of a body's points accelerates along a normal."""
    spin = mover.motion.spin
    return length(spin) * length(cross(spin, normal)) * lever(mover.body, mover.motion)


@linked
def next_step(
    a: Mover, b: Mover, normal: Vec, gap: float, least: float, last: Step, until: float
) -> Step:
    """The one after `last`, throughout which a `gap` along a normal stays above `least`.

    It tries twice the last one's length, or more if a steady gap is sure to allow that.
    """
    spend(1000)
    start, room, bend = last.end, gap - least, _bend(a, normal) + _bend(b, normal)
    stride = greater(start - last.start, math.sqrt(room / bend)) if bend > 0 else math.inf
    end = lesser(start + 2 * stride, until)
    # As shares of the room and of the step, the bound is `1 - slope * u + sag * u * u`.
    sag = bend * (end - start) ** 2 / (2 * room)
    slope = sag + (gap - gap_along(a, b, normal, end)) / room
    if slope <= 0 or slope * slope < 4 * sag:
        return Step(start, end)
    root = 2 / (slope + math.sqrt(slope * slope - 4 * sag))
    return Step(start, end if root >= 1 else start + root * (end - start))


@linked
def turning_time_of_impact(
    a: Mover, b: Mover, start: float, until: float, near: Closeness
) -> float:
    """The first time from `start` to `until` at which two convex bodies touch; else infinity."""
    margin, slack, graze = near
    step, grazing_steps, grazing_since = step_before(start), 0, start
    steps = 0
    while True:
        time, steps = step.end, steps + 1
        graze = graze if steps < _FINE_STEPS else 1.05 * greater(graze, slack)
        cores = measure(at_time(a, time), at_time(b, time), math.inf, slack / 4)
        gap = cores.least - a.body.radius - b.body.radius
        if not gap > margin + slack or time == step.start:
            return time
        if time >= until:
            return math.inf
        grazing_since = grazing_since if grazing_steps else time
        grazing_steps = grazing_steps + 1 if gap <= margin + graze else 0
        if grazing_steps > _MOST_GRAZING_STEPS:
            return grazing_since
        step = next_step(a, b, cores.normal, gap, margin + slack / 2, step, until)
        if step.end == until and gap_along(a, b, cores.normal, until) > margin + slack:
            return math.inf
