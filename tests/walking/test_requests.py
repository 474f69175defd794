"""What blocks a walker, when it walks, what is refused, and what is kept."""

from copy import deepcopy
from dataclasses import asdict

import numpy as np
import pytest
from oracle.levels import sheet
from oracle.meshes import block

from hitgrid import InvalidInputError, LimitError, Limits, World
from hitgrid.walking import crowds

from .yard import SHAPES

BALL = {"type": "sphere", "radius": 0.5}
WALL = {"type": "box", "half_extents": [0.5, 5, 5]}
CUBE = {"type": "mesh", "mesh": "cube"}
AHEAD = {"ids": [1], "translations": [[4, 0, 0]]}


def world_of(*others, limits=None, **walker):
    world = World(limits=limits)
    world.put_mesh("cube", **block(-0.5, 0.5))
    world.update(upsert=[{"id": 1, "shape": BALL} | walker, *others])
    return world


def wall(**fields):
    return {"id": 2, "shape": WALL, "position": [3, 0, 0]} | fields


def reached(world, **walk):
    return world.update(walk=AHEAD | walk).walked.positions[0, 0]


@pytest.mark.parametrize("volume", ["exact", "aabb", "obb", "hull"])
@pytest.mark.parametrize(
    "shape",
    [
        BALL,
        WALL,
        CUBE,
        {"type": "capsule", "radius": 0.5, "half_height": 1},
        {"type": "cylinder", "radius": 0.5, "half_height": 1},
        {"type": "hull", "points": block(-0.5, 0.5)["vertices"]},
    ],
)
def test_every_shape_and_volume_blocks(shape, volume):
    walked = (
        world_of(wall(shape=shape, volume=volume))
        .update(walk=AHEAD | {"translations": [[2.1, 0, 0]]})
        .walked
    )
    assert walked.positions[0] == pytest.approx([1.99, 0, 0], abs=1e-4)
    assert walked.blocked_normals[0] == pytest.approx([-1, 0, 0], abs=1e-3)
    assert (walked.blocked_ids[0], walked.ground_ids[0]) == (2, -1)


@pytest.mark.parametrize(
    ("walker", "other", "walk", "blocks"),
    [
        ({"static": True}, {"static": True, "pickable": False}, {}, True),
        ({"group": 1}, {"group": 2}, {}, True),
        ({"group": 1}, {"group": 1}, {}, False),
        ({"ignore": [2]}, {}, {}, False),
        ({}, {"ignore": [1]}, {}, False),
        ({"ignore": [1, "2"]}, {"ignore": [2, 3]}, {}, True),
        ({"mask": 1}, {"layer": 2}, {}, False),
        ({"layer": 2}, {"mask": 1}, {}, False),
        ({}, {"layer": 2}, {"mask": 1}, False),
        ({}, {"layer": 3}, {"mask": 1}, True),
        ({}, {"parent": 1}, {}, False),
    ],
)
def test_it_is_blocked_by_what_it_could_be_a_pair_with(walker, other, walk, blocks):
    assert reached(world_of(wall(**other), **walker), **walk) == pytest.approx(
        1.99 if blocks else 4
    )


def test_its_descendants_follow_it_and_block_only_others():
    other = {"id": 4, "shape": BALL, "position": [0, 3, 0]}
    world = world_of({"id": 3, "shape": BALL, "parent": 1}, wall(parent=3), other)
    walked = world.update(walk={"ids": [1, 4], "translations": [[4, 0, 0]] * 2}).walked
    assert walked.positions[:, 0] == pytest.approx([4, 1.99])
    assert world.overlap(shape=BALL, position=[7, 0, 0]).ids.tolist() == [2]


def test_walkers_see_each_other_where_they_stood():
    world = world_of(wall(shape=BALL))
    walked = world.update(walk={"ids": [2, 1], "translations": [[4, 0, 0]] * 2}).walked
    assert walked.positions[:, 0] == pytest.approx([7, 1.99])


def test_it_applies_last_and_after_velocities():
    world = world_of(velocity=[1, 0, 0])
    update = {"upsert": [wall(velocity=[1, 0, 0])], "walk": AHEAD}
    assert world.tick(update=update, dt=1).walked.positions[0, 0] == pytest.approx(2.99)
    assert world.tick().walked is None


def test_a_platform_carries_nobody():
    deck = {
        "id": "deck",
        "shape": {"type": "box", "half_extents": [9, 1, 9]},
        "velocity": [1, 0, 0],
    }
    world = world_of(deck, position=[0, 1.51, 0])
    walked = world.tick(update={"walk": {"ids": [1], "translations": [[0, -1, 0]]}}, dt=1).walked
    assert walked.positions[0] == pytest.approx([0, 1.51, 0])
    assert (walked.ground_ids.tolist(), walked.blocked_ids.tolist()) == (["deck"], [None])


