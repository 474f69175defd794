"""The events iterator gives what the library's callbacks get, across broken connections."""

import asyncio
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

import hitgrid

from .samples import CLICK, balls, spelt


@pytest.mark.parametrize("ids", [(1, 2, 3), (1, "line\u2028\x85\r\n\nid: 0", "3")])
def test_events_equal_the_librarys(connect, server, direct, name, ids):
    local, heard = hitgrid.World(), []
    local.configure()
    local.on_tick(heard.append)
    local.on_pick(heard.append)
    stream = connect(server.url).world(name).events(["tick", "pick"])
    for world in (local, direct):
        world.update(upsert=balls(*ids))
        world.tick(update={"move": {"ids": ids[2:], "positions": [[9, 9, 9]]}})
        world.pick(**CLICK, notify=True, max_hits=2, tag={"who": ids[1]})
        world.tick(update={"move": {"ids": ids[1:2], "positions": [[9, 9, 9]]}})
    first, *rest = (next(stream) for _ in range(3))
    assert (first.began.tolist(), first.ended.shape) == (heard[0].began.tolist(), (0, 2))
    assert spelt(rest) == spelt(heard[1:])
    stream.close()
    assert next(stream, "ended") == "ended"


def test_no_event_is_lost_or_repeated_wherever_the_stream_breaks(connect, proxy, direct, name):
    proxy.faults += [0, "lose", 30, 57, 58, 100, "bad gateway", 200]
    stream = connect(proxy.url).world(name).events()
    versions = [direct.update().version for _ in range(12)]
    assert [next(stream) for _ in versions] == list(map(hitgrid.UpdateEvent, versions))
    assert len(proxy.seen) == 9


def test_iterating_again_after_an_error_resumes(connect, proxy, direct, name):
    proxy.faults += [0, "lose"]
    stream = connect(proxy.url, retries=0).world(name).events("tick")
    direct.tick()
    with pytest.raises(hitgrid.NoReplyError):
        next(stream)
    assert next(stream).tick == 1


def test_a_deleted_world_is_an_error_and_a_new_one_a_gap(connect, server, direct, name):
    client = connect(server.url)
    stream = client.world(name).events(["pick"])
    client.delete_world(name)
    with pytest.raises(hitgrid.NotFoundError):
        next(stream)
    direct.configure(persist=False)
    assert next(stream) == hitgrid.GapEvent()


@pytest.mark.usefixtures("direct")
def test_a_wrong_request_fails_at_once(connect, proxy, name):
    world = connect(proxy.url).world(name)
    with pytest.raises(hitgrid.InvalidInputError, match="the types are"):
        world.events(["tock"])
    proxy.faults.append((200, {"Content-Type": "text/html"}, b"<html>"))
    with pytest.raises(hitgrid.HitgridError, match="no event stream"):
        world.events()


def test_another_thread_can_end_the_wait(direct):
    with ThreadPoolExecutor() as pool, direct.events() as stream:
        reading = pool.submit(list, stream)
        assert wait([reading], 0.1).not_done
        stream.close()
        assert reading.result(10) == []  # sooner than the server's next sign of life


def test_a_cancelled_wait_loses_nothing_and_another_task_can_end_one(server, direct, name):
    async def follow():
        async with hitgrid.AsyncClient(server.url) as client, client.world(name).events() as stream:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(stream), 0.05)
            direct.tick()
            assert (await anext(stream)).tick == 1
            waiting = asyncio.ensure_future(anext(stream, "ended"))
            await asyncio.sleep(0.05)
            await stream.aclose()
            assert await asyncio.wait_for(waiting, 10) == "ended"

    asyncio.run(follow())
