"""`overlap`, `sweep`, `select` and forgiving picks: against the oracle, and by example."""

import numpy as np
import pytest
from oracle.meshes import block, joined
from scipy.spatial.transform import Rotation

import hitgrid

from .examples import VIEW, box, sphere, world_of
from .scenes import ALL_KINDS, SCENES, Play, Scene
from .test_random_worlds import assert_saw

EVERY_SHAPE = Scene(lambda rng: rng.uniform(-5, 5, 3), distorted=True, kinds=ALL_KINDS)
BALL = {"type": "sphere", "radius": 0.5}
WALKERS = {
    "sphere": {"shape": BALL},
    "ellipsoid": {"shape": BALL, "scale": [0.6, 1, 0.6]},
    "box": {"shape": {"type": "box", "half_extents": [0.3, 0.5, 0.3]}},
    "capsule": {"shape": {"type": "capsule", "radius": 0.3, "half_height": 0.2}},
    "cylinder": {"shape": {"type": "cylinder", "radius": 0.3, "half_height": 0.5}},
    "mesh": {"shape": {"type": "mesh", "mesh": "walker"}},
}


def repeat(play, query, rounds, times, objects=30):
    play.populate(objects)
    for _ in range(rounds):
        for _ in range(times):
            query()
        play.twin.update(**play.any_update())


@pytest.mark.parametrize(("seed", "domain_size"), [(0, None), (1, 0.05), (2, 50)])
class TestEveryShape:
    @pytest.fixture
    def play(self, seed, domain_size):
        return Play(EVERY_SHAPE, seed, domain_size=domain_size)

    def test_overlap(self, play):
        repeat(play, play.find_overlaps, 3, 5)
        assert_saw(play, "overlaps")

    def test_sweep(self, play):
        repeat(play, play.sweep_shape, 3, 5)
        assert_saw(play, "stops", "free ways")

    def test_select(self, play):
        repeat(play, play.drag, 3, 6)
        assert_saw(play, "enclosed", "astride")

    def test_pick(self, play):
        repeat(play, play.click, 3, 12, objects=90)
        assert_saw(play, "forgiven", "further hits")


@pytest.mark.parametrize("scene", sorted(set(SCENES) - {"domain borders"}))
def test_overlaps_and_sweeps_in_awkward_layouts(scene):
    play = Play(SCENES[scene], 3, "mixed")
    repeat(play, lambda: (play.find_overlaps(), play.sweep_shape()), 2, 6)
    assert_saw(play, "stops")


@pytest.mark.parametrize("lens", [{"fov_y": 90}, {"ortho_height": 20}])
@pytest.mark.parametrize("remote", [30, 1e6, 1e11])
def test_a_remote_object_does_not_blur_a_selection(lens, remote):
    """The rectangle is the right half of the view, which is where x is negative."""
    offsets = {"out": 1.0001, "just in": 0.9999, "nearly all in": -0.9999, "all in": -1.0001}
    balls = [sphere(key, (x, 0, 10)) for key, x in offsets.items()]
    world = world_of(*balls, sphere("remote", (-2, 0, remote)))
    request = VIEW | {"camera": {"position": [0, 0, 0], "target": [0, 0, 1]} | lens}
    request |= {"rect": {"x": 400, "y": 0, "width": 400, "height": 600}}
    assert set(world.select(**request).ids) == {"just in", "nearly all in", "all in", "remote"}
    assert set(world.select(**request, mode="enclosed").ids) == {"all in", "remote"}


def test_a_selection_is_sharp_at_every_scale():
    sizes = 10.0 ** np.arange(-3, 11)
    offsets = {"out": 1 + 1e-7, "in": 1 - 1e-7}
    balls = [
        sphere(f"{key} {size}", (x * size, 0, 9 * size), size)
        for key, x in offsets.items()
        for size in sizes
    ]
    found = world_of(*balls).select(**VIEW, rect={"x": 400, "y": 0, "width": 400, "height": 600})
    assert set(found.ids) == {f"in {size}" for size in sizes}


def test_queries_of_an_empty_world():
    world = hitgrid.World()
    assert not len(world.overlap(shape=BALL, contacts=True).contacts.depths)
    assert world.sweep(shape=BALL, translation=[1, 0, 0]).id is None
    assert not len(world.select(**VIEW, rect={"x": 0, "y": 0, "width": 9, "height": 9}).ids)


def paving(step):
    """Triangles at y = 0, from -1 to 5 along x."""
    x, z = np.meshgrid(np.arange(-1, 5.001, step), np.arange(-1, 1.001, step), indexing="ij")
    at = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (part.ravel() for part in (at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]))
    vertices = np.column_stack([x.ravel(), 0 * x.ravel(), z.ravel()])
    return {"vertices": vertices, "triangles": np.vstack([np.c_[a, b, c], np.c_[a, c, d]])}


