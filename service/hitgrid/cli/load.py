"""`hitgrid load`."""

from pathlib import Path
from typing import Annotated

import typer

from hitgrid.cli.model_files import Radius, naming, read_model
from hitgrid.cli.terminal import counted, progress_bars, shown
from hitgrid.client import Client
from hitgrid.client.endpoint import DEFAULT_URL
from hitgrid.errors import AccessError
from hitgrid.server.escaping import escaped


def load(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="glTF, GLB, OBJ, STL or PLY.", readable=False)
    ],
    *,
    world: Annotated[str, typer.Option(metavar="NAME", help="It is created if need be.")],
    url: Annotated[str, typer.Option(help="The server.")] = DEFAULT_URL,
    prefix: Annotated[
        str, typer.Option(help="Starts each id. Give each file of a world its own.")
    ] = "",
    static: Annotated[
        bool, typer.Option("--static", help="Two static objects are never a pair.")
    ] = False,
    weld: Annotated[
        bool, typer.Option("--weld", help="Close hairline cracks, so that parts are solid.")
    ] = False,
    radius: Radius = None,
    key: Annotated[
        str | None, typer.Option(envvar="HITGRID_API_KEY", help="The server's full key.")
    ] = None,
) -> None:
    """Make an object of each part of a model, in a world of a running server.

    This replaces whatever was last loaded with the same --prefix.

    A .gltf may keep its .bin files in or below its own folder.
    """
    # No time-out: a large model takes the server minutes, and giving up would not stop it.
    with Client(url, key=key, timeout=None) as client, progress_bars() as progress, naming(file):
        target = client.world(world)
        progress.add_task(f"Loading {escaped(file.name)}", total=None)
        try:
            ids = target.import_file(
                read_model(file), prefix=prefix, static=static, weld=weld, radius=radius
            ).ids
        except AccessError as error:
            raise AccessError(f"{error.detail}; set HITGRID_API_KEY or --key") from None
    under = f"the prefix {prefix!r}" if prefix else "no prefix"
    typer.echo(
        shown(
            f"Loaded {counted(len(ids), 'part')} into {world}, "
            f"in place of any earlier import with {under}"
        )
    )
