"""Pushes that free a convex solid from triangles, found by trying many planes and directions."""

import numpy as np

from .forms import unit


def _axes(rng, solid, corners, hint):
    """For each triangle: its normal, its edges across the solid's axes, and many others."""
    edges = corners - np.roll(corners, 1, axis=1)
    crossed = np.cross(edges[:, :, None], solid.axes.T).reshape(len(corners), -1, 3)
    shared = np.vstack((np.linalg.inv(solid.axes), hint, rng.normal(size=(60, 3))))
    own = np.cross(edges[:, :1], edges[:, 1:2])
    axes = np.hstack((own, crossed, np.broadcast_to(shared, (len(corners), *shared.shape))))
    return unit(np.hstack((axes, -axes)))


def shortest_found(rng, solid, mesh, hint, reach):
    """The length of a push that surely frees the solid; infinity if none within `reach` is found.

    A push is proved free by a plane for each triangle, so the true shortest is never longer.
    """
    corners = mesh.corners + (mesh.centre - solid.centre)
    low, high = solid.bounds
    is_near = (corners.min(axis=1) <= high + reach) & (corners.max(axis=1) >= low - reach)
    if not len(corners := corners[is_near.all(axis=1)]):
        return np.inf if mesh.buries(solid) else 0.0
    axes = _axes(rng, solid, corners, hint)
    needed = (axes @ corners.mT).max(axis=2) + solid.support(-axes)
    needed[~axes.any(axis=2)] = np.inf
    matters = (needed > -reach).all(axis=1)
    axes, needed, best, way = axes[matters], needed[matters], np.inf, hint
    for spread in (100, 0.3, 0.03, 0.003):
        ways = unit(way + spread * rng.normal(size=(100, 3)))
        rates = axes @ ways.T
        at = needed[..., None] / np.where(rates == 0, 1e-300, rates)
        enter = np.where(rates < 0, at, -np.inf).max(axis=1)
        leave = np.where(rates >= 0, at, np.inf).min(axis=1)
        lengths = np.zeros(len(ways))
        for _ in range(len(axes)):
            is_blocked = (enter < lengths) & (lengths < leave)
            lengths = np.maximum(lengths, np.where(is_blocked, leave, 0).max(axis=0))
        row = lengths.argmin()
        is_better = lengths[row] < min(best, reach)
        if is_better and not mesh.holds(solid.centre - mesh.centre + lengths[row] * ways[row]):
            best, way = lengths[row], ways[row]
    return best
