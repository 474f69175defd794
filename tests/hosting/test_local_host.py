"""A host's limits, queues and end, with a store that can be held up in the middle of a write."""

import asyncio
import json
from contextlib import closing

import msgspec
import numpy as np
import pytest

from hitgrid.errors import InvalidInputError, LimitError, NotFoundError, UnavailableError
from hitgrid.hosting import quick
from hitgrid.hosting.codec import LARGE_BODY_BYTES, LARGE_REPLY_ELEMENTS
from hitgrid.schema.operations import PICK
from hitgrid.schema.wire import Format, Payload
from hitgrid.storage.sqlite import SqliteStore

from .rig import BALL, Rig


def test_a_busy_world_holds_up_nothing_else_and_shows_no_half_write(hosted):
    @hosted()
    async def _(rig):
        rig.store.gate.set()
        await rig.spawn("slow", 5)
        write = await rig.held_write()
        read = asyncio.create_task(rig.call("slow", "info"))
        await rig.spawn("other", 1, 2)
        await rig.call("other", "tick")
        assert (await rig.call("other", "pick", **PICK.example))["version"] == 2
        assert await rig.versions() == {"other": 2, "slow": 1}
        stats = await rig.host.stats()
        assert (stats.worlds, stats.objects, stats.pairs, stats.queued_calls >= 2) == (
            2,
            3,
            1,
            True,
        )
        assert not read.done()
        rig.store.gate.set()
        assert (await write)["version"] == (await read)["version"] == 2


@pytest.mark.parametrize(
    ("limit", "value"), [("max_queued_per_world", 2), ("max_queued", 2), ("max_queued_bytes", 150)]
)
def test_a_full_queue_refuses_at_once(hosted, limit, value):
    @hosted(**{limit: value})
    async def _(rig):
        accepted = [await rig.held_write(), rig.spawn("slow", 1)]
        with pytest.raises(UnavailableError, match=rf"HITGRID_{limit.upper()}\)"):
            await rig.spawn("slow" if limit == "max_queued_per_world" else "other", 2)
        rig.store.gate.set()
        await asyncio.gather(*accepted)
        assert (await rig.spawn("slow", 2))["version"] == 3


def test_a_caller_that_leaves_has_its_write_made_whole_or_not_at_all(hosted):
    @hosted()
    async def _(rig):
        begun, waiting, last = await rig.held_write(), rig.spawn("slow", 1), rig.spawn("slow", 2)
        for _ in range(3):
            await asyncio.sleep(0.01)
            begun.cancel()
            waiting.cancel()
        rig.store.gate.set()
        assert await last == {"version": 2, "objects": 2}
        assert (await rig.versions(), rig.store.names()) == ({"slow": 2}, ["slow"])


def test_closing_finishes_what_was_accepted(hosted, tmp_path):
    @hosted()
    async def _(rig):
        accepted = [await rig.held_write(), rig.spawn("slow", 1)]
        closing_host = asyncio.create_task(rig.host.close())
        with pytest.raises(UnavailableError, match="stopping"):
            await rig.spawn("slow", 2)
        rig.store.gate.set()
        await asyncio.gather(closing_host, *accepted)

    with closing(SqliteStore(tmp_path)) as store:
        assert store.claim("slow")[1] == 2


def test_worlds_are_counted_as_they_come_and_go(hosted):
    @hosted(max_worlds=2)
    async def _(rig):
        with pytest.raises(InvalidInputError):
            await rig.spawn("failed", 1, 1)
        replies = await asyncio.gather(*(rig.spawn(n, 1) for n in "abcde"), return_exceptions=True)
        assert sum("HITGRID_MAX_WORLDS" in str(reply) for reply in replies) == 3
        first, second = await rig.versions()
        assert rig.store.names() == [first, second]
        await rig.host.delete(first)
        await rig.spawn("z", 1)
        assert rig.store.names() == [second, "z"]


def soup(triangles):
    vertices = np.random.default_rng(0).uniform(0, 9, (3 * triangles, 3))
    faces = np.arange(len(vertices)).reshape(-1, 3)
    return {"vertices": vertices.tolist(), "triangles": faces.tolist()}


def test_the_total_is_bounded_and_shrinking_always_passes(hosted):
    @hosted(max_total_bytes=1_000_000)
    async def _(rig):
        await rig.spawn("a", *range(500))
        await rig.call("b", "put_mesh", name="m", **soup(500))
        before = await rig.host.stats()
        with pytest.raises(LimitError, match="HITGRID_MAX_TOTAL_BYTES"):
            await rig.spawn("b", *range(2500))
        with pytest.raises(LimitError, match="HITGRID_MAX_TOTAL_BYTES"):
            await rig.call("b", "put_mesh", name="n", **soup(7000))
        assert (await rig.host.stats())[:4] == before[:4]

    @hosted(max_total_bytes=1, max_worlds=1)
    async def _(rig):
        assert await rig.versions() == {"a": 1, "b": 1}
        await rig.call("a", "update", remove=[1])
        await rig.call("b", "put_mesh", name="m", **soup(300))
        await rig.call("b", "delete_mesh", name="m")
        with pytest.raises(LimitError):
            await rig.spawn("a", 1)


