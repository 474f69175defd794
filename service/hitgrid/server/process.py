"""The server's process: its start and its end."""

import asyncio
import logging
import os
import socket
import threading
from time import sleep
from types import FrameType
from typing import cast

import uvicorn

from hitgrid import jit
from hitgrid.api.app import create_app
from hitgrid.api.bodies import Bodies
from hitgrid.api.connections import Connection
from hitgrid.api.hang_ups import HangUps
from hitgrid.hosting.capacity import Capacity
from hitgrid.hosting.host import Host
from hitgrid.hosting.local import LocalHost
from hitgrid.limits import Limits
from hitgrid.server.extras import cluster_extra
from hitgrid.server.listening import access_at, listen, resolve, url_of
from hitgrid.server.logs import start_logging
from hitgrid.server.settings import Settings
from hitgrid.storage.sqlite import SqliteStore

_KEEP_ALIVE_SECONDS = 75  # past the usual proxy's 60, so that the proxy hangs up first
_HANG_UP_SECONDS = 3.5
_EXIT_SECONDS = 4.5
_TICKS_A_SECOND = 10  # uvicorn's

_log = logging.getLogger("hitgrid")


class _Server(uvicorn.Server):
    """Watches its connections, and stops in bounded time."""

    def __init__(self, config: uvicorn.Config, stall_seconds: int, hang_ups: HangUps) -> None:
        super().__init__(config)
        self._stall_seconds, self._hang_ups = stall_seconds, hang_ups

    async def on_tick(self, counter: int) -> bool:
        if counter % _TICKS_A_SECOND == 0:
            for connection in self._connections():
                connection.watch(self._stall_seconds)
        return await super().on_tick(counter)

    def handle_exit(self, _sig: int, _frame: FrameType | None) -> None:
        if not self.should_exit:
            self.should_exit = True
            threading.Thread(target=_exit_when_late, name="hitgrid-exit", daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._hang_ups.stop_all()
        # Peers are dropped, but their writes go on.
        asyncio.get_running_loop().call_later(_HANG_UP_SECONDS, self._hang_up)
        await super().shutdown(sockets)

    def _hang_up(self) -> None:
        for connection in self._connections():
            connection.transport.abort()

    def _connections(self) -> list[Connection]:
        return cast("list[Connection]", list(self.server_state.connections))


def run(settings: Settings, limits: Limits, capacity: Capacity) -> None:
    """Serve until interrupted. `/healthz` answers while the kernels are still compiling."""
    address = resolve(settings.host)
    access = access_at(address, settings)
    start_logging(as_json=settings.log_format == "json", requests=settings.access_log)
    host = _host(settings, limits, capacity)
    largest = settings.max_body_bytes
    bodies, hang_ups = Bodies(largest, settings.max_buffered_bytes or 4 * largest), HangUps()
    config = uvicorn.Config(
        create_app(host, access, bodies, hang_ups),
        http=Connection,
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    with (
        listen(address, settings.port) as listener,
        asyncio.Runner(loop_factory=config.get_loop_factory()) as runner,
    ):
        runner.run(_serve(_Server(config, settings.stall_seconds, hang_ups), host, listener))


def _host(settings: Settings, limits: Limits, capacity: Capacity) -> Host:
    if settings.ray and settings.store:
        with cluster_extra():
            from hitgrid.cluster.actor import HostSettings  # noqa: PLC0415
            from hitgrid.cluster.gateway import Gateway  # noqa: PLC0415

        store = settings.store.get_secret_value().strip()
        return Gateway(settings.ray, HostSettings(store, limits, capacity, settings.threads))
    if settings.threads:
        jit.set_threads(settings.threads)
    return LocalHost(limits, capacity, SqliteStore(settings.data_dir, fsync=settings.fsync))


async def _serve(server: uvicorn.Server, host: Host, listener: socket.socket) -> None:
    url = url_of(listener)
    _log.info("Listening on %s", url)
    starting = asyncio.create_task(_start(server, host, url))
    await server.serve([listener])
    if starting.done():
        starting.result()
    # The host is closed. Python's own teardown would take seconds, or crash under the compiler.
    os._exit(0)


async def _start(server: uvicorn.Server, host: Host, url: str) -> None:
    if isinstance(host, LocalHost) and not jit.is_warm():
        _log.info("First start: compiling the kernels, which later starts load from a cache ...")
    try:
        await host.start()
    except Exception:
        server.should_exit = True
        raise
    _log.info("Ready. The routes are described at %s/docs", url)


def _exit_when_late() -> None:
    """A write is never interrupted. To the store this is a kill, which it is built to survive."""
    sleep(_EXIT_SECONDS)
    _log.warning("Stopping with calls unfinished; none of them was acknowledged")
    os._exit(0)
