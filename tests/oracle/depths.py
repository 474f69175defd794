"""How far inside a solid a point is."""

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import ConvexHull

from .forms import Hull, Mesh, unit
from .solids import nearest_point


def depth_in(solid, point):
    """Zero outside. In a convex solid, the least that it reaches beyond the point in any way."""
    offset = point - solid.centre
    if isinstance(solid, Mesh):
        faces = solid.pieces() if solid.holds(offset) else []
        return min((nearest_point(face, point)[0] for face in faces), default=0.0)

    def beyond(direction):
        return solid.support(unit(direction)) - unit(direction) @ offset

    flat_sides = np.vstack((np.eye(3), -np.eye(3)))
    if isinstance(solid, Hull):
        flat_sides = ConvexHull(solid.points).equations[:, :3]
    at_random = np.random.default_rng(0).normal(size=(2000, 3))
    tries = np.vstack((flat_sides @ np.linalg.inv(solid.axes), at_random))
    if (reaches := beyond(tries)).min() < 0:
        return 0.0
    starts, options = tries[reaches.argsort()[:3]], {"xatol": 1e-7, "fatol": 1e-9}
    least = min(minimize(beyond, at, method="Nelder-Mead", options=options).fun for at in starts)
    return max(least, 0.0)
