"""Worlds that live in this process."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from hitgrid.hosting.background import in_background
from hitgrid.hosting.capacity import Capacity, Ledger
from hitgrid.hosting.codec import Codec
from hitgrid.hosting.host import Events, HostStats, stopping, unknown_world
from hitgrid.hosting.quick import quick_request
from hitgrid.hosting.resident import Resident
from hitgrid.hosting.turns import Turns
from hitgrid.limits import Limits
from hitgrid.schema.operations import OPERATIONS, Effect, Operation
from hitgrid.schema.replies import WorldInfo, WorldList
from hitgrid.schema.wire import Format, Payload, encode
from hitgrid.storage.journal import Journal
from hitgrid.storage.store import FencedError, InDoubtError, Store
from hitgrid.world import Engine, warm_up

Result = TypeVar("Result")

_WORKERS = 32  # one a busy world, so that a few long ticks do not hold up the rest


class LocalHost:
    """A `Host` that works on threads. A world, and its entry here, belong to whose turn it is."""

    def __init__(
        self,
        limits: Limits,
        capacity: Capacity,
        store: Store,
        on_absence: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_absence` ends each turn that leaves no such world here, on that turn's thread."""
        self._limits, self._store, self._on_absence = limits, store, on_absence
        self._worlds: dict[str, Resident] = {}
        self._turns, self._ledger, self._codec = Turns(capacity), Ledger(capacity), Codec(limits)
        self._workers = ThreadPoolExecutor(_WORKERS, "hitgrid-worker")
        self._compactions: dict[str, asyncio.Task[None]] = {}
        self._start_is_over = asyncio.Event()
        self._is_ready = self._is_closing = False

    async def start(self, *, preload: bool = True) -> None:
        """Load or compile the kernels, load the stored worlds, then let calls through.

        Without `preload`, as where hosts share a store, a world is claimed at its first call.
        """

        def prepare() -> None:
            names = self._store.names() if preload else []
            warm_up()
            _favour_latency()
            for name in names:
                self._find(name)

        try:
            await in_background(prepare)
            self._is_ready = True
        finally:
            self._start_is_over.set()  # after a failure, early calls are refused

    @property
    def is_ready(self) -> bool:
        """Whether `start` has finished."""
        return self._is_ready

    async def call(self, world: str, operation: str, payload: Payload) -> bytes:
        """Perform the named operation when the world's turn comes."""
        declared = OPERATIONS[operation]
        waits = self._is_closing or not self._turns.is_free(world)
        if not waits and (reply := self._answer_at_once(world, declared, payload)):
            return reply
        try:
            async with self._holding(world, len(payload.body)):
                # Or else one slow call would send all after it to threads, until the queue empties.
                if waits and (reply := self._answer_at_once(world, declared, payload)):
                    return reply
                return await self._on_worker(self._turn, self._answer, world, declared, payload)
        finally:
            if declared.writes:
                self._compact_if_due(world)

    async def events(
        self, world: str, after: str | None, types: frozenset[str], patience: float
    ) -> Events:
        """Readers take no turn, unless the world has to be loaded."""
        resident = self._worlds.get(world) or await self._in_turn(world, self._find)
        if resident is None:
            raise unknown_world(world)
        return await resident.feed.read(after, types, patience)

    async def list_worlds(self, reply_format: Format) -> bytes:
        """Every world's counters and settings as of its last finished write, by name."""
        await self._until_ready()
        return await asyncio.to_thread(encode, WorldList(self.infos()), reply_format)

    def infos(self) -> list[WorldInfo]:
        """Those of the worlds in memory, by name."""
        return [world.info for _, world in sorted(self._worlds.copy().items())]

    async def delete(self, world: str) -> None:
        """Remove a world when its turn comes."""
        await self._in_turn(world, self._delete)

    async def stats(self) -> HostStats:
        """The totals, as of each world's last finished write."""
        worlds = self._worlds.copy().values()
        return HostStats(
            worlds=len(worlds),
            objects=sum(world.info.objects for world in worlds),
            pairs=sum(world.pairs for world in worlds),
            bytes_held=self._ledger.total,
            queued_calls=self._turns.queued,
        )

    async def close(self) -> None:
        """Refuse new calls, finish the accepted ones, and let go of the store."""
        self._is_closing = True
        self._start_is_over.set()
        await self._turns.drain()
        await asyncio.gather(*self._compactions.values(), return_exceptions=True)
        for close in (self._workers.shutdown, self._codec.close, self._store.close):
            await asyncio.to_thread(close)

    def _answer_at_once(
        self, name: str, operation: Operation[Any], payload: Payload
    ) -> bytes | None:
        world = self._worlds.get(name)
        if world is None or (request := quick_request(world, operation, payload)) is None:
            return None
        return encode(world.perform(operation, request), payload.reply_format)

    async def _until_ready(self) -> None:
        await self._start_is_over.wait()
        if not self._is_ready:
            raise stopping()

    @asynccontextmanager
    async def _holding(self, name: str, nbytes: int = 0) -> AsyncIterator[None]:
        if self._is_closing:
            raise stopping()
        self._turns.check_room(name, nbytes)
        async with self._turns.take(name, nbytes):
            if not self._is_ready:
                await self._until_ready()
            yield

    async def _in_turn(self, name: str, work: Callable[[str], Result]) -> Result:
        async with self._holding(name):
            return await self._on_worker(self._turn, work, name)

    def _turn(self, work: Callable[..., Result], name: str, *arguments: Any) -> Result:
        try:
            return work(name, *arguments)
        except (FencedError, InDoubtError):
            self._forget(name)
            raise
        finally:
            if name not in self._worlds:
                self._on_absence(name)

    async def _on_worker(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """A thread cannot be stopped, so a cancelled caller keeps its turn until the work ends."""
        running = self._workers.submit(work, *arguments)
        try:
            return await asyncio.wrap_future(running)
        except asyncio.CancelledError:
            while not running.done():
                with suppress(asyncio.CancelledError, Exception):
                    await asyncio.wrap_future(running)
            raise

    def _compact_if_due(self, name: str) -> None:
        world = self._worlds.get(name)
        if self._is_closing or name in self._compactions:
            return
        if world and world.journal.wants_snapshot:
            self._compactions[name] = asyncio.create_task(self._compact(name))

    async def _compact(self, name: str) -> None:
        """The world waits while its snapshot is taken, but not while that is stored."""
        try:
            async with self._turns.take(name):
                world = self._worlds.get(name)
                if self._is_closing or not (world and world.journal.wants_snapshot):
                    return
                finish = await self._on_worker(world.journal.start_compaction)
            await self._on_worker(finish)
        finally:
            del self._compactions[name]
        self._compact_if_due(name)

    def _find(self, name: str) -> Resident | None:
        if name not in self._worlds and (journal := Journal.load(self._store, name, self._limits)):
            self._ledger.enter(name, journal.engine.state.nbytes)
            self._worlds[name] = Resident(journal, self._ledger)
        return self._worlds.get(name)

    def _answer(self, name: str, operation: Operation[Any], payload: Payload) -> bytes:
        world = self._find(name)
        if world is None:
            if operation.effect is not Effect.CREATE:
                raise unknown_world(name)
            world = Resident(Journal(self._store, Engine(name, self._limits)), self._ledger)
        reply = world.perform(operation, self._codec.read(operation, payload))
        self._worlds[name] = world  # only now, so that a failed call creates nothing
        return self._codec.write(reply, payload.reply_format)

    def _delete(self, name: str) -> None:
        if (world := self._find(name)) is None:
            raise unknown_world(name)
        world.journal.delete()
        self._forget(name)

    def _forget(self, name: str) -> None:
        if world := self._worlds.pop(name, None):
            world.feed.close()
        self._ledger.remove(name)


def _favour_latency() -> None:
    """Shorten the two waits that a thread busy in Python imposes on the event loop."""
    sys.setswitchinterval(0.001)
    # A full collection stops every thread, for longer the more rows a request has in memory.
    gc.freeze()
    gc.set_threshold(5000, 10, 200)
