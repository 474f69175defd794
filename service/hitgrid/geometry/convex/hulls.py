"""Convex hulls, flat and thinner ones included, and the oriented box around one.

Qhull takes quadratic time over a face with many corners, so it finds only outlines.
"""

import contextlib
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.convex.solid_hulls import Surface, normalised, solid_surface

_THIN = 1e-5  # of the longest side: rounding would blur its faces
_FLAT = 1e-13  # no thickness that is more than rounding
_SHORTEST_EDGE = 1e-300  # a shorter one has too few digits to give a unit vector
_FACES_TRIED = 24
_POINTS_TRIED = 2000


class Hull(NamedTuple):
    corners: Array
    planes: Array  # a unit normal and an offset for each face, the larger faces first


def _principal_axes(offsets: Array) -> Array:
    """Rows, longest first. Each is found from what the others leave, to keep a thin one exact."""
    rest, axes = offsets, np.empty((0, 3))
    for _ in range(2):
        longest = rest[np.einsum("ij,ij->i", rest, rest).argmax()]
        if np.linalg.norm(longest) <= _FLAT * abs(offsets).max():
            longest = np.eye(3)[abs(axes).sum(axis=0).argmin()]
        longest = longest - axes.T @ (axes @ longest)
        axes = np.vstack((axes, longest / np.linalg.norm(longest)))
        rest = rest - np.outer(rest @ axes[-1], axes[-1])
    return np.vstack((axes, np.cross(axes[0], axes[1])))


def _outline(shape: Array) -> Surface:
    """Of points in two dimensions."""
    try:
        hull = ConvexHull(shape)
    except QhullError:
        hull = ConvexHull(shape, qhull_options="QJ")
    normals, face_of = np.unique(hull.equations[:, :-1], axis=0, return_inverse=True)
    return Surface(hull.vertices, hull.simplices, face_of, normals)


def _extents(shape: Array) -> tuple[Array, Array, Array]:
    """The principal axes, the length along each, and whether that is more than rounding."""
    axes = _principal_axes(shape)
    sides = np.ptp(shape @ axes.T, axis=0)
    return axes, sides, sides > _FLAT * sides.max()


def _surface(shape: Array, axes: Array, sides: Array, thick: Array) -> tuple[Surface, Array]:
    """Of points that are not in a line; and the frame that it was found in."""
    # Stretching a thin hull keeps its faces apart; any other keeps its exact coordinates.
    frame = np.eye(3) if sides.min() > _THIN * sides.max() else axes[thick] / sides[thick, None]
    return (solid_surface if thick.all() else _outline)(shape @ frame.T), frame


def hull_triangles(points: Vectors) -> Array:
    """The hull's surface, as rows of the points. A flat one is one sheet, and a line has none."""
    shape = normalised(points)[0]
    axes, sides, thick = _extents(shape)
    if thick.sum() < 2:
        return np.empty((0, 3), np.int64)
    simplices: Array = _surface(shape, axes, sides, thick)[0].simplices.astype(np.int64)
    return simplices if thick.all() else np.insert(simplices, 0, simplices[0, 0], axis=1)


def convex_hull(points: Vectors) -> Hull:
    """The hull of one or more points."""
    shape = normalised(points)[0]
    axes, sides, thick = _extents(shape)
    if thick.sum() < 2:
        lengthwise = shape @ axes[0]
        corners, normals = points[[lengthwise.argmin(), lengthwise.argmax()]], np.empty((0, 3))
        thick[:] = False
    else:
        hull, frame = _surface(shape, axes, sides, thick)
        corners = points[hull.vertices]
        normals, face_of = hull.normals @ frame, hull.face_of
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    flats = np.vstack((axes[~thick], -axes[~thick]))
    planes = np.column_stack((flats, (corners @ flats.T).max(axis=0)))
    if len(normals):
        faces, offsets = points[hull.simplices], np.full(len(normals), -np.inf)
        np.maximum.at(
            offsets, face_of, np.einsum("fcj,fj->fc", faces, normals[face_of]).max(axis=1)
        )
        spokes = shape[hull.simplices] - shape[hull.simplices[:, :1]]
        areas = np.linalg.norm(np.cross(spokes[:, 1], spokes[:, -1]), axis=1)
        order = np.argsort(-np.bincount(face_of, areas), kind="stable")
        planes = np.vstack((planes, np.column_stack((normals, offsets))[order]))
    return Hull(np.ascontiguousarray(corners), planes)


def oriented_box(hull: Hull) -> tuple[Array, Array, Array]:
    """The centre, axes (as rows) and half extents of a small box around a hull.

    It lays the hull on each of its larger faces, and on its principal planes, in turn.
    """
    corners, exponent = normalised(hull.corners)
    some = corners[:: len(corners) // _POINTS_TRIED + 1]
    spread = np.linalg.eigh(np.cov(some.T))[1].T
    ups = np.vstack((hull.planes[:_FACES_TRIED, :3], spread, np.eye(3)))
    pad = 1e-6 * np.ptp(corners, axis=0).max()  # so that flat boxes compare by their area

    def volume(axes: Array) -> float:
        return float((np.ptp(corners @ axes.T, axis=0) + pad).prod())

    axes = min((_turned_to_fit(some, up) for up in ups), key=volume)
    for _ in range(2):
        axes = min((axes, *(_turned_to_fit(some, up) for up in axes)), key=volume)
    if volume(np.eye(3)) <= volume(axes) * (1 + 1e-9):
        axes = np.eye(3)
    local = np.ldexp(corners @ axes.T, exponent)
    low, high = local.min(axis=0), local.max(axis=0)
    return hull.corners[0] + (low + high) / 2 @ axes, axes, (high - low) / 2


def _turned_to_fit(points: Vectors, up: Array) -> Array:
    """Axes that include `up`. The smallest rectangle around an outline has a side on it."""
    side = np.cross(up, np.eye(3)[abs(up).argmin()])
    side /= np.linalg.norm(side)
    ground = np.array([side, np.cross(up, side)])
    outline = normalised(points @ ground.T)[0]
    with contextlib.suppress(QhullError):  # a line or a point is its own outline
        outline = outline[ConvexHull(outline).vertices]
    edges = np.vstack((outline - np.roll(outline, 1, axis=0), [1.0, 0.0]))
    edges = edges[abs(edges).max(axis=1) > _SHORTEST_EDGE]
    edges /= np.hypot(*edges.T)[:, None]
    across = edges[:, ::-1] * (-1, 1)
    best = (np.ptp(outline @ edges.T, axis=0) * np.ptp(outline @ across.T, axis=0)).argmin()
    return np.array([edges[best] @ ground, across[best] @ ground, up])