def corridor(floor, turn):
    """A floor at y = 0 and a wall at x = 4, both turned."""
    world, wall = hitgrid.World(), block((4, -1, -1), (5, 2, 1))
    world.put_mesh("walker", **block((-0.3, -0.5, -0.3), (0.3, 0.5, 0.3)))
    tiles = [block((x - 0.5, -1, -1), (x + 0.5, 0, 1)) for x in range(-1, 5)]
    if floor in ("tiles", "vast"):
        slabs = tiles if floor == "tiles" else [block((-1e4, -1, -1e4), (1e4, 0, 1e4))]
        shapes = [{"type": "hull", "points": part["vertices"]} for part in (wall, *slabs)]
    else:
        parts = [block((-1, -1, -1), (3.9, 0, 1))] if floor == "solid" else [paving(floor)]
        world.put_mesh("level", **joined(wall, *parts))
        shapes = [{"type": "mesh", "mesh": "level"}]
    pose = {"rotation": turn.as_quat().tolist()}
    world.update(upsert=[{"id": key, "shape": shape} | pose for key, shape in enumerate(shapes)])
    return world


@pytest.mark.parametrize("angles", [(0, 0, 0), (0.3, -1.1, 0.7)])
@pytest.mark.parametrize("floor", ["tiles", "vast", "solid", 1.0, 0.02])
@pytest.mark.parametrize("walker", WALKERS)
def test_a_character_walks_over_seams_and_stops_at_a_wall(walker, floor, angles):
    turn = Rotation.from_rotvec(angles)
    world, half_width = corridor(floor, turn), 0.5 if walker == "sphere" else 0.3

    def push(x, sunk, way):
        pose = {"position": turn.apply([x, 0.5 - sunk, 0.013]).tolist()}
        pose |= {"rotation": turn.as_quat().tolist(), "translation": turn.apply(way).tolist()}
        return world.sweep(**WALKERS[walker], **pose)

    for x, sunk in [(0, 0), (0.2, 0), (0.493, 1e-6), (0.21, 0.02), (0.79, 0.02)]:
        assert push(x, sunk, [2, 0, 0.1]).id is None
        assert push(x, sunk, [1, 1, 0]).id is None
        for length in (5, 1e9, 1e12):
            hit = push(x, sunk, [length, 0, 0])
            assert (hit.id, hit.depth) == (0, 0)
            assert hit.time * length == pytest.approx(4 - half_width - x, abs=1e-4)
            assert hit.normal == pytest.approx(turn.apply([-1, 0, 0]), abs=1e-2)
        down = push(x, sunk, [0, -1, 0])
        assert down.time == pytest.approx(0, abs=1e-9)
        if walker != "mesh":  # whose depth is an estimate
            assert down.depth == pytest.approx(sunk, abs=1e-6)


@pytest.mark.parametrize(("x", "height"), [(3, 1e-4), (1e8, 1)])
def test_a_floor_hides_nothing_that_stands_on_it(x, height):
    world = world_of(box(1, (0, -1, 0)), box(2, (x + 1, 0, 0), (1, height, 1)))
    hit = world.sweep(**WALKERS["box"], position=[0, 0.5, 0], translation=[1e12, 0, 0])
    assert (hit.id, hit.time * 1e12) == (2, pytest.approx(x - 0.3, abs=1e-6))


def test_a_floor_hides_nothing_that_a_slight_slope_leads_down_to():
    world = world_of(box(1, (0, -1, 0)), box(2, (1e9, -10, 0)))
    assert world.sweep(shape=BALL, position=[0, 0.5, 0], translation=[2e9, -21, 0]).id == 2


@pytest.mark.parametrize(
    "shape", [{"type": "box", "half_extents": [2, 2, 2]}, {"type": "mesh", "mesh": "cube"}]
)
def test_from_deep_inside_a_shape_may_leave_but_not_go_deeper(shape):
    world = hitgrid.World()
    world.put_mesh("cube", **block(-2, 2))
    world.update(upsert=[{"id": 1, "shape": shape}, box(2, (9, 0, 0))])
    inwards = world.sweep(shape=BALL, position=[1, 0.1, 0.2], translation=[-1, 0, 0])
    assert (inwards.id, inwards.time, inwards.depth > 0) == (1, 0, True)
    outwards = world.sweep(shape=BALL, position=[1, 0.1, 0.2], translation=[10, 0, 0])
    assert (outwards.id, outwards.time) == (2, pytest.approx(0.65))


@pytest.mark.parametrize("domain_size", [None, 1e-3])
def test_a_very_long_diagonal_through_a_crowd(domain_size):
    world, places = (
        hitgrid.World(domain_size=domain_size),
        np.random.default_rng(0).random((5000, 3)),
    )
    crowd = {"shape": BALL, "ids": np.arange(5000), "positions": places * 50 + (60, 0, 0)}
    world.update(spawn=[crowd], upsert=[sphere("far", (9e8,) * 3), sphere("shot", fast=True)])
    hit = world.sweep(shape=BALL, translation=[1e9] * 3, exclude=["shot"])
    assert (hit.id, hit.time) == ("far", pytest.approx(0.9 - 1.5e-9 / 3**0.5, abs=1e-13))
    ticked = world.tick(update={"move": {"ids": ["shot"], "positions": [[1e9] * 3]}})
    assert [pair for pair in ticked.pairs.tolist() if "shot" in pair] == [["far", "shot"]]
