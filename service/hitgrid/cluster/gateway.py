"""Worlds that live in other processes."""

import asyncio
import logging
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ray
from ray._private import worker
from ray.exceptions import RayActorError, RayError, RayTaskError

from hitgrid.cluster.actor import HostSettings
from hitgrid.cluster.calling import LinkLostError
from hitgrid.cluster.directory import Directory
from hitgrid.cluster.head import find_head
from hitgrid.cluster.members import Member, Members
from hitgrid.cluster.tenancy import ElsewhereError
from hitgrid.errors import HitgridError, NotFoundError, UnavailableError
from hitgrid.hosting.background import in_background
from hitgrid.hosting.backlog import Backlog
from hitgrid.hosting.guests import Guest
from hitgrid.hosting.host import Events, HostStats, stopping, unknown_world
from hitgrid.schema.operations import INFO, OPERATIONS, WRITING, Effect
from hitgrid.schema.peeking import acting
from hitgrid.schema.replies import WorldInfo, WorldList
from hitgrid.schema.wire import Format, Payload, decode, encode
from hitgrid.storage.postgres.store import PostgresStore
from hitgrid.storage.store import DamagedError, InDoubtError

Send = Callable[[Member], Any]
"""Makes one call on a host, and returns what to await."""

_ATTEMPTS = 4
_ROUTES_KEPT = 100_000
_LOADS_AT_ONCE = 8
_STATS_SECONDS = 2

_log = logging.getLogger(__name__)


