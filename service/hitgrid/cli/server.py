"""The server's process: its socket, its start, and what it tells the terminal."""

import asyncio
import socket

import typer
import uvicorn

from hitgrid import jit
from hitgrid.api.app import create_app
from hitgrid.cli.settings import Settings
from hitgrid.errors import HitgridError
from hitgrid.hosting.capacity import Capacity
from hitgrid.hosting.local import LocalHost
from hitgrid.limits import Limits

_KEEP_ALIVE_SECONDS = 75  # past the usual proxy's 60, so that the proxy hangs up first
_SHUTDOWN_SECONDS = 4


def run(settings: Settings, limits: Limits, capacity: Capacity) -> None:
    """Serve until interrupted. `/healthz` answers while the kernels are still compiling."""
    if settings.threads:
        jit.set_threads(settings.threads)
    host = LocalHost(limits, capacity)
    config = uvicorn.Config(
        create_app(host),
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with (
        _listen(settings.host, settings.port) as listener,
        asyncio.Runner(loop_factory=config.get_loop_factory()) as runner,
    ):
        runner.run(_serve(uvicorn.Server(config), host, listener))


async def _serve(server: uvicorn.Server, host: LocalHost, listener: socket.socket) -> None:
    url = _url(listener)
    typer.echo(f"Listening on {url}")
    async with asyncio.TaskGroup() as tasks:  # a failed start stops the server
        starting = tasks.create_task(_start(host, url))
        await server.serve([listener])
        starting.cancel()


async def _start(host: LocalHost, url: str) -> None:
    if not jit.is_warm():
        typer.echo("First start: compiling the kernels, which later starts load from a cache ...")
    await host.start()
    typer.echo(f"Ready. The routes are described at {url}/docs")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # a name that cannot be encoded is a TypeError
        raise HitgridError(f"cannot listen: {error}; choose another --host or --port") from None
    # Without it, asyncio's own loop holds back each small reply until the last is acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
