"""Stores that earlier releases wrote. They stay for good, and are never written again.

`python -m tests.storage.test_fixtures NAME` adds one, with the answers that it must give.
"""

import json
import shutil
import sys
import tempfile
from contextlib import closing
from itertools import chain, count
from pathlib import Path
from unittest.mock import patch

import pytest

from hitgrid.errors import StorageError
from hitgrid.hosting.capacity import Capacity, Ledger
from hitgrid.hosting.resident import Resident
from hitgrid.limits import Limits
from hitgrid.schema.operations import OPERATIONS
from hitgrid.storage.backup import back_up, read_folder
from hitgrid.storage.checking import verify
from hitgrid.storage.journal import Journal
from hitgrid.storage.salvage import salvage
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.storage.store import SNAPSHOT
from hitgrid.world import Engine

from .faults import Saboteur
from .histories import History, answer, questions
from .stored import contents, ids_in, loaded, run_sql

FIXTURES = Path(__file__).with_name("data")


def assert_holds(found, expected):
    """A later release may add fields to a reply, and round differently."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


def copied(name, open_store, tmp_path):
    """The records as they are, in a store of either kind."""
    if isinstance(open_store.place, Path):
        shutil.copytree(FIXTURES / name, open_store.place)
        return open_store()
    store = open_store()
    with closing(SqliteStore(shutil.copytree(FIXTURES / name, tmp_path / name))) as original:
        for world, records in contents(original).items():
            store.create(world, records)
    run_sql(open_store.place, "UPDATE store SET format = 1")
    return open_store()


def assert_answers(name, store):
    lines = (FIXTURES / name / "answers.jsonl").read_text().splitlines()
    exchanges = [json.loads(line) for line in lines]
    worlds = {world: loaded(store, world) for world in store.names()}
    assert worlds.keys() == {world for world, *_ in exchanges} != set()
    for world, operation, fields, expected in exchanges:
        assert_holds(answer(worlds[world].journal.engine, operation, fields), expected)


@pytest.mark.parametrize(
    "name", ["format-1", "format-2", "format-2-parents", "format-2-clouds", "format-2-ignore"]
)
def test_an_old_store_gives_the_answers_that_it_gave(name, open_store, tmp_path):
    assert_answers(name, copied(name, open_store, tmp_path))
    store = open_store()
    assert {records[0].kind for records in contents(store).values()} == {SNAPSHOT}
    assert_answers(name, store)


def test_an_upgrade_can_be_cut_short_at_any_step(tmp_path):
    def upgrade():
        for world in store.names():
            Journal.load(store, world, Limits())

    saboteur = Saboteur(2, "storage")
    outcomes = set()
    for trial in count():
        folder = shutil.copytree(FIXTURES / "format-1", tmp_path / str(trial))
        with closing(SqliteStore(folder)) as store:
            saboteur.run(upgrade, KeyboardInterrupt)
            killed = shutil.copytree(folder, tmp_path / f"{trial} killed")  # with its log unfolded
        with closing(SqliteStore(killed)) as store, closing(read_folder(killed)) as reader:
            records = tuple(chain(*contents(store).values()))
            assert reader.format() == (2 if any(each.kind == SNAPSHOT for each in records) else 1)
            if records not in outcomes:
                outcomes.add(records)
                assert_answers("format-1", store)
        if saboteur.step is None:
            break
    assert len(outcomes) == 3  # no world, one or both were upgraded


def test_a_world_that_could_not_be_upgraded_takes_writes(tmp_path):
    folder = shutil.copytree(FIXTURES / "format-1", tmp_path / "data")
    with closing(SqliteStore(folder)) as store:
        with patch.object(store, "compact", side_effect=StorageError("the disk is full")):
            world = loaded(store, "journal")
        for _ in range(2):
            answer(world, "tick", {"dt": 1})
        assert answer(loaded(store, "journal"), "objects", {}) == answer(world, "objects", {})


def test_a_request_id_that_was_used_again(open_store, tmp_path):
    world = loaded(copied("reused-request-id", open_store, tmp_path), "w")
    assert answer(world, "info", {})["version"] == 4140
    assert answer(world, "update", {"request_id": "frame-40"}) == 409
    assert answer(world, "update", {"request_id": "new"})["version"] == 4141


def test_a_tiny_hull_before_a_ball(open_store, tmp_path):
    world = loaded(copied("tiny-hull", open_store, tmp_path), "w")
    ray = {"origins": [[0, 0, 9]], "directions": [[0, 0, -1]]}
    assert answer(world, "raycast", ray)["ids"] == [2]


def test_a_journal_with_a_gap_from_a_lack_of_memory(tmp_path):
    folder = shutil.copytree(FIXTURES / "after-out-of-memory", tmp_path / "data")
    with closing(SqliteStore(folder)) as store:
        assert verify(store).worlds == 1
        assert salvage(store, "w", tmp_path / "saved") == (1, 3)
        assert (verify(store).worlds, ids_in(loaded(store, "w"))) == (2, ["a"])


def _record_world(store, name, seed):
    """Stores one of every write, and returns what a twin that never stopped says next."""
    journal, history = Journal(store, Engine(name, Limits())), History(seed)
    world, kinds = Resident(journal, Ledger(Capacity())), set()
    answer(world, *history.mesh())
    while kinds != {name for name, operation in OPERATIONS.items() if operation.writes}:
        if isinstance(answer(world, *(write := history.write())), dict):
            kinds.add(write[0])
    answer(world, "configure", {"picking_enabled": True, "history": 2})
    paired = answer(world, "tick", {"request_id": "kept"})["pairs"]
    answer(world, "update", {"remove": paired[0][:1]})
    if name == "snapshot":
        journal.start_compaction()()
    # Contact points and the like may get better; what is stored must not change.
    asked = [question for question in questions() if question[0] != "collisions"]
    asked += [("collisions", {}), ("update", {"request_id": "kept"}), ("tick", {"dt": 1})]
    asked += [("objects", {})]
    return [[name, *question, answer(journal.engine, *question)] for question in asked]


def _record_game(store, name):
    """A height field, a welded mesh, a child and a walk, with a turn that no tick has swept yet."""
    journal = Journal(store, Engine(name, Limits()))
    world, ball = Resident(journal, Ledger(Capacity())), {"type": "sphere", "radius": 0.5}
    land = {"heights": [0, 0, 0, 1], "size": [2, 2], "spacing": [9, 9]}
    corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1e-8, 0, 1]]
    cracked = {"vertices": corners, "triangles": [[0, 2, 1], [0, 1, 3], [1, 2, 4], [2, 0, 3]]}
    answer(world, "put_mesh", {"name": "land", "heightfield": land})
    answer(world, "put_mesh", {"name": "blade", "weld": True} | cracked)
    blade = {"shape": {"type": "mesh", "mesh": "blade"}, "fast": True, "sweep_rotation": True}
    objects = [
        {"id": "land", "shape": {"type": "mesh", "mesh": "land"}},
        {"id": "player", "shape": ball, "position": [2, 0.6, 2]},
        {"id": "blade", "parent": "player", "position": [3, 1, 0]} | blade,
        {"id": "target", "shape": ball, "position": [5.5, 1.7, -0.3]},
    ]
    step = {"walk": {"ids": ["player"], "translations": [[1, -1, 0]]}}
    answer(world, "tick", {"update": {"upsert": objects}})
    answer(world, "tick", {"update": step})
    answer(world, "update", {"move": {"ids": ["player"], "rotations": [[0, 1, 0, 1]]}})
    if name == "game-snapshot":
        journal.start_compaction()()
    asked = [("meshes", {}), ("get_mesh", {"name": "land"}), ("objects", {}), ("poses", {})]
    asked += [("tick", {})]
    return [[name, *question, answer(journal.engine, *question)] for question in asked]


def _record_scan(store, name):
    """A cloud and lines, whose pieces keep their indices."""
    journal = Journal(store, Engine(name, Limits()))
    world = Resident(journal, Ledger(Capacity()))
    vertices = [[7 * at % 10, at % 3, 0] for at in range(10)]
    meshes = {"cloud": {"radius": 0.25}, "lines": {"segments": [[3, 9], [2, 1]], "radius": 0.5}}
    for mesh, fields in meshes.items():
        answer(world, "put_mesh", {"name": mesh, "vertices": vertices} | fields)
        answer(
            world,
            "tick",
            {"update": {"upsert": [{"id": mesh, "shape": {"type": "mesh", "mesh": mesh}}]}},
        )
    if name == "scan-snapshot":
        journal.start_compaction()()
    rays = {"origins": [[5, 1, 9]], "directions": [[x - 5, y - 1, -9] for x, y, _ in vertices]}
    asked = [("meshes", {}), *(("get_mesh", {"name": mesh}) for mesh in meshes)]
    asked += [("raycast", rays), ("tick", {})]
    return [[name, *question, answer(journal.engine, *question)] for question in asked]


def _record_lists(store, name):
    """Lists that are shared, cleared, gone with their objects, and of ids that are yet to come."""
    journal = Journal(store, Engine(name, Limits()))
    world, ball = Resident(journal, Ledger(Capacity())), {"type": "sphere", "radius": 1}
    shared = {"shape": ball, "ids": [1, 2, 3, "1"], "ignore": ["late", 2, 2**53 - 1]}
    answer(world, "tick", {"update": {"spawn": [shared]}})
    patches = [{"id": 3, "ignore": []}, {"id": 2, "ignore": ["1"]}]
    answer(world, "update", {"remove": ["1"], "patch": patches})
    if name == "lists-snapshot":
        journal.start_compaction()()
    late = {"spawn": [{"shape": ball, "ids": ["late", "1", 2**53 - 1]}]}
    asked = [("objects", {}), ("tick", {}), ("tick", {"update": late})]
    return [[name, *question, answer(journal.engine, *question)] for question in asked]


def _add_fixture(folder):
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SqliteStore(Path(scratch))) as store,
        patch("hitgrid.storage.layout.CHUNK_BYTES", 2048),  # so that a small store has chunks
    ):
        exchanges = _record_world(store, "journal", 1) + _record_world(store, "snapshot", 2)
        exchanges += _record_game(store, "game-journal") + _record_game(store, "game-snapshot")
        exchanges += _record_scan(store, "scan-journal") + _record_scan(store, "scan-snapshot")
        exchanges += _record_lists(store, "lists-journal") + _record_lists(store, "lists-snapshot")
        back_up(Path(scratch), folder)
    (folder / "answers.jsonl").write_text("".join(json.dumps(line) + "\n" for line in exchanges))


if __name__ == "__main__":
    _add_fixture(FIXTURES / sys.argv[1])
