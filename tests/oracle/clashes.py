"""Clash depths by linear programs for convex bodies, and by search for bodies made of blocks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull

from oracle.forms import Box, Hull, norm, unit
from oracle.meshes import block, joined

_DIRECTIONS = unit(np.random.default_rng(0).normal(size=(400, 3)))
_AXES = np.vstack([np.eye(3), -np.eye(3)])


def planes_of(points):
    """Rows of a unit normal and minus its offset, around some points."""
    return np.unique(ConvexHull(points).equations.round(12), axis=0)


def planes_within_and_around(solid):
    """Of a polytope inside a convex solid, and of one that holds it."""
    if isinstance(solid, Hull | Box):
        corners = solid.points if isinstance(solid, Hull) else list(product((-1, 1), repeat=3))
        return (planes_of(corners @ solid.axes.T + solid.centre),) * 2
    local = np.vstack([_DIRECTIONS, unit(_DIRECTIONS[:60] * (1, 0, 1)), _AXES])
    normals = unit(local @ np.linalg.inv(solid.axes))
    points = solid.farthest(normals) + solid.centre
    return planes_of(points), np.column_stack([normals, -(points * normals).sum(axis=1)])


def linear_depth(first, second):
    """Of two polytopes, given by their planes. It is negative if they are apart."""

    def deepest(guest, host):
        rows = np.vstack([guest, host])
        is_host = np.arange(len(rows)) >= len(guest)
        return -linprog(
            [0, 0, 0, -1], np.column_stack([rows[:, :3], is_host]), -rows[:, 3], bounds=(None, None)
        ).fun

    return max(deepest(first, second), deepest(second, first))


@dataclass(frozen=True, eq=False)
class Blocks:
    """Boxes that may overlap or abut, less some cavities, turned and moved as one."""

    boxes: np.ndarray
    """A low and a high corner each."""
    cavities: np.ndarray
    turn: np.ndarray
    centre: np.ndarray

    @property
    def mesh(self):
        return joined(*(block(low, high) for low, high in (*self.boxes, *self.cavities)))

    @cached_property
    def _outside(self):
        """Boxes: the empty cells of the grid that all faces lie on."""
        ends = np.vstack([*self.boxes, *self.cavities, [-99] * 3, [99] * 3])
        lines = [np.unique(column) for column in ends.T]
        lows = np.array(list(product(*(line[:-1] for line in lines))))
        highs = np.array(list(product(*(line[1:] for line in lines))))
        middles = (lows + highs) / 2
        is_empty = (_gaps(middles, self.boxes) > 0) | (_gaps(middles, self.cavities) == 0)
        return np.stack([lows, highs], axis=1)[is_empty]

    def depths(self, points):
        return _gaps((points - self.centre) @ self.turn, self._outside)

    def holds(self, points, slack=0.0):
        local = (points - self.centre) @ self.turn
        shrunk = self.cavities + np.array([[slack], [-slack]]) + [[1e-12], [-1e-12]]
        return (_gaps(local, self.boxes) <= slack) & (_gaps(local, shrunk) > 0)

    def deepest_in(self, host, rng):
        """At most the truth, and close to it: samples, then ever closer ones about the best."""
        boxes = self.boxes[rng.integers(len(self.boxes), size=600)]
        local = boxes[:, 0] + rng.uniform(-0.2, 1.2, (600, 3)).clip(0, 1) * np.ptp(boxes, axis=1)
        for step in 0.3 * 0.5 ** np.arange(7):
            points = local @ self.turn.T + self.centre
            depths = host.depths(points) * self.holds(points, 1e-12)
            best = np.argsort(-depths)[:8].repeat(16)
            boxes, local = boxes[best], local[best]
            jitter = rng.normal(0, step, local.shape) * (np.arange(len(best)) % 16 > 0)[:, None]
            local = (local + jitter).clip(boxes[:, 0], boxes[:, 1])
        return depths.max()


def _gaps(points, boxes):
    """From each point to the nearest box."""
    beyond = np.maximum(boxes[:, 0] - points[:, None], points[:, None] - boxes[:, 1])
    return norm(beyond.clip(0)).min(axis=1, initial=np.inf)
