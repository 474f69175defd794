"""Swept objects never tunnel, and are never reported for what they pass clear of."""

from dataclasses import replace

import numpy as np
import pytest
from oracle.forms import dot, norm, unit
from oracle.motion import first_times

import hitgrid

from .examples import box, sphere, world_of
from .scenes import ALL_KINDS, SCENES, Play, Scene
from .test_random_worlds import assert_saw

BULLETS, RADIUS = 10_000, 0.05
CORNERS = np.array([[-2.0, -1, 0], [2, -2, 0], [0, 2, 0]])
HALF_WALL = np.array([2, 2, 1e-4])


def from_wall(points):
    return norm(points - np.clip(points, -HALF_WALL, HALF_WALL))


def from_triangle(points):
    offsets, edges = points[:, None] - CORNERS, np.roll(CORNERS, -1, axis=0) - CORNERS
    over = (edges[:, 0] * offsets[..., 1] >= edges[:, 1] * offsets[..., 0]).all(axis=1)
    along = np.clip(dot(offsets, edges) / dot(edges, edges), 0, 1)
    return np.where(over, abs(points[:, 2]), norm(offsets - along[..., None] * edges).min(axis=1))


TARGETS = {
    "wall": ({"type": "box", "half_extents": HALF_WALL.tolist()}, from_wall),
    "triangle": ({"type": "mesh", "mesh": "triangle"}, from_triangle),
}


def volley(rng, spread):
    """Starts and travels, of 1 to 1,000 diameters, of bullets that are aimed at a cube."""
    lengths = 2 * RADIUS * 1000 ** np.sqrt(rng.random((BULLETS, 1)))
    travels = unit(rng.normal(size=(BULLETS, 3))) * lengths
    aims = rng.uniform(-spread, spread, (BULLETS, 3))
    return aims - travels * rng.uniform(-0.1, 1.1, (BULLETS, 1)), travels


def bullets(starts, travels, **traits):
    shape = {"type": "sphere", "radius": RADIUS}
    columns = {"ids": np.arange(BULLETS), "positions": starts, "velocities": travels}
    return {"shape": shape, "fast": True} | columns | traits


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("way", "margin", "domain_size"),
    [((0, 0, 0), 0, None), ((0.01, 0, 0.01), 0.1, 0.5), ((9, -4, 30), 0.02, None)],
)
def test_bullets_against_something_thin(target, way, margin, domain_size):
    (shape, gap), (starts, travels) = TARGETS[target], volley(np.random.default_rng(0), 1.7)
    world = hitgrid.World(margin=margin, domain_size=domain_size)
    world.put_mesh("triangle", vertices=CORNERS, triangles=[[0, 1, 2]])
    world.update(
        upsert=[{"id": BULLETS, "shape": shape, "velocity": way}],
        spawn=[bullets(starts, travels + way, group=1)],
    )
    ticked = world.tick(dt=1, contacts=True)
    least, times = first_times(lambda t: gap(starts + t[:, None] * travels) - RADIUS, margin)
    hit = np.flatnonzero(least <= margin)
    assert 2000 < len(hit) < 8000
    assert ticked.pairs.tolist() == [[key, BULLETS] for key in hit]
    np.testing.assert_allclose(ticked.contacts.times, times[hit], atol=1e-8)
    met = times[hit] > 1e-9
    np.testing.assert_allclose(ticked.contacts.depths[met], -margin, atol=1e-7)
    on_target = ticked.contacts.points - times[hit, None] * way
    np.testing.assert_allclose(gap(on_target[met]), margin / 2, atol=1e-7)

    still_there = np.flatnonzero(gap(starts + travels) - RADIUS <= margin).tolist()
    assert world.collisions().pairs[:, 0].tolist() == still_there
    jump = {"ids": np.arange(BULLETS), "positions": starts + way, "teleport": True}
    back = np.flatnonzero(gap(starts) - RADIUS <= margin).tolist()
    assert world.tick(update={"move": jump}).pairs[:, 0].tolist() == back


