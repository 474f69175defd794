"""Random planes, lassos and scenes, for the tests of sections and selections."""

import numpy as np
from scipy.spatial.transform import Rotation

import hitgrid

from .scenes import ALL_KINDS, Play, Scene

EVERY_SHAPE = Scene(
    lambda rng: rng.uniform(-3, 3, 3),
    lambda rng: rng.uniform(0.7, 2),
    distorted=True,
    kinds=ALL_KINDS,
)


class SectionPlay(Play):
    view, filters = Play._view, Play._filters

    def planes(self):
        """Through objects, and of any length."""
        normals = self.rng.normal(size=(self._one_of([1, 1, 2, 3]), 3))
        return [[*normal, -normal @ self._near_something(0.3)] for normal in normals]

    def rays(self, count):
        origins = np.array([self._near_something(self._one_of([0.4, 5])) for _ in range(count)])
        ways = np.array([self._near_something(0.4) for _ in range(count)]) - origins
        return origins, ways / np.linalg.norm(ways, axis=1, keepdims=True)

    def lasso(self):
        """It may cross itself, or be a star; and may leave the viewport."""
        if self._chance(0.5):
            return self.rng.uniform((0, -20), (260, 190), (5, 2))
        angles = np.arange(6) * np.pi / 3 + self.rng.uniform(0, 1, 6)
        return (130, 85) + self.rng.uniform(15, 120, (6, 1)) * np.c_[np.cos(angles), np.sin(angles)]


def clouds_and_their_pieces(rng):
    """A world of clouds and lines; and one where piece `p` of object `n` has the id `100n + p`."""
    whole, apart = hitgrid.World(), hitgrid.World()
    for key in range(12):
        points, radius, turn = rng.normal(0, 0.6, (6, 3)), rng.uniform(0.2, 0.5), np.eye(4)
        turn[:3, :3] = Rotation.random(None, rng).as_matrix() * (1, 1, 1 + key % 3 // 2)
        turn[:3, 3], ends = rng.uniform(-4, 4, 3), np.arange(6).reshape(3, 2)
        whole.put_mesh(
            f"m{key}", vertices=points, radius=radius, segments=ends if key % 2 else None
        )
        shape = {"type": "mesh", "mesh": f"m{key}"}
        whole.update(upsert=[{"id": key, "shape": shape, "matrix": turn.T.ravel()}])
        for piece, (a, b) in enumerate(
            points[ends] if key % 2 else zip(points, points, strict=True)
        ):
            local, shape = np.eye(4), {"type": "sphere", "radius": radius}
            local[:3, 3] = (a + b) / 2
            if key % 2:
                local[:3, :3] = Rotation.align_vectors([b - a], [[0, 1, 0]])[0].as_matrix()
                shape |= {"type": "capsule", "half_height": np.linalg.norm(b - a) / 2}
            matrix = (turn @ local).T.ravel()
            apart.update(upsert=[{"id": 100 * key + piece, "shape": shape, "matrix": matrix}])
    return whole, apart
