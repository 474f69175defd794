"""`hitgrid serve`."""

from typing import Annotated

import typer

from hitgrid.cli.settings import Settings, load, load_limits


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; 0 takes any free one.", show_default="8000")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(help="The most threads for kernels.", show_default="every core")
    ] = None,
) -> None:
    """Serve worlds over HTTP. Every option is also a variable, such as HITGRID_PORT."""
    settings = load(Settings, host=host, port=port, threads=threads)
    limits = load_limits()

    from hitgrid.cli.server import run  # noqa: PLC0415 - `--help` should not wait for numba

    run(settings, limits)
