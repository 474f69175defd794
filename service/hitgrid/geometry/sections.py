"""Section planes, and the part of a ray that they keep.

What they keep is convex, so a ray keeps one interval. It is a little loose at both ends, so that a
face which lies in a plane is kept however it was rounded.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hitgrid.geometry.convex.halfspaces import Planes
from hitgrid.geometry.vectors import EPSILON, ZERO, Vec, absolute, dot, greater, lesser, load
from hitgrid.jit import Struct, inline

_SLIVER = 1e-11  # the slack that each unit of a ray's length adds


class Section(Struct):
    """Keeps the points `p` with `dot(normal, p) + constant >= 0` for every plane."""

    planes: Planes  # a unit normal and a constant each
    caps: bool  # whether the cut face of a solid is a surface

    @classmethod
    def of(cls, planes: Sequence[Sequence[float]], *, caps: bool) -> "Section":
        """The normals may have any length."""
        rows = [[part / math.hypot(*plane[:3]) for part in plane] for plane in planes]
        return cls(np.array(rows).reshape(-1, 4), caps)


UNCUT = Section.of([], caps=False)


class Cut(NamedTuple):
    """The distances along a ray that are kept. There are none if `since` is beyond `until`."""

    since: float  # at least zero; this and the next are loose
    until: float
    enter: float  # where it crosses a plane into what is kept; negative if it starts there
    leave: float
    enter_normal: Vec
    leave_normal: Vec
    caps: bool


@inline
def room_at(section: Section, plane: int, point: Vec) -> tuple[float, float]:
    """How far a point is on the kept side of a plane, and the rounding of that."""
    normal, constant = load(section.planes, plane), section.planes[plane, 3]
    rounding = dot(absolute(normal), absolute(point)) + abs(constant)
    return dot(normal, point) + constant, 4 * EPSILON * rounding


@inline
def cut_of(section: Section, origin: Vec, direction: Vec) -> Cut:
    """The direction is of unit length."""
    since, until, enter, leave = 0.0, math.inf, -math.inf, math.inf
    enter_normal = leave_normal = ZERO
    for plane in range(len(section.planes)):
        normal, (room, slack) = load(section.planes, plane), room_at(section, plane, origin)
        rate = dot(normal, direction)
        if rate + _SLIVER > 0:
            since = greater(since, -(room + slack) / (rate + _SLIVER))
        elif room + slack < 0:
            until = -math.inf
        elif rate + _SLIVER < 0:
            until = lesser(until, -(room + slack) / (rate + _SLIVER))
        if rate > _SLIVER and -room / rate > enter:
            enter, enter_normal = -room / rate + 0.0, normal
        elif rate < -_SLIVER and -room / rate < leave:
            leave, leave_normal = -room / rate + 0.0, normal
    return Cut(since, until, enter, leave, enter_normal, leave_normal, section.caps)
