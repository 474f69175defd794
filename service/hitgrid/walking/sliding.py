"""Collide and slide.

Each move is made from the walker's own wish, and from all the planes that it is touching. None
goes against that wish, so a walker comes to rest in a corner and does not jitter.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Flags
from hitgrid.geometry.convex.halfspaces import Planes, put_plane
from hitgrid.geometry.vectors import (
    Vec,
    along,
    dot,
    greater,
    length,
    lesser,
    load,
    neg,
    times,
    unit,
)
from hitgrid.jit import inline, linked, scratch
from hitgrid.walking.casting import NO_HIT, Hit, cast
from hitgrid.walking.ground import (
    MOST_PLANES,
    Ground,
    deflected,
    ground_of,
    is_walkable,
    ledge_height,
    lift_for,
    new_planes,
)
from hitgrid.walking.walkers import Course, Walker, level

_MOST_MOVES = 48
_ROUNDING = 1e-9  # in a unit vector
_OVERHANG = 0.1  # a wall that leans less over a walker does not press it down
_new_flags = scratch(np.bool_, MOST_PLANES)


class Slide(NamedTuple):
    end: Vec
    wall: Hit  # the last wall or ceiling
    met_ground: bool


@linked
def slide(walker: Walker, at: Vec, across: Vec, rise: float, ground: Ground) -> Slide:
    """Move by a horizontal and a vertical part, starting on some ground or in the air."""
    course, planes, bears = walker.course, new_planes(), _new_flags()
    wall, met_ground, count = NO_HIT, ground.slot >= 0, 0
    if met_ground and not ground.is_rim:
        put_plane(planes, 0, ground.normal, 0.0)
        bears[0], count = True, 1
    for _ in range(_MOST_MOVES):
        way = _allowed(course, planes[: count + 1], bears[:count], across, rise)
        if length(way) <= _ROUNDING * walker.skin:
            break
        hit = cast(walker, at, way)
        at = along(at, way, hit.time)
        if hit.slot < 0:
            break
        if hit.time * length(way) > walker.skin / 16:  # it has left the others behind
            count = 0
        elif count == MOST_PLANES:
            break
        under = ground_of(walker, at, hit, ledge_height(course) if rise < 0 else 0.0)
        if under.slot < 0 or (
            under.is_rim and dot(hit.normal, across) < -_ROUNDING * length(across)
        ):
            wall = hit
        put_plane(planes, count, hit.normal, 0.0)
        bears[count], met_ground, count = under.slot >= 0, met_ground or under.slot >= 0, count + 1
        across, rise = times(across, 1 - hit.time), rise * (1 - hit.time)
    return Slide(at, wall, met_ground)


@inline
def _allowed(course: Course, planes: Planes, bears: Flags, across: Vec, rise: float) -> Vec:
    """What is left of a wish. `planes` has a row to spare, and `bears` says which are ground."""
    for row in range(len(bears)):
        if rise <= 0 and is_walkable(course, load(planes, row)):
            return _along_ground(course, planes[:-1], across, rise)
    return _through_air(course, planes, bears, across, rise)


@linked
def _along_ground(course: Course, planes: Planes, across: Vec, rise: float) -> Vec:
    """Walls and ceilings turn a walker aside along their creases with the ground."""
    up, walls, count = course.up, new_planes(), 0
    for row in range(len(planes)):
        wall = load(planes, row)
        for other in range(0 if is_walkable(course, wall) else len(planes)):
            floor = load(planes, other)
            flat = along(wall, floor, -dot(wall, up) / dot(floor, up))
            if is_walkable(course, floor) and length(flat) > _ROUNDING:
                put_plane(walls, count, unit(flat), 0.0)
                count += 1
    across = deflected(across, walls[:count])
    for row in range(len(planes)):
        if dot(load(planes, row), up) < -_ROUNDING:
            rise = lesser(rise, lift_for(load(planes, row), across, up))
    for row in range(len(planes)):
        if dot(load(planes, row), up) > _ROUNDING:
            rise = greater(rise, lift_for(load(planes, row), across, up))
    return along(across, up, rise)


@linked
def _through_air(course: Course, planes: Planes, bears: Flags, across: Vec, rise: float) -> Vec:
    """A steep slope is as good as upright, but for the room that a jump gains over it."""
    up, walls, count = course.up, new_planes(), 0
    for row in range(len(bears)):
        normal = load(planes, row)
        if dot(normal, up) > -_OVERHANG and not is_walkable(course, normal):
            flat, room = level(normal, up), greater(rise, 0.0) * greater(dot(normal, up), 0.0)
            put_plane(walls, count, unit(flat), -room / length(flat))
            count += 1
    across = deflected(across, walls[:count])
    for row in range(len(bears)):
        if bears[row]:
            rise = greater(rise, lift_for(load(planes, row), across, up))
    put_plane(planes, len(bears), neg(up), -greater(rise, 0.0))  # no crease leads higher
    return deflected(along(across, up, rise), planes)
