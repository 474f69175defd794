"""A batch is its calls made one by one, in the library and in both clients."""

import threading

import numpy as np
import pytest

import hitgrid
from hitgrid.schema.operations import QUERIES

from .samples import BALL, CLICK, balls, spelt

RAY = {"origins": [[0, 0, 0]], "directions": [[0, 0, 1]]}


@pytest.fixture(params=["World", "Client", "AsyncClient"])
def world(request, open_client, server, name):
    if request.param == "World":
        world = hitgrid.World(name)
    else:
        world = open_client(request.param, server.url).world(name)
    world.configure(persist=False, history=4)
    return world


def alone(world, call):
    [(method, fields)] = call.items()
    try:
        return spelt(getattr(world, method)(**fields))
    except hitgrid.HitgridError as error:
        return described(error)


def described(result):
    if isinstance(result, hitgrid.HitgridError):
        return type(result), str(result), result.errors
    return spelt(result)


@pytest.mark.parametrize("last_id", [29, "z"])
def test_a_batch_equals_its_single_calls(world, last_id):
    rng, twin, ids = np.random.default_rng(0), hitgrid.World(), [*range(29), last_id]
    twin.configure(history=4)
    queries = [{name: query.example} for name, query in QUERIES.items()]
    queries += [
        {"collisions": {"contacts": True, "id": ids[-9:], "between": (1, 1)}},
        {"raycast": RAY | {"at_tick": 2}},  # too early at first, and too late in the end
        {"overlap": {"shape": hitgrid.Mesh(mesh="none")}},
        {"pick": CLICK | {"max_hits": 4}},
    ]
    writes = [{"update": {"spawn": [{"shape": BALL, "ids": ids}]}}]
    frames = rng.normal((0, 0, 10), 2, (8, len(ids), 3))
    writes += [{"tick": {"update": {"move": {"ids": ids, "positions": at}}}} for at in frames]
    for write in writes:
        asked = [queries[at] for at in rng.permutation(len(queries))]
        for calls in ([write, *asked], asked, []):
            results = world.batch(calls).results
            assert list(map(described, results)) == [alone(twin, call) for call in calls]


@pytest.mark.parametrize(
    ("calls", "field"),
    [
        ([{"tick": {}}, {"raycast": RAY | {"origins": [[0]]}}], "calls[1].raycast.origins"),
        ([{"tick": {}}, {"pick": CLICK | {"notify": True}}], "calls[1].pick.notify"),
        ([{"tick": {}}, {"update": {}}], "calls[1].update"),
        ([{"raycast": RAY}, {"tick": {}}], "calls[1].tick"),
        ([{"tick": {}}, {"objects": {}}], "calls[1]"),
        ([{"tick": {}}, {"batch": {"calls": []}}], "calls[1]"),
        ([{"configure": {}}], "calls[0]"),
        ([{"tick": {}, "raycast": RAY}], "calls[0]"),
        ([{"tick": {}}, *[{"collisions": {}}] * 1024], "calls"),
        ([{"update": {"remove": [1], "move": {"ids": [7]}}}], "calls[0].update.move.ids[0]"),
    ],
)
def test_a_refusal_names_the_call_and_changes_nothing(world, calls, field):
    world.update(upsert=balls(1))
    before = world.info()
    with pytest.raises(hitgrid.InvalidInputError) as caught:
        world.batch(calls)
    assert [fault.field for fault in caught.value.errors] == [field]
    assert str(caught.value).startswith(f"{field}: ")
    assert world.info() == before


def test_a_conflict_fails_the_whole(world):
    with pytest.raises(hitgrid.ConflictError, match=r"^calls\[0\]\.tick: if_version is 9"):
        world.batch([{"tick": {"if_version": 9}}, {"raycast": RAY}])


def test_a_batch_may_have_1024_calls(world):
    assert len(world.batch([{"tick": {}}, *[{"collisions": {}}] * 1023]).results) == 1024


def test_a_repeat_gets_the_first_reply_and_asks_the_present_world(world):
    calls = [{"update": {"upsert": balls(1), "request_id": "once"}}, {"pick": CLICK}]
    first, hit = world.batch(calls).results
    world.update(remove=[1])
    again, miss = world.batch(calls).results
    assert again == first == world.update(request_id="once")
    assert (hit.id, miss.id, miss.version) == (1, None, first.version + 1)


def test_rays_and_rows_share_one_limit():
    world, rows = hitgrid.World(limits=hitgrid.Limits(max_rays=10)), np.ones((5, 3))
    calls = [{"tick": {}}, {"raycast": RAY | {"directions": rows}}]
    calls.append({"overlap_many": {"shape": BALL, "positions": rows}})
    assert len(world.batch(calls).results) == 3
    with pytest.raises(hitgrid.LimitError, match=r"^calls\[3\]\.nearest_many: .* 11 .*max_rays"):
        world.batch([*calls, {"nearest_many": {"points": rows[:1]}}])
    with pytest.raises(hitgrid.LimitError, match=r"^calls\[3\]\.check: .* 12 .*max_rays"):
        world.batch([*calls, {"check": {"ids": [1, 2], "positions": rows[:4]}}])
    assert world.info().tick == 1


def test_a_callback_that_writes_comes_after_the_queries():
    world = hitgrid.World()
    world.on_tick(lambda _: world.update(remove=[1]))
    _, picked = world.batch([{"tick": {"update": {"upsert": balls(1)}}}, {"pick": CLICK}]).results
    assert (picked.id, world.info().objects) == (1, 0)


def test_no_other_write_comes_between_the_calls(world, server, name):
    is_local, done = isinstance(world, hitgrid.World), threading.Event()
    other = world if is_local else hitgrid.Client(server.url).world(name)

    def write():
        while not done.wait(0.0002):
            other.update()

    (writer := threading.Thread(target=write)).start()
    try:
        versions = [
            {result.version for result in world.batch([*first, *[{"pick": CLICK}] * 100]).results}
            for first in ([], [{"tick": {}}]) * 4
        ]
    finally:
        done.set()
        writer.join()
        if not is_local:
            other._client.close()
    assert [len(each) for each in versions] == [1] * 8
