"""Vertices and edges by tables of all neighbours, and what hides them by trying every solid."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import compress, product

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from .forms import UP, Ball, Box, Capsule, Hull, Mesh, Solid, crossings, dot, norm, unit


_BATCH = 100  # points whose rays are cast at once


@dataclass(frozen=True, eq=False)
class Wires(Solid):
    """Lines; or a cloud, whose segments each have one point twice."""

    ends: np.ndarray
    radius: float

    @cached_property
    def rounds(self):
        return [self._round(start, end) for start, end in self.ends if self.radius]

    def _round(self, start, end):
        centre, axes = self.centre + self.axes @ (start + end) / 2, self.axes * self.radius
        if not (length := norm(end - start)):
            return Ball(centre, axes)
        turn = Rotation.align_vectors(end - start, UP)[0].as_matrix()
        return Capsule(centre, axes @ turn, length / 2 / self.radius)


def _creases(triangles, crease_angle):
    tips = defaultdict(set)
    for corners in map(tuple, triangles):
        for at in range(3):
            tips[frozenset((corners[at - 1], corners[at - 2]))].add(corners[at])
    sides, plain = [], []
    for side, others in tips.items():
        (plain if len(others) == 2 else sides).append((*side, *others))
    p, q, left, right = np.reshape(plain, (-1, 4, 3)).transpose(1, 0, 2)
    cosines = dot(unit(np.cross(q - p, left - p)), unit(np.cross(right - p, q - p)))
    sides += compress(plain, cosines < np.cos(np.radians(crease_angle)))
    return [side[:2] for side in sides]


@cache
def features(solid, crease_angle):
    """The vertices, and the two ends of each edge, from the solid's centre."""
    if isinstance(solid, Wires):
        sides = [tuple(map(tuple, ends)) for ends in solid.ends @ solid.axes.T]
    elif isinstance(solid, Hull | Box):
        corners = list(product((-1, 1), repeat=3)) if isinstance(solid, Box) else solid.points
        faces = solid.triangles if isinstance(solid, Mesh) else ConvexHull(corners).simplices
        placed = list(map(tuple, (corners @ solid.axes.T).round(12)))
        sides = _creases([[placed[at] for at in face] for face in faces], crease_angle)
    else:
        sides = []
    ends = defaultdict(list)
    for p, q in sides:
        ends[p].append(q)
        ends[q].append(p)
    vertices = [
        corner
        for corner, others in ends.items()
        if len(others) != 2 or dot(*unit(np.subtract(others, corner))) > -1 + 1e-12
    ]
    edges = [side for side in sides if side[0] != side[1]]
    return np.reshape(vertices, (-1, 3)), np.reshape(edges, (-1, 2, 3))


