"""`hitgrid copy`."""

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from hitgrid.cli.extras import cluster_extra
from hitgrid.storage.backup import read_folder
from hitgrid.storage.copying import copy_worlds
from hitgrid.storage.sqlite import SqliteStore
from hitgrid.storage.store import Store

# Wide, so that a mistyped URL is refused, and its password is neither shown nor made a folder.
_MEANT_AS_URL = re.compile(r"://|^postgres(ql)?:|:.*@|password=")
_PLACE = "A data folder, or a postgresql:// URL."


def copy(
    source: Annotated[str, typer.Argument(help=_PLACE)],
    destination: Annotated[str, typer.Argument(help=_PLACE)],
) -> None:
    """Copy the stored worlds from one store to another. None is ever overwritten."""
    with (
        closing(_database(source, create=False) or read_folder(Path(source))) as original,
        closing(
            _database(destination, create=True) or SqliteStore(Path(destination), fsync=True)
        ) as target,
    ):
        worlds = copy_worlds(original, target)
    typer.echo(f"Copied {worlds:,} world(s)")


def _database(place: str, *, create: bool) -> Store | None:
    if not _MEANT_AS_URL.search(place):
        return None
    with cluster_extra():
        from hitgrid.storage.postgres.store import PostgresStore  # noqa: PLC0415

    return PostgresStore(place, create=create)
