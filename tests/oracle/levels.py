"""Meshes like those of a game's level, and the frames in which tests place them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from .meshes import block, joined, skin


def sheet(heights, step=1.0):
    """The surface over a grid of heights, about the origin."""
    i, j = np.indices(heights.shape)
    a, n = (i * heights.shape[1] + j)[:-1, :-1].ravel(), heights.shape[1]
    x, z = (i - i.mean()) * step, (j - j.mean()) * step
    return {
        "vertices": np.column_stack((x.ravel(), heights.ravel(), z.ravel())),
        "triangles": np.column_stack((a, a + 1, a + n, a + n, a + 1, a + n + 1)).reshape(-1, 3),
    }


def upright(mesh, x):
    """A floor stood up as a wall across X."""
    return mesh | {"vertices": mesh["vertices"][:, [1, 0, 2]] + [x, 0, 0]}


def levels(rng):
    """By name. Each has its corners within a few units of the origin."""
    floor, stairs = sheet(np.zeros((5, 5)), 1.5), [(k - 1, 0.6 * k - 1) for k in range(3)]
    return {
        "hills": sheet(rng.normal(0, 0.35, (7, 7))),
        "room": joined(floor, upright(floor, -1), block((0.8, 0, 0.5), (1.4, 3, 1.1))),
        "stairs": joined(*(block((x, y, -3), (4, y + 0.6, 3)) for x, y in stairs)),
        "rocks": joined(
            *(
                skin(rng.normal(0, 0.4, (7, 3)) + np.array([x, 0, z]))
                for x in (-1, 1)
                for z in (-1, 1)
            )
        ),
    }


@dataclass(frozen=True)
class Frame:
    """Where a whole scene stands."""

    turn: Rotation
    scale: float
    origin: np.ndarray
    precision: type

    def point(self, local):
        return self.vector(local) + self.origin

    def vector(self, local):
        return self.turn.apply(local) * self.scale

    def direction_back(self, world):
        return self.turn.apply(world, inverse=True)

    def pose(self, position, turn=None):
        rotation = (self.turn * turn if turn else self.turn).as_quat()
        return {"position": self.point(position), "rotation": rotation, "scale": [self.scale] * 3}

    def rounded(self, values):
        return np.asarray(values, self.precision).astype(float)

    def baked(self, mesh):
        """A mesh whose vertices are in world coordinates, as an exporter would save them."""
        return mesh | {"vertices": self.rounded(self.point(mesh["vertices"]))}


_TURN = Rotation.from_rotvec([0.3, -1.1, 0.7])
FRAMES = {
    "plain": Frame(Rotation.identity(), 1.0, np.zeros(3), np.float64),
    "single": Frame(_TURN, 1.0, np.array([40.0, 10, -25]), np.float32),
    "small": Frame(_TURN.inv(), 1e-3, np.zeros(3), np.float32),
    "far": Frame(_TURN * _TURN, 30.0, np.array([3e5, -2e5, 1e5]), np.float64),
}
