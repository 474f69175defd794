"""A walker's whole move, in strides no longer than half its width.

A stride slides, and then settles on the ground. If a wall was in the way, it is tried again from
higher up, and the one that gets farther counts.
"""

import math
from typing import NamedTuple

from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    absolute,
    along,
    dot,
    greater,
    length,
    lesser,
    sub,
    times,
)
from hitgrid.jit import inline, linked, spend
from hitgrid.walking.casting import GIVE, NO_HIT, Hit, cast
from hitgrid.walking.freeing import freed
from hitgrid.walking.ground import (
    AIR,
    Ground,
    descend,
    ground_under,
    height_above,
    ledge_height,
    lift_for,
    tread_behind,
)
from hitgrid.walking.nearby import cover, forget
from hitgrid.walking.sliding import slide
from hitgrid.walking.walkers import Walker, level, with_clearance

_MOST_STRIDES = 256  # a longer way has longer strides
_MOST_HALVINGS = 4
_NO_MOVE = 1e-6  # of the skin
_TILT_ROUNDING = 1e-6  # a level move in single precision is no jump, under any `up`
_LEDGE_ROUNDING = 1 / 8  # of the skin: by so much, a ledge may be too high


class Stance(NamedTuple):
    at: Vec
    ground: Ground
    wall: Hit  # the last wall or ceiling on the way here


@linked
def walked(walker: Walker, translation: Vec) -> Stance:
    """Where a walker ends."""
    course, up = walker.course, walker.course.up
    across, rise = level(translation, up), dot(translation, up)
    if length(across) <= 16 * EPSILON * abs(rise):
        across = ZERO
    if 0 < rise <= _TILT_ROUNDING * length(across):
        rise = 0.0
    strides = lesser(length(across) / walker.half_width, float(_MOST_STRIDES))
    full = 1 / max(math.ceil(strides), 1)
    shortest = greater(full, 1 / greater(strides, 1e-9)) / 2**_MOST_HALVINGS
    forget(walker.nearby)
    if strides <= 1:  # then one gathering usually serves for all
        room = lesser(ledge_height(course) + length(across), 2 * walker.half_width)
        cover(walker, ZERO, translation, times(absolute(up), room))
    at, clearance = freed(walker)
    walker = with_clearance(walker, clearance)
    stance, left, share = Stance(at, ground_under(walker, at), NO_HIT), 1.0, full
    while left > 1e-9:
        spend(2000)
        share = lesser(share, left)
        after, is_best = _stride(walker, stance, times(across, share), rise * share)
        if not is_best and share > 1.5 * shortest:
            share /= 2
            continue
        is_held = (
            after.wall.slot >= 0 and length(sub(after.at, stance.at)) <= _NO_MOVE * walker.skin
        )
        stance = Stance(after.at, after.ground, _later(stance.wall, after.wall))
        left, share = 0.0 if is_held else left - share, lesser(2 * share, full)
    return stance


@inline
def _later(first: Hit, second: Hit) -> Hit:
    return second if second.slot >= 0 else first


@linked
def _stride(walker: Walker, start: Stance, across: Vec, rise: float) -> tuple[Stance, bool]:
    """Also whether that is sure to be the best: shorter strides may take steps one by one."""
    course, ground, up = walker.course, start.ground, walker.course.up
    if ground.slot >= 0 and rise <= 0 and across == ZERO:  # it stands, even against a steep slope
        way = times(up, -lesser(greater(-rise, course.snap), walker.skin))
        return Stance(along(start.at, way, cast(walker, start.at, way).time), ground, NO_HIT), True
    plain = _on_the_level(walker, start, across, rise)
    can_step = ground.slot >= 0 and rise <= 0 and (course.step_height > 0 or ground.is_rim)
    if not can_step or plain.wall.slot < 0:
        return plain, True
    feet, leeway = dot(start.at, up) + walker.feet, _LEDGE_ROUNDING * walker.skin
    slope = greater(lift_for(ground.normal, across, up), 0.0) / length(across)
    top = dot(ground.point, up) + course.step_height + slope * (length(across) + walker.half_width)
    best, is_sure, gain = plain, True, GIVE * walker.skin * length(across)
    for is_last in False, True:
        raised = _from_above(walker, start.at, top + 2 * walker.skin - feet, across, rise)
        lost = length(sub(level(sub(raised.at, start.at), up), across))
        is_whole = lost <= _NO_MOVE * walker.skin and raised.wall.slot < 0
        if dot(sub(raised.at, best.at), across) > (0.0 if is_whole else gain):
            climb = height_above(ground, raised.ground.point, up)[0]
            is_low = raised.ground.slot < 0 or climb <= course.step_height + leeway
            wall = NO_HIT if is_whole else _later(plain.wall, raised.wall)
            best = Stance(raised.at, raised.ground, wall) if is_low else best
            is_sure = is_low and is_whole
        if is_last or best.wall.slot < 0:
            break
        # A lintel may leave room for the step, and yet not for the whole `step_height`.
        tread = tread_behind(walker, plain.wall, top)
        if tread.slot < 0:
            break
        top = dot(tread.point, up) - walker.skin
    return best, is_sure


@linked
def _on_the_level(walker: Walker, start: Stance, across: Vec, rise: float) -> Stance:
    """A stride that takes no step."""
    course, up = walker.course, walker.course.up
    at, wall, met_ground = slide(walker, start.at, across, rise, start.ground)
    snap = course.snap if start.ground.slot >= 0 and rise <= 0 else 0.0
    # Ground lifts a walker along its plane, which may end at a crest or at a brink.
    gained = dot(sub(at, start.at), up)
    lifted, drop = gained - rise, gained + greater(-rise, snap) if rise <= 0 else gained - rise
    if met_ground and drop > GIVE * walker.skin:
        below, ground = descend(
            walker, at, drop + _LEDGE_ROUNDING * walker.skin, ledge_height(course)
        )
        fall = -height_above(start.ground, ground.point, up)[1] if snap else 0.0
        is_near = fall <= snap + _LEDGE_ROUNDING * walker.skin or dot(sub(at, below), up) <= lifted
        if ground.slot >= 0 and is_near:
            return Stance(below, ground_under(walker, below) if ground.is_rim else ground, wall)
        if lesser(lifted, -rise) > 0:
            at, brushed, _ = slide(walker, at, ZERO, -lesser(lifted, -rise), AIR)
            wall = _later(wall, brushed)
    return Stance(at, ground_under(walker, at), wall)


@linked
def _from_above(walker: Walker, start: Vec, lift: float, across: Vec, rise: float) -> Stance:
    """Up, across and down. It is back at the start if it would end on something steep."""
    course, up = walker.course, walker.course.up
    if lift <= 0:
        return Stance(start, AIR, NO_HIT)
    lift *= cast(walker, start, times(up, lift)).time
    above, wall, _ = slide(walker, along(start, up, lift), across, 0.0, AIR)
    drop = dot(sub(above, start), up) - rise
    at, ground = descend(walker, above, greater(drop, 0.0) + walker.skin, ledge_height(course))
    if ground.slot < 0 and dot(sub(above, at), up) < drop:
        return Stance(start, AIR, NO_HIT)
    return Stance(at, ground, wall)
