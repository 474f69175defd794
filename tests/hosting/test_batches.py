"""A batch's turn, its try on the event loop, and what fails after its write."""

import asyncio
from time import sleep

import pytest

from hitgrid.errors import LimitError, UnavailableError
from hitgrid.hosting import batches, quick
from hitgrid.hosting.guests import Guest
from hitgrid.hosting.workers import Workers
from hitgrid.jit import refuse_if_brief
from hitgrid.schema.operations import PICK
from hitgrid.world import engine

from .test_sharing import DOLPHIN, MARK, ids, is_at_once, slow  # noqa: F401 - a fixture

SLOW = {"nearest": {"point": [0, 0, 0], "k": MARK}}
HULL = {"type": "hull", "points": [[5, 0, 0], [6, 0, 0], [5, 1, 0], [5, 0, 1]]}
FRAME = [{"tick": {"update": {"move": {"ids": ["dolphin"]}}}}, {"pick": PICK.example}]


async def small_world(rig):
    await rig.call("w", "configure", persist=False)
    await rig.call("w", "update", upsert=[DOLPHIN, {"id": 0, "shape": HULL}])


def before_picks(monkeypatch, step):
    answer = engine._HANDLERS[PICK]
    monkeypatch.setitem(engine._HANDLERS, PICK, lambda *to: step() or answer(*to))


def test_batches_of_queries_share_a_world_and_one_with_a_write_does_not(hosted, slow):  # noqa: F811
    @hosted()
    async def _(rig):
        await rig.spawn("w", 1)
        asking = [asyncio.create_task(rig.call("w", "batch", calls=[SLOW] * 2)) for _ in range(3)]
        await slow.until_started(3)
        writing = asyncio.create_task(rig.call("w", "batch", calls=[{"update": {"remove": [1]}}]))
        await rig.spawn("other", 1)
        assert not writing.done()
        slow.gate.set()
        assert [list(map(ids, (await each)["results"])) for each in asking] == [[[1], [1]]] * 3
        assert await writing == {"results": [{"version": 2, "objects": 0}]}


def test_the_calls_share_one_budget(hosted, monkeypatch):
    @hosted()
    async def _(rig):
        await small_world(rig)
        before_picks(monkeypatch, lambda: sleep(0.01))
        with pytest.raises(LimitError, match=r"0\.1 s \(max_token_seconds"):
            await rig.call("w", "batch", Guest("max_token_seconds", 0.1), calls=FRAME[1:] * 20)


def test_a_reply_stops_growing_at_its_limit(hosted, monkeypatch):
    monkeypatch.setattr(batches, "MAX_REPLY_BYTES", 100)

    @hosted()
    async def _(rig):
        await small_world(rig)
        _, picked, refused = (await rig.call("w", "batch", calls=[*FRAME, FRAME[1]]))["results"]
        assert (picked["id"], refused["error"]["type"]) == ("dolphin", "/problems/limit")


def test_a_try_that_stops_after_its_write_goes_on_and_lets_no_write_in(hosted, monkeypatch):
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)

    @hosted()
    async def _(rig):
        await small_world(rig)
        at_once, reply = await is_at_once(rig.call("w", "batch", calls=FRAME))
        assert (at_once, [each["version"] for each in reply["results"]]) == (True, [3, 3])
        before_picks(monkeypatch, refuse_if_brief)
        frame = asyncio.create_task(rig.call("w", "batch", calls=FRAME))
        tick = asyncio.create_task(rig.call("w", "tick"))
        await asyncio.sleep(0)
        assert (frame.done(), rig.host.infos()[0].version) == (False, 4)
        assert [each["version"] for each in (await frame)["results"]] == [4, 4]
        assert (await tick)["version"] == 5


def test_a_tick_that_fits_a_volume_to_a_model_is_left_to_a_thread(hosted, monkeypatch):
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)
    turn = [{"tick": {"update": {"move": {"ids": [0], "rotations": [[0, 1, 0, 1]]}}}}]

    @hosted()
    async def _(rig):
        await small_world(rig)
        for tick, volume in enumerate(("exact", "aabb"), 1):
            await rig.call("w", "update", patch=[{"id": 0, "volume": volume}])
            at_once, reply = await is_at_once(rig.call("w", "batch", calls=turn))
            assert (at_once, reply["results"][0]["tick"]) == (volume == "exact", tick)


@pytest.mark.parametrize(("fault", "status"), [(MemoryError, 507), (KeyError, 500), (None, 503)])
def test_whatever_fails_after_the_write_is_reported_in_its_place(
    hosted, monkeypatch, fault, status
):
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)

    def fail(*_):
        refuse_if_brief()
        raise fault or UnavailableError("no thread")

    @hosted()
    async def _(rig):
        await small_world(rig)
        before_picks(monkeypatch, fail)
        if fault is None:
            monkeypatch.setattr(Workers, "_start", fail)
        ticked, failed = (await rig.call("w", "batch", calls=FRAME))["results"]
        assert (ticked["tick"], failed["error"]["status"]) == (1, status)


def test_the_write_and_its_request_id_are_stored(hosted):
    calls, replies = [{"update": {"upsert": [DOLPHIN], "request_id": "once"}}, FRAME[1]], []
    for stored in ({}, {"w": 1}):

        @hosted()
        async def _(rig, stored=stored):
            assert await rig.versions() == stored
            replies.append(await rig.call("w", "batch", calls=calls))
            assert await rig.versions() == {"w": 1}

    assert replies[0] == replies[1]
