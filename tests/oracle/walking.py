"""Judges steps on a level by brute force. Y is up, and every array has a row for each walker."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from .forms import dot, norm

UP = np.array([0.0, 1, 0])
_CUBE = np.array(list(product((-1.0, 1.0), repeat=3)))


def _units(vectors):
    return vectors / np.maximum(norm(vectors), 1e-30)[..., None]


def _edges(corners):
    return np.roll(corners, -1, axis=1) - corners


def _normals(corners):
    return _units(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def _distinct(directions):
    directions = _units(directions)
    return directions[~np.triu(abs(directions @ directions.T) > 1 - 1e-9, 1).any(axis=0)]


def _to_segments(points, starts, ways):
    t = np.clip(dot(points - starts, ways) / np.maximum(dot(ways, ways), 1e-30), 0, 1)
    return norm(starts + t[..., None] * ways - points)


def _is_over(points, corners):
    turns = np.cross(_edges(corners), points[:, None] - corners)
    return (dot(turns, _normals(corners)[:, None]) >= 0).all(axis=1)


def segment_distances(a, b, corners):
    """From the segments `a` to `b`, to a triangle each."""
    a, b = np.broadcast_to(a, (len(corners), 3)), np.broadcast_to(b, (len(corners), 3))
    edges, normals, way = _edges(corners), _normals(corners), (b - a)[:, None]
    found = [_to_segments(corners, a[:, None], way).min(axis=1)]
    rises = [dot(end - corners[:, 0], normals) for end in (a, b)]
    for end, rise in zip((a, b), rises, strict=True):
        found.append(_to_segments(end[:, None], corners, edges).min(axis=1))
        found.append(np.where(_is_over(end, corners), abs(rise), np.inf))
    with np.errstate(all="ignore"):
        common = np.cross(way, edges)
        t = dot(np.cross(corners - a[:, None], edges), common) / dot(common, common)
        nearest = a[:, None] + np.clip(np.nan_to_num(t), 0, 1)[..., None] * way
        found.append(_to_segments(nearest, corners, edges).min(axis=1))
        through = a + (rises[0] / (rises[0] - rises[1]))[:, None] * (b - a)
        found.append(np.where((rises[0] * rises[1] < 0) & _is_over(through, corners), 0, np.inf))
    return np.min(found, axis=0)


class Round:
    """A capsule or a sphere under a linear map."""

    def __init__(self, radius, half_height, linear):
        self.radius, self.end, self.linear = radius, half_height * UP, linear
        self.high = abs(linear @ self.end) + radius * norm(linear)
        self.low = -self.high

    def gaps(self, corners):
        """To triangles about its position. Never too large, and true in their signs."""
        local = corners @ np.linalg.inv(self.linear).T
        gaps = segment_distances(-self.end, self.end, local) - self.radius
        return gaps * np.linalg.svd(self.linear)[1].min()


class Polytope:
    def __init__(self, points):
        hull = ConvexHull(points)
        self.points, self.low, self.high = points, points.min(axis=0), points.max(axis=0)
        normals = hull.equations[:, :3]
        creases = np.cross(normals[:, None], normals[hull.neighbors]).reshape(-1, 3)
        self.normals, self.edges = _distinct(normals), _distinct(creases[norm(creases) > 1e-9])

    def gaps(self, corners):
        """By separating axes."""
        crossed = np.cross(_edges(corners)[:, :, None], self.edges)
        crossed = _units(crossed.reshape(len(corners), 3 * len(self.edges), 3))
        own = np.broadcast_to(self.normals, (len(corners), *self.normals.shape))
        axes = np.concatenate((own, _normals(corners)[:, None], crossed), axis=1).transpose(0, 2, 1)
        mine, theirs = self.points @ axes, corners @ axes
        gaps = np.maximum(mine.min(1) - theirs.max(1), theirs.min(1) - mine.max(1))
        return np.where(abs(axes).sum(axis=1) > 0.5, gaps, -np.inf).max(axis=1)


class Cylinder:
    """An upright one."""

    def __init__(self, radius, half_height):
        self.high = np.array([radius, half_height, radius])
        self.low = -self.high

    def gaps(self, corners):
        """By separating axes, with the tangents of its rims sampled."""
        (radius, half, _), angles = self.high, np.linspace(0, np.pi, 48, endpoint=False)
        lines = np.vstack((UP, np.column_stack((np.cos(angles), 0 * angles, np.sin(angles)))))
        crossed = np.cross(_edges(corners)[:, :, None], lines).reshape(-1, 3 * len(lines), 3)
        outwards = corners * [1, 0, 1]
        from_rim = corners - radius * _units(outwards) - half * np.sign(corners * UP)
        faces = np.stack(np.broadcast_arrays(UP, _normals(corners)), axis=1)
        axes = _units(np.concatenate((faces, crossed, outwards, from_rim), axis=1))
        reach = half * abs(axes[..., 1]) + radius * norm(axes * [1, 0, 1])
        theirs = corners @ axes.transpose(0, 2, 1)
        gaps = np.maximum(theirs.min(1), -theirs.max(1)) - reach
        return np.where(reach > 0, gaps, -np.inf).max(axis=1)


_UNIT_BOX = Polytope(_CUBE)


@dataclass
class Judge:
    """The ground is a sheet that spans the level, and the solids are convex."""

    ground: np.ndarray  # triangles, by their corners
    solids: list[np.ndarray]
    rules: dict

    def __post_init__(self):
        self.corners = np.concatenate([self.ground, *self.solids])
        self.low, self.high = self.corners.min(axis=1), self.corners.max(axis=1)
        self.rises = _normals(self.corners)[:, 1]
        self.planes = [ConvexHull(solid.reshape(-1, 3)).equations for solid in self.solids]

    def _near(self, low, high):
        """Rows and triangles, wherever a row's box meets a triangle's."""
        rows, faces = np.nonzero((low[:, :1] <= self.high[:, 0]) & (high[:, :1] >= self.low[:, 0]))
        meets = ((low[rows] <= self.high[faces]) & (high[rows] >= self.low[faces])).all(axis=1)
        return rows[meets], faces[meets]

    def gaps(self, form, at):
        """To the nearest triangle, if that is within a few skins."""
        reach, least = 4 * self.rules["skin"], np.full(len(at), np.inf)
        rows, faces = self._near(at + form.low - reach, at + form.high + reach)
        np.minimum.at(least, rows, form.gaps(self.corners[faces] - at[rows, None]))
        return least

    def crossed(self, starts, ends, *, among=np.inf):
        """Whether each segment meets one of the first so many triangles."""
        rows, faces = self._near(np.minimum(starts, ends), np.maximum(starts, ends))
        meets = segment_distances(starts[rows], ends[rows], self.corners[faces]) < 1e-9
        return np.bincount(rows[meets & (faces < among)], minlength=len(starts)) > 0

    def is_buried(self, points):
        inside = [(points @ p[:, :3].T + p[:, 3] < 0).all(axis=1) for p in self.planes]
        over_ground = self.crossed(points, points - 100 * UP, among=len(self.ground))
        return np.any(inside, axis=0) | ~over_ground

    def _in_corridor(self, form, at, across, bottom, top):
        """Rows and triangles, for a box around each walker's way, between two heights over it."""
        width = np.hypot(*np.maximum(form.high, -form.low)[[0, 2]]) + 2 * self.rules["skin"]
        ahead = _units(across)
        centres = at + across / 2 + (bottom + top)[:, None] / 2 * UP
        sides = (
            across / 2 + width * ahead,
            (top - bottom)[:, None] / 2 * UP,
            width * np.cross(ahead, UP),
        )
        boxes = np.stack(sides, axis=1)
        rows, faces = self._near(centres - abs(boxes).sum(axis=1), centres + abs(boxes).sum(axis=1))
        local = (self.corners[faces] - centres[rows, None]) @ np.linalg.inv(boxes)[rows]
        meets = _UNIT_BOX.gaps(local) <= 0
        return rows[meets], faces[meets]

    def is_open(self, form, at, across, left_its_level):
        """Whether a way surely is: it has only gentle slopes, or else only those and low steps.

        Steps are open only to a walker that has not since sunk or left the ground, and that is
        not tucked under something low.
        """
        step, slope = self.rules["step_height"], np.radians(self.rules["max_slope"] - 0.5)
        feet, climb = np.full(len(at), form.low[1]), step + norm(across) * np.tan(slope)
        top = form.high[1] + climb + 4 * self.rules["skin"]
        rows, faces = self._in_corridor(form, at, across, feet - climb, top)
        rises = self.rises[faces]
        is_gentle, is_square = rises > np.cos(slope), (abs(rises) < 1e-3) | (rises < -0.999)
        is_rough, is_steep = (
            np.bincount(rows[~fine], minlength=len(at)) > 0
            for fine in (is_gentle, is_gentle | is_square)
        )
        high = self._in_corridor(form, at, across, feet + 0.9 * step, top)[0]
        lifted = [self.gaps(form, at + lift * UP) for lift in np.linspace(0, step, 6)]
        can_step = ~left_its_level & (np.min(lifted, axis=0) > self.rules["skin"] / 2)
        return ~is_rough | (~is_steep & can_step & (np.bincount(high, minlength=len(at)) == 0))

    def can_sidestep(self, form, at, across, distance):
        """Whether it could go on at its own height, within 60 degrees of its wish."""
        ahead, can = _units(across), np.zeros(len(at), bool)
        for angle in np.radians([-60, -30, 0, 30, 60]):
            way = distance * (ahead * np.cos(angle) + np.cross(ahead, UP) * np.sin(angle))
            gaps = [self.gaps(form, at + way * share) for share in (0.02, 0.5, 1)]
            can |= np.min(gaps, axis=0) >= self.rules["skin"] * (1 - 1e-6)
        return can

    def faults(self, form, before, wish, after, was_grounded, is_grounded):
        """By name, which walkers did what none may."""
        skin, across, moved = self.rules["skin"], wish * [1, 0, 1], (after - before) * [1, 0, 1]
        gaps, middle = self.gaps(form, after), (form.low + form.high) / 2
        has_sunk = after[:, 1] < before[:, 1] - skin / 4  # perhaps down a steep slope
        walks = was_grounded & (wish[:, 1] <= 0)
        is_short = norm(across) < (form.high - form.low).min() / 2
        is_slowed = walks & (norm(across) > 0) & (norm(moved - across) > skin / 4)
        is_halted = is_slowed & (norm(across) > 2 * skin) & (norm(moved) < skin / 20)
        is_slowed[is_slowed] = self.is_open(
            form, before[is_slowed], across[is_slowed], (has_sunk | ~is_grounded)[is_slowed]
        )
        is_halted[is_halted] = self.can_sidestep(form, after[is_halted], across[is_halted], skin)
        return {
            "overlaps": gaps <= 0,
            "is buried": self.is_buried(after + middle),
            "went through": is_short & self.crossed(before + middle, after + middle),
            "is slowed on an open way": is_slowed,
            "is stuck": is_halted,
            "went backwards": walks & ~has_sunk & (dot(moved, across) < -skin * norm(across)),
            "stands on air": is_grounded & (gaps > 2.01 * skin),
            "slid": walks & ~across.any(axis=1) & (norm(moved) > skin / 4),
        }
