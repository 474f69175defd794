"""`hitgrid demo`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from hitgrid.cli.tethered import throwaway_server
from hitgrid.cli.view import PagePort
from hitgrid.viewer import PAGE_PORT


def demo(
    *,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The service's port.")] = 8000,
    viewer_port: PagePort = PAGE_PORT,
    paused: Annotated[bool, typer.Option("--paused", help="Start with the clock stopped.")] = False,
) -> None:
    """Run the service, an aquarium and a viewer. Nothing is stored."""
    for stop in (signal.SIGINT, signal.SIGTERM):  # a background job starts deaf to SIGINT
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), throwaway_server(port, typer.echo) as url:
        from hitgrid.demo.show import run_show  # noqa: PLC0415 - other commands need no viser

        def announce(page: str) -> None:
            typer.echo(f"Service: {url}  (its routes are described at /docs)")
            typer.echo(f"Viewer:  {page}  (open it, and click on a dolphin)")
            typer.echo("Ctrl+C ends the demo. It stores nothing; `hitgrid serve` does.")

        run_show(url, viewer_port, announce, paused=paused)
