"""A write that fails at any step leaves the world as a twin that never saw it, or saw all of it.

The kinds of failure take turns, and a step that several kinds of write share fails in the first.
`--all-faults` tries each failure at every step of every write, and at later passes of a loop too.
"""

import json
import logging
from collections import defaultdict
from functools import lru_cache
from itertools import count

import numpy as np
import pytest

from hitgrid.errors import HitgridError, NotFoundError
from hitgrid.hosting.capacity import Capacity
from hitgrid.hosting.local import LocalHost
from hitgrid.limits import Limits
from hitgrid.schema.operations import OPERATIONS
from hitgrid.schema.wire import Format, write_request
from hitgrid.storage.loading import load
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.world import Engine, warm_up

from .faults import Saboteur
from .histories import CORNERS, FACES, answer
from .stored import BALL

# The last is a lack of memory that also cuts the recovery short.
FAULTS = [(MemoryError, False), (KeyboardInterrupt, False), (KeyError, False), (MemoryError, True)]
TRIED = defaultdict(set)
ROCK = {"type": "mesh", "mesh": "rock"}
HULL = {"type": "hull", "points": (CORNERS * 2).tolist()}
BOAT = b"o sail\nv 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\no mast\nv 0 0 2\nf 1 2 4\n"


def mesh(name, size):
    return "put_mesh", {"name": name, "vertices": (CORNERS * size).tolist(), "triangles": FACES}


def row_of(ids, **traits):
    places = [[1.5 * at, 0, 0] for at in range(len(ids))]
    return {"shape": BALL, "ids": list(ids), "positions": places} | traits


IGNORING = [{"id": 2, "ignore": [1, "z", 11]}, {"id": "x", "ignore": [3]}]
PRELUDE = [
    ("configure", {"history": 2}),
    mesh("rock", 1),
    mesh("spare", 1),
    ("import_file", {"file": BOAT, "prefix": "boat/"}),
    (
        "update",
        {"upsert": [{"id": "rock", "shape": ROCK}], "spawn": [row_of([1, 2, 3, "x"], data=1)]},
    ),
    ("tick", {"update": {"patch": IGNORING}, "request_id": "first"}),
    ("tick", {"update": {"remove": [3]}}),
]
EVERY_PART = {
    "remove": [1, "x"],
    "upsert": [{"id": 3, "shape": HULL, "data": "new"}, {"id": "y", "shape": BALL, "group": 1}],
    # The table grows.
    "spawn": [row_of(range(10, 22), velocity=[0, 1, 0], fast=True, ignore=["rock", 12])],
    "patch": [{"id": 2, "scale": [2, 1, 1], "teleport": True, "ignore": ["y"]}],
    "move": {"ids": ["rock"], "positions": [[3, 0, 0]]},
}
SWARM = row_of(range(100, 4400), static=True, layer=0, ignore=[1])
UNSTORED = [("configure", {"persist": False}), ("update", {"spawn": [row_of([1, 2])]})]
WRITES = {
    "tick": (PRELUDE, ("tick", {"update": EVERY_PART, "dt": 0.5, "request_id": "r"})),
    "first": ([], ("update", {"spawn": [row_of([1, "two"])]})),
    "update": (PRELUDE, ("update", EVERY_PART | {"request_id": "r"})),
    "move": (PRELUDE, ("tick", {"update": {"move": EVERY_PART["move"]}, "contacts": True})),
    "configure": (PRELUDE, ("configure", {"margin": 0.5, "history": 0})),
    "put_mesh": (PRELUDE, mesh("rock", 3)),
    "delete_mesh": (PRELUDE, ("delete_mesh", {"name": "spare"})),
    "import_file": (PRELUDE, ("import_file", {"file": BOAT[:-16], "prefix": "boat/"})),
    "emptying": ([("update", {"spawn": [SWARM]})], ("update", {"remove": SWARM["ids"][3:]})),
    "persist off": (UNSTORED[1:], UNSTORED[0]),
    "persist on": (UNSTORED, ("configure", {"persist": True})),
    "delete": (UNSTORED[1:], None),
}
RAYS = {"origins": np.linspace((-1, 0.2, -9), (6, 0.2, -9), 9), "directions": [[0, 0, 1]] * 9}
STORED_QUESTIONS = [
    ("info", {}),
    ("objects", {"limit": 30}),
    ("meshes", {}),
    ("collisions", {}),
    ("raycast", RAYS),
]
QUESTIONS = [*STORED_QUESTIONS, ("raycast", RAYS | {"at_tick": 1})]
NEXT_WRITES = [("update", {"request_id": "r", "spawn": [row_of([1, "z"])]}), ("tick", {"dt": 1})]


