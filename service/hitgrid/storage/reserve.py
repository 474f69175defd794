"""Room that is kept on the disk, because SQLite must write before it can delete."""

import os
from pathlib import Path

from hitgrid.storage.layout import PAGE_BYTES

_LEAST_BYTES = 24 * PAGE_BYTES
_SHARE = 128  # freeing pages rewrites at most one in 400 of them


class Reserve:
    """A file that is only there to be emptied."""

    def __init__(self, database: Path) -> None:
        self._database, self._path = database, database.with_name("reserve")
        self._held = 0

    def cover(self, database_bytes: int) -> None:
        """Hold enough to move the log into a database of this size, and then to delete from it."""
        growth = max(database_bytes - self._database.stat().st_size, 0)
        wanted = _LEAST_BYTES + database_bytes // _SHARE + growth
        if wanted > self._held:
            with self._path.open("ab") as file:
                # Random, since a file system may compress zeros away.
                file.write(os.urandom(max(wanted - file.tell(), 0)))
            self._held = wanted

    def release(self) -> None:
        """Give the room back."""
        self._held = 0
        self._path.unlink(missing_ok=True)
