"""Worlds that live in this process."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from hitgrid.errors import NotFoundError
from hitgrid.hosting.capacity import Capacity
from hitgrid.hosting.host import HostStats
from hitgrid.limits import Limits
from hitgrid.schema.operations import INFO, OPERATIONS, PICK, Effect, Operation
from hitgrid.schema.replies import WorldList
from hitgrid.schema.requests import Nothing, Pick
from hitgrid.schema.wire import Format, Payload, encode, read_request
from hitgrid.world import Engine, warm_up

_WORKERS = 32  # one a busy world, so that a few long ticks do not hold up the rest
_SMALL_BODY = 4096


@dataclass(slots=True)
class _Slot:
    """A name's world, and the calls that wait for it. It lasts while it has either."""

    world: Engine | None = None
    callers: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class LocalHost:
    """A `Host` that works on threads. Its own state belongs to the event loop."""

    def __init__(self, limits: Limits, capacity: Capacity) -> None:
        self._limits, self._capacity = limits, capacity
        self._slots: dict[str, _Slot] = {}
        self._workers = ThreadPoolExecutor(_WORKERS, "hitgrid-worker")
        self._ready = asyncio.Event()

    async def start(self) -> None:
        """Load or compile the kernels, then let calls through."""
        await _in_background(warm_up)
        self._ready.set()

    @property
    def is_ready(self) -> bool:
        """Whether `start` has finished."""
        return self._ready.is_set()

    async def call(self, world: str, operation: str, payload: Payload) -> bytes:
        """Perform the named operation when the world's turn comes."""
        declared = OPERATIONS[operation]
        if declared is PICK and (reply := self._pick_at_once(world, payload)):
            return reply
        async with self._turn(world) as slot:
            target = slot.world
            if target is None:
                if declared.effect is not Effect.CREATE:
                    raise _unknown(world)
                target = Engine(name=world, limits=self._limits)
            reply = await self._on_worker(_answer, target, declared, payload)
            slot.world = target  # only now, so that a failed call creates nothing
            return reply

    async def list_worlds(self, reply_format: Format) -> bytes:
        """Every world's counters and settings, by name."""
        await self._ready.wait()
        slots = sorted(self._slots.items())
        worlds = [slot.world for _, slot in slots if slot.world is not None]
        return await self._on_worker(_describe, worlds, reply_format)

    async def delete(self, world: str) -> None:
        """Remove a world when its turn comes."""
        async with self._turn(world) as slot:
            if slot.world is None:
                raise _unknown(world)
            slot.world = None

    async def stats(self) -> HostStats:
        """The totals, read without any world's lock."""
        states = [slot.world.state for slot in self._slots.values() if slot.world]
        return HostStats(
            worlds=len(states),
            objects=sum(state.facts.objects for state in states),
            pairs=sum(len(state.facts.pairs) for state in states),
            bytes_held=sum(state.nbytes for state in states),
            queued_calls=sum(slot.callers for slot in self._slots.values()),
        )

    async def close(self) -> None:
        """Wait for the workers."""
        await asyncio.to_thread(self._workers.shutdown)

    def _pick_at_once(self, name: str, payload: Payload) -> bytes | None:
        """Answer a pick that costs less than handing it to a thread would."""
        slot = self._slots.get(name)
        if slot is None or slot.callers or len(payload.body) > _SMALL_BODY:
            return None
        if slot.world is None or not slot.world.is_settled:
            return None
        pick = read_request(PICK, payload)
        if not isinstance(pick, Pick) or pick.radius or pick.max_hits > 1:
            return None
        if pick.at_tick is not None:
            return None
        return encode(slot.world.perform(PICK, pick), payload.reply_format)

    @asynccontextmanager
    async def _turn(self, name: str) -> AsyncIterator[_Slot]:
        slot = self._slots.get(name) or self._slots.setdefault(name, _Slot())
        slot.callers += 1
        try:
            async with slot.turn:  # first come, first served
                await self._ready.wait()
                yield slot
        finally:
            slot.callers -= 1
            if slot.world is None and not slot.callers:
                del self._slots[name]

    async def _on_worker(self, work: Callable[..., bytes], *arguments: Any) -> bytes:
        return await asyncio.get_running_loop().run_in_executor(self._workers, work, *arguments)


def _answer(world: Engine, operation: Operation[Any], payload: Payload) -> bytes:
    return encode(world.perform(operation, read_request(operation, payload)), payload.reply_format)


def _describe(worlds: list[Engine], reply_format: Format) -> bytes:
    return encode(WorldList([world.perform(INFO, Nothing()) for world in worlds]), reply_format)


def _unknown(name: str) -> NotFoundError:
    return NotFoundError(f"there is no world named {name!r}; an update or a PUT creates one")


async def _in_background(work: Callable[[], object]) -> None:
    """Run on a daemon thread: a pool's thread would make Ctrl+C wait for the compiler."""
    done: Future[object] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again by the await below
            done.set_exception(error)

    threading.Thread(target=run, name="hitgrid-start", daemon=True).start()
    await asyncio.wrap_future(done)
