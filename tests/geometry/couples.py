"""Many poses of two shapes, side by side in one world, and proofs of what it says of them."""

from dataclasses import dataclass, replace

import numpy as np
from oracle.forms import dot, norm, times, unit
from oracle.meshes import STOCK
from oracle.solids import place
from scipy.spatial.transform import Rotation

import hitgrid

CONVEX = {
    "sphere": {"type": "sphere", "radius": 0.75},
    "box": {"type": "box", "half_extents": [1, 0.5, 0.75]},
    "capsule": {"type": "capsule", "radius": 0.5, "half_height": 0.75},
    "cylinder": {"type": "cylinder", "radius": 0.75, "half_height": 0.5},
    "hull": {"type": "hull", "points": np.random.default_rng(0).uniform(-1, 1, (14, 3))},
}
THIN = {
    "plate": {"type": "hull", "points": [[1, 0, 1], [1, 0, -1], [-1, 0, 0.5], [-0.5, 0, -1]]},
    "line": {"type": "hull", "points": [[-1, 0, 0], [0.25, 0, 0], [1, 0, 0]]},
    "point": {"type": "hull", "points": [[0.25, 0.5, 0]]},
}
SHAPES = CONVEX | THIN | {"mesh": {"type": "mesh", "mesh": "dart"}}
SQUARE_TURNS = np.round(Rotation.create_group("O").as_matrix())


def turns(rng, count):
    return Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()


def bases(rng, count):
    """A quarter each: square to the axes, turned, also stretched and mirrored, also sheared."""
    kind = rng.integers(4, size=(count, 1, 1))
    turned = np.where(kind == 0, rng.choice(SQUARE_TURNS, count), turns(rng, count))
    stretch = rng.uniform(0.4, 1.3, (count, 1, 3)) * rng.choice([1, -1], (count, 1, 3))
    shear = np.eye(3) + np.triu(rng.uniform(-0.7, 0.7, (count, 3, 3)), 1) * (kind == 3)
    return turned * np.where(kind >= 2, stretch, 1) @ shear


def matrices(linear, positions):
    affine = np.tile(np.eye(4), (len(linear), 1, 1))
    affine[:, :3, :3], affine[:, 3, :3] = linear.mT, positions
    return affine.reshape(-1, 16)


def stocked_world():
    world = hitgrid.World()
    for name, mesh in STOCK.items():
        world.put_mesh(name, **mesh)
    return world


def add(world, ids, shape, linear, positions, **fields):
    spawn = [{"shape": shape, "ids": ids} | fields]
    world.update(spawn=spawn, move={"ids": ids, "matrices": matrices(linear, positions)})


def lattice(count, step):
    side = int(np.ceil(count ** (1 / 3)))
    return (np.indices((side,) * 3).reshape(3, -1).T[:count] - side // 2) * float(step)


@dataclass(frozen=True)
class Couples:
    """Row by row, the second shape stands at `offsets` from the first."""

    shapes: tuple
    linears: tuple
    offsets: np.ndarray = None
    size: float = 1.0
    origin: float = 0.0

    @property
    def solids(self):
        return [place(s, m, 0.0, STOCK) for s, m in zip(self.shapes, self.linears, strict=True)]

    def at(self, offsets):
        return replace(self, offsets=offsets)

    def facing(self, normals, gaps):
        """With their extreme points along `normals` that far apart: their distance, if above 0."""
        a, b = self.solids
        return self.at(a.farthest(normals) - b.farthest(-normals) + normals * np.c_[gaps])

    def overlaps(self, normals):
        a, b = self.solids
        return a.support(normals) + b.support(-normals) - dot(self.offsets, normals)

    def world(self):
        world, ids = stocked_world(), 2 * np.arange(len(self.offsets))
        homes = self.origin + lattice(len(ids), 32 * self.size)
        add(world, ids, self.shapes[0], self.linears[0], homes)
        add(world, ids + 1, self.shapes[1], self.linears[1], homes + self.offsets)
        return world, homes

    def touching(self, *margins):
        """For each margin, whether each couple is a pair."""
        world, seconds = self.world()[0], 2 * np.arange(len(self.offsets)) + 1
        return [np.isin(seconds, world.collisions(margin=m).pairs[:, 1]) for m in margins]

    def contacts(self):
        """Points (from the first shape), normals and depths, with a margin that takes in all."""
        world, homes = self.world()
        found = world.collisions(margin=10 * self.size, contacts=True)
        assert found.pairs.ravel().tolist() == list(range(2 * len(homes)))
        assert abs(norm(found.contacts.normals) - 1).max() < 1e-12
        return found.contacts.points - homes, found.contacts.normals, found.contacts.depths

    def proven_contacts(self):
        """Those of convex shapes. Planes bound the depth from above; two points, from below."""
        points, normals, depths = self.contacts()
        (a, b), half = self.solids, normals * depths[:, None] / 2
        assert_small(self.overlaps(normals) - depths, 1e-8 * self.size, "depth along the normal")
        assert_small(a.excess(points + half), 1e-6 * self.size, "point on the first")
        assert_small(b.excess(points - half - self.offsets), 1e-6 * self.size, "on the second")
        return points, normals, depths

    def least_overlaps(self, rng, normals):
        """The least that a random search finds, from all around and from `normals`."""
        best = self.overlaps(normals)
        for step in [100] * 24 + list(np.geomspace(1, 1e-4, 16)):
            trial = unit(normals + step * rng.normal(size=normals.shape))
            overlaps = self.overlaps(trial)
            normals = np.where((overlaps < best)[:, None], trial, normals)
            best = np.minimum(best, overlaps)
        return best


def assert_small(errors, limit, what=""):
    wrong = np.flatnonzero(~(abs(errors) <= limit))
    assert not len(wrong), f"{what}: {len(wrong)} rows, {wrong[:5]}, up to {abs(errors).max():.3g}"


def telling_normals(rng, couples):
    """A third each: anywhere, onto a face or a side of the first, and across an edge of each."""
    first, second = couples.linears
    count = len(first)
    picks = rng.choice(np.vstack([np.eye(3), -np.eye(3)]), (2, count))
    faces = times(np.linalg.inv(first).mT, picks[0])
    edges = np.cross(times(first, picks[0]), times(second, picks[1]))
    chosen = np.choose(
        rng.integers(3, size=(count, 1)), [rng.normal(size=(count, 3)), faces, edges]
    )
    return unit(np.where(norm(chosen)[:, None] > 0, chosen, faces))


def scattered(rng, names, count, linears=None):
    """Half anywhere close by, and half within 1e-7 to 0.1 of contact, on either side of it."""
    linears = linears or (bases(rng, count), bases(rng, count))
    couples = Couples(tuple(SHAPES[name] for name in names), linears)
    gaps = rng.choice([1, -1], count) * 10 ** rng.uniform(-7, -1, count)
    near = couples.facing(telling_normals(rng, couples), gaps).offsets
    return couples.at(np.where(np.c_[np.arange(count) % 2], near, rng.normal(0, 0.7, (count, 3))))
