"""The shortest vector that lies beyond some planes.

The planes are taken in turn. When the answer so far falls short of one, the new answer lies on it,
which leaves a problem of one dimension less (Seidel, 1991).
"""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Rows
from hitgrid.geometry.vectors import ZERO, Vec, along, cross, dot, load, square, store, times
from hitgrid.jit import inline, linked

Planes = Annotated[Array, Rows(np.float64, (4,))]
"""A unit normal and an offset each. A vector `x` is beyond one if `normal . x >= offset`."""
NOWHERE = (math.inf, math.inf, math.inf)
_PARALLEL = 1e-13


@inline
def put_plane(planes: Planes, row: int, normal: Vec, offset: float) -> None:
    store(planes, row, normal)
    planes[row, 3] = offset


@inline
def shortfall(planes: Planes, row: int, point: Vec) -> float:
    """How far a point is from being beyond a plane."""
    return float(planes[row, 3]) - dot(load(planes, row), point)


@linked
def shortest_beyond(planes: Planes, slack: float) -> Vec:
    """`NOWHERE`, if the planes leave no room."""
    point = ZERO
    for row in range(len(planes)):
        if shortfall(planes, row, point) > slack:
            point = _on_plane(planes, row, slack)
            if point == NOWHERE:
                break
    return point


@inline
def _on_plane(planes: Planes, last: int, slack: float) -> Vec:
    normal = load(planes, last)
    point = foot = times(normal, planes[last, 3])
    for row in range(last):
        if shortfall(planes, row, point) > slack:
            line = cross(normal, load(planes, row))
            if square(line) < _PARALLEL**2:
                return NOWHERE
            base = along(foot, cross(line, normal), shortfall(planes, row, foot) / square(line))
            point = _on_line(planes[:row], base, line, slack)
            if point == NOWHERE:
                break
    return point


@inline
def _on_line(planes: Planes, base: Vec, line: Vec, slack: float) -> Vec:
    point, heading = base, 0.0
    for row in range(len(planes)):
        if shortfall(planes, row, point) > slack:
            rate = dot(load(planes, row), line)
            if rate * heading < 0 or rate * rate < _PARALLEL**2 * square(line):
                return NOWHERE
            point, heading = along(base, line, shortfall(planes, row, base) / rate), rate
    for row in range(len(planes) if heading else 0):  # it may have gone past one that it met
        if shortfall(planes, row, point) > slack and dot(load(planes, row), line) * heading < 0:
            return NOWHERE
    return point
