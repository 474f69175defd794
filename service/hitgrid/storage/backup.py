"""A copy of a store, taken while its server runs or not."""

import sqlite3
from contextlib import closing
from pathlib import Path

from hitgrid.errors import StorageError
from hitgrid.storage.layout import FILE_NAME, Reader, drafting


def back_up(folder: Path, destination: Path) -> int:
    """Make `destination` a data folder that holds the same worlds. Returns how many there are."""
    source, target = folder / FILE_NAME, destination / FILE_NAME
    try:
        if not source.exists():
            raise StorageError(f"{folder} holds no stored worlds; name the server's --data-dir")
        if any(destination.glob(f"{FILE_NAME}*")):
            raise StorageError(f"{destination} already holds a store; name a new folder")
        destination.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(Reader(source)) as original, drafting(target) as draft:
            original.copy_to(draft)
            with closing(Reader(draft)) as copy:
                return sum(bool(copy.records(world)) for world in copy.names())  # which checks all
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"cannot back up {folder} to {destination}: {error}") from None