def answers(world, questions):
    return world and [answer(world, *question) for question in questions]


class Twin:
    """What a world that never failed says after these writes. None stands for its deletion."""

    def __init__(self, writes):
        engine = Engine("w", Limits()) if writes and writes[-1] else None
        self.reply = engine and answers(engine, writes)[-1]
        self.now, self.next = answers(engine, QUESTIONS), answers(engine, NEXT_WRITES)
        is_stored = engine and self.now[0]["persist"]
        self.stored = self.now[: len(STORED_QUESTIONS)] + self.next if is_stored else None


class Hosted:
    """A host's work, done on this thread."""

    def __init__(self, store):
        self.store, self.host = store, LocalHost(Limits(), Capacity(), store)

    def prepare(self, write):
        host = self.host
        if write is None:
            return lambda: host._turn(host._worlds.delete, "w")
        operation = OPERATIONS[write[0]]
        payload = write_request(operation, operation.request.parse(write[1]))
        payload = payload._replace(reply_format=Format.JSON)
        return lambda: json.loads(host._turn(host._answer, "w", operation, payload))

    def start_over(self, prelude):
        try:
            self.prepare(None)()
        except NotFoundError:
            assert self.store.names() == []
        for write in prelude:
            self.prepare(write)()

    @property
    def world(self):
        return self.host._worlds.find("w")

    def reloaded_answers(self):
        return _answers_of(tuple(self.store.find("w").checked()))


@lru_cache(4)
def _answers_of(records):
    return (
        answers(load("w", records, Limits()), STORED_QUESTIONS + NEXT_WRITES) if records else None
    )


@pytest.mark.parametrize("kind", WRITES)
def test_a_write_stands_or_leaves_no_trace(open_store, kind, pytestconfig, monkeypatch, caplog):
    caplog.set_level(logging.CRITICAL, "hitgrid")
    monkeypatch.setattr("hitgrid.world.state.state.new_epoch", lambda: "epoch")
    warm_up()
    (prelude, write), hosted = WRITES[kind], Hosted(open_store())
    before, after = Twin(prelude), Twin([*prelude, write])
    assert before.now != after.now
    is_thorough = pytestconfig.getoption("all_faults")
    # The other layers are the same whatever the store.
    within = "" if is_thorough or isinstance(hosted.store, SqliteStore) else "storage"
    for first in range(len(FAULTS) if is_thorough else 1):
        saboteur = Saboteur(3 if is_thorough else 1, within)
        if not is_thorough:
            saboteur.tried = TRIED[within]
        attempt, outcomes = hosted.prepare(write), set()
        hosted.start_over(prelude)
        for trial in count(first):
            error, is_repeated = FAULTS[trial % len(FAULTS)]
            outcome = saboteur.run(attempt, error, is_repeated and 1 + trial // 4 % 9)
            where = f"{error.__name__} at {saboteur.step}, trial {trial}: {outcome!r}"
            is_in_doubt = isinstance(outcome, HitgridError) and outcome.status == 504
            assert is_repeated or not is_in_doubt, where
            now = answers(hosted.world, QUESTIONS)
            if is_in_doubt:  # the world was loaded again, as after a restart
                found = answers(hosted.world, STORED_QUESTIONS + NEXT_WRITES)
                assert found in (before.stored, after.stored), where
                hosted.start_over(prelude)
                continue
            twin = before if now == before.now else after
            assert now == twin.now, where
            assert hosted.reloaded_answers() == twin.stored, where
            if not isinstance(outcome, BaseException):
                assert (twin, outcome) == (after, after.reply), where
            else:
                assert isinstance(outcome, error), where
                assert twin is before or error is KeyboardInterrupt or is_repeated, where
            outcomes.add((twin, saboteur.step is None))
            if twin is after or trial % 16 == 0:
                assert answers(hosted.world, NEXT_WRITES) == twin.next, where
                hosted.start_over(prelude)
            if saboteur.step is None:
                break
        assert (after, True) in outcomes
        if is_thorough or len(saboteur.tried) == trial - first:  # it had all steps to itself
            assert outcomes == {(before, False), (after, False), (after, True)}
