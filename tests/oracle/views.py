"""Cameras, by plain trigonometry."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from .forms import UP, Hull, norm, unit

_HORIZON = 100.0  # the depth beyond which no scene has anything


@dataclass(frozen=True, eq=False)
class View:
    position: np.ndarray
    target: np.ndarray
    lens: dict
    """`fov_y` or `ortho_height`."""
    near: float
    far: float | None
    viewport: dict

    @cached_property
    def axes(self):
        """Rows: right, up and ahead."""
        ahead = unit(self.target - self.position)
        right = unit(np.cross(ahead, UP))
        return np.array([right, np.cross(right, ahead), ahead])

    @property
    def is_flat(self):
        return "ortho_height" in self.lens

    @property
    def halves(self):
        """Half the width and height of what is seen at a depth of one."""
        [size] = self.lens.values()
        half = size / 2 if self.is_flat else np.tan(np.radians(size) / 2)
        return half * self.viewport["width"] / self.viewport["height"], half

    @property
    def look_at(self):
        ends = {"position": self.position.tolist(), "target": self.target.tolist()}
        return ends | self.lens | {"near": self.near, "far": self.far}

    @property
    def has_matrices(self):
        return self.far is not None if self.is_flat else self.near > 0

    @property
    def matrices(self):
        """The same camera with reversed depth, which keeps its digits at a distant far plane."""
        view, projection = np.eye(4), np.diag([*np.reciprocal(self.halves), 0, 0])
        view[:3, :3] = self.axes * [[1], [1], [-1]]
        view[:3, 3] = -view[:3, :3] @ self.position
        near, far = self.near, self.far
        if self.is_flat:
            projection[2:, 2:] = [[-1 / (far - near), -near / (far - near)], [0, 1]]
        else:
            share = 0 if far is None else near / (far - near)
            projection[2:, 2:] = [[share, near * (1 + share)], [-1, 0]]
        return {
            "view": view.T.ravel().tolist(),
            "projection": projection.T.ravel().tolist(),
            "depth_range": [0, 1] if self.is_flat else [1, 0],
        }

    def _shares(self, pixels):
        """Window points as shares of the viewport."""
        port = self.viewport
        return (np.array(pixels) - (port["x"], port["y"])) / (port["width"], port["height"])

    def _points(self, shares, depth):
        """From the camera."""
        flip = -1 if self.viewport["origin"] == "top-left" else 1
        across = (2 * shares - 1) * (1, flip) * self.halves * (1 if self.is_flat else depth)
        return across @ self.axes[:2] + depth * self.axes[2]

    @property
    def _depths(self):
        return self.near, min(self.far or np.inf, _HORIZON)

    def frustum(self, rect):
        """What is seen through the part of a rectangle that is in the viewport, if any is."""
        corner = np.array([rect["x"], rect["y"]])
        far_corner = np.add(corner, (rect["width"], rect["height"]))
        low, high = np.sort(self._shares([corner, far_corner]), 0)
        if (low > 1).any() or (high < 0).any():
            return None
        shares = np.array(list(product(*np.clip([low, high], 0, 1).T)))
        corners = np.vstack([self._points(shares, depth) for depth in self._depths])
        return Hull(self.position, np.eye(3), corners)

    @cached_property
    def planes(self):
        """About the camera's position, with their normals inwards."""
        corners = np.array(list(product((0, 1), (0, 1))))
        depths = (self.near or (0 if self.is_flat else 1e-6)), self._depths[1]
        hull = ConvexHull(np.vstack([self._points(corners, depth) for depth in depths]))
        return -hull.equations[np.unique(hull.equations.round(6), axis=0, return_index=True)[1]]

    def pixels(self, offsets):
        """Where points are drawn, given from the camera's position."""
        local, port = offsets @ self.axes.T, self.viewport
        flip = -1 if port["origin"] == "top-left" else 1
        across = local[..., :2] / (1 if self.is_flat else local[..., 2:]) / self.halves * (1, flip)
        return (across + 1) / 2 * (port["width"], port["height"]) + (port["x"], port["y"])

    def rays(self, pixels):
        """Their origins, directions, distances from the camera, and reaches."""
        starts, ends = (self._points(self._shares(pixels), depth) for depth in self._depths)
        offsets = self.near if self.is_flat else norm(starts)
        return self.position + starts, ends - starts, offsets, norm(ends - starts)


def encloses(frustum, solid):
    if np.linalg.matrix_rank(frustum.points - frustum.points[0], 1e-9) < 3:
        return False
    planes = ConvexHull(frustum.points).equations
    heights = planes[:, :3] @ (solid.centre - frustum.centre) + solid.support(planes[:, :3])
    return bool((heights + planes[:, 3] <= 0).all())