class Gateway:
    """A `Host` that passes each call on, unparsed. It holds nothing that it cannot look up."""

    def __init__(self, address: str, settings: HostSettings) -> None:
        self._address = "{}:{}".format(*find_head(address))
        self._store = PostgresStore(settings.store)
        self._directory = Directory(self._store.database)
        self._members = Members(self._directory, settings)
        self._routes: dict[str, str] = {}
        # Calls pile up here behind a host that hangs. The other limits on queues are the hosts'.
        self._backlog = Backlog(
            replace(
                settings.capacity, max_queued_per_world=sys.maxsize, max_queued_bytes=sys.maxsize
            )
        )
        self._damaged = 0  # at the last listing
        self._watching: asyncio.Task[None] | None = None
        self._start_is_over = asyncio.Event()
        self._is_closing = False

    async def start(self) -> None:
        """Join the cluster, start the hosts that it lacks, and wait for one."""
        try:
            await in_background(self._connect)
            self._watching = asyncio.create_task(self._members.watch(self._start_is_over.set))
            await self._start_is_over.wait()
        except BaseException:
            await self.close()
            raise

    @property
    def is_ready(self) -> bool:
        """Whether the cluster could take a new world."""
        return self._members.is_well

    async def call(
        self, world: str, operation: str, payload: Payload, guest: Guest | None = None
    ) -> bytes:
        """Perform the named operation on the world's host."""
        declared = acting(OPERATIONS[operation], payload)
        formats = payload.body_format, payload.reply_format
        head = world, operation, payload.query, payload.path, *formats, guest

        def send(host: Member) -> Any:
            return host.caller.call(head, payload.body, is_stoppable=not declared.writes)

        with self._backlog.entered(world, 0, is_guest=guest is not None):
            reply: bytes = await self._ask(world, declared.effect, send)
        return reply

    async def events(
        self, world: str, after: str | None, types: frozenset[str], patience: float
    ) -> Events:
        """The events after an id, from the world's host."""
        batch: Events = await self._ask(
            world, Effect.LIST, lambda host: host.actor.events.remote(world, after, types, patience)
        )
        return batch

    async def delete(self, world: str) -> None:
        """Remove a world."""
        await self._ask(world, Effect.WRITE, lambda host: host.actor.delete.remote(world))

    async def list_worlds(self, reply_format: Format) -> bytes:
        """Every world. Those that are only stored are loaded for it; none is ever left out."""
        await self._until_started()
        census = await asyncio.to_thread(self._directory.census)
        asked = [
            self._send(host, lambda each: each.actor.infos.remote(), None)
            for host in set(census.values())
            if host is not None
        ]
        infos = {info.name: info for some in await asyncio.gather(*asked) for info in some}
        missing, damaged = iter(census.keys() - infos.keys()), []

        async def load() -> None:
            for world in missing:
                try:
                    with suppress(NotFoundError):
                        reply = await self.call(world, INFO.name, Payload())
                        infos[world] = WorldInfo(**decode(reply, Format.JSON))
                except DamagedError:
                    damaged.append(world)

        await asyncio.gather(*(load() for _ in range(_LOADS_AT_ONCE)))
        self._damaged = len(damaged)
        worlds = WorldList([info for _, info in sorted(infos.items())], damaged=sorted(damaged))
        return await asyncio.to_thread(encode, worlds, reply_format)

    async def stats(self) -> HostStats:
        """The totals of the hosts that answer."""
        asked = [
            asyncio.wait_for(host.actor.stats.remote(), _STATS_SECONDS)
            for host in self._members.reachable.values()
        ]
        answers = await asyncio.gather(*asked, return_exceptions=True)
        found = [each for each in answers if isinstance(each, HostStats)]
        phases: defaultdict[str, float] = defaultdict(float)
        for each in found:
            for phase, seconds in each.tick_phase_seconds.items():
                phases[phase] += seconds
        return HostStats(
            worlds=sum(each.worlds for each in found),
            objects=sum(each.objects for each in found),
            pairs=sum(each.pairs for each in found),
            bytes_held=sum(each.bytes_held for each in found),
            queued_calls=sum(each.queued_calls for each in found),
            damaged=self._damaged,
            tick_phase_seconds=phases,
        )

    async def close(self) -> None:
        """Refuse new calls. The hosts finish those that they have, and go on."""
        self._is_closing = True
        self._start_is_over.set()
        if self._watching:
            self._watching.cancel()

    def _connect(self) -> None:
        worker.print_to_stdstream = _log_notice
        try:
            ray.init(
                self._address,
                namespace=f"hitgrid-{self._store.identity}",
                log_to_driver=False,
                logging_level=logging.ERROR,
            )
        except (ConnectionError, RuntimeError) as error:
            raise HitgridError(
                f"cannot join the cluster at {self._address}; a gateway needs its token, and "
                f"`hitgrid node` on its own machine: {' '.join(str(error).split())}"
            ) from None

    async def _until_started(self) -> None:
        await self._start_is_over.wait()
        if self._is_closing:
            raise stopping()

    async def _ask(self, world: str, effect: Effect, send: Send) -> Any:
        """A call is sent again only when a host has answered that it did nothing."""
        await self._until_started()
        for _ in range(_ATTEMPTS):
            host = self._routes.get(world)
            if host is None or host not in self._members.reachable:
                host = await self._route(world, effect)
            try:
                return await self._send(host, send, world if effect in WRITING else None)
            except ElsewhereError:
                self._routes.pop(world, None)
            except (NotFoundError, UnavailableError):
                self._routes.pop(world, None)
                raise
        raise ElsewhereError.of(world)

    async def _route(self, world: str, effect: Effect) -> str:
        host, is_stored = await asyncio.to_thread(self._directory.locate, world)
        if host is None:
            if not (is_stored or effect is Effect.CREATE):
                raise unknown_world(world)
            host = await asyncio.to_thread(self._directory.emptiest, list(self._members.reachable))
        if host is None:
            raise UnavailableError("no host is up to take the world")
        if len(self._routes) >= _ROUTES_KEPT:
            self._routes.clear()
        self._routes[world] = host
        return host

    async def _send(self, host: str, send: Send, written: str | None) -> Any:
        member = self._members.reachable.get(host)
        if member is None or not member.caller.link.is_open:
            raise _out_of_reach()
        try:
            answer = await send(member)
        except RayTaskError:
            raise  # a fault of hitgrid's, with the host's traceback
        except (LinkLostError, RayError, MemoryError) as error:
            if isinstance(error, RayActorError):
                self._members.suspect(host, member)
            raise (InDoubtError.of(written) if written else _out_of_reach()) from None
        if isinstance(answer, HitgridError):
            raise answer
        return answer


def _log_notice(data: Any, ignore_prefix: bool) -> None:  # noqa: ARG001
    """Ray would print news of dead nodes and actors into the log, in a format of its own."""
    _log.warning("Ray: %s", " ".join(data["lines"]))


def _out_of_reach() -> UnavailableError:
    return UnavailableError("a world's host is out of reach; it will be back or replaced shortly")
