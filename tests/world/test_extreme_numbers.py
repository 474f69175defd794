"""Valid numbers at the ends of their range, and far apart in size within one world."""

import math
from collections import Counter
from dataclasses import fields, is_dataclass
from itertools import combinations

import numpy as np
import pytest
from extremes import Extremes

import hitgrid
from hitgrid.errors import HitgridError
from hitgrid.schema.operations import OPERATIONS

from .examples import cast, pick_centre, sphere, world_of

pytestmark = pytest.mark.filterwarnings("error")
POINT = {"type": "hull", "points": [[0, 0, 0]]}


def speck(size):
    return {"type": "hull", "points": np.eye(4, 3) * size}


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize(
    ("shape", "margin"),
    [*((speck(size), 0) for size in (5e-324, 1e-300, 1e-155, 1e-110)), (POINT, 1e-300), (POINT, 0)],
)
def test_a_speck_does_not_hide_what_comes_after_it(shape, margin, static):
    world = world_of({"id": 0, "shape": shape, "static": static}, margin=margin)
    assert world.tick().pairs.tolist() == []
    world.update(upsert=[sphere(1, (0, 0, 5))])
    assert (pick_centre(world, exclude=[0]).id, cast(world, (0, 0, 1))) == (1, (1, 3))
    assert cast(world, (0, 0, -2)) == (0, 2)
    world.update(upsert=[sphere(2, (0, 0, 0), 1e12)])
    assert world.tick().pairs.tolist() == [[0, 2], [1, 2]]


@pytest.mark.parametrize("scale", [1e-24, 1e-21, 1e-20, 1e-18, 1e-14, 1])
def test_each_of_a_row_of_the_least_balls_touches_the_next(scale):
    world, ids = hitgrid.World(), np.arange(50)
    row = np.outer(ids, [1.99e-24 * scale, 0, 0])
    ball = {"type": "sphere", "radius": 1e-24}
    world.update(spawn=[{"ids": ids, "shape": ball, "scale": [scale] * 3, "positions": row}])
    assert world.tick().pairs.tolist() == [[key, key + 1] for key in range(49)]


@pytest.mark.parametrize("place", [0, 1e-200, 1, 1e12])
def test_a_pile_of_points_among_balls(place):
    world = world_of(*(sphere(200 + key, (0, 3 * key, 9)) for key in range(300)))
    world.update(spawn=[{"ids": np.arange(150), "shape": POINT, "position": [place, 0, 0]}])
    assert world.tick().pairs.tolist() == [*map(list, combinations(range(150), 2))]
    assert cast(world, (0, 3, 0)) == (201, 8)


def test_crowds_within_crowds_down_to_the_least_size():
    rng, world = np.random.default_rng(0), hitgrid.World(domain_size=1e12)
    sizes = np.repeat(10.0 ** np.arange(10, -70, -2), 120)
    positions = rng.uniform(1, 2, (len(sizes), 3)) * sizes[:, None]
    positions[1::2] = positions[::2]
    world.update(spawn=[{"ids": np.arange(len(sizes)), "shape": POINT, "positions": positions}])
    assert np.array_equal(world.tick().pairs, np.arange(len(sizes)).reshape(-1, 2))


@pytest.mark.parametrize("away", [1e-3, 1, 1e6, 1e12])
@pytest.mark.parametrize("radius", [1e-24, 1e-20, 1e-12])
def test_a_pick_from_afar_finds_one_of_forty_grains(radius, away):
    world = world_of(*(sphere(key, (3 * radius * key, 0, 0), radius) for key in range(40)))
    click = {"viewport": {"width": 2, "height": 2}, "mouse": {"x": 1, "y": 1}}
    for key, aside in ((0, 0), (17, 51), (None, 52.5)):
        x = aside * radius
        camera = {"position": [x, 0, -away], "target": [x, 0, 0], "fov_y": 60}
        picked = world.pick(camera=camera, **click)
        assert picked.id == key
        assert key is None or picked.distance == pytest.approx(away - radius, rel=1e-15, abs=0)


def test_rays_cross_a_vast_and_nearly_empty_grid():
    rng, world = np.random.default_rng(0), hitgrid.World(domain_size=1)
    centres = rng.uniform(-1e12, 1e12, (63, 3))
    ball = {"type": "sphere", "radius": 0.5}
    world.update(spawn=[{"ids": np.arange(63), "shape": ball, "positions": centres}])
    origins = rng.uniform(-1e12, 1e12, (63, 3))
    hits = world.raycast(origins=origins, directions=(centres - origins) / 2)
    assert hits.ids.tolist() == list(range(63))
    assert hits.distances == pytest.approx(np.linalg.norm(centres - origins, axis=1), abs=0.51)


