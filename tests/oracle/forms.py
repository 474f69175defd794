"""Solids: each is a plain shape under an affine map.

`centre` and `axes` may be stacks, one for each of many poses, for all but `span` and `core`.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull

UP, FLAT = np.array([0.0, 1, 0]), np.array([1.0, 0, 1])


def norm(vectors):
    return np.linalg.norm(vectors, axis=-1)


def dot(a, b):
    return np.einsum("...i,...i->...", a, b)


def unit(vectors):
    """Zero stays zero."""
    return vectors / np.maximum(norm(vectors), 1e-300)[..., None]


def times(matrices, vectors):
    return np.einsum("...ij,...j->...i", matrices, vectors)


def blend_nearest_zero(points):
    """Weights, adding up to one, of the point of their hull that is nearest to the origin."""
    scaled = points / max(abs(points).max(), 1e-300)
    weights = nnls(np.vstack([scaled.T, np.ones(len(points))]), [0, 0, 0, 1], maxiter=999)[0]
    return weights / weights.sum()


def _into_ball(points):
    return points / np.maximum(norm(points), 1)[..., None]


def _ball_span(origins, directions):
    speed = dot(directions, directions)
    divisor = np.where(speed == 0, 1, speed)
    middle = -dot(origins, directions) / divisor
    spare = 1 - ((origins + middle[:, None] * directions) ** 2).sum(axis=1)
    half = np.where(speed == 0, np.inf, np.sqrt(abs(spare) / divisor))
    half = np.where(spare >= 0, half, -np.inf)
    return middle - half, middle + half


def _planes_span(origins, directions, normals, offsets):
    room, rate = offsets - origins @ normals.T, directions @ normals.T
    at = room / np.where(rate == 0, 1, rate)
    never = ((rate == 0) & (room < 0)).any(axis=1)
    enter = np.where(rate < 0, at, -np.inf).max(axis=1)
    leave = np.where(rate > 0, at, np.inf).min(axis=1)
    return np.where(never, np.inf, enter), np.where(never, -np.inf, leave)


def _cylinder_span(origins, directions, half):
    tube = _ball_span(origins * FLAT, directions * FLAT)
    slab = _planes_span(origins, directions, np.array([UP, -UP]), half)
    return np.maximum(tube[0], slab[0]), np.minimum(tube[1], slab[1])


@dataclass(frozen=True, eq=False)
class Solid:
    centre: np.ndarray
    axes: np.ndarray
    """Columns: where the map takes the plain shape's x, y and z."""

    core = None
    """Half edges and a radius, if the solid is all within that radius of the edges' sum."""

    def span(self, origins, directions):
        """The parameters at which each line enters and leaves. It misses if enter > leave."""
        inverse = np.linalg.inv(self.axes).T
        return self.unit_span((origins - self.centre) @ inverse, directions @ inverse)

    def farthest(self, directions):
        """From the centre, the point that lies farthest along each direction."""
        return times(self.axes, self.unit_farthest(times(self.axes.mT, directions)))

    def support(self, directions):
        """How far the solid reaches from its centre along each direction."""
        return dot(self.farthest(directions), directions)

    def excess(self, offsets):
        """No less than the distance to points, given from the centre. Zero for those inside."""
        local = times(np.linalg.inv(self.axes), offsets)
        return norm(times(self.axes, local - self.unit_clamp(local)))

    def pieces(self):
        """Convex solids that make it up, or its surface."""
        return [self]

    def buries(self, _other):
        """Whether it holds a part of another solid that none of its pieces need touch."""
        return False

    @cached_property
    def bounds(self):
        """The low and the high corner, from the centre."""
        return -self.support(-np.eye(3)), self.support(np.eye(3))

    @cached_property
    def half_bounds(self):
        return np.abs(self.bounds).max(axis=0)

    @cached_property
    def size(self):
        return float(norm(self.half_bounds))


class Ball(Solid):
    unit_farthest = staticmethod(unit)
    unit_clamp = staticmethod(_into_ball)
    unit_span = staticmethod(_ball_span)

    @cached_property
    def core(self):
        stretches = np.linalg.svd(self.axes, compute_uv=False)
        is_round = np.ptp(stretches) <= 1e-12 * stretches[0]
        return (np.empty((3, 0)), float(norm(self.axes[:, 0]))) if is_round else None


class Box(Solid):
    def unit_farthest(self, directions):
        return np.sign(directions)

    def unit_clamp(self, points):
        return np.clip(points, -1, 1)

    def unit_span(self, origins, directions):
        return _planes_span(origins, directions, np.vstack([np.eye(3), -np.eye(3)]), 1)

    @property
    def core(self):
        return self.axes, 0.0


