"""A world that restarts is held against a twin that never stops."""

import numpy as np
import pytest

from hitgrid.hosting.capacity import Capacity, Ledger
from hitgrid.hosting.resident import Resident
from hitgrid.limits import Limits
from hitgrid.schema.wire import Format
from hitgrid.storage.journal import Journal
from hitgrid.world import Engine

from .histories import History, answer, questions

BALL = {"type": "sphere", "radius": 1}
PAIR = {"spawn": [{"shape": BALL, "ids": [1, "two"]}]}


class Stored:
    """A world with a store that is closed and opened again at each restart."""

    def __init__(self, open_store):
        self._open, self.store = open_store, open_store()
        self._adopt(Journal(self.store, Engine("w", Limits())))
        self.twin = Engine("w", Limits())
        self.twin.state.facts.epoch = self.journal.engine.state.facts.epoch

    def _adopt(self, journal):
        self.journal, self.perform = journal, Resident(journal, Ledger(Capacity())).perform

    def restart(self, **limits):
        self.store = self._open()
        self._adopt(Journal.load(self.store, "w", Limits(**limits)))

    def compact(self):
        self.journal.start_compaction()()

    def both(self, name, fields, reply_format=Format.JSON):
        reply = answer(self, name, fields, reply_format)
        assert reply == answer(self.twin, name, fields, reply_format), (name, fields)
        return reply


@pytest.fixture
def world(open_store):
    return Stored(open_store)


@pytest.mark.parametrize("seed", range(8))
def test_a_restart_equals_never_having_stopped(world, seed):
    history, began, ended = History(seed), 0, 0
    world.both(*history.mesh())
    for _ in range(80):
        name, fields = history.write()
        reply = world.both(name, fields)
        if name == "tick" and isinstance(reply, dict):
            began, ended = began + len(reply["began"]), ended + len(reply["ended"])
        if is_compacted := history.rng.random() < 0.12:
            world.compact()
        if history.rng.random() < 0.2:
            world.restart()
            if "request_id" in fields:
                assert answer(world, name, fields) in (reply, is_compacted and 409)
            for question in questions():
                world.both(*question)
    assert min(began, ended) > 10


@pytest.mark.parametrize("is_compacted", [False, True])
def test_welded_meshes_and_height_fields_come_back(world, is_compacted):
    cracked = {
        "vertices": [*np.eye(4, 3).tolist(), [0, 0, 1e-8]],
        "triangles": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 4]],
    }
    land = {"heights": [3, 1, 4, 1, 5, 9], "size": [2, 3], "spacing": [1, 2]}
    meshes = {"open": cracked, "welded": cracked | {"weld": True}, "land": {"heightfield": land}}
    for name, mesh in meshes.items():
        assert world.both("put_mesh", {"name": name} | mesh)["closed"] == (name != "open")
    if is_compacted:
        world.compact()
    world.restart()
    assert [mesh["closed"] for mesh in world.both("meshes", {})["meshes"]] == [True, False, True]
    for name in meshes:
        world.both("get_mesh", {"name": name})


@pytest.mark.parametrize("is_compacted", [False, True])
def test_clouds_and_lines_come_back(world, is_compacted):
    vertices = np.random.default_rng(0).normal(size=(50, 3)).tolist()
    meshes = {"cloud": {"radius": 0.25}, "bare": {"radius": 0}}
    meshes["lines"] = {"segments": [[7, 3], [3, 49], [5, 5]], "radius": 0.5}
    for name, mesh in meshes.items():
        world.both("put_mesh", {"name": name, "vertices": vertices} | mesh)
        world.both("update", {"upsert": [{"id": name, "shape": {"type": "mesh", "mesh": name}}]})
    if is_compacted:
        world.compact()
    world.restart()
    for name, mesh in meshes.items():
        assert (
            world.both("get_mesh", {"name": name}) == {"vertices": vertices, "triangles": []} | mesh
        )
    hits = world.both("raycast", {"origins": [[0, 0, 0]], "directions": vertices})
    assert set(hits["ids"]) >= {"cloud", "lines"}


