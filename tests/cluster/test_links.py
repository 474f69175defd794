"""Both ends of a link in one process, on loopback."""

import asyncio
from contextlib import asynccontextmanager, closing

import numpy as np
import pytest

from hitgrid.cluster.answering import Answerer
from hitgrid.cluster.calling import Caller, LinkLostError
from hitgrid.cluster.links import PIECE_BYTES
from hitgrid.errors import FieldError, LimitError, StorageError

LARGE = np.random.default_rng(0).bytes(40 * PIECE_BYTES)


class Echo:
    """Reverses bodies. A head may ask it to wait, or to fail."""

    def __init__(self):
        self.begun, self.stopped, self.finished = [], [], []
        self.go_on = asyncio.Event()

    async def __call__(self, head, body):
        self.begun.append(head)
        try:
            if str(head).startswith("wait"):
                await self.go_on.wait()
        except asyncio.CancelledError:
            self.stopped.append(head)
            raise
        errors = {
            "limit": LimitError("too many", [FieldError("ids", "too many")]),
            "memory": MemoryError(),
            "fault": KeyError("a clue"),
        }
        if head in errors:
            raise errors[head]
        self.finished.append(head)
        return body[::-1]


@asynccontextmanager
async def linked():
    answerer = Answerer(echo := Echo())
    invitation = await answerer.listen("127.0.0.1")
    caller = await Caller.connect(invitation)
    with closing(answerer.server), closing(caller.link):
        async with asyncio.timeout(60):
            yield echo, caller
    await asyncio.sleep(0.01)  # for the host's end to hear of it


def start(caller, head, body=b"", *, is_stoppable=True):
    return asyncio.create_task(caller.call(head, body, is_stoppable=is_stoppable))


def test_bodies_of_any_size_come_back_and_small_ones_keep_their_order():
    async def scenario():
        sizes = [len(LARGE), 0, 1, PIECE_BYTES + 1, PIECE_BYTES, 3 * PIECE_BYTES, 7]
        async with linked() as (echo, caller):
            replies = await asyncio.gather(*(start(caller, n, LARGE[:n]) for n in sizes))
        assert replies == [LARGE[:size][::-1] for size in sizes]
        assert [size for size in echo.begun if size <= PIECE_BYTES] == [0, 1, PIECE_BYTES, 7]
        assert echo.begun[-1] == len(LARGE)

    asyncio.run(scenario())


def test_errors_come_back_as_they_were_raised():
    async def scenario():
        async with linked() as (_, caller):
            with pytest.raises(LimitError) as refusal:
                await start(caller, "limit")
            assert refusal.value.errors == [("ids", "too many")]
            with pytest.raises(StorageError, match="not enough memory"):
                await start(caller, "memory")
            with pytest.raises(RuntimeError, match=r"(?s)Traceback.*a clue"):
                await start(caller, "fault")

    asyncio.run(scenario())


def test_cancelling_stops_a_query_and_a_half_sent_write_but_no_other():
    async def scenario():
        async with linked() as (echo, caller):
            calls = [start(caller, "wait query"), start(caller, "wait write", is_stoppable=False)]
            await start(caller, "first")
            calls.append(start(caller, "half", LARGE, is_stoppable=False))
            await asyncio.sleep(0)
            for call in calls:
                call.cancel()
            await start(caller, "second")
            echo.go_on.set()
            assert await start(caller, "third", b"ab") == b"ba"
        assert echo.stopped == ["wait query"]
        assert echo.finished == ["first", "second", "wait write", "third"]

    asyncio.run(scenario())


def test_a_lost_link_fails_its_calls_and_the_host_finishes_them():
    async def scenario():
        async with linked() as (echo, caller):
            waiting = start(caller, "wait", is_stoppable=False)
            await start(caller, "first")
            half = start(caller, "half", LARGE)
            await asyncio.sleep(0)
            caller.link.close()
            for call in (waiting, half, start(caller, "late")):
                with pytest.raises(LinkLostError):
                    await call
            echo.go_on.set()
        assert echo.finished == ["first", "wait"]

    asyncio.run(scenario())


@pytest.mark.parametrize("key", ["gateway_key", "host_key"])
def test_each_end_must_show_its_key(key):
    async def scenario():
        async with linked() as (_, caller):
            with pytest.raises(ConnectionError):
                await Caller.connect(caller.invitation._replace(**{key: bytes(32)}))
            assert await start(caller, "still", b"ab") == b"ba"

    asyncio.run(scenario())
