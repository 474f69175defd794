"""Drops the rows that no world needs, and shrinks the file, in steps that fit on a full disk."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from hitgrid.errors import StorageError
from hitgrid.storage import layout
from hitgrid.storage.writer import Writer

_LARGEST_STEP = 512  # rows or pages
_SPARE_PAGES = (4 << 20) // layout.PAGE_BYTES
# The tombstone goes last. Without it, the name is a new world's.
_OLDEST_ROWS = f"""rowid IN (
    SELECT rowid FROM records WHERE world = ?1
    AND EXISTS (SELECT 1 FROM records WHERE world = ?1 AND version = {layout.TOMBSTONE})
    ORDER BY version LIMIT ?2
)"""  # noqa: S608
_DELETED = f"SELECT world FROM records WHERE version = {layout.TOMBSTONE}"  # noqa: S608
_STRAYS = "SELECT bulk FROM chunks EXCEPT SELECT bulk FROM records"


class Sweeper:
    """Any thread may use it. What fails here is tried again next time."""

    def __init__(self, writer: Writer) -> None:
        self.staging: set[int] = set()
        """The chunks that a record is about to name."""
        self._writer = writer
        self._may_have_leftovers = True  # the last process may have been killed

    def sweep(self, spare_ratio: int, deleted: str | None = None) -> None:
        """Shrink the file if it has more than so many free pages for each that is in use."""
        writer = self._writer
        may_have_leftovers, self._may_have_leftovers = self._may_have_leftovers, True
        with suppress(StorageError, sqlite3.Error):
            worlds = [deleted] if deleted else []
            if may_have_leftovers:
                worlds = writer.commit(self._find_leftovers, frees=True)
            for world in worlds:
                self._in_steps(partial(_drop_rows, world))
            self._may_have_leftovers = False
            pages, free = writer.page_counts()
            spare = _SPARE_PAGES if spare_ratio else min(_SPARE_PAGES, pages // 16)
            if free > spare + spare_ratio * (pages - free):
                self._in_steps(_shrink)
                writer.empty_log()

    def sweep_after_failure(self) -> None:
        """A write may have left chunks."""
        self._may_have_leftovers = True
        self.sweep(0)

    def _find_leftovers(self, connection: sqlite3.Connection) -> list[str]:
        """Drops stray chunks, and returns the deleted worlds that still have rows."""
        strays = connection.execute(_STRAYS).fetchall()
        unwanted = [[bulk] for [bulk] in strays if bulk not in self.staging]
        connection.executemany("DELETE FROM chunks WHERE bulk = ?", unwanted)
        return [world for [world] in connection.execute(_DELETED)]

    def _in_steps(self, step: Callable[[int, sqlite3.Connection], bool]) -> None:
        """Until a step says that no more is left."""
        size, has_more = _LARGEST_STEP, True
        while has_more:
            try:
                has_more = self._writer.commit(partial(step, size), frees=True)
            except StorageError:
                if not (size := size // 8):
                    raise


def _drop_rows(world: str, count: int, connection: sqlite3.Connection) -> bool:
    connection.execute(layout.DROP_CHUNKS.format(_OLDEST_ROWS), (world, count))
    query = f"DELETE FROM records WHERE {_OLDEST_ROWS}"  # noqa: S608
    return connection.execute(query, (world, count)).rowcount == count


def _shrink(pages: int, connection: sqlite3.Connection) -> bool:
    [free] = connection.execute("PRAGMA freelist_count").fetchone()
    # Python runs only the first step of a statement that has no columns, and a step is one page.
    for _ in range(min(pages, free)):
        connection.execute("PRAGMA incremental_vacuum(1)").close()
    return bool(free > pages)