@pytest.mark.parametrize("seed", range(12))
def test_balls_of_every_size_in_one_world_against_trying_them_all(seed):
    rng, world = np.random.default_rng(seed), hitgrid.World()
    world.configure(domain_size=[None, 1e-24, 1e12][seed % 3])
    centres, radii = np.empty((0, 3)), np.empty(0)
    for exponent in rng.permutation([-47, -40, -25, -12, 0, 10]):
        count, size = rng.choice([1, 40, 150]), 10.0**exponent
        # Each crowd lies clear of the smaller ones, and within rounding of zero to the larger.
        new, scales = rng.uniform(2, 12, (count, 3)) * size, rng.uniform(0.4, 1, count) * size**0.5
        spawn = {
            "ids": len(radii) + np.arange(count),
            "shape": {"type": "sphere", "radius": size**0.5},
            "positions": new,
            "scales": scales[:, None] * np.ones(3),
            "static": bool(rng.integers(2)),
        }
        world.update(spawn=[spawn])
        centres = np.vstack((centres, new))
        radii = np.r_[radii, scales * size**0.5]
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2) - radii[:, None] - radii
        expected = np.argwhere(np.triu(gaps <= 0, 1))
        assert world.collisions(static=True).pairs.tolist() == expected.tolist()
        for target in rng.integers(len(radii), size=5):
            _check_ray_and_point(world, centres, radii, centres[target] * (1, 1, 0))


def _check_ray_and_point(world, centres, radii, start):
    offsets = centres - start
    spare = radii**2 - offsets[:, 0] ** 2 - offsets[:, 1] ** 2
    entries = np.where(spare >= 0, offsets[:, 2] - np.sqrt(abs(spare)), np.inf)
    hits = world.raycast(origins=[start], directions=[[0, 0, 1]])
    assert hits.ids.tolist() == [entries.argmin()]
    assert hits.distances[0] == pytest.approx(entries.min(), rel=1e-9, abs=0)
    distances = np.sort(np.linalg.norm(offsets, axis=1) - radii)[:3]
    found = [hit.distance for hit in world.nearest(point=start.tolist(), k=3).hits]
    assert found == pytest.approx(distances.tolist(), rel=1e-9, abs=0)


def _present(value):
    """Of a reply whose rows may be missing, those that are not."""
    match value:
        case hitgrid.RayHits():
            columns = [(value.ids, value.distances, value.points, value.normals)]
        case hitgrid.SweepHits():
            columns = [(value.ids, value.times, value.points, value.normals, value.depths)]
        case hitgrid.NearestHits():
            columns = [(value.ids, value.distances, value.points)]
        case hitgrid.Walked():
            columns = [
                (value.ground_ids, value.ground_normals, value.positions),
                (value.blocked_ids, value.blocked_normals, value.positions),
            ]
        case hitgrid.Checked():  # with nothing to pair with, there is no distance
            return [] if value.distances is None else value.distances[value.distances != np.inf]
        case hitgrid.Clashes():  # two open meshes have no depth
            return value.points, value.depths[~np.isnan(value.depths)]
        case _:
            return value
    return [
        column[[key not in (None, -1) for key in ids]]
        for ids, *others in columns
        for column in others
    ]


def _is_finite(value):
    value = _present(value)
    if is_dataclass(value):  # a contact has no time unless its pair was swept
        return all(_is_finite(getattr(value, f.name)) for f in fields(value) if f.name != "times")
    if isinstance(value, list | tuple):
        return all(map(_is_finite, value))
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.isfinite(value).all()
    return not isinstance(value, float) or math.isfinite(value)


def test_every_operation_answers_in_finite_numbers_or_refuses():
    answered = Counter()
    for seed in range(50):
        world = hitgrid.World()
        for step, (name, request) in enumerate(Extremes(seed).requests(40)):
            try:
                reply = getattr(world, name)(**request)
            except HitgridError:
                continue
            assert _is_finite(reply), (seed, step, name)
            answered[name] += 1
    assert {name for name, count in answered.items() if count >= 20} == {
        operation.name for operation in OPERATIONS.values()
    }
