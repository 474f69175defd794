"""Exact geometry, by methods chosen to be plainly right rather than fast.

A solid is a unit shape under an affine map, and answers `span`, `support` and `core`.
"""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import combinations, product

import numpy as np

NO_EDGES = np.empty((3, 0))


@dataclass(frozen=True, eq=False)
class Solid:
    centre: np.ndarray
    axes: np.ndarray
    """Columns: where the map takes the unit shape's x, y and z."""

    def span(self, origins, directions):
        """The parameters at which each line enters and leaves. It misses if enter > leave."""
        inverse = np.linalg.inv(self.axes).T
        return self.unit_span((origins - self.centre) @ inverse, directions @ inverse)

    @cached_property
    def half_bounds(self):
        return self.support(np.eye(3))

    @cached_property
    def size(self):
        return float(np.linalg.norm(self.half_bounds))


class Ball(Solid):
    def support(self, directions):
        """How far the solid reaches from its centre along each direction."""
        return np.linalg.norm(directions @ self.axes, axis=-1)

    @staticmethod
    def unit_span(origins, directions):
        speed = (directions**2).sum(axis=1)
        middle = -(origins * directions).sum(axis=1) / speed
        spare = 1 - ((origins + middle[:, None] * directions) ** 2).sum(axis=1)
        half = np.where(spare >= 0, np.sqrt(abs(spare) / speed), -np.inf)
        return middle - half, middle + half

    @cached_property
    def core(self):
        """Half edges and a radius: the solid is all within that radius of the edges' sum."""
        stretches = np.linalg.svd(self.axes, compute_uv=False)
        if np.ptp(stretches) > 1e-12 * stretches[0]:
            raise NotImplementedError("the oracle has no distance to an ellipsoid")
        return NO_EDGES, float(np.linalg.norm(self.axes[:, 0]))


class Box(Solid):
    def support(self, directions):
        return abs(directions @ self.axes).sum(axis=-1)

    @staticmethod
    def unit_span(origins, directions):
        parallel = directions == 0
        speed = np.where(parallel, 1, directions)
        walls = np.sort([(-1 - origins) / speed, (1 - origins) / speed], axis=0)
        forever = np.where(abs(origins) <= 1, np.inf, -np.inf)
        enter = np.where(parallel, -forever, walls[0]).max(axis=1)
        return enter, np.where(parallel, forever, walls[1]).min(axis=1)

    @property
    def core(self):
        return self.axes, 0.0


def place(shape, linear, position):
    match shape["type"]:
        case "sphere":
            return Ball(position, linear * shape["radius"])
        case "box":
            return Box(position, linear * shape["half_extents"])
    raise NotImplementedError(f"the oracle has no {shape['type']}")


@cache
def _faces(edges, free):
    """Each choice of `free` edges, and for each the corners that the other edges can reach."""
    chosen = list(combinations(range(edges), free))
    signs = list(product((-1, 1), repeat=edges - free))
    corners = np.zeros((len(chosen), len(signs), edges))
    for corner, loose in zip(corners, chosen, strict=True):
        corner[:, [edge for edge in range(edges) if edge not in loose]] = signs
    return np.array(chosen), corners


def _projections(edges, target):
    """Points of the set `edges @ weights`, with weights in ±1. One is the nearest to `target`.

    They are its projections onto every edge, face and cell, each clamped into the set.
    """
    found = [np.zeros((1, 3))]
    lengths = np.linalg.norm(edges, axis=0)
    for free in range(1, min(len(lengths), 3) + 1):
        chosen, signs = _faces(len(lengths), free)
        corners = signs @ edges.T
        units, limits = (edges / lengths).T[chosen], lengths[chosen][:, None]
        along = np.clip((target - corners) @ np.linalg.pinv(units), -limits, limits)
        found.append((corners + along @ units).reshape(-1, 3))
    return np.concatenate(found)


@lru_cache(maxsize=4096)
def distance(first, second):
    """The gap between two solids, or 0 if they share a point."""
    (first_edges, first_radius), (second_edges, second_radius) = first.core, second.core
    offset = second.centre - first.centre
    apart = offset - _projections(np.hstack([first_edges, second_edges]), offset)
    return max(float(np.linalg.norm(apart, axis=1).min()) - first_radius - second_radius, 0.0)


def nearest_point(solid, point):
    """The distance from `point` to the solid, and the solid's point at that distance."""
    edges, radius = solid.core
    candidates = _projections(edges, point - solid.centre)
    aways = point - solid.centre - candidates
    # From afar their distances round alike, but only the nearest has none of the solid beyond it.
    beyond = abs(aways @ edges).sum(axis=1) - (aways * candidates).sum(axis=1)
    away = aways[beyond.argmin()]
    length = float(np.linalg.norm(away))
    if length <= radius + 1e-14 * solid.size:
        return 0.0, point
    return length - radius, point - away * (1 - radius / length)
