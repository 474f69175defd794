"""A host in a process of Ray's."""

import asyncio
import logging
import os
import threading
from dataclasses import dataclass, field
from time import sleep
from typing import Any

import msgspec
import ray

from hitgrid import jit
from hitgrid.cluster.answering import Answerer
from hitgrid.cluster.links import Invitation
from hitgrid.cluster.tenancy import TERM_SECONDS, EvictedError, Tenancy
from hitgrid.errors import HitgridError, UnavailableError
from hitgrid.hosting.capacity import Capacity
from hitgrid.hosting.guests import Guest
from hitgrid.hosting.host import Events, HostStats
from hitgrid.hosting.local import LocalHost
from hitgrid.limits import Limits
from hitgrid.schema.replies import WorldInfo
from hitgrid.schema.wire import Format, Payload
from hitgrid.version import VERSION

_RENEWAL_SECONDS = TERM_SECONDS / 8

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HostSettings:
    """What the gateway that starts a host gives it."""

    store: str = field(repr=False, compare=False)
    limits: Limits
    capacity: Capacity
    threads: int | None


class HostActor:
    """A `LocalHost` that answers only during its term.

    Errors are returned and not raised, so that whatever Ray raises is a failure of the call itself.
    """

    def __init__(self, name: str, settings: HostSettings) -> None:
        self._name, self._settings = name, settings
        self._serving: tuple[Tenancy, LocalHost] | None = None
        self._starting: asyncio.Task[None] | None = None
        self._answerer = Answerer(self._call)
        self._invitation: Invitation | None = None

    async def greet(self) -> tuple[str, HostSettings] | HitgridError:
        """Start, unless that is done. Returns the version and settings that the host runs with."""
        starting = self._starting = self._starting or asyncio.create_task(self._start())
        try:
            await asyncio.shield(starting)
        except HitgridError as error:
            self._starting = None
            return error
        return VERSION, self._settings

    async def invite(self) -> Invitation | None:
        """The way to make `Host.call`, once started."""
        return self._invitation

    async def events(
        self, world: str, after: str | None, types: frozenset[str], patience: float
    ) -> Events | HitgridError:
        """`Host.events`."""
        try:
            return await self._host().events(world, after, types, patience)
        except HitgridError as error:
            return error

    async def delete(self, world: str) -> HitgridError | None:
        """`Host.delete`."""
        try:
            await self._host().delete(world)
        except HitgridError as error:
            return error
        return None

    async def infos(self) -> list[WorldInfo] | HitgridError:
        """Those of the worlds in memory."""
        try:
            return self._host().infos()
        except HitgridError as error:
            return error

    async def stats(self) -> HostStats | None:
        """`Host.stats`, once started."""
        return await self._serving[1].stats() if self._serving else None

    async def _call(self, head: list[Any], body: bytes) -> bytes:
        world, operation, query, path, body_format, reply_format, terms = head
        payload = Payload(body, query, path, Format(body_format), Format(reply_format))
        guest = msgspec.convert(terms, Guest) if terms else None
        return await self._host().call(world, operation, payload, guest)

    def _host(self) -> LocalHost:
        """Checking on arrival is enough: no other host can have answered a write before then."""
        if self._serving is None:
            raise UnavailableError("the world's host is starting; send the request again")
        tenancy, host = self._serving
        if not tenancy.is_current:
            raise UnavailableError("the world's host is out of touch with PostgreSQL")
        return host

    async def _start(self) -> None:
        settings = self._settings
        if self._invitation is None:
            address = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
            self._invitation = await self._answerer.listen(address)
        if settings.threads:
            jit.set_threads(settings.threads)
        tenancy = await asyncio.to_thread(Tenancy, settings.store, self._name)
        host = LocalHost(settings.limits, settings.capacity, tenancy, tenancy.release)
        threading.Thread(
            target=_keep, args=[tenancy, host], name="hitgrid-term", daemon=True
        ).start()
        await host.start(preload=False)
        while not tenancy.is_current:  # noqa: ASYNC110 - once, and it takes seconds
            await asyncio.sleep(0.05)
        self._serving = tenancy, host


def _keep(tenancy: Tenancy, host: LocalHost) -> None:
    while True:
        try:
            if host.is_ready:
                tenancy.renew()
            else:  # other hosts can take its worlds while it loads the kernels
                tenancy.succeed()
        except HitgridError as error:
            _log.warning("cannot renew the host's term: %s", error.detail)
        except EvictedError:
            _log.warning("the host's worlds were given away; Ray will start an empty one")
            os._exit(1)
        sleep(_RENEWAL_SECONDS)
