"""Small meshes, as the `vertices` and `triangles` of a request."""

from itertools import product

import numpy as np
from scipy.spatial import ConvexHull


def skin(points):
    """The surface of a convex hull, wound outwards."""
    points = np.array(points, float)
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices].transpose(1, 0, 2)
    outwards = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
    triangles = np.where(outwards, hull.simplices, hull.simplices[:, ::-1])
    return {"vertices": points, "triangles": triangles}


def block(low, high):
    return skin(list(product(*np.transpose([np.broadcast_to(end, 3) for end in (low, high)]))))


def joined(*meshes):
    starts = np.cumsum([0] + [len(mesh["vertices"]) for mesh in meshes[:-1]])
    return {
        "vertices": np.vstack([mesh["vertices"] for mesh in meshes]),
        "triangles": np.vstack([m["triangles"] + n for m, n in zip(meshes, starts, strict=True)]),
    }


def flipped(mesh):
    return mesh | {"triangles": mesh["triangles"][:, ::-1]}


def unwelded(mesh):
    """Every triangle has vertices of its own, as in an STL file."""
    vertices = mesh["vertices"][mesh["triangles"]].reshape(-1, 3)
    return {"vertices": vertices, "triangles": np.arange(len(vertices)).reshape(-1, 3)}


def torus(radius=2.0, tube=0.5, around=16, across=8):
    """About the Y axis, wound outwards."""
    i, j = np.indices((around, across)).reshape(2, -1)
    u, v = 2 * np.pi * i / around, 2 * np.pi * j / across
    out = radius + tube * np.cos(v)
    steps = (0, 0), (0, 1), (1, 1), (1, 0)
    a, b, c, d = ((i + di) % around * across + (j + dj) % across for di, dj in steps)
    return {
        "vertices": np.column_stack([out * np.cos(u), tube * np.sin(v), out * np.sin(u)]),
        "triangles": np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])]),
    }


_WAIST = np.array([[0, 0.4, 0], [0, -0.3, 0.5], [0, -0.3, -0.5]])
DART_HALVES = [np.vstack([_WAIST, [[side, 1, 0.1 * side]]]) for side in (1, -1)]
DART = {
    "vertices": np.vstack([DART_HALVES[0], DART_HALVES[1][3:]]),
    "triangles": np.array([[0, 1, 3], [1, 2, 3], [2, 0, 3], [1, 0, 4], [2, 1, 4], [0, 2, 4]]),
}
"""Closed and concave: two tetrahedra on one face."""

_TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
STOCK = {
    "dart": DART,
    "hollow": joined(skin(_TETRAHEDRON), flipped(skin(0.6 * _TETRAHEDRON))),
    "islands": joined(skin(0.3 * _TETRAHEDRON + 0.6), skin(0.3 * _TETRAHEDRON - 0.6)),
    "scoop": DART | {"triangles": DART["triangles"][1:]},
}
"""By name: concave, with a cavity, in two parts, and open."""
