"""Exact geometry, by methods chosen to be plainly right rather than fast."""

from functools import cache, lru_cache
from itertools import combinations, product

import numpy as np

from .forms import Ball, Box, Capsule, Cylinder, Hull, Mesh, blend_nearest_zero, norm


def place(shape, linear, position, meshes=None):
    """A request's shape as a solid. `meshes` has their `vertices` and `triangles` by name."""
    match shape["type"]:
        case "sphere":
            return Ball(position, linear * shape["radius"])
        case "box":
            return Box(position, linear * shape["half_extents"])
        case "capsule":
            radius = shape["radius"]
            return Capsule(position, linear * radius, shape["half_height"] / radius)
        case "cylinder":
            radius = shape["radius"]
            return Cylinder(position, linear * (radius, shape["half_height"], radius))
        case "hull":
            return Hull(position, linear, np.array(shape["points"], float))
    mesh = meshes[shape["mesh"]]
    arrays = np.array(mesh["vertices"], float), np.array(mesh["triangles"])
    return Mesh(position, linear, *arrays, shape.get("solid", True))


def stand_in(solid, volume):
    """What stands for a solid, where the interface leaves only one choice."""
    if volume == "aabb":
        low, high = solid.bounds
        return Box(solid.centre + (low + high) / 2, np.diag(high - low) / 2)
    if volume == "hull" and isinstance(solid, Mesh):
        return Hull(solid.centre, solid.axes, solid.points[np.unique(solid.triangles)])
    if volume in ("exact", "hull"):
        return solid
    if volume == "obb" and not isinstance(solid, Hull):
        tall = 1 + solid.half if isinstance(solid, Capsule) else 1
        return Box(solid.centre, solid.axes * (1, tall, 1))
    raise NotImplementedError(f"a fitted {volume} has no one right answer")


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


def _convex_gap(first, second, enough):
    """The shortest vector between two convex solids, or any if it is longer than `enough`.

    It is found by least squares over a growing set of their extreme points. Curved solids that
    only just overlap may be left with a gap of about 1e-8 of their size.
    """
    offset = second.centre - first.centre
    gap, points = offset + 1e-3 * first.size + 1e-300, np.empty((0, 3))
    tiny = 1e-15 * (first.size + second.size)
    for _ in range(100):
        point = offset + second.farthest(-gap) - first.farthest(gap)
        length = norm(gap)
        if len(points) and point @ gap >= length * min(length - tiny, enough):
            break
        if (points == point).all(axis=1).any():
            break
        points = np.vstack([points, point])
        gap = blend_nearest_zero(points) @ points
        if norm(gap) <= 4 * tiny:
            return np.zeros(3)
    return gap


def _gap(first, second):
    """The shortest vector from one solid to another."""
    if first.buries(second) or second.buries(first):
        return np.zeros(3)
    offset, couples = second.centre - first.centre, list(product(first.pieces(), second.pieces()))
    low_a, high_a, low_b, high_b = np.stack([(*a.bounds, *b.bounds) for a, b in couples], axis=1)
    least = norm(np.maximum(np.maximum(low_b + offset - high_a, low_a - high_b - offset), 0))
    best = np.full(3, np.inf)
    for row in least.argsort():
        if least[row] < norm(best):
            best = min(best, _convex_gap(*couples[row], norm(best)), key=norm)
    return best


@lru_cache(maxsize=4096)
def distance(first, second):
    """The gap between two solids, or 0 if they share a point."""
    if not (first.core and second.core):
        return float(norm(_gap(first, second)))
    (first_edges, first_radius), (second_edges, second_radius) = first.core, second.core
    offset = second.centre - first.centre
    apart = offset - _projections(np.hstack([first_edges, second_edges]), offset)
    gap = float(np.linalg.norm(apart, axis=1).min()) - first_radius - second_radius
    return gap if gap > 1e-14 * (first.size + second.size) else 0.0  # less is the sums' rounding


def nearest_point(solid, point):
    """The distance from `point` to the solid, and the solid's point at that distance."""
    if not solid.core:  # the point is then right to only half the digits
        gap = _gap(Hull(np.array(point, float), np.eye(3), np.zeros((1, 3))), solid)
        return float(norm(gap)), point + gap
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
