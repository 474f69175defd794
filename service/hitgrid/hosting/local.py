"""Worlds that live in this process."""

import asyncio
import gc
import logging
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial
from math import inf
from operator import attrgetter
from typing import Any, TypeVar

from hitgrid.errors import NO_MEMORY, HitgridError, StorageError
from hitgrid.hosting.background import in_background
from hitgrid.hosting.backlog import Backlog
from hitgrid.hosting.batches import BatchRun, Render
from hitgrid.hosting.capacity import Capacity, Ledger
from hitgrid.hosting.codec import Codec
from hitgrid.hosting.guests import Guest, GuestGate
from hitgrid.hosting.host import Events, HostStats, stopping, unknown_world
from hitgrid.hosting.quick import try_at_once, try_batch_at_once
from hitgrid.hosting.resident import Resident
from hitgrid.hosting.residents import Residents
from hitgrid.hosting.turns import Turns
from hitgrid.hosting.workers import Workers
from hitgrid.jit import Budget, OutOfTimeError, StoppedError, checkpoint, is_warm
from hitgrid.limits import Limits
from hitgrid.schema.operations import BATCH, OPERATIONS, Effect, Operation
from hitgrid.schema.replies import WorldInfo, WorldList
from hitgrid.schema.wire import Format, Payload, encode
from hitgrid.storage.store import FencedError, InDoubtError, Store
from hitgrid.world import tick_phase_seconds, warm_up

Result = TypeVar("Result")

_log = logging.getLogger(__name__)


