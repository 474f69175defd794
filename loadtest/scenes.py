"""Seeded scenes as plain arrays, so that every contender is given the same."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]

FILL = 0.05  # the share of its cube that a swarm occupies
JITTER = 0.05  # the standard deviation of a step of `walk`, along each axis


@dataclass
class Scene:
    """Spheres, then boxes. An object's id is its row, and those from `movers` on are static."""

    centres: Array
    radii: Array
    halves: Array = field(default_factory=lambda: np.empty((0, 3)))
    rotations: Array = field(default_factory=lambda: np.empty((0, 4)))
    movers: int = -1

    def __post_init__(self):
        self.movers = len(self.centres) if self.movers < 0 else self.movers

    @cached_property
    def reach(self) -> Array:
        """Each object's bounding radius."""
        return np.concatenate((self.radii, np.linalg.norm(self.halves, axis=1)))

    @cached_property
    def bases(self) -> Array:
        """Each box's rotation as a matrix."""
        if not len(self.halves):
            return np.empty((0, 3, 3))
        return Rotation.from_quat(self.rotations).as_matrix()


def _units(rng, count, size):
    vectors = rng.normal(size=(count, size))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _scattered(rng, volumes):
    return rng.uniform(0, np.cbrt(volumes.sum() / FILL), (len(volumes), 3))


def swarm(count: int, seed: int = 0) -> Scene:
    """Similar spheres, spread evenly through a cube."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform(0.5, 1.0, count)
    return Scene(_scattered(rng, 4 / 3 * np.pi * radii**3), radii)


def mixed(count: int) -> Scene:
    """Spheres a hundredfold apart in size, in 20 clusters, and ten giants."""
    rng = np.random.default_rng(0)
    radii = np.exp(rng.uniform(np.log(0.05), np.log(5.0), count))
    radii[-10:] = 50.0
    sigma = 0.38 * np.cbrt(count)  # about two pairs an object
    clusters = rng.uniform(0, 40 * sigma, (20, 3))
    return Scene(clusters[rng.integers(20, size=count)] + rng.normal(0, sigma, (count, 3)), radii)


def crates(count: int) -> Scene:
    """Boxes turned at random, spread evenly through a cube."""
    rng = np.random.default_rng(0)
    halves = rng.uniform(0.3, 1.0, (count, 3))
    return Scene(
        _scattered(rng, 8 * halves.prod(axis=1)), np.empty(0), halves, _units(rng, count, 4)
    )


def city(count: int, movers: int = 1000) -> Scene:
    """A few moving spheres among static crates."""
    fixed, rng = crates(count), np.random.default_rng([0, 1])
    centres = np.vstack((rng.uniform(0, fixed.centres.max(), (movers, 3)), fixed.centres))
    return replace(fixed, centres=centres, radii=rng.uniform(0.5, 1.0, movers), movers=movers)


def _laid_out(count, sides):
    return Scene(np.random.default_rng(1).uniform(0, 1, (count, 3)) * sides, swarm(count).radii)


def flat(count: int) -> Scene:
    """The swarm on a plane, with about as many pairs. So are the layouts below."""
    return _laid_out(count, (np.sqrt(19 * count), 0, np.sqrt(19 * count)))


def line(count: int) -> Scene:
    return _laid_out(count, (8 * count, 0, 0))


def islands(count: int) -> Scene:
    """Eight swarms, 1e9 apart."""
    scene = swarm(count)
    corners = np.random.default_rng(1).integers(2, size=(count, 3))
    return Scene(scene.centres / 2 + 1e9 * corners, scene.radii)


def lattice(count: int) -> Scene:
    """On the points of a cubic lattice, 1,024 apart."""
    side = round(np.cbrt(count)) + 1
    return Scene(1024.0 * np.indices((side,) * 3).reshape(3, -1).T[:count], swarm(count).radii)


def on_a_floor(count: int) -> Scene:
    """All of them touching one huge static box."""
    scene = flat(count)
    centres = np.vstack((scene.centres, (0, -1.1, 0)))
    return Scene(centres, scene.radii, np.array([(1e5, 1, 1e5)]), np.eye(4)[3:], count)


def with_rods(count: int, rods: int = 100) -> Scene:
    """The swarm, and moving rods that run through all of it in every direction."""
    scene, rng = swarm(count), np.random.default_rng(1)
    halves = np.tile((scene.centres.max() / 2, 0.05, 0.05), (rods, 1))
    centres = np.vstack((scene.centres, scene.centres[:rods]))
    return Scene(centres, scene.radii, halves, _units(rng, rods, 4))


def walk(centres: Array, seed: int = 0) -> Iterator[Array]:
    """Endless small steps, as in a game."""
    rng = np.random.default_rng([seed, 2])
    while True:
        centres = centres + rng.normal(0, JITTER, centres.shape)
        yield centres


def shuffle(centres: Array) -> Iterator[Array]:
    """Endless steps in which all swap places, so that nothing from the last step helps."""
    rng = np.random.default_rng([0, 4])
    while True:
        yield rng.permutation(centres)


def bumpy_ball(subdivisions: int) -> dict[str, Array]:
    """A closed mesh of about unit radius, with 20 * 4**subdivisions triangles."""
    from trimesh.creation import icosphere

    ball = icosphere(subdivisions=subdivisions)
    unit = np.array(ball.vertices)
    bumps = np.sin(unit * (7, 5, 6) + (0, 1, 2)).prod(axis=1, keepdims=True)
    return {"vertices": unit * (1 + 0.15 * bumps), "triangles": np.array(ball.faces)}


def rays(points: Array, count: int) -> tuple[Array, Array]:
    """Origins all around some points, and unit directions into their bounds."""
    rng = np.random.default_rng([0, 3])
    low, high = points.min(axis=0), points.max(axis=0)
    origins = (low + high) / 2 + np.linalg.norm(high - low) * _units(rng, count, 3)
    directions = rng.uniform(low, high, (count, 3)) - origins
    return origins, directions / np.linalg.norm(directions, axis=1, keepdims=True)


def near_poses(count: int) -> tuple[Array, Array]:
    """Offsets and rotations at which about half of two bumpy balls touch."""
    rng = np.random.default_rng(0)
    return _units(rng, count, 3) * rng.uniform(1.86, 2.26, (count, 1)), _units(rng, count, 4)