def test_a_mesh_that_many_worlds_have_is_held_and_counted_once(hosted):
    mesh, sizes = soup(5000), []

    @hosted(max_total_bytes=1_500_000)
    async def _(rig):
        for world, name in ("aa", "ab", "ba", "ca"):
            await rig.call(world, "put_mesh", name=name, **mesh)
            sizes.append((await rig.host.stats()).bytes_held)
        assert sizes[0] > 750_000
        assert sizes[-1] - sizes[0] < 100_000
        with pytest.raises(LimitError, match="HITGRID_MAX_TOTAL_BYTES"):
            await rig.call("c", "put_mesh", name="welded", weld=True, **mesh)

    @hosted()
    async def _(rig):
        assert (await rig.host.stats()).bytes_held == pytest.approx(sizes[-1], abs=20_000)
        await rig.host.delete("a")
        await rig.call("b", "put_mesh", name="a", **soup(1))
        assert (await rig.host.stats()).bytes_held > 750_000
        assert await rig.call("c", "get_mesh", name="a") == mesh
        await rig.call("c", "delete_mesh", name="a")
        assert (await rig.host.stats()).bytes_held < 100_000


def test_a_world_moves_between_hosts_that_share_a_store(hosted):
    @hosted()
    async def _(rig):
        other = Rig(rig.store)
        await rig.spawn("w", 1)
        await other.host.start(preload=False)
        assert await other.spawn("w", 2) == {"version": 2, "objects": 2}
        with pytest.raises(UnavailableError, match="changed hands"):
            await rig.spawn("w", 3)
        assert await rig.spawn("w", 3) == {"version": 3, "objects": 3}
        await rig.host.delete("w")
        with pytest.raises(NotFoundError):
            await rig.call("w", "info")


def test_large_bodies_and_replies_mean_what_small_ones_do(hosted):
    mesh, padding = soup(LARGE_REPLY_ELEMENTS // 12 + 1), b"\n" * LARGE_BODY_BYTES
    rows = [{"id": at, "shape": BALL, "data": "x" * 4000} for at in range(300)]

    @hosted()
    async def _(rig):
        await rig.call("w", "put_mesh", name="m", **mesh)
        assert await rig.call("w", "get_mesh", name="m") == mesh
        packed = Payload(msgspec.msgpack.encode({"upsert": rows}), body_format=Format.MSGPACK)
        assert json.loads(await rig.host.call("w", "update", packed))["objects"] == len(rows)
        file = Payload(b"o sail\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3" + padding)
        assert json.loads(await rig.host.call("w", "import_file", file))["ids"] == ["sail"]
        with pytest.raises(InvalidInputError) as refusal:
            await rig.call("w", "update", upsert=[*rows, {"id": "shapeless"}])
        assert refusal.value.errors[0].field == "upsert[300].shape"

    @hosted()
    async def _(rig):
        assert (await rig.call("w", "info"))["objects"] == len(rows) + 1
        assert await rig.call("w", "get_mesh", name="m") == mesh


@pytest.mark.parametrize(
    ("persist", "count", "shape", "change", "is_at_once"),
    [
        (False, 200, BALL, {}, True),
        (True, 200, BALL, {}, False),
        (False, 2000, BALL, {}, False),
        (False, 200, {"type": "hull", "points": [*np.eye(3).tolist(), [-1, -1, -1]]}, {}, True),
        (False, 200, BALL, {"spawn": [{"shape": BALL, "ids": [999]}]}, False),
    ],
)
def test_only_a_small_unstored_tick_takes_no_turn(
    hosted, monkeypatch, persist, count, shape, change, is_at_once
):
    monkeypatch.setattr(quick, "_QUICK_SECONDS", 60)

    @hosted()
    async def _(rig):
        places = [[10 + 5 * row, 0, 0] for row in range(count)]
        await rig.call("room", "configure", persist=persist)
        spawn = {"shape": shape, "ids": list(range(count)), "positions": places}
        await rig.call("room", "tick", update={"spawn": [spawn]})
        update = change | {"move": {"ids": [0], "positions": [places[1]]}}
        tick = asyncio.create_task(rig.call("room", "tick", update=update))
        await asyncio.sleep(0)
        assert tick.done() == is_at_once
        assert (await tick)["began"] == [[0, 1]]
        assert await rig.versions() == {"room": 3}
