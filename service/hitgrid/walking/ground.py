"""What a walker can stand on.

A round bottom touches the edge of a step at a steep angle, though the step is flat. So a steep
contact is ground too if it is at the rim of a tread, which a feeler finds: it goes up from the
contact, inwards, and down again. Dropped right on an edge, it feels how steep the edge itself is.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.geometry.convex.halfspaces import NOWHERE, Planes, put_plane, shortest_beyond
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    along,
    dot,
    greater,
    length,
    lesser,
    load,
    neg,
    sub,
    times,
    unit,
)
from hitgrid.jit import inline, linked, scratch
from hitgrid.walking.casting import Hit, cast
from hitgrid.walking.walkers import Course, Walker, feeler_of, level

MOST_PLANES = 8
_UPRIGHT = 1e-3  # a normal that rises less is a wall's, whatever is above it
new_planes = scratch(np.float64, MOST_PLANES**2 // 4, 4)  # one for each wall and floor


class Ground(NamedTuple):
    slot: int  # negative in the air
    normal: Vec
    point: Vec
    is_rim: bool  # then the normal and the point are its tread's


AIR = Ground(-1, ZERO, ZERO, False)


@inline
def is_walkable(course: Course, normal: Vec) -> bool:
    return dot(normal, course.up) >= course.least_rise


@inline
def lift_for(normal: Vec, across: Vec, up: Vec) -> float:
    """How much a plane rises over a horizontal move."""
    return -dot(normal, across) / dot(normal, up)


@inline
def ledge_height(course: Course) -> float:
    """The highest ledge that a walker goes up or down without leaving the ground."""
    return greater(course.step_height, course.snap)


@inline
def ground_of(walker: Walker, at: Vec, hit: Hit, ledge: float) -> Ground:
    """What a walker `at` a hit stands on, where a tread may be a `ledge` higher."""
    up = walker.course.up
    if is_walkable(walker.course, hit.normal):
        return Ground(hit.slot, hit.normal, hit.point, False)
    if ledge == 0 or dot(hit.normal, up) < _UPRIGHT:
        return AIR
    # On stairs, a walker may hang from one edge while it touches the next.
    top = lesser(dot(hit.point, up), dot(at, up) + walker.feet + ledge) + ledge
    return tread_behind(walker, hit, top)


@linked
def tread_behind(walker: Walker, hit: Hit, top: float) -> Ground:
    """Ground at or just beyond a steep contact, no lower than that, and no higher than `top`."""
    feeler, up, skin = feeler_of(walker), walker.course.up, walker.skin
    if top < dot(hit.point, up):
        return AIR
    start, inwards = along(hit.point, hit.normal, skin / 2), neg(unit(level(hit.normal, up)))
    room = top + skin - dot(start, up)
    above = along(start, up, room * cast(feeler, start, times(up, room)).time)
    down = times(up, dot(sub(hit.point, above), up) - skin)
    for depth in 0.0, walker.half_width / 8, walker.half_width / 2:  # the later ones pass a bevel
        way = along(level(sub(hit.point, start), up), inwards, depth)
        if cast(feeler, above, way).slot >= 0:
            break
        found = cast(feeler, add(above, way), down)
        if found.slot >= 0 and is_walkable(walker.course, found.normal):
            return Ground(found.slot, found.normal, found.point, True)
    return AIR


@linked
def descend(walker: Walker, at: Vec, drop: float, ledge: float) -> tuple[Vec, Ground]:
    """Go down to the ground, slipping off what is steep."""
    up, planes = walker.course.up, new_planes()
    way, bottom = times(up, -drop), dot(at, up) - drop
    for count in range(MOST_PLANES):
        hit = cast(walker, at, way)
        at = along(at, way, hit.time)
        if hit.slot < 0:
            break
        ground = ground_of(walker, at, hit, ledge)
        if ground.slot >= 0:
            return at, ground
        put_plane(planes, count, hit.normal, 0.0)
        way = deflected(times(up, bottom - dot(at, up)), planes[: count + 1])
        if way == ZERO:
            break
    return at, AIR


@linked
def ground_under(walker: Walker, at: Vec) -> Ground:
    """A walker that has a floor stands on that, and not on a rim that it also touches."""
    ground = descend(walker, at, walker.skin, ledge_height(walker.course))[1]
    floor = descend(walker, at, walker.skin, 0.0)[1] if ground.is_rim else AIR
    return floor if floor.slot >= 0 else ground


@inline
def height_above(ground: Ground, point: Vec, up: Vec) -> tuple[float, float]:
    """The least and the most that a point is: over some ground, or over that ground's plane."""
    way = sub(point, ground.point)
    plain, sloped = dot(way, up), dot(way, ground.normal) / dot(up, ground.normal)
    return lesser(plain, sloped), greater(plain, sloped)


@linked
def deflected(way: Vec, planes: Planes) -> Vec:
    """The nearest move to `way` that lies beyond some planes, as standing still does."""
    shifted, slack = new_planes()[: len(planes)], 1e-13 * length(way)
    for row in range(len(planes)):
        put_plane(shifted, row, load(planes, row), planes[row, 3] - dot(load(planes, row), way))
    change = shortest_beyond(shifted, slack)
    if change == NOWHERE or length(add(way, change)) <= 1e-9 * length(way):
        return ZERO
    return add(way, change)
