"""A polytope that grows inside a convex set, a support point at a time."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.vectors import (
    IDENTITY,
    Vec,
    dot,
    load,
    perpendicular,
    square,
    store,
    sub,
    unit,
)
from hitgrid.jit import inline, routine, scratch

MAX_CORNERS = 320
_MAX_FACES = 2 * MAX_CORNERS
new_points = scratch(np.float64, MAX_CORNERS, 3)
new_faces = scratch(np.int16, _MAX_FACES, 3)
new_normals = scratch(np.float64, _MAX_FACES, 3)
new_offsets = scratch(np.float64, _MAX_FACES)
_new_edges = scratch(np.int16, 3 * _MAX_FACES, 2)


class Polytope(NamedTuple):
    """A growing part of the set `a - b`, around the origin. Faces are wound outwards."""

    corners: Array
    on_a: Vectors
    faces: Array
    normals: Vectors
    offsets: Array


@inline
def new_direction(corners: Array, count: int) -> Vec:
    """A direction out of the point, line or plane of the first few corners."""
    if count == 3:
        return unit(triangle_normal(load(corners, 0), load(corners, 1), load(corners, 2)))
    return perpendicular(sub(load(corners, 1), load(corners, 0))) if count == 2 else IDENTITY[0]


@routine
def _set_face(shape: Polytope, face: int, i: int, j: int, k: int) -> None:
    shape.faces[face, 0], shape.faces[face, 1], shape.faces[face, 2] = i, j, k
    first = load(shape.corners, i)
    normal = triangle_normal(first, load(shape.corners, j), load(shape.corners, k))
    store(shape.normals, face, unit(normal))
    shape.offsets[face] = dot(unit(normal), first) if square(normal) else math.inf


@inline
def start(shape: Polytope) -> int:
    rise = dot(new_direction(shape.corners, 3), sub(load(shape.corners, 3), load(shape.corners, 0)))
    j, k = (2, 1) if rise > 0 else (1, 2)
    _set_face(shape, 0, 0, j, k)
    _set_face(shape, 1, j, 0, 3)
    _set_face(shape, 2, k, j, 3)
    _set_face(shape, 3, 0, k, 3)
    return 4


@inline
def nearest_face(shape: Polytope, faces: int) -> int:
    nearest = 0
    for face in range(faces):
        if shape.offsets[face] < shape.offsets[nearest]:
            nearest = face
    return nearest


@routine
def expand(shape: Polytope, faces: int, nearest: int, corner: int, flat: float) -> int:
    """Swap the faces that a new corner sees for a cone from their rim to it.

    The hole grows from the nearest face through neighbours only. By rounding, any face that is
    level with the corner may seem to see it, and a second hole would wreck the shape.
    """
    rim, edges, point, face = _new_edges(), 0, load(shape.corners, corner), nearest
    while face >= 0:
        for side in range(3):
            edges = _toggle(rim, edges, shape.faces[face, side], shape.faces[face, (side + 1) % 3])
        faces -= 1
        for side in range(3):
            shape.faces[face, side] = shape.faces[faces, side]
        store(shape.normals, face, load(shape.normals, faces))
        shape.offsets[face] = shape.offsets[faces]
        face = faces - 1
        while face >= 0 and not (
            dot(load(shape.normals, face), point) - shape.offsets[face] > flat
            and _borders(rim, edges, shape.faces[face])
        ):
            face -= 1
    for edge in range(min(edges, _MAX_FACES - faces)):
        _set_face(shape, faces, rim[edge, 0], rim[edge, 1], corner)
        faces += 1
    return faces


@inline
def _borders(rim: Array, edges: int, corners: Array) -> bool:
    found = False
    for edge in range(edges):
        for side in range(3):
            found |= rim[edge, 0] == corners[(side + 1) % 3] and rim[edge, 1] == corners[side]
    return found


@inline
def _toggle(rim: Array, edges: int, start: int, end: int) -> int:
    """An edge between two removed faces comes once in each direction, and cancels out."""
    for edge in range(edges):
        if rim[edge, 0] == end and rim[edge, 1] == start:
            rim[edge, 0], rim[edge, 1] = rim[edges - 1, 0], rim[edges - 1, 1]
            return edges - 1
    rim[edges, 0], rim[edges, 1] = start, end
    return edges + 1