class LocalHost:
    """A `Host` that works on threads. A world is one writer's at a time, or shared by readers."""

    def __init__(
        self,
        limits: Limits,
        capacity: Capacity,
        store: Store,
        on_absence: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`on_absence` ends each turn that leaves no such world here, on that turn's thread."""
        self._limits, self._store, self._on_absence = limits, store, on_absence
        self._backlog, self._gate, self._turns = Backlog(capacity), GuestGate(), Turns()
        self._ledger, self._codec = Ledger(capacity), Codec(limits)
        self._worlds, self._workers = Residents(store, limits, self._ledger), Workers()
        self._compactions: dict[str, asyncio.Task[None]] = {}
        self._loading_is_over = asyncio.Event()
        self._is_open = self._is_ready = self._is_closing = False

    async def start(self, *, preload: bool = True) -> None:
        """Load the stored worlds, and load or compile the kernels.

        Compiling takes long, so calls do not wait for it: each compiles what it needs itself.
        Without `preload`, as where hosts share a store, a world is claimed at its first call.
        """
        is_cached = is_warm()

        def load() -> None:
            if preload and (flaw := self._store.flaw()):
                raise StorageError(flaw)
            if is_cached:
                warm_up()
            _favour_latency()
            if preload:
                self._worlds.load_all()

        try:
            await in_background(load)
            self._is_open, self._is_ready = True, is_cached
        finally:
            self._loading_is_over.set()  # after a failure, early calls are refused
        if not is_cached:
            await in_background(warm_up)
            _favour_latency()
            self._is_ready = True

    @property
    def is_ready(self) -> bool:
        """Whether `start` has finished."""
        return self._is_ready

    async def call(
        self, world: str, operation: str, payload: Payload, guest: Guest | None = None
    ) -> bytes:
        """Perform the named operation when the world's turn comes."""
        declared = OPERATIONS[operation]
        if declared is BATCH:
            return await self._batch(world, BatchRun(payload, guest, self._codec, self._limits))
        shared = not declared.writes
        waits = self._is_closing or not self._turns.is_free(world, shared=shared)
        if not waits and (reply := self._answer_at_once(world, declared, payload, guest)):
            return reply
        async with self._holding(world, len(payload.body), guest, shared=shared):
            # Or else one slow call would send all after it to threads, until the queue empties.
            if waits and (reply := self._answer_at_once(world, declared, payload, guest)):
                return reply
            if shared:
                return await self._query(await self._loaded(world), declared, payload, guest)
            work = partial(self._turn, self._answer, world, declared, payload)
            reply = await self._workers.run(work)
        with suppress(MemoryError):  # the write stands
            self._compact_if_due(world)
        return reply

    async def events(
        self, world: str, after: str | None, types: frozenset[str], patience: float
    ) -> Events:
        """Readers take no turn, unless the world has to be loaded."""
        resident = self._worlds.get(world) or await self._in_turn(world, self._worlds.find)
        if resident is None:
            raise unknown_world(world)
        return await resident.feed.read(after, types, patience)

    async def list_worlds(self, reply_format: Format) -> bytes:
        """Every world's counters and settings as of its last finished write, by name."""
        await self._until_open()
        worlds = WorldList(self.infos(), damaged=self._worlds.damaged())
        return await asyncio.to_thread(encode, worlds, reply_format)

    def infos(self) -> list[WorldInfo]:
        """Those of the worlds in memory, by name."""
        return sorted((world.summary.info for world in self._worlds.all()), key=attrgetter("name"))

    async def delete(self, world: str) -> None:
        """Remove a world when its turn comes."""
        await self._in_turn(world, self._worlds.delete)
        with suppress(MemoryError):
            self._workers.trim_soon()

    async def stats(self) -> HostStats:
        """The totals, as of each world's last finished write."""
        worlds = self._worlds.all()
        return HostStats(
            worlds=len(worlds),
            objects=sum(world.summary.info.objects for world in worlds),
            pairs=sum(world.summary.pairs for world in worlds),
            bytes_held=self._ledger.total + sum(world.feed.nbytes for world in worlds),
            queued_calls=self._backlog.calls,
            damaged=len(self._worlds.damaged()),
            tick_phase_seconds=tick_phase_seconds(),
        )

    async def close(self) -> None:
        """Refuse new calls, finish the accepted ones, and let go of the store."""
        self._is_closing = True
        self._loading_is_over.set()
        await self._backlog.drain()
        await asyncio.gather(*self._compactions.values(), return_exceptions=True)
        await self._workers.close()
        for close in (self._codec.close, self._store.close):
            await asyncio.to_thread(close)

    def _in_memory(self, name: str) -> Resident | None:
        world = self._worlds.get(name)
        return None if world is None or world.journal.is_in_doubt else world

    def _at_hand(self, name: str) -> Resident | None:
        """Until the host is ready a kernel may have to be compiled, which no budget can stop."""
        return self._in_memory(name) if self._is_ready else None

    def _answer_at_once(
        self, name: str, operation: Operation[Any], payload: Payload, guest: Guest | None
    ) -> bytes | None:
        world = self._at_hand(name)
        return try_at_once(world, operation, payload, guest) if world else None

    async def _loaded(self, name: str) -> Resident:
        """For a reader whose turn it is."""
        if world := self._in_memory(name):
            return world
        async with self._turns.loading(name):
            load = partial(self._turn, self._worlds.find, name)
            if world := self._in_memory(name) or await self._workers.run(load):
                return world
        raise unknown_world(name)

    async def _query(
        self, world: Resident, operation: Operation[Any], payload: Payload, guest: Guest | None
    ) -> bytes:
        def prepare() -> Callable[[], bytes]:
            request, render = self._codec.read(operation, payload), self._renderer(payload)
            if guest:
                request = guest.narrowed(request)
            return partial(world.perform, operation, request, render, guest and guest.subject)

        return await self._on_budget(prepare, guest)

    async def _batch(self, name: str, run: BatchRun) -> bytes:
        """It takes its turn first, so that no write comes between a try and what a thread adds."""
        shared, render = not run.acting.writes, self._renderer(run.payload)

        def prepare(world: Resident) -> Callable[[], bytes]:
            _ = run.calls
            return partial(run.finish, world, render)

        def write(name: str) -> bytes:
            return run.finish(self._to_write(name, run.acting), render)

        async with self._holding(name, len(run.payload.body), run.guest, shared=shared):
            try:
                if (world := self._at_hand(name)) and (reply := try_batch_at_once(world, run)):
                    return reply
                if shared:
                    return await self._on_budget(
                        partial(prepare, await self._loaded(name)), run.guest
                    )
                reply = await self._workers.run(partial(self._turn, write, name))
            except (HitgridError, MemoryError) as error:  # for want of memory, or of a thread
                if not run.has_written:
                    raise
                reply = run.give_up(
                    error if isinstance(error, HitgridError) else StorageError(NO_MEMORY)
                )
        with suppress(MemoryError):  # the write stands
            self._compact_if_due(name)
        return reply

    async def _on_budget(
        self, prepare: Callable[[], Callable[[], bytes]], guest: Guest | None
    ) -> bytes:
        """Do the work that `prepare` gives, until its time is up or its caller has gone."""
        budget = Budget(guest.seconds if guest else inf)

        def work() -> bytes:
            answer = prepare()
            try:
                budget.check()
                return budget.run(answer)
            except StoppedError as error:
                is_late = isinstance(error, OutOfTimeError)
                raise guest.out_of_time() if guest and is_late else stopping() from None

        return await self._workers.run(work, budget)

    def _renderer(self, payload: Payload) -> Render:
        def render(reply: Any) -> bytes:
            checkpoint()
            return self._codec.write(reply, payload.reply_format)

        return render

    async def _until_open(self) -> None:
        await self._loading_is_over.wait()
        if not self._is_open:
            raise stopping()

    @asynccontextmanager
    async def _holding(
        self, name: str, nbytes: int = 0, guest: Guest | None = None, *, shared: bool = False
    ) -> AsyncIterator[None]:
        if self._is_closing:
            raise stopping()
        with self._backlog.entered(name, nbytes, is_guest=guest is not None):
            gate = self._gate.passed(name) if guest else nullcontext()
            async with gate, self._turns.take(name, shared=shared):
                if not self._is_open:
                    await self._until_open()
                yield

    async def _in_turn(self, name: str, work: Callable[[str], Result]) -> Result:
        async with self._holding(name):
            return await self._workers.run(partial(self._turn, work, name))

    def _turn(self, work: Callable[..., Result], name: str, *arguments: Any) -> Result:
        try:
            return work(name, *arguments)
        except FencedError:
            self._worlds.forget(name)
            raise
        except BaseException as error:
            if self._worlds.is_in_doubt(name):
                self._worlds.forget(name)
                raise InDoubtError.of(name) from error
            raise
        finally:
            try:
                if self._worlds.forget_if_blank(name):
                    self._on_absence(name)
            except Exception:  # noqa: BLE001 - the work's own outcome is the one to report
                _log.exception("world %r is gone, but is still taken to be here", name)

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
                finish = await self._workers.run(world.journal.start_compaction)
            await self._workers.run(finish)
        except HitgridError as error:
            _log.warning("world %r keeps its longer journal: %s", name, error.detail)
            return
        finally:
            del self._compactions[name]
        self._compact_if_due(name)

    def _answer(self, name: str, operation: Operation[Any], payload: Payload) -> bytes:
        world, request = self._to_write(name, operation), self._codec.read(operation, payload)
        body: bytes = world.perform(operation, request, self._renderer(payload))
        return body

    def _to_write(self, name: str, operation: Operation[Any]) -> Resident:
        if world := self._worlds.find(name):
            return world
        if operation.effect is not Effect.CREATE:
            raise unknown_world(name)
        return self._worlds.add_blank(name)


def _favour_latency() -> None:
    """Shorten the two waits that a thread busy in Python imposes on the event loop."""
    sys.setswitchinterval(0.001)
    # A full collection stops every thread, for longer the more rows a request has in memory.
    gc.freeze()
    gc.set_threshold(5000, 10, 200)
