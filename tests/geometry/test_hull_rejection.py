"""What hulls rule out before triangles are tested is truly apart."""

from collections import Counter

import numpy as np
import pytest
from oracle.meshes import STOCK
from scipy.spatial import ConvexHull

import hitgrid

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-4, 4, (1500, 3))
ROUND = RNG.normal(size=(100, 3))
ROUND /= np.linalg.norm(ROUND, axis=1, keepdims=True)
SPLINTERS = (POINTS[:400, None] + RNG.normal(0, 0.2, (400, 3, 3))).reshape(-1, 3)
LARGE = {
    "cloud": {"vertices": POINTS, "radius": 0.03},
    "lines": {
        "vertices": SPLINTERS,
        "segments": np.arange(1200).reshape(-1, 3)[:, :2],
        "radius": 0,
    },
    "splinters": {"vertices": SPLINTERS, "triangles": np.arange(1200).reshape(-1, 3)},
    "land": {"heightfield": {"heights": RNG.random(1600), "size": [40, 40], "spacing": [0.2, 0.2]}},
    "solid": {"vertices": 5 * ROUND, "triangles": ConvexHull(ROUND).simplices},
    "peer": {"vertices": 2 * ROUND, "triangles": ConvexHull(ROUND).simplices},
}
SMALL = STOCK | {"dust": {"vertices": ROUND[:20], "radius": 0.1}}


@pytest.mark.parametrize("large", LARGE)
def test_pairs_are_those_whose_distance_is_within_the_margin(large):
    """`distance` tries no hulls and fences nothing out."""
    rng, world, seen = np.random.default_rng(1), hitgrid.World(), Counter()
    for name, mesh in (SMALL | {large: LARGE[large]}).items():
        world.put_mesh(name, **mesh)
    pose = {"rotation": [1, 2, 3, 9], "scale": [1, -1.2, 0.9], "position": [1e6, 0, 0]}
    world.update(upsert=[{"id": 0, "shape": hitgrid.Mesh(mesh=large)} | pose])
    for shape in (hitgrid.Hull(points=ROUND), *(hitgrid.Mesh(mesh=name) for name in SMALL)):
        for _ in range(60):
            own = {"rotation": rng.normal(size=4), "scale": rng.uniform(0.2, 0.9, 3)}
            place = pose["position"] + rng.normal(0, 1 if large == "peer" else 2.5, 3)
            world.update(upsert=[{"id": 1, "shape": shape, "position": place} | own])
            gap = world.distance(a=[0], b=[1]).distance
            assert len(world.collisions(margin=gap * (1 + 1e-6)).pairs) == 1
            assert len(world.collisions(margin=max(gap - 1e-6, 0)).pairs) == (gap == 0)
            seen[gap > 0] += 1
    assert min(seen[True], seen[False]) > 10


@pytest.mark.parametrize("count", [15, 16, 17, 23, 100])
def test_a_hull_reaches_as_far_as_its_farthest_corner(count):
    world, corners = hitgrid.World(), ROUND[:count]
    world.update(
        upsert=[
            {"id": 0, "shape": hitgrid.Hull(points=corners)},
            {"id": 1, "shape": hitgrid.Sphere(radius=1)},
        ]
    )
    gaps = world.check(ids=[1], positions=3 * corners, distances=True).distances
    assert gaps == pytest.approx(np.ones(count))
