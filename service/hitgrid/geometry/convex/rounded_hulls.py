"""Where a line enters and leaves a hull that is grown by a radius, as that of a cloud is.

Its planes bound it, but touch it only along its flat faces. So from each end of their chord, a
point advances until it meets the hull.
"""

from hitgrid.geometry.bodies import HULL, Body, ball, model_at, planes_in
from hitgrid.geometry.convex.advancement import time_of_impact
from hitgrid.geometry.convex.gjk import measure
from hitgrid.geometry.convex.rays import Chord, hits, no_chord, settled, through_hull
from hitgrid.geometry.vectors import IDENTITY, ZERO, Vec, along, times
from hitgrid.jit import inline, linked


@inline
def through_hull_of(address: int, point: Vec, direction: Vec, slack: float) -> Chord:
    """Of any model, in its own coordinates."""
    chord = through_hull(point, direction, planes_in(model_at(address)["planes"]), slack)
    if hits(chord) and model_at(address)["radius"] > 0:
        return _within_rounding(address, point, direction, chord, slack)
    return chord


@linked
def _within_rounding(address: int, point: Vec, direction: Vec, chord: Chord, slack: float) -> Chord:
    hull = Body(HULL, ZERO, IDENTITY, ZERO, model_at(address)["radius"], address, True)
    first, last = settled(chord)
    enter, enter_normal = _meeting(hull, point, direction, first, last, slack)
    if not enter <= last:
        return no_chord()
    leave, leave_normal = _meeting(hull, point, direction, last, enter, slack)
    leave = max(enter, leave)
    return Chord(enter, leave, enter_normal, leave_normal, enter, leave)


@inline
def _meeting(
    hull: Body, point: Vec, direction: Vec, start: float, end: float, slack: float
) -> tuple[float, Vec]:
    """The first time on the way from `start` to `end`, which is not finite if there is none."""
    mover, travel = ball(along(point, direction, start), 0.0), times(direction, end - start)
    share = time_of_impact(hull, mover, travel, 1.0, 0.0, slack)
    there = ball(along(mover.centre, travel, min(share, 1.0)), 0.0)
    return start + share * (end - start), measure(hull, there, hull.radius, slack / 4).normal
