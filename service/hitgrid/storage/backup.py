"""A copy of a store, taken while its server runs or not."""

import sqlite3
from contextlib import closing
from pathlib import Path

from hitgrid.errors import StorageError
from hitgrid.storage.layout import FILE_NAME, Reader, drafting


def read_folder(folder: Path) -> Reader:
    """The worlds in a data folder, which a server may hold meanwhile."""
    try:
        return Reader(folder / FILE_NAME)
    except FileNotFoundError:
        raise StorageError(
            f"{folder} holds no stored worlds; name the server's --data-dir"
        ) from None
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"cannot read {folder}: {error}") from None


def back_up(folder: Path, destination: Path) -> int:
    """Make `destination` a data folder that holds the same worlds. Returns how many there are."""
    try:
        with closing(read_folder(folder)) as original:
            if any(destination.glob(f"{FILE_NAME}*")):
                raise StorageError(f"{destination} already holds a store; name a new folder")
            destination.mkdir(mode=0o700, parents=True, exist_ok=True)
            with drafting(destination / FILE_NAME) as draft:
                original.copy_to(draft)
                with closing(Reader(draft)) as copy:
                    return sum(bool(copy.records(world)) for world in copy.names())  # checks all
    except (OSError, sqlite3.Error) as error:
        raise StorageError(f"cannot back up {folder} to {destination}: {error}") from None