class Cylinder(Solid):
    def unit_farthest(self, directions):
        return unit(directions * FLAT) + np.sign(directions) * UP

    def unit_clamp(self, points):
        return _into_ball(points * FLAT) + np.clip(points, -1, 1) * UP

    def unit_span(self, origins, directions):
        return _cylinder_span(origins, directions, 1)


@dataclass(frozen=True, eq=False)
class Capsule(Solid):
    half: float
    """Of the straight part, in radii."""

    def unit_farthest(self, directions):
        return unit(directions) + np.sign(directions) * UP * self.half

    def unit_clamp(self, points):
        spine = np.clip(points, -self.half, self.half) * UP
        return spine + _into_ball(points - spine)

    def unit_span(self, origins, directions):
        caps = [_ball_span(origins + end * UP, directions) for end in (self.half, -self.half)]
        enter, leave = np.stack([*caps, _cylinder_span(origins, directions, self.half)], axis=1)
        hit = enter <= leave
        return np.where(hit, enter, np.inf).min(axis=0), np.where(hit, leave, -np.inf).max(axis=0)


@dataclass(frozen=True, eq=False)
class Hull(Solid):
    points: np.ndarray

    def unit_farthest(self, directions):
        return self.points[(directions @ self.points.T).argmax(axis=-1)]

    def unit_clamp(self, points):
        return np.array([blend_nearest_zero(self.points - p) for p in points]) @ self.points

    def unit_span(self, origins, directions):
        if np.linalg.matrix_rank(self.points - self.points[0]) < 3:
            triples = np.array(list(combinations(self.points, 3))).reshape(-1, 3, 3)
            at = crossings(triples, origins, directions).min(axis=1, initial=np.inf)
            return at, np.where(at < np.inf, at, -np.inf)
        planes = ConvexHull(self.points).equations
        return _planes_span(origins, directions, planes[:, :3], -planes[:, 3])


def crossings(corners, origins, directions, backfaces=True):
    """For each ray and each triangle, the parameter at which they meet, or infinity."""
    a, b, c = (corners[:, corner] - origins[:, None] for corner in range(3))
    normals, ahead = np.cross(b - a, c - a), directions[:, None]
    sides = np.array([dot(np.cross(p, q - p), ahead) for p, q in ((a, b), (b, c), (c, a))])
    rate = dot(normals, ahead)
    at = dot(normals, a) / np.where(rate == 0, 1, rate)
    through = (sides <= 0).all(axis=0) | (backfaces & (sides >= 0).all(axis=0))
    return np.where(through & (rate != 0) & (at >= 0), at, np.inf)


@dataclass(frozen=True, eq=False)
class Mesh(Hull):
    """Its `support` is its hull's. A solid one must be welded, and have no parts that overlap."""

    triangles: np.ndarray
    solid: bool = True

    @cached_property
    def corners(self):
        """Of each triangle, from the centre."""
        return (self.points @ self.axes.T)[self.triangles]

    def unit_span(self, origins, directions):
        at = crossings(self.points[self.triangles], origins, directions).min(axis=1)
        return at, np.where(at < np.inf, at, -np.inf)

    def pieces(self):
        return self._faces

    @cached_property
    def _faces(self):
        return [Hull(self.centre, self.axes, face) for face in self.points[self.triangles]]

    @cached_property
    def _is_filled(self):
        edges = Counter(
            frozenset(edge) for face in self.triangles for edge in combinations(face, 2)
        )
        return self.solid and all(count % 2 == 0 for count in edges.values())

    def holds(self, offset):
        """By the solid angle that the faces cover, seen from a point."""
        a, b, c = unit(self.corners - offset).transpose(1, 0, 2)
        halves = np.arctan2(dot(a, np.cross(b, c)), 1 + dot(a, b) + dot(b, c) + dot(c, a))
        return self._is_filled and round(halves.sum() / (2 * np.pi)) % 2 == 1

    def buries(self, other):
        samples = other.part_samples() if isinstance(other, Mesh) else [other.farthest(UP)]
        return any(self.holds(other.centre - self.centre + sample) for sample in samples)

    def part_samples(self):
        """A vertex of each connected part, from the centre."""
        ends = self.triangles.ravel(), np.roll(self.triangles, 1, axis=1).ravel()
        parts = connected_components(coo_array((np.ones(len(ends[0])), ends)), directed=False)[1]
        return self.corners[np.unique(parts[self.triangles[:, 0]], return_index=True)[1], 0]
