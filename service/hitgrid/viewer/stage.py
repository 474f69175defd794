"""The space that the browser draws in: Y up, with the subject at the origin and a few units wide.

A browser works in float32, and its camera and shadows suit one scale. Subtracting here, in
doubles, lets a world be of any size and anywhere.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.spatial.transform import Rotation
from viser import CameraHandle

from hitgrid.arrays import Array

Up = Literal["y", "z"]
RADIUS = 5.0
EYE = (5.0, 5.0, 10.5)
"""The direction of the first view."""
_TURNS = {"y": np.eye(3), "z": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])}
_SLIGHT = 0.2  # of a radius
_OUTLYING = 50  # times the reach of the nearer objects


class Bounds(NamedTuple):
    """An upright box."""

    low: Array
    high: Array

    @classmethod
    def around(cls, centres: Array, half_extents: Array) -> "Bounds":
        """Holds some upright boxes, but for any that would shrink the rest to specks."""
        middle = centres[np.linalg.norm(centres - np.median(centres, axis=0), axis=1).argmin()]
        reaches = np.linalg.norm(abs(centres - middle) + half_extents, axis=1)
        near = reaches <= _OUTLYING * np.quantile(reaches, 0.4, method="lower")
        centres, halves = centres[near], half_extents[near]
        return cls((centres - halves).min(axis=0), (centres + halves).max(axis=0))

    @property
    def diagonal(self) -> float:
        """Its length, or 1 for a single point."""
        return float(np.linalg.norm(self.high - self.low)) or 1.0


@dataclass(frozen=True, eq=False)
class Stage:
    """Shows the ball of `radius` about `centre` as one of `RADIUS` about the origin."""

    centre: Array
    radius: float
    up: Up = "y"

    @classmethod
    def around(cls, bounds: Bounds, up: Up) -> Self:
        """The smallest that holds the box."""
        return cls((bounds.low + bounds.high) / 2, bounds.diagonal / 2, up)

    def resembles(self, other: "Stage") -> bool:
        """Whether what is framed on one is well enough framed on the other."""
        shift = np.linalg.norm(self.centre - other.centre) + abs(self.radius - other.radius)
        return bool(shift < _SLIGHT * self.radius)

    @property
    def towards_eye(self) -> Array:
        """The direction of the first view's camera, in the world."""
        return np.asarray(EYE @ _TURNS[self.up])

    @property
    def basis(self) -> Array:
        """Takes a vector of the world to the stage."""
        return np.asarray(_TURNS[self.up] * (RADIUS / self.radius))

    def place(self, points: Array) -> Array:
        """Points of the world, on the stage."""
        placed: Array = (points - self.centre) @ self.basis.T
        return placed

    def place_plane(self, plane: Array) -> Array:
        """A plane of the world, on the stage."""
        offset = (plane[:3] @ self.centre + plane[3]) * RADIUS / self.radius
        return np.append(_TURNS[self.up] @ plane[:3], offset)

    def click(self, camera: CameraHandle, shares: tuple[float, float]) -> dict[str, Any]:
        """The fields of the pick for a click at these shares of the picture's width and height."""
        back, length = np.linalg.inv(self.basis), self.radius / RADIUS
        _, down, ahead = (back @ Rotation.from_quat(camera.wxyz, scalar_first=True).as_matrix()).T
        position = self.centre + back @ camera.position
        width, height = camera.image_width, camera.image_height
        return {
            "camera": {
                "position": position.tolist(),
                "target": (position + RADIUS * ahead).tolist(),
                "up": (-down / length).tolist(),
                "fov_y": float(np.degrees(camera.fov)),
                "near": camera.near * length,
            },
            "viewport": {"width": width, "height": height},
            "mouse": {"x": shares[0] * width, "y": shares[1] * height},
        }