def test_a_matrix_and_a_convex_volume_may_walk():
    sheared = [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    assert reached(world_of(wall(), matrix=sheared)) == pytest.approx(2.49 - 0.5**0.5, abs=1e-4)
    assert reached(world_of(wall(), shape=CUBE, volume="hull")) == pytest.approx(1.99)


def test_one_that_is_crushed_is_not_pushed_through_a_wall():
    thin = {"type": "box", "half_extents": [0.01, 9, 9]}
    world = world_of(
        wall(shape=thin, position=[0.52, 0, 0]), wall(id=3, shape=BALL, position=[-0.2, 0, 0])
    )
    [at] = world.update(walk={"ids": [1], "translations": [[0, 0, 0]]}).walked.positions
    assert at[0] < 0.01
    assert len(world.collisions().pairs) == 0


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_crowd_that_is_spawned_in_one_spot_spreads_over_the_floor(shape):
    world, ids = World(), np.arange(1, 6)
    floor = {"id": 0, "shape": {"type": "box", "half_extents": [99, 1, 99]}, "position": [0, -1, 0]}
    world.update(upsert=[floor], spawn=[{"shape": shape, "ids": ids, "position": [0, 0.91, 0]}])
    for _ in range(30):
        walked = world.update(walk={"ids": ids, "translations": [[0, -0.1, 0]] * 5}).walked
    assert len(world.collisions().pairs) == 0
    assert walked.ground_ids.tolist() == [0] * 5


def test_it_is_exact_far_from_the_origin():
    world = world_of(wall(position=[1e9 + 3, 0, 0]), position=[1e9, 0, 0])
    assert reached(world) - 1e9 == pytest.approx(1.99, abs=1e-6)


def test_very_many_triangles_may_be_near_up_to_a_limit(monkeypatch):
    world = world_of(position=[0, 0.51, 0])
    world.put_mesh("fine", **sheet(np.zeros((60, 60)), 0.02))
    world.update(upsert=[{"id": 2, "shape": {"type": "mesh", "mesh": "fine"}}])
    walk = {"ids": [1], "translations": [[0.2, -1, 0]]}
    assert world.update(walk=walk).walked.positions[0] == pytest.approx([0.2, 0.51, 0])
    monkeypatch.setattr(crowds, "MOST_NEARBY", 2048)
    with pytest.raises(LimitError, match=r"walk.ids\[0\].*triangles"):
        world.update(walk=walk)


def test_a_skipped_id_has_a_missing_row():
    walk = {"ids": [7, 1], "translations": [[1, 0, 0], [2, 0, 0]]}
    walked = world_of().update(walk=walk, missing="skip").walked
    np.testing.assert_allclose(walked.positions, [[np.nan] * 3, [2, 0, 0]])
    assert World().update(walk=walk, missing="skip").walked.ground_ids.tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("walk", "fault"),
    [
        ({"ids": [1, 2]}, r"ids\[1\].*is a mesh"),
        ({"ids": [1, 3]}, r"ids\[1\].*has a parent"),
        ({"ids": [1, 9]}, r"ids\[1\].*no object has id 9"),
        ({"ids": [1, 1]}, r"ids\[1\].*named twice"),
        ({"ids": [1]}, "translations has 2 rows, but ids has 1"),
        ({"translations": [[0, 0, 0], [np.nan, 0, 0]]}, "translations.*row 1"),
        ({"up": [0, 0, 0]}, "up.*zero"),
        ({"max_slope": 91}, "max_slope"),
        *(({name: -1}, name) for name in ("skin", "max_slope", "step_height", "snap", "mask")),
    ],
)
def test_bad_input_is_named_and_changes_nothing(walk, fault):
    world = world_of(wall(shape=CUBE), wall(id=3, parent=2), wall(id=4))
    before = world.objects()
    walk = {"ids": [1, 4], "translations": [[1, 0, 0]] * 2} | walk
    with pytest.raises(InvalidInputError, match=rf"update\.walk.*{fault}"):
        world.tick(update={"move": {"ids": [1], "positions": [[0, 1, 0]]}, "walk": walk})
    assert world.objects() == before


def test_nobody_walks_past_the_limit_on_coordinates():
    world = world_of(limits=Limits(max_coordinate=3))
    with pytest.raises(LimitError, match="max_coordinate"):
        reached(world)
    assert world.objects().objects[0].position == (0, 0, 0)


@pytest.mark.parametrize("other", [2, "wall"])
def test_a_repeat_gives_the_first_reply_even_once_stored(other):
    def ask(world):
        update = {"walk": {"ids": [1, 9], "translations": [[4, 0, 1]] * 2}, "missing": "skip"}
        walked = world.tick(update=update, request_id="a").walked
        assert world.objects().objects[0].position == pytest.approx((1.99, 0, 1))
        return asdict(walked)

    world = world_of(wall(id=other))
    first = ask(world)
    assert first["blocked_ids"][0] == other
    np.testing.assert_equal(ask(world), first)
    np.testing.assert_equal(ask(deepcopy(world)), first)  # a copy goes through the storage format