def test_bullets_against_each_other():
    starts, travels = volley(np.random.default_rng(1), 12)
    expected = {}
    for first in range(BULLETS - 1):
        offsets, ways = starts[first + 1 :] - starts[first], travels[first + 1 :] - travels[first]
        a, b, c = dot(ways, ways), dot(offsets, ways), dot(offsets, offsets) - 4 * RADIUS**2
        for row in np.flatnonzero(b * b >= a * c):
            enter, leave = (
                -b[row] + np.array([-1, 1]) * (b[row] ** 2 - a[row] * c[row]) ** 0.5
            ) / a[row]
            if enter <= 1 and leave >= 0:
                expected[first, first + 1 + row] = max(enter, 0)
    assert len(expected) > 300
    for domain_size in (None, 0.3, 20):
        world = hitgrid.World(domain_size=domain_size)
        ticked = world.tick(update={"spawn": [bullets(starts, travels)]}, dt=1, contacts=True)
        assert list(map(tuple, ticked.pairs.tolist())) == list(expected)
        np.testing.assert_allclose(ticked.contacts.times, list(expected.values()), atol=1e-8)


def play_fast(play, objects, ticks):
    play.populate(objects)
    for step in range(ticks):
        play.twin.update(**play.any_update())
        update = (play.charge, play.any_update, lambda: play.drift(share=2))[step % 3]()
        play.twin.tick(update=update, dt=step % 4, contacts=True)
        play.twin.collisions()
    assert_saw(play, "began", "ended", "times")


@pytest.mark.parametrize(("seed", "margin", "domain_size"), [(0, 0, None), (1, 0.2, 0.1)])
def test_every_shape_is_swept(seed, margin, domain_size):
    scene = Scene(distorted=True, kinds=ALL_KINDS, volumes=("aabb", "hull"), fast=0.3)
    play_fast(Play(scene, seed, margin=margin, domain_size=domain_size), 14, 5)


@pytest.mark.parametrize(
    "scene", ["even", "1e7 from the origin", "islands 1e9 apart", "long thin boxes", "flat"]
)
def test_sweeps_in_awkward_layouts(scene):
    play_fast(Play(replace(SCENES[scene], fast=0.3), 2, "mixed"), 20, 6)


def shoot(world, x, **options):
    return world.tick(update={"move": {"ids": [1], "positions": [[x, 0, 0]]} | options})


def test_a_crossing_begins_in_its_tick_and_ends_in_the_next():
    world = world_of(sphere(1, (-9, 0, 0), fast=True), box(2, static=True))
    assert shoot(world, 9).began.tolist() == [[1, 2]]
    assert not len(world.collisions().pairs)
    again = shoot(world, -9)
    assert (again.pairs.tolist(), len(again.began)) == ([[1, 2]], 0)
    assert world.tick().ended.tolist() == [[1, 2]]


def test_only_the_straight_line_since_the_last_tick_or_teleport_is_swept():
    world = world_of(sphere(1, (-9, 0, 0), fast=True), box(2))
    world.update(move={"ids": [1], "positions": [[9, 0, 0]]})
    assert not len(shoot(world, -8).pairs)
    assert not len(shoot(world, 9, teleport=True).pairs)
    assert not len(world.tick(update={"upsert": [sphere(1, (-9, 0, 0), fast=True)]}).pairs)
    world.update(patch=[{"id": 1, "position": [9, 0, 0], "teleport": True}])
    assert len(shoot(world, -9).pairs) == 1


def test_a_failed_tick_loses_no_sweep():
    world = world_of(sphere(1, (-9, 0, 0), fast=True), box(2))
    world.update(move={"ids": [1], "positions": [[9, 0, 0]]})
    with pytest.raises(hitgrid.InvalidInputError):
        world.tick(
            update={
                "patch": [{"id": 1, "teleport": True}],
                "move": {"ids": [7], "positions": [[0, 0, 0]]},
            }
        )
    assert world.tick().pairs.tolist() == [[1, 2]]
