"""Height fields, against their definition and against the same triangles as a plain mesh."""

import numpy as np
import pytest

import hitgrid

from .test_containment import MODEL

SIZES = [(2, 2), (2, 9), (3, 3), (7, 40), (50, 23), (33, 33)]
SPACING = (0.3, 0.7)
CAPSULE = {"type": "capsule", "radius": 0.2, "half_height": 0.3}


def terrain(rng, size, **more):
    heights, world = rng.normal(5, 0.3, size), hitgrid.World()
    field = {"heights": heights.ravel(), "size": size, "spacing": SPACING} | more
    info = world.put_mesh("model", heightfield=field)
    world.update(upsert=[{"id": 0, "shape": MODEL}])
    return world, heights, info


@pytest.mark.parametrize("size", SIZES)
def test_triangles_are_numbered_by_cell_and_close_a_solid(rng, size):
    world, heights, info = terrain(rng, size)
    mesh, (nx, nz) = world.get_mesh("model"), size
    corners = mesh.vertices[mesh.triangles]
    for i, j in np.ndindex(nx - 1, nz - 1):
        for half, own in enumerate([(i, j), (i + 1, j + 1)]):
            samples = own, (i + 1, j), (i, j + 1)
            expected = {(x * SPACING[0], heights[x, z], z * SPACING[1]) for x, z in samples}
            assert set(map(tuple, corners[2 * (i * (nz - 1) + j) + half])) == expected
    base = heights.min() - 0.7
    assert info.bounds == ((0, base, 0), ((nx - 1) * 0.3, heights.max(), (nz - 1) * 0.7))
    edges = {(a, b) for a, b in mesh.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).tolist()}
    assert len(edges) == 3 * info.triangles
    assert edges == {(b, a) for a, b in edges}
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert np.linalg.norm(normals, axis=1).min() > 0.1
    assert (normals[(corners[..., 1] == base).all(axis=1), 1] < 0).all()


@pytest.mark.parametrize("size", SIZES)
def test_queries_answer_as_on_the_plain_mesh(rng, size):
    field, _, info = terrain(rng, size, base=3)
    plain, mesh = hitgrid.World(), field.get_mesh("model")
    twin = plain.put_mesh("model", vertices=mesh.vertices, triangles=mesh.triangles)
    assert (info.closed, info.open_edges) == (twin.closed, twin.open_edges) == (True, 0)
    assert (info.triangles, info.area) == (twin.triangles, pytest.approx(twin.area))
    plain.update(upsert=[{"id": 0, "shape": MODEL}])
    low, high = np.array(info.bounds)
    points, ways = rng.uniform(low - 0.5, high + 0.5, (300, 3)), rng.normal(size=(300, 3))

    def answers(world):
        hits = world.raycast(origins=points, directions=ways)
        gaps = [world.nearest(point=point).hits[0].distance for point in points[:40]]
        times = [
            world.sweep(shape=CAPSULE, position=point, translation=3 * way).time
            for point, way in zip(points[:40], ways, strict=False)
        ]
        crowd = {"shape": CAPSULE, "ids": np.arange(300) + 1, "positions": points, "group": 1}
        world.update(spawn=[crowd])
        pairs = world.collisions().pairs
        return hits.triangles, hits.distances, gaps, np.array(times, float), pairs

    for own, expected in zip(answers(field), answers(plain), strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-7)


def test_a_pebble_past_half_way_in_is_pushed_up():
    world = hitgrid.World()
    world.put_mesh(
        "model", heightfield={"heights": [0] * 36, "size": [6, 6], "spacing": [0.2, 0.2]}
    )
    pebble = {"shape": {"type": "sphere", "radius": 0.02}, "position": [0.13, -0.005, 0.26]}
    world.update(upsert=[{"id": 1, "shape": MODEL}, {"id": 2} | pebble])
    contacts = world.collisions(contacts=True).contacts
    np.testing.assert_allclose(
        [*contacts.depths, *contacts.normals[0]], [0.025, 0, 1, 0], atol=1e-7
    )


def test_the_base_may_be_as_high_as_the_lowest_sample():
    world = hitgrid.World()
    field = {"heights": [0, 0, 0, 0, 2, 0, 0, 0, 0], "size": [3, 3], "spacing": [1, 1], "base": 0}
    world.put_mesh("model", heightfield=field)
    world.update(upsert=[{"id": 1, "shape": MODEL}])
    assert [world.nearest(point=[1, y, 1]).hits[0].distance for y in (-1, 1, 3)] == [1, 0, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": [2, 3]}, "needs 6 heights, not 4"),
        ({"size": [1, 4]}, "at least 2 samples"),
        ({"heights": [0, 1, float("nan"), 3]}, "heights: row 2: must be finite"),
        ({"spacing": [1, 0]}, r"spacing\[1\]"),
        ({"base": 0.5}, "above the lowest height"),
        ({"heights": [0] * 6, "size": [3, 2], "spacing": [1e12, 1]}, "past the limit"),
        ({"heights": [0] * 9, "size": [3, 3]}, "30 triangles are past the limit of 29"),
        ({"scale": 2}, "unknown field"),
    ],
)
def test_a_faulty_field_is_refused(change, cause):
    world = hitgrid.World(limits=hitgrid.Limits(max_triangles=29))
    field = {"heights": [0, 1, 2, 3], "size": [2, 2], "spacing": [1, 1]}
    with pytest.raises(hitgrid.HitgridError, match=f"heightfield.*{cause}"):
        world.put_mesh("model", heightfield=field | change)
    with pytest.raises(hitgrid.InvalidInputError, match="give either"):
        world.put_mesh("model", heightfield=field, file=b"v 0 0 0")
    assert not world.meshes().meshes
