"""Section planes and lassos by brute force. A plane is `[a, b, c, d]`, and keeps its upper side.

An area is split into trapezoids, each of which is seen through a convex cell.
"""

from itertools import combinations, pairwise

import numpy as np

from .forms import Hull, Mesh, crossings, norm
from .solids import distance

_ROOM = np.array([[*axis, 200] for axis in (*np.eye(3), *-np.eye(3))])  # holds every scene


def _surfaces(solid, origin, direction):
    """Each time that the ray crosses one, with whether that is from the front."""
    if not isinstance(solid, Mesh):
        [enter], [leave] = solid.span(origin[None], direction[None])
        return [(enter, True), (leave, False)] if enter <= leave else []
    to_local = np.linalg.inv(solid.axes)
    ray = (to_local @ (origin - solid.centre))[None], (to_local @ direction)[None]
    [both], [front] = (
        crossings(solid.points[solid.triangles], *ray, back) for back in (True, False)
    )
    return [(at, at == ahead) for at, ahead in zip(both, front, strict=True) if at < np.inf]


def first_hit(solid, origin, direction, planes, caps, inside="skip", backfaces=True):
    """The distance along a unit direction, and whether that is a cap; or None."""
    planes, found = np.array(planes), []
    rooms, rates = planes[:, :3] @ origin + planes[:, 3], planes[:, :3] @ direction
    surfaces, is_mesh = _surfaces(solid, origin, direction), isinstance(solid, Mesh)
    # A convex shape has an inside of its own only for a ray that starts in what is kept.
    sees_backs = backfaces if is_mesh or (rooms < 0).any() else inside == "exit"
    for at, is_front in surfaces:
        if at >= 0 and (rooms + at * rates >= 0).all() and (is_front or sees_backs):
            found.append((at, False))
    for plane, at in enumerate(-rooms / rates if caps else ()):
        if at < 0 or (np.delete(rooms + at * rates, plane) < 0).any():
            continue
        if is_mesh:
            is_held = solid.holds(origin + at * direction - solid.centre)
        else:
            is_held = bool(surfaces) and surfaces[0][0] < at < surfaces[1][0]
        if is_held and (rates[plane] > 0 or sees_backs):
            found.append((at, True))
    return min(found, default=None)


def is_encircled(polygon, x, y):
    """By the even-odd rule, for arrays of points."""
    count = np.zeros(np.shape(x), int)
    for (x0, y0), (x1, y1) in pairwise([*polygon, polygon[0]]):
        if y0 != y1:
            count += ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return count % 2 == 1


def _trapezoids(polygon, viewport):
    """They tile the viewport, and no edge crosses any."""
    left, top = viewport["x"], viewport["y"]
    right, bottom = left + viewport["width"], top + viewport["height"]
    edges = [*pairwise([*polygon, polygon[0]]), *[((x, top), (x, bottom)) for x in (left, right)]]
    edges = np.array([(a, b) for a, b in edges if a[1] != b[1]], float)
    slopes = (edges[:, 1, 0] - edges[:, 0, 0]) / (edges[:, 1, 1] - edges[:, 0, 1])
    starts, spans = edges[:, 0, 0] - slopes * edges[:, 0, 1], np.sort(edges[..., 1])
    levels = set(spans.ravel())
    for i, j in combinations(range(len(edges)), 2):
        if slopes[i] != slopes[j]:
            y = (starts[j] - starts[i]) / (slopes[i] - slopes[j])
            levels |= {y} if all(spans[k, 0] < y < spans[k, 1] for k in (i, j)) else set()
    for high, low in pairwise(sorted(y for y in levels if top <= y <= bottom)):
        middle = (high + low) / 2
        xs = starts + slopes * middle
        crossed = [k for k in xs.argsort() if spans[k, 0] < middle < spans[k, 1]]
        for i, j in pairwise(crossed):
            if left <= xs[i] < xs[j] <= right and low - high > 1e-9:
                corners = (i, high), (j, high), (j, low), (i, low)
                yield np.array([(starts[k] + slopes[k] * y, y) for k, y in corners])


def _planes_behind(view, corners):
    """Around what is seen through a convex outline."""
    shares = view._shares(corners)
    near, far, deep = (view.position + view._points(shares, depth) for depth in (1, 2, 1.5))
    sides = np.cross(np.roll(near, -1, axis=0) - near, far - near)
    has_length = norm(corners - np.roll(corners, -1, axis=0)) > 1e-9
    sides = np.column_stack([sides, -(sides * near).sum(axis=1)])[has_length]
    sides *= np.sign(sides @ [*deep.mean(axis=0), 1])[:, None]
    ahead, (first, last) = view.axes[2], view._depths
    here = ahead @ view.position
    return np.vstack([sides, [*ahead, -here - first], [*-ahead, here + last]])


def _touched(solids, planes):
    """The ids of those that have a point which all planes keep."""
    planes = np.vstack([planes, _ROOM])
    planes /= norm(planes[:, :3])[:, None]
    normals = planes[:, :3]
    near = {
        key: solid
        for key, solid in solids.items()
        if (normals @ solid.centre + planes[:, 3] + solid.support(normals) >= 0).all()
    }
    if not near:
        return set()
    triples = planes[np.array(list(combinations(range(len(planes)), 3)))]
    triples = triples[abs(np.linalg.det(triples[..., :3])) > 1e-9]
    corners = np.linalg.solve(triples[..., :3], -triples[..., 3:])[..., 0]
    corners = corners[(corners @ normals.T + planes[:, 3] >= -1e-9).all(axis=1)]
    if not len(corners):
        return set()
    cell = Hull(np.zeros(3), np.eye(3), corners)
    return {key for key, solid in near.items() if distance(cell, solid) <= 1e-7}


def selected(solids, view, polygon, planes):
    """The ids that touch a lasso, and those that it encloses."""
    planes, touching, straying = np.reshape(planes, (-1, 4)), set(), set()
    for corners in _trapezoids(polygon, view.viewport):
        found = touching if is_encircled(polygon, *corners.mean(axis=0)) else straying
        rest = {key: solid for key, solid in solids.items() if key not in found}
        found |= _touched(rest, np.vstack([planes, _planes_behind(view, corners)]))
    port = view.viewport
    whole = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (port["width"], port["height"])
    for side in _planes_behind(view, whole + np.array([port["x"], port["y"]])):
        rest = {key: solids[key] for key in touching - straying}
        straying |= _touched(rest, np.vstack([planes, -side]))
    return touching, touching - straying
