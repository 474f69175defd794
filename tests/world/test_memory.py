"""What a world holds on to. `loadtest/storage.py memory` measures the process itself."""

import copy
import gc
import multiprocessing
import pickle
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller

import numpy as np
import pytest

from hitgrid import Limits, World
from hitgrid.errors import InvalidInputError
from hitgrid.world.state.table import OF_CHILDREN

BALL = {"type": "sphere", "radius": 1}


def crowd(start, count):
    places = np.random.default_rng(start).uniform(0, 99, (count, 3))
    return {"shape": BALL, "ids": np.arange(start, start + count), "positions": places}


def state_of(world):
    return world._engine.state


def test_objects_that_only_the_history_holds_count_against_its_limit():
    world = World(history=1024, limits=Limits(max_history_bytes=1 << 20))
    for start in range(0, 50_000, 500):
        gone = np.arange(max(start - 500, 0), start)
        tick = world.tick(update={"remove": gone, "spawn": [crowd(start, 500)]}).tick
    state = state_of(world)
    assert len(state.table) < 8000
    assert all(map(state.table.is_blank, OF_CHILDREN))  # so their pages are never touched
    held = (column for name, column in state.table.columns.items() if name not in OF_CHILDREN)
    assert sum(column.nbytes for column in held) < 2 * state.nbytes
    assert world.raycast(origins=[[0, 0, 0]], directions=[[1, 0, 0]], at_tick=tick - 1).ids.size


def test_a_refused_write_gives_back_the_room_that_it_took():
    world = World()
    world.update(spawn=[crowd(0, 10)])
    rows, nbytes = len(state_of(world).table), state_of(world).nbytes
    with pytest.raises(InvalidInputError):
        world.update(spawn=[crowd(10, 20_000)], move={"ids": ["missing"]})
    state = state_of(world)
    assert (len(state.table), len(state.ids.keys), state.nbytes) == (rows, rows, nbytes)


def test_a_world_that_was_emptied_shrinks():
    world = World()
    world.tick(update={"spawn": [crowd(0, 20_000)]})
    pairs = world.tick(update={"remove": np.arange(1000, 20_000)}).pairs
    assert len(state_of(world).table) < 2000
    assert len(pairs) > 0
    assert np.array_equal(world.tick().pairs, pairs)


def test_the_shapes_of_queries_are_not_kept():
    world, rng = World(), np.random.default_rng(0)
    world.update(spawn=[crowd(0, 10)])

    def ask():
        points = rng.normal(size=(20_000, 3))
        world.overlap(shape={"type": "hull", "points": points})
        world.sweep(shape={"type": "hull", "points": points + 1}, translation=[1, 0, 0])

    ask()
    tracemalloc.start()
    try:
        for _ in range(3):
            ask()
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 20_000 * 24


@pytest.fixture
def furnished():
    world = World("yard", margin=0.5, limits=Limits(max_objects=500))
    world.put_mesh("sail", vertices=np.eye(3) * 50, triangles=[[0, 1, 2]])
    sail = {"id": "sail", "shape": {"type": "mesh", "mesh": "sail"}, "data": {"a": 1}}
    world.tick(update={"spawn": [crowd(0, 400)], "upsert": [sail]})
    world.update(remove=range(200))
    return world


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))]
)
def test_a_copy_is_the_same_world_and_then_goes_its_own_way(furnished, duplicate):
    heard = []
    furnished.on_tick(heard.append)
    twin = duplicate(furnished)
    assert (twin.info(), twin.objects()) == (furnished.info(), furnished.objects())
    ended = twin.tick().ended
    assert (heard, furnished.info().tick) == ([], 1)
    assert furnished.tick().ended.tolist() == ended.tolist() != []
    with pytest.raises(InvalidInputError, match="max_objects"):
        twin.update(spawn=[crowd(1000, 400)])


def test_a_world_goes_to_another_process(furnished):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(methodcaller("objects"), furnished).result() == furnished.objects()