@dataclass(frozen=True)
class Sighting:
    """One pick's look at some solids, which are by id. Points are from the camera."""

    view: object
    solids: dict
    mouse: np.ndarray
    radius: float
    crease_angle: float = 30.0
    inside: str = "skip"
    backfaces: bool = True
    clip_planes: tuple = ()
    caps: bool = False

    def pixels(self, points):
        view, port = self.view, self.view.viewport
        local = points @ view.axes.T
        scale = np.multiply(view.halves, 1 if view.is_flat else local[..., 2:])
        shares = (local[..., :2] / scale * (1, -1 if port["origin"] == "top-left" else 1) + 1) / 2
        return shares * (port["width"], port["height"]) + (port["x"], port["y"])

    def _rooms(self, points):
        """For each point and each clip plane, how far it is on the kept side."""
        planes = np.reshape(self.clip_planes, (-1, 4))
        return (points + self.view.position) @ planes[:, :3].T + planes[:, 3]

    def gaps(self, points, spare=0.0):
        """Infinite for what is not drawn, or is out of reach."""
        view, pixels = self.view, self.pixels(points)
        depths, shares = points @ view.axes[2], view._shares(pixels)
        gaps = norm(pixels - self.mouse)
        is_drawn = (
            (abs(shares - 0.5) <= 0.5 + spare).all(axis=-1)
            & (self._rooms(points) >= -spare).all(axis=-1)
            & (view.near - spare <= depths)
            & (depths <= (view.far or np.inf) + spare)
        )
        return np.where(is_drawn & (gaps <= self.radius + spare), gaps, np.inf)

    def features(self, key):
        solid = self.solids[key]
        return [
            part + (solid.centre - self.view.position)
            for part in features(solid, self.crease_angle)
        ]

    def samples(self, edges):
        """Points of the edges, close together where they are within reach."""
        rough = np.linspace(edges[:, 0], edges[:, 1], 40, axis=1)
        is_near = replace(self, radius=2 * self.radius).gaps(rough) < np.inf
        is_near = is_near[:, 1:] | is_near[:, :-1]
        return np.linspace(rough[:, :-1][is_near], rough[:, 1:][is_near], 4).reshape(-1, 3)

    def are_hidden(self, owners, points, allowance):
        """Whether something is more than `allowance` in front of each point of these objects."""
        view, depths = self.view, points @ self.view.axes[2:].T
        starts = points - (depths - view.near) * (view.axes[2] if view.is_flat else points / depths)
        before, after = self._rooms(starts), self._rooms(points)
        since = np.where(before < 0, before / np.minimum(before - after, -1e-300), 0)
        since = since.max(axis=1, initial=0) * norm(points - starts)
        rays = starts + view.position, unit(points - starts), since
        firsts = [
            self._first_of_wires(solid, rays, points, owners == key)
            if isinstance(solid, Wires)
            else self._first(solid, *rays)
            for key, solid in self.solids.items()
        ]
        return np.min(firsts, axis=0) < norm(points - starts) - allowance

    def _first(self, solid, origins, directions, since):
        if isinstance(solid, Mesh):
            rays = solid.corners, origins - solid.centre, directions
            every, met = crossings(*rays), crossings(*rays, self.backfaces)
            is_within = ((every > since[:, None]) & (every < np.inf)).sum(axis=1) % 2 == 1
            first = np.where(met >= since[:, None], met, np.inf).min(axis=1)
            return np.where(is_within & (since > 0) & self.caps & solid._is_filled, since, first)
        enter, leave = solid.span(origins, directions)
        sees_within = np.where(since > 0, self.backfaces, self.inside == "exit")
        within = np.where((since > 0) & self.caps, since, np.where(sees_within, leave, np.inf))
        first = np.where(enter >= since, enter, within)
        return np.where((enter <= leave) & (leave >= since), first, np.inf)

    def _first_of_wires(self, wires, rays, points, is_own):
        if not wires.rounds:
            return np.full(len(rays[0]), np.inf)
        firsts = np.array([self._first(piece, *rays) for piece in wires.rounds])
        offsets = points + self.view.position
        holds = np.array([piece.excess(offsets - piece.centre) < 1e-9 for piece in wires.rounds])
        is_held = np.take_along_axis(holds, firsts.argmin(axis=0)[None], 0)[0]
        return np.where(is_own & is_held, np.inf, firsts.min(axis=0))

    def least_gaps(self, kind):
        """Of the vertices, or of samples of the edges: of those that are visible, and of all."""
        keys, points = [], []
        for key in self.solids:
            vertices, edges = self.features(key)
            points.append(vertices if kind == "vertex" else self.samples(edges))
            keys += [key] * len(points[-1])
        gaps = self.gaps(points := np.vstack(points))
        order = gaps.argsort()[: np.isfinite(gaps).sum()]
        for start in range(0, len(order), _BATCH):
            some = order[start : start + _BATCH]
            if len(visible := some[~self.are_hidden(np.take(keys, some), points[some], 1e-8)]):
                return gaps[visible[0]], gaps.min()
        return np.inf, gaps.min(initial=np.inf)

    def gap_of(self, snap):
        """Of an answer, once it has been found to be a visible feature in reach."""
        point, (vertices, edges) = snap.point - self.view.position, self.features(snap.id)
        around = point[None]
        if snap.kind == "vertex":
            assert norm(vertices - point).min() < 1e-8
        else:
            starts, ways = edges[:, 0], edges[:, 1] - edges[:, 0]
            shares = np.clip(dot(point - starts, ways) / dot(ways, ways), 0, 1)
            is_on = norm(starts + shares[:, None] * ways - point) < 1e-8
            around = np.vstack([point + step * unit(ways[is_on]) for step in (-1e-6, 0, 1e-6)])
        assert not self.are_hidden(snap.id, around, 0.01).all()
        return float(self.gaps(point, 1e-6))