def test_a_repeated_tick_gets_its_first_reply_or_a_conflict(world):
    world.both("update", PAIR)
    ticks = [{"request_id": str(number)} for number in range(4)]
    first = [world.both("tick", tick) for tick in ticks]
    world.restart()
    assert [answer(world, "tick", tick) for tick in ticks] == first
    world.compact()
    world.restart()
    assert [answer(world, "tick", tick) for tick in ticks] == [409, 409, 409, first[-1]]
    assert world.both("info", {})["tick"] == 4


def test_a_removed_id_still_ends_its_pair_and_shapes_packed_replies(world):
    world.both("update", PAIR)
    world.both("tick", {})
    world.both("update", {"remove": ["two"]})
    for expected in ([[1, "two"]], [], []):
        world.compact()
        world.restart()
        assert world.both("tick", {}, Format.MSGPACK)["ended"] == expected


def test_persist_goes_off_and_on(world):
    world.both("configure", {"persist": False})
    world.both("update", PAIR)
    assert world.store.names() == []
    for persist, names in [(True, ["w"]), (False, []), (True, ["w"])]:
        world.both("tick", {"request_id": str(len(names))})
        world.both("configure", {"persist": persist})
        assert world.store.names() == names
    world.restart()
    assert world.both("tick", {})["began"] == []
    assert world.both("tick", {"request_id": "0"})["tick"] == 2


@pytest.mark.parametrize("is_compacted", [False, True])
def test_lowered_limits_lose_nothing_and_let_a_world_shrink(world, is_compacted):
    world.both(*History(0).mesh())
    world.both("configure", {"history": 5})
    world.both("tick", {"update": {"spawn": [{"shape": BALL, "ids": [1, 2, 3, 4]}]}})
    if is_compacted:
        world.compact()
    world.restart(max_objects=1, max_pairs=1, max_triangles=1, max_history=1, max_coordinate=0.1)
    world.both("objects", {})
    world.both("meshes", {})
    assert answer(world, "update", PAIR) == 422
    assert len(world.both("tick", {"update": {"remove": [1, 2]}})["ended"]) == 5


def test_stored_size_follows_the_world_and_not_its_age(world):
    ids, rng = np.arange(2000), np.random.default_rng(0)

    def stored_after(name, fields):
        assert isinstance(answer(world, name, fields), dict)
        if world.journal.wants_snapshot:
            world.compact()
        world.restart()
        return sum(len(record.data) for record in world.store.find("w").checked())

    sizes = []
    for _ in range(40):
        batch = {"shape": BALL, "ids": ids, "positions": rng.uniform(0, 99, (len(ids), 3))}
        sizes.append(stored_after("update", {"spawn": [batch]}))
        world.restart()
    assert max(sizes) < 14 * sizes[0]
    assert stored_after("update", {"remove": ids}) < 2 * sizes[0]


def test_small_writes_that_are_slow_to_load_bring_a_snapshot(world):
    crowd = {"shape": BALL, "ids": range(5000), "velocity": [1, 0, 0], "static": True}
    answer(world, "update", {"spawn": [crowd]})
    wanted = []
    for _ in range(60):
        answer(world, "tick", {"dt": 1})
        wanted.append(world.journal.wants_snapshot)
    assert (wanted[0], wanted[-1]) == (False, True)
    world.restart()
    assert world.journal.wants_snapshot


def test_a_refused_write_that_grew_the_table_leaves_nothing_behind(world):
    world.both("update", {"spawn": [{"shape": BALL, "ids": range(10), "data": "kept"}]})
    grown = {"remove": range(5), "spawn": [{"shape": BALL, "ids": range(10, 99), "data": "new"}]}
    before = world.both("objects", {})
    assert world.both("update", grown | {"move": {"ids": [404]}}) == 422
    assert world.both("objects", {}) == before
    world.both("update", grown)
    assert world.twin.state.facts.data_bytes == 5 * len('"kept"') + 89 * len('"new"')
