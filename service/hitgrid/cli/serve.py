"""`hitgrid serve`."""

from pathlib import Path
from typing import Annotated

import typer

from hitgrid.cli.settings import Settings, load, load_limits
from hitgrid.hosting.capacity import Capacity
from hitgrid.limits import Limits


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
    data_dir: Annotated[
        Path | None, typer.Option(help="Where worlds are stored.", show_default="your data folder")
    ] = None,
    fsync: Annotated[
        bool | None, typer.Option("--fsync", help="Make writes survive a loss of power too.")
    ] = None,
) -> None:
    """Serve worlds over HTTP. Every option is also a variable, such as HITGRID_PORT."""
    settings = load(Settings, host=host, port=port, threads=threads, data_dir=data_dir, fsync=fsync)
    limits, capacity = load_limits(Limits), load_limits(Capacity)

    from hitgrid.cli.server import run  # noqa: PLC0415 - `--help` should not wait for numba

    run(settings, limits, capacity)
