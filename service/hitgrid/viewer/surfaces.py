"""Triangles for each shape."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from hitgrid.arrays import Array

CUBE_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_SIDES = 20
_QUARTER = np.linspace(0, np.pi / 2, 7)
_CREASE = np.cos(np.radians(30))  # as in a pick
_THINNEST = 0.004  # of its size: a hull that is a line must still be seen


class Surface(NamedTuple):
    """A triangle mesh."""

    vertices: Array
    triangles: Array


def joined(*parts: Surface) -> Surface:
    """Several surfaces as one."""
    starts = np.cumsum([0] + [len(part.vertices) for part in parts])
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=False)]
    return Surface(np.concatenate([part.vertices for part in parts]), np.concatenate(triangles))


def skin(rings: Array) -> Surface:
    """A tube through closed rings of points, given as (ring, point, axis)."""
    here = np.arange(rings.size // 3).reshape(rings.shape[:2])
    beside = np.roll(here, -1, axis=1)
    quads = np.stack((here[:-1], here[1:], beside[1:], beside[:-1]), axis=-1).reshape(-1, 4)
    return Surface(rings.reshape(-1, 3), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def lathe(radii: Array, heights: Array, sides: int = _SIDES) -> Surface:
    """A profile, turned about Y."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    x, z = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return skin(np.stack(np.broadcast_arrays(x, heights[:, None], z), axis=-1))


def capsule(half_height: float) -> Surface:
    """Of radius 1. With no height, it is a sphere."""
    radii, heights = np.cos(_QUARTER), np.sin(_QUARTER) + half_height
    once = 0 if half_height else 1
    return lathe(np.r_[radii[::-1], radii[once:]], np.r_[-heights[::-1], heights[once:]])


def cylinder() -> Surface:
    """Of radius and half height 1. Each rim stands twice, which keeps it sharp."""
    return lathe(np.array([0, 1, 1, 1, 1, 0]), np.repeat([-1, 1], 3))


def hull(points: Array) -> Surface:
    """The convex hull, with each face apart. One that is flat is given a little thickness."""
    try:
        found = ConvexHull(points - points[0])
    except QhullError:
        thickness = _THINNEST * (np.ptp(points, axis=0).max() or 1)
        offsets = (points - points[0])[:, None] + thickness * CUBE_CORNERS
        found = ConvexHull(offsets.reshape(-1, 3), qhull_options="QJ")
    return _faceted(Surface(found.points + points[0], found.simplices))


def shaded(mesh: Surface) -> Surface:
    """A mesh that is mostly curved keeps its shared normals; an angular one gets flat faces."""
    a, b, c = mesh.vertices[mesh.triangles].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    sums, areas = np.zeros_like(mesh.vertices), np.linalg.norm(normals, axis=1)
    np.add.at(sums, mesh.triangles, normals[:, None])
    agreement = np.linalg.norm(sums, axis=1).sum()  # three times the area, if all is level
    return mesh if agreement >= 0.9 * 3 * areas.sum() else _faceted(mesh)


def loose(corners: Array) -> Surface:
    """Triangles that share no vertices, from three corners for each."""
    return Surface(corners.reshape(-1, 3), np.arange(corners.size // 3).reshape(-1, 3))


def edges(surface: Surface) -> Array:
    """Its borders and creases, as (segment, end, axis). Triangles may wind either way."""
    vertices, same = np.unique(surface.vertices, axis=0, return_inverse=True)
    triangles = same.ravel()[surface.triangles]
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    areas = np.linalg.norm(normals := np.cross(b - a, c - a), axis=1)
    triangles, normals = triangles[areas > 0], normals[areas > 0] / areas[areas > 0, None]
    sides = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    _, first, edge, uses = np.unique(
        sides @ (len(vertices), 1), return_index=True, return_inverse=True, return_counts=True
    )
    normals = normals.repeat(3, axis=0)
    turns = abs((normals * normals[first[edge]]).sum(axis=1)) < _CREASE
    return np.asarray(vertices[sides[first[(uses == 1) | (np.bincount(edge, turns) > 0)]]])


def _faceted(mesh: Surface) -> Surface:
    return loose(mesh.vertices[mesh.triangles])
