"""What the kernels know of a walk, and of one walker."""

from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Array, Integers, Keys, Owners, Rows, Slots, Vectors
from hitgrid.geometry.bodies import Bodies, Body, ball, body_at, height, offset_at
from hitgrid.geometry.convex.obstacles import width_along
from hitgrid.geometry.vectors import (
    EPSILON,
    ZERO,
    Vec,
    along,
    cross,
    dot,
    greater,
    largest,
    lesser,
    load,
    max_abs,
    neg,
    perpendicular,
)
from hitgrid.jit import Struct, inline
from hitgrid.limits import MIN_LENGTH

LOW, HIGH, AXIS, NORMAL, CORNER, FIRST_EDGE, SECOND_EDGE = range(7)
Pieces = Annotated[Array, Rows(np.float64, (7, 3))]
"""Triangles, and other convex bodies, which have only the first three vectors.

`AXIS` is the normal that was last found between a piece and the walker, or zero.
"""

OBJECTS, PIECES, OVERFLOWED = range(3)
_THINNEST_SKIN = 1e-5  # of a walker's size: across less, a normal is mostly rounding


class Course(Struct):
    """A world, and the rules that all its walkers follow."""

    bodies: Bodies
    keys: Keys
    parents: Owners
    grids: Addresses
    up: Vec
    skin: float
    least_rise: float  # the upward part of the normal of the steepest ground
    step_height: float
    snap: float
    mask: int


class Nearby(Struct):
    """What may block a walker within a box. Each thread has its own."""

    box: Vectors  # its low and its high corner
    counts: Integers  # `OBJECTS`, `PIECES`, and whether either has `OVERFLOWED`
    objects: Slots
    pieces: Pieces
    owners: Slots  # of the pieces
    faces: Integers  # where those that are balls or capsules of a mesh are among its faces

    @classmethod
    def with_room(cls, room: int) -> "Nearby":
        """For so many pieces. Objects need more, as they are listed before they are filtered."""
        objects, owners = np.empty(4 * room, np.int64), np.empty(room, np.int64)
        pieces, faces = np.empty((room, 7, 3)), np.empty_like(owners)
        return cls(np.empty((2, 3)), np.zeros(3, np.int64), objects, pieces, owners, faces)


class Walker(NamedTuple):
    """All places are relative to `origin`, where it started, so they are exact far from zero."""

    course: Course
    nearby: Nearby
    slot: int
    origin: Vec
    body: Body
    centre: Vec  # of its upright bounds
    extent: Vec
    feet: float  # the height of its lowest point
    half_width: float  # the lesser of two, across `up`
    skin: float
    clearance: float  # the gap that it can pass with: its skin, unless it starts in a tighter spot


@inline
def walker_in(course: Course, nearby: Nearby, slot: int, translation: Vec) -> Walker:
    bodies, up = course.bodies, course.up
    origin, extent = load(bodies.position, slot), load(bodies.extent, slot)
    body, side = body_at(bodies, slot, origin), perpendicular(up)
    rounding = (
        16 * EPSILON * (max_abs(origin) + max_abs(translation) + course.step_height) + MIN_LENGTH
    )
    skin = greater(course.skin, _THINNEST_SKIN * largest(extent) + rounding)
    width = lesser(width_along(body, side), width_along(body, cross(up, side)))
    width = greater(width, largest(extent) / 8 + skin)  # or a thin one's strides would be endless
    centre, feet = offset_at(bodies, slot), -height(body, neg(up))
    return Walker(course, nearby, slot, origin, body, centre, extent, feet, width / 2, skin, skin)


@inline
def feeler_of(walker: Walker) -> Walker:
    """A point with a thinner skin, which fits between the walker and what that touches."""
    course, nearby, slot, origin = walker[:4]
    point, skin = ball(ZERO, 0.0), walker.skin / 8
    return Walker(course, nearby, slot, origin, point, ZERO, ZERO, 0.0, 0.0, skin, skin)


@inline
def with_clearance(walker: Walker, clearance: float) -> Walker:
    return Walker(*walker[:-1], clearance)


@inline
def level(v: Vec, up: Vec) -> Vec:
    """The horizontal part of a vector."""
    return along(v, up, -dot(v, up))
