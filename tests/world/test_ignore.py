"""`ignore`, by example. The random worlds hold it against the oracle."""

import gc
import tracemalloc

import numpy as np
import pytest

from hitgrid import World
from hitgrid.errors import InvalidInputError
from hitgrid.schema.wire import Format, decode, encode
from hitgrid.world.stored import recording

from .twin import BothWays

BALL = {"type": "sphere", "radius": 1}


def ball(key, **traits):
    return {"id": key, "shape": BALL} | traits


def pairs_after(world, **update):
    return world.tick(update=update).pairs.tolist()


def row_of(count, **traits):
    positions = np.outer(1.5 * np.arange(count), (1, 0, 0))
    return {"shape": BALL, "ids": np.arange(count), "positions": positions} | traits


def state_of(world):
    return world._engine.state


@pytest.mark.parametrize(("listed", "other"), [(7, "7"), ("7", 7), (0, 2**53 - 1)])
def test_a_list_follows_an_id_and_not_its_slot(listed, other):
    world = BothWays()
    assert pairs_after(world, upsert=[ball(1, ignore=[listed])]) == []
    for _ in range(2):
        for key, pairs in (listed, []), (other, [[1, other]]):
            assert pairs_after(world, upsert=[ball(key)]) == pairs
            assert pairs_after(world, remove=[key]) == []
    assert state_of(world.worlds[0]).facts.used_slots == 3


def test_a_patch_ends_and_begins_a_pair_of_resting_objects():
    world = BothWays()
    world.tick(update={"spawn": [row_of(40)]})
    for cleared in [], None:
        assert world.tick(update={"patch": [{"id": 5, "ignore": [4]}]}).ended.tolist() == [[4, 5]]
        assert world.tick(update={"patch": [{"id": 5, "data": 1}]}).began.tolist() == []
        ticked = world.tick(update={"patch": [{"id": 5, "ignore": cleared}]})
        assert ticked.began.tolist() == [[4, 5]]


def test_a_replaced_object_loses_its_list():
    world = BothWays()
    assert pairs_after(world, upsert=[ball(1, ignore=[2]), ball(2)]) == []
    assert pairs_after(world, upsert=[ball(1)]) == [[1, 2]]


def test_a_bullet_passes_what_it_ignores():
    world = BothWays()
    bullet = ball("bullet", position=[-9, 0, 0], fast=True, ignore=[0])
    world.tick(update={"upsert": [bullet, ball(0), ball(1, position=[5, 0, 0])]})
    assert pairs_after(world, move={"ids": ["bullet"], "positions": [[20, 0, 0]]}) == [
        [1, "bullet"]
    ]


@pytest.mark.parametrize("query", [{}, {"margin": 0.5}, {"margin": 99}, {"tolerance": 0.1}])
@pytest.mark.parametrize("ids", [None, [1]])
def test_collisions(query, ids):
    world = BothWays()
    world.update(upsert=[ball(1), ball(2, ignore=[1, 3]), ball(3)])
    assert world.collisions(**query, id=ids).pairs.tolist() == [[1, 3]]


def test_it_is_listed_in_its_order_with_no_repeats_and_only_if_not_empty():
    world = World()
    world.update(upsert=[ball(1, ignore=("b", 9, 1, "b", np.int32(9))), ball(2, ignore=[])])
    first, second = decode(encode(page := world.objects(), Format.JSON), Format.JSON)["objects"]
    assert (first["ignore"], "ignore" in second) == (["b", 9, 1], False)
    world.update(upsert=page.objects)
    assert world.objects() == page


def test_the_longest_list_holds_to_its_last_id():
    world = World()
    pairs = pairs_after(world, spawn=[row_of(258, ignore=np.arange(256)[::-1])])
    assert pairs == [[256, 257]]


@pytest.mark.parametrize(
    ("ignore", "message"),
    [
        (list(range(257)), r"ignore: has 257 ids; the limit is 256"),
        ("base", "ignore: must be a list of ids"),
        (3, "ignore: must be a list of ids"),
        ([1, -1], r"ignore\[1\]: an id is"),
        ([True], r"ignore\[0\]: an id is"),
    ],
)
def test_bad_lists(ignore, message):
    with pytest.raises(InvalidInputError, match=rf"upsert\[0\]\.{message}"):
        World().update(upsert=[ball(1, ignore=ignore)])


def test_a_refused_write_leaves_the_lists_as_they_were():
    world = World()
    world.update(upsert=[ball(1, ignore=[2]), ball(2), ball(3)])
    nbytes, crowd = state_of(world).nbytes, row_of(99, ignore=[3, "new"])  # the table grows
    with pytest.raises(InvalidInputError):
        world.update(spawn=[crowd], move={"ids": ["missing"]})
    state_of(world).validate()
    assert state_of(world).nbytes == nbytes
    assert pairs_after(world, patch=[{"id": 2, "ignore": [3]}]) == [[1, 3]]


def test_lists_outlast_the_shrinking_of_a_world():
    world = World()
    world.tick(update={"spawn": [row_of(6000, ignore=[5998, "late"], static=True)]})
    world.update(remove=np.arange(5997))
    assert len(state_of(world).table) < 10
    late = ball("late", position=[1.5 * 5998, 0, 0])
    moving = [{"id": key, "static": False} for key in (5997, 5999)]
    assert pairs_after(world, upsert=[late], patch=moving) == []
    assert pairs_after(world, patch=[{"id": 5999, "ignore": []}]) == [[5998, 5999], [5999, "late"]]


def test_a_shared_list_is_held_and_stored_once():
    plain, listing = World(), World()
    plain.update(spawn=[row_of(5000)])
    listing.update(spawn=[row_of(5000, ignore=[f"part {at}" for at in range(256)])])
    assert state_of(listing).nbytes - state_of(plain).nbytes < 30 * 5000
    sizes = [len(recording.snapshot(state_of(world)).data) for world in (plain, listing)]
    assert sizes[1] - sizes[0] < 3000


def test_lists_count_as_memory_until_they_go():
    world = World()
    world.update(spawn=[row_of(2000)])
    plain = state_of(world).nbytes
    tracemalloc.start()
    try:
        for turn in range(4):
            lists = ([f"{turn} {key} {at}" for at in range(4)] for key in range(2000))
            world.update(patch=[{"id": key, "ignore": ids} for key, ids in enumerate(lists)])
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 3000 * 2000
    assert state_of(world).nbytes - plain == pytest.approx(held, rel=0.4)
    world.update(patch=[{"id": key, "ignore": None} for key in range(2000)])
    assert state_of(world).nbytes - plain < 20 * 2000


def test_a_world_with_no_lists_neither_holds_nor_stores_any():
    world = World()
    world.update(spawn=[row_of(50, ignore=[])], patch=[{"id": 1, "ignore": None}])
    table = state_of(world).table
    assert (table.is_blank("ignore"), table.is_blank("tag"), table.has_rules) == (True, True, False)
    assert b"ignore" not in recording.snapshot(state_of(world)).data
