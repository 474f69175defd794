"""Planes, each the boundary of the half space behind it."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from hitgrid.arrays import Array, Rows, Vectors
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    cross,
    dot,
    greater,
    lesser,
    load,
    neg,
    store,
    sub,
    unit,
)
from hitgrid.jit import inline, routine

Planes = Annotated[Array, Rows(np.float64, (4,))]
PRISM_SIDES = 5


class Plane(NamedTuple):
    normal: Vec  # of length one
    offset: float


@inline
def no_plane() -> Plane:
    return Plane(ZERO, 0.0)


@inline
def is_plane(plane: Plane) -> bool:
    return plane.normal != ZERO


@inline
def through(point: Vec, direction: Vec) -> Plane:
    normal = unit(direction)
    return Plane(normal, dot(normal, point))


@inline
def plane_of(triangle: Basis) -> Plane:
    return through(triangle[0], triangle_normal(triangle[0], triangle[1], triangle[2]))


@inline
def flipped(plane: Plane) -> Plane:
    return Plane(neg(plane.normal), -plane.offset)


@inline
def raised(plane: Plane, by: float) -> Plane:
    return Plane(plane.normal, plane.offset + by)


@inline
def above(plane: Plane, point: Vec) -> float:
    """The signed distance."""
    return dot(plane.normal, point) - plane.offset


@inline
def plane_at(planes: Planes, row: int) -> Plane:
    return Plane(load(planes, row), planes[row, 3])


@inline
def put_plane(out_planes: Planes, row: int, plane: Plane) -> None:
    store(out_planes, row, plane.normal)
    out_planes[row, 3] = plane.offset


@routine
def divides(plane: Plane, points: Vectors, margin: float) -> bool:
    """Whether there are points more than `margin` to either side."""
    low, high = math.inf, -math.inf
    for row in range(len(points)):
        height = above(plane, load(points, row))
        low, high = lesser(low, height), greater(high, height)
    return low < -margin and high > margin


@routine
def put_prism(out_planes: Planes, triangle: Basis, reach: float) -> None:
    """Around a triangle: a plane on each edge, then one `reach` above it, and one below."""
    face = plane_of(triangle)
    for edge in range(3):
        start, end = triangle[edge], triangle[(edge + 1) % 3]
        put_plane(out_planes, edge, through(start, cross(sub(end, start), face.normal)))
    put_plane(out_planes, 3, raised(face, reach))
    put_plane(out_planes, 4, raised(flipped(face), reach))
