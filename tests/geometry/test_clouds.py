"""Putting clouds and lines, reading them back, and the tree of a cloud."""

from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracle.meshes import block
from scipy.spatial import cKDTree

import hitgrid
from hitgrid.geometry.meshes.kd_order import kd_order
from hitgrid.geometry.round_models import PACKED_FROM, CloudModel
from hitgrid.jit.threads import set_threads, thread_count

from .twins import MODEL, WHOLE, world_of

CORNERS = [[0, 0, 0], [2, 0, 0], [0, 3, 0], [9, 9, 9]]
CLOUD = {"vertices": CORNERS, "radius": 0.5}
LINES = CLOUD | {"segments": [[1, 2], [0, 0]]}
LAYOUTS = {
    "scattered": lambda rng, count: rng.normal(size=(count, 3)),
    "on a grid": lambda rng, count: rng.integers(9, size=(count, 3)).astype(float),
    "in one spot": lambda _, count: np.ones((count, 3)),
    "in sweeps": lambda _, count: np.outer(abs(np.arange(count) % 2000 - 1000), [1.0, 0, 0]),
    "far off": lambda rng, count: rng.normal(5e6, 1, (count, 3)),
}


@pytest.mark.parametrize(
    ("mesh", "segments", "high"), [(CLOUD, None, (9.5, 9.5, 9.5)), (LINES, 2, (2.5, 3.5, 0.5))]
)
def test_it_is_described_and_read_back_as_it_was_put(mesh, segments, high):
    world = hitgrid.World()
    info = world.put_mesh("model", **mesh, weld=True)
    assert (info.vertices, info.triangles, info.segments, info.radius) == (4, 0, segments, 0.5)
    assert (info.bounds, info.area, info.closed) == (((-0.5,) * 3, high), 0, False)
    geometry = world.get_mesh("model")
    for name, given in mesh.items():
        assert_array_equal(getattr(geometry, name), given)
    assert world.put_mesh("model", **asdict(geometry)) == info == world.meshes().meshes[0]


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        ({"vertices": CORNERS}, "vertices and a radius"),
        ({"radius": 1}, "vertices and a radius"),
        (CLOUD | {"radius": -1}, "radius"),
        (CLOUD | {"vertices": []}, "at least one point"),
        (CLOUD | {"triangles": [[0, 1, 2]]}, "not for triangles"),
        (LINES | {"radius": None}, "segments need a radius"),
        (LINES | {"segments": []}, "at least one segment"),
        (LINES | {"segments": [[0, 1], [4, 2]]}, "segments: row 1 names vertex 4"),
        (LINES | {"segments": [[0, 1], [-1, 2]]}, "segments.*row 1"),
    ],
)
def test_bad_input_names_its_cause(mesh, cause):
    world = hitgrid.World()
    with pytest.raises(hitgrid.InvalidInputError, match=cause):
        world.put_mesh("model", **mesh)
    assert not world.meshes().meshes


def test_points_and_segments_count_as_triangles():
    world = hitgrid.World(limits=hitgrid.Limits(max_triangles=2))
    world.put_mesh("model", **LINES)
    for mesh in (CLOUD, LINES | {"segments": [[0, 1]] * 3}):
        with pytest.raises(hitgrid.LimitError, match="max_triangles"):
            world.put_mesh("model", **mesh)


def test_an_object_follows_its_mesh_from_kind_to_kind():
    world, down = world_of(**CLOUD), {"origins": [[0, 0, 5]], "directions": [[0, 0, -1]]}
    for mesh, distance in ((LINES | {"radius": 1}, 4), (block(-2, 2), 3), (CLOUD, 4.5)):
        world.put_mesh("model", **mesh)
        assert world.raycast(**down).distances[0] == distance


def test_one_bare_point_serves_under_every_volume():
    world, ball = world_of(vertices=[[1, 2, 3]], radius=0), {"type": "sphere", "radius": 1}
    for volume in ("exact", "hull", "obb", "aabb", "sphere"):
        world.update(upsert=[{"id": WHOLE, "shape": MODEL, "volume": volume, "scale": [1, 2, 1]}])
        assert world.nearest(point=[1, 4, 0]).hits[0].distance == pytest.approx(3)
        assert world.sweep(
            shape=ball, position=[1, 4, 0], translation=[0, 0, 4]
        ).time == pytest.approx(0.5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_run_is_halved_across_its_longest_side(rng, layout):
    given = LAYOUTS[layout](rng, 40_001)
    points, rows = kd_order(given, 4)
    assert_array_equal(np.sort(rows), np.arange(len(given)))
    assert_array_equal(points, given[rows])
    for run in 2 ** np.arange(3, 16):
        runs = points[: len(points) // run * run].reshape(-1, run, 3)
        keys = runs[np.arange(len(runs)), :, np.ptp(runs, axis=1).argmax(axis=1)]
        assert (keys[:, : run // 2].max(axis=1) <= keys[:, run // 2 :].min(axis=1)).all()


def test_the_order_is_the_same_at_every_thread_count(rng):
    given, threads, orders = LAYOUTS["on a grid"](rng, 70_000), thread_count(), []
    try:
        for count in (1, 3):
            set_threads(count)
            orders.append(kd_order(given, 4)[1])
    finally:
        set_threads(threads)
    assert_array_equal(*orders)


@pytest.mark.parametrize("layout", ["scattered", "far off"])
@pytest.mark.parametrize("count", [2, 5, 33, 257, 33_000])
@pytest.mark.parametrize("packed_from", [1, PACKED_FROM])
def test_either_tree_gives_what_scipy_does(rng, monkeypatch, layout, count, packed_from):
    monkeypatch.setattr("hitgrid.geometry.round_models.PACKED_FROM", packed_from)
    vertices, points = LAYOUTS[layout](rng, count), LAYOUTS[layout](rng, 300)
    world, some = world_of(vertices=vertices, radius=1e-3), rng.integers(count, size=300)
    assert_array_equal(world.get_mesh("model").vertices, vertices)
    hits = world.raycast(origins=vertices[some] + [0, 0, 1.5e-3], directions=[[0, 0, -1]] * 300)
    assert_array_equal(hits.triangles, some)
    found = world.nearest_many(points=points)
    assert_allclose(found.distances, cKDTree(vertices).query(points)[0] - 1e-3, atol=1e-8)


def test_a_large_cloud_takes_under_sixty_bytes_a_point(rng):
    assert CloudModel(rng.normal(size=(PACKED_FROM, 3)), 0.1).nbytes < 60 * PACKED_FROM
