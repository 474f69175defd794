"""A cloud or lines in one world, and in another each of its pieces as an object of its own."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

import hitgrid

from .couples import matrices, stocked_world, turns

WHOLE = 0
MODEL = {"type": "mesh", "mesh": "model"}
STRETCHED = np.array([[1.3, 0.4, 0], [0, -0.6, 0.2], [0, 0, 0.9]])  # also mirrored and sheared


@dataclass(frozen=True)
class Case:
    is_lines: bool
    radius: float
    count: int = 70
    is_even: bool = True
    place: float = 0


CASES = {
    "cloud": Case(False, 0.15),
    "stretched cloud": Case(False, 0.15, is_even=False),
    "distant cloud": Case(False, 0.15, place=1e6),
    "bare points": Case(False, 0, is_even=False),
    "one point": Case(False, 0.9, count=1),
    "lines": Case(True, 0.1, count=25),
    "stretched lines": Case(True, 0.1, count=25, is_even=False),
    "distant lines": Case(True, 0.1, count=25, is_even=False, place=1e6),
    "hairlines": Case(True, 0, count=25, is_even=False),
}


class Twins:
    """The whole has the id `WHOLE`, and each piece its index. The last piece repeats the first."""

    def __init__(self, rng, case):
        self.rng, self.case, self.centre = rng, case, np.full(3, float(case.place))
        self.linear = turns(rng, 1)[0] @ (1.25 * np.eye(3) if case.is_even else STRETCHED)
        points = rng.uniform(-1.5, 1.5, (case.count, 3))
        others = points + case.is_lines * rng.normal(0, 0.5, points.shape)
        others[1:2] = points[1:2]  # a segment of no length
        points[-1], others[-1] = points[0], others[0]
        self.mesh = {"vertices": points, "radius": case.radius}
        if case.is_lines:
            self.mesh["vertices"] = np.vstack((points, others, [[50, 50, 50]]))  # one is unused
            self.mesh["segments"] = np.arange(2 * case.count).reshape(2, -1).T
        self.ends = np.stack((points, others), axis=1) @ self.linear.T + self.centre
        self.whole, self.apart = stocked_world(), stocked_world()
        self.whole.put_mesh("model", **self.mesh)
        self.whole.update(upsert=[self._object(WHOLE, MODEL, np.eye(3), np.zeros(3))])
        self.apart.update(upsert=[*map(self._piece, range(case.count), points, others)])

    def _object(self, key, shape, turn, middle):
        matrix = matrices((self.linear @ turn)[None], self.centre + self.linear @ middle)[0]
        return {"id": key, "shape": shape, "matrix": matrix, "group": 1}

    def _piece(self, key, start, end):
        radius, half, turn = self.case.radius, (end - start) / 2, np.eye(3)
        if radius == 0:
            shape = {"type": "hull", "points": [-half, half]}
        elif half.any():
            shape = {"type": "capsule", "radius": radius, "half_height": np.linalg.norm(half)}
            turn = Rotation.align_vectors(half, [0, 1, 0])[0].as_matrix()
        else:
            shape = {"type": "sphere", "radius": radius}
        return self._object(key, shape, turn, start + half)

    def both(self, operation, **fields):
        return [getattr(world, operation)(**fields) for world in (self.whole, self.apart)]

    def on_cores(self, count):
        """Points on the pieces' centres or axes."""
        ends = self.rng.choice(self.ends, count)
        return ends[:, 0] + self.rng.random((count, 1)) * (ends[:, 1] - ends[:, 0])

    def near(self, count, spread):
        return self.on_cores(count) + self.rng.normal(0, spread, (count, 3))

    def ways_in(self, count):
        """Starts that are clear of all pieces, and translations that pass among them."""
        ways = turns(self.rng, count)[:, 0] * 9
        return self.near(count, 0.2) - ways, 1.5 * ways

    def reach(self, directions):
        """How far the pieces go along each of some unit vectors, from `centre`."""
        cores = ((self.ends.reshape(-1, 3) - self.centre) @ directions.T).max(axis=0)
        return cores + self.case.radius * np.linalg.norm(directions @ self.linear, axis=1)


def world_of(**mesh):
    world = hitgrid.World()
    world.put_mesh("model", **mesh)
    world.update(upsert=[{"id": WHOLE, "shape": MODEL}])
    return world
