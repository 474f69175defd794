"""`hitgrid view`."""

from contextlib import suppress
from typing import Annotated, Literal

import typer

from hitgrid.client import Client
from hitgrid.client.endpoint import DEFAULT_URL
from hitgrid.errors import AccessError
from hitgrid.viewer import DRAWN_OBJECTS

PagePort = Annotated[int, typer.Option(min=0, max=65535, help="The page's port, or the next free.")]
DEFAULT_PAGE_PORT = 8080


def view(
    world: Annotated[str, typer.Argument(metavar="WORLD", help="The world's name.")],
    *,
    url: Annotated[str, typer.Option(help="The server.")] = DEFAULT_URL,
    key: Annotated[
        str | None, typer.Option(envvar="HITGRID_API_KEY", help="The server's full key.")
    ] = None,
    port: PagePort = DEFAULT_PAGE_PORT,
    limit: Annotated[int, typer.Option(min=1, help="The most objects to draw.")] = DRAWN_OBJECTS,
    up: Annotated[Literal["y", "z"], typer.Option(help="The world's upward axis.")] = "y",
) -> None:
    """Watch a world in the browser, and click on it. Nothing in the world is changed."""
    with suppress(KeyboardInterrupt), Client(url, key=key, retries=1) as client:
        watched = client.world(world)
        try:
            watched.info()  # a wrong address, key or name is an error now; later, it is waited out
        except AccessError as error:
            raise AccessError(f"{error.detail}; set HITGRID_API_KEY or --key") from None

        from hitgrid.viewer.studio import watch  # noqa: PLC0415 - other commands need no viser

        watch(watched, world, port, lambda page: typer.echo(f"Viewer: {page}"), limit=limit, up=up)
