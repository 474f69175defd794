"""A large batch of rays goes down a tree, in fans and streams, and answers as single rays do."""

import numpy as np
import pytest
from oracle.forms import crossings, norm, unit
from oracle.meshes import block, joined, skin, unwelded

import hitgrid
from hitgrid.domains.bundles import WORTH_SORTING

from .clutter import GROUPS, any_object, stocked

RAYS = 2 * WORTH_SORTING + 3  # the last fan is not full
COLUMNS = "ids", "distances", "points", "normals", "triangles"


def scan(rng, count=RAYS):
    """Directions that wind around a sphere, each near the last."""
    around, up = np.arange(count) * 0.02 + rng.random(), np.linspace(-1.2, 1.2, count)
    return np.column_stack((np.cos(around), np.sin(around), up))


def world_of(meshes, **pose):
    world = hitgrid.World()
    for key, mesh in meshes.items():
        world.put_mesh(str(key), **mesh)
        world.update(upsert=[{"id": key, "shape": {"type": "mesh", "mesh": str(key)}} | pose])
    return world


def assert_as_single_rays(world, **query):
    """Rays that list their hits walk the grids, one at a time."""
    batch, single = world.raycast(**query), world.raycast(**query, max_hits=2)
    assert np.isfinite(single.distances).sum() > 50
    for column in COLUMNS:
        np.testing.assert_array_equal(getattr(batch, column), getattr(single, column), column)


def clutter(rng):
    volumes = ("exact",) * 6 + ("sphere", "aabb", "obb", "hull")
    objects = [any_object(rng, 6, volumes) | {"id": key} for key in range(80)]
    world = stocked(objects + [each | {"id": 200 - each["id"]} for each in objects[:20]])
    points = rng.uniform(-6, 6, (40, 3))
    world.put_mesh("cloud", vertices=points, radius=0.2)
    world.put_mesh(
        "land", heightfield={"heights": rng.random(400), "size": [20, 20], "spacing": [1, 1]}
    )
    rod = {"type": "box", "half_extents": [200, 0.1, 0.1]}
    world.update(
        upsert=[
            {"id": 301, "shape": {"type": "mesh", "mesh": "cloud"}},
            {"id": 302, "shape": {"type": "mesh", "mesh": "land"}, "position": [-9, -7, -9]},
            {"id": 303, "shape": rod, "rotation": [1, 2, 3, 4]},
        ]
    )
    return world


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_has_the_bits_of_single_rays(seed):
    rng = np.random.default_rng(seed)
    world = clutter(rng)
    sensors = rng.uniform(-6, 6, (RAYS, 3))[np.arange(RAYS) // 101]
    far = 10.0 ** (3 + seed) * unit(rng.normal(size=(1, 3)))
    lengths = 10.0 ** rng.choice([0, 0, 0, 9, -200], (RAYS, 1), p=[0.3, 0.3, 0.3, 0.09, 0.01])
    for origins, directions in (
        (sensors[:1], scan(rng) * lengths),
        (sensors, scan(rng)),
        (far, 6 * scan(rng) - far),
        (rng.uniform(-9, 9, (RAYS, 3)), rng.normal(size=(RAYS, 3))),
    ):
        for options in (
            {},
            {"backfaces": False, "inside": "exit", "mask": 1, "exclude": [3, 302]},
            {"max_distance": norm(origins) + rng.uniform(0, 9, RAYS)},
            {"exclude_group": rng.choice(GROUPS, RAYS)[np.arange(RAYS) // 29]},
        ):
            assert_as_single_rays(world, origins=origins, directions=directions, **options)


def test_a_batch_sees_every_write_before_it():
    rng = np.random.default_rng(0)
    world, rays = clutter(rng), {"origins": [[0, 0, 0]], "directions": scan(rng)}
    for write in (
        lambda: world.update(remove=list(range(30))),
        lambda: world.update(upsert=[any_object(rng, 3) | {"id": key} for key in range(20, 40)]),
        lambda: world.tick(update={"patch": [{"id": 302, "position": [-9, -2, -9]}]}),
        lambda: world.put_mesh("cloud", **block(-1, 1)),
    ):
        world.raycast(**rays)
        write()
        assert_as_single_rays(world, **rays)


@pytest.mark.parametrize("centre", [0, 1e6])
@pytest.mark.parametrize("step", [1, 8], ids=["streams", "fans"])
def test_no_ray_of_a_batch_slips_through_an_edge_or_a_vertex(centre, step):
    rng = np.random.default_rng(0)
    mesh = unwelded(skin(unit(rng.normal(size=(300, 3)))))
    corners = rng.choice(mesh["vertices"].reshape(-1, 3, 3), RAYS)[np.arange(RAYS) // step]
    share = rng.choice([0, 0.5, 1e-15, 0.3], (RAYS, 1))
    targets = corners[:, 0] + share * (corners[:, 1] - corners[:, 0])
    parts = {key: mesh | {"triangles": mesh["triangles"][key::3]} for key in range(3)}
    world = world_of(parts, position=[centre] * 3)
    hits = world.raycast(origins=[[centre] * 3], directions=targets)
    np.testing.assert_allclose(hits.distances, norm(targets), rtol=0, atol=1e-12)


@pytest.mark.parametrize("is_shuffled", [True, False], ids=["streams", "fans"])
def test_ties_in_a_batch_go_to_the_lower_id_and_then_the_lower_triangle(is_shuffled):
    rng = np.random.default_rng(0)
    cubes = joined(*(block((x, y, 0), (x + 1, y + 1, 1)) for x in range(2) for y in range(2)))
    mesh = cubes | {"triangles": rng.permutation(np.tile(cubes["triangles"], (2, 1)))}
    targets = np.column_stack([np.indices((65, 65)).reshape(2, -1).T / 32, np.ones(65**2)])
    targets = rng.permutation(targets) if is_shuffled else targets
    origins = np.full_like(targets, (0.5, 0.75, 3))
    expected = crossings(mesh["vertices"][mesh["triangles"]], origins, targets - origins)
    hits = world_of({7: mesh, 2: mesh, 5: mesh}).raycast(
        origins=origins, directions=targets - origins
    )
    assert set(hits.ids) == {2}
    assert hits.triangles.tolist() == expected.argmin(axis=1).tolist()
