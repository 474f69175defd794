"""How near to the mouse a surface is drawn, by cutting and projecting all its triangles."""

from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from .forms import Mesh, dot, norm, unit
from .queries import rounding
from .solids import nearest_point

_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_DIRECTIONS = unit(np.random.default_rng(0).normal(size=(500, 3)))


def _triangles(solid):
    """From the centre. A round solid's lie a little inside it."""
    if isinstance(solid, Mesh):
        return solid.corners
    points = np.unique(solid.unit_farthest(_DIRECTIONS), axis=0)
    points = np.vstack([points, points[:1].repeat(3, axis=0)])
    return (points @ solid.axes.T)[ConvexHull(points, qhull_options="QJ").simplices]


def _cut(triangles, plane):
    """What a plane keeps of some triangles, as triangles."""
    heights = triangles @ plane[:3] + plane[3]
    counts = (heights >= 0).sum(axis=1)
    kept = [triangles[counts == 3]]
    for corners, levels in zip(triangles[counts % 3 > 0], heights[counts % 3 > 0], strict=True):
        ring = []
        for i, j in (0, 1), (1, 2), (2, 0):
            ring += [corners[i]] * int(levels[i] >= 0)
            if (levels[i] >= 0) != (levels[j] >= 0):
                ring.append(
                    corners[i] + (corners[j] - corners[i]) * levels[i] / (levels[i] - levels[j])
                )
        kept.append([[ring[0], ring[k], ring[k + 1]] for k in range(1, len(ring) - 1)])
    return np.concatenate(kept)


def least_gap(view, solid, mouse, clip_planes=(), backfaces=True):
    """In pixels, to the nearest edge that is drawn. For a round solid it is a little too much."""
    triangles = _triangles(solid) + (solid.centre - view.position)
    if isinstance(solid, Mesh) and not backfaces:
        a, b, c = triangles.transpose(1, 0, 2)
        normals = np.cross(b - a, c - a) * np.linalg.det(solid.axes)
        triangles = triangles[dot(normals, view.axes[2] if view.is_flat else a) <= 0]
    cuts = [
        np.r_[plane[:3], plane[3] + plane[:3] @ view.position] for plane in np.array(clip_planes)
    ]
    for plane in (*view.planes, *cuts):
        triangles = _cut(triangles, plane)
    starts = view.pixels(triangles) - mouse
    edges = np.roll(starts, 1, axis=1) - starts
    shares = np.clip(-dot(starts, edges) / np.maximum(dot(edges, edges), 1e-300), 0, 1)
    return norm(starts + shares[..., None] * edges).min(initial=np.inf)


def _is_looked_through(view, solid, mouse, clip_planes):
    (origin,), (way,), _, _ = view.rays([mouse])
    (enter,), (leave,) = solid.span(origin[None], way[None])
    points = (
        origin + np.linspace(max(enter, 0), min(leave, 1), 999)[:, None] * way
        if enter < leave
        else []
    )
    return leave > 0 and enter < 1 and any(_room(point, clip_planes) > 0 for point in points)


def _room(point, clip_planes):
    return min(
        (unit(plane[:3]) @ point + plane[3] / norm(plane[:3]) for plane in clip_planes), default=1
    )


def _may_be_near(view, solid, mouse, radius):
    corners = solid.centre - view.position + _CORNERS * solid.half_bounds
    if not view.is_flat and (corners @ view.axes[2]).min() <= 0:
        return True
    pixels = view.pixels(corners) - mouse
    return (pixels.min(axis=0) <= radius).all() and (pixels.max(axis=0) >= -radius).all()


def check_outline(view, solids, mouse, radius, picked, *, clip_planes=(), backfaces=True):
    """The hit is a point that is drawn, which bounds its gap below; and no edge is drawn nearer."""
    gap, clip_planes = radius, np.reshape(clip_planes, (-1, 4))
    if picked.id is not None:
        solid, point = solids[picked.id], np.array(picked.point)
        slack = 1e-7 * solid.size + 8 * rounding(point, view.position)
        pixel = view.pixels(point - view.position)
        gap = norm(pixel - mouse)
        assert gap <= radius + 1e-3
        assert _room(point, clip_planes) >= -slack
        assert _room(point - view.position, view.planes) >= -slack
        (origin,), (way,), offset, _ = view.rays([pixel])
        assert picked.distance == pytest.approx(
            np.ravel(offset)[0] + norm(point - origin), abs=slack
        )
        assert norm(np.array(picked.normal)) == pytest.approx(1)
        assert unit(way) @ picked.normal <= 1e-6
        if picked.cap:
            assert _room(point, clip_planes) <= slack
        elif isinstance(solid, Mesh):
            solid = solid.pieces()[picked.triangle]
        else:  # a touching plane shows that it is on the surface
            height = (point - solid.centre) @ picked.normal
            reaches = solid.support(np.outer((1, -1), picked.normal))
            assert (
                abs(reaches - (height, -height)).min() <= slack
                or _room(point, [*clip_planes, *_in_world(view)]) <= slack
            )
        assert nearest_point(solid, point)[0] <= slack
    for key, solid in solids.items():
        if _may_be_near(view, solid, mouse, radius) and (
            isinstance(solid, Mesh) or not _is_looked_through(view, solid, mouse, clip_planes)
        ):
            assert least_gap(view, solid, mouse, clip_planes, backfaces) >= gap - 1e-3, key


def _in_world(view):
    return np.column_stack(
        [view.planes[:, :3], view.planes[:, 3] - view.planes[:, :3] @ view.position]
    )
