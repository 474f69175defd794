"""The SQLite file: its tables, how it is made, and how it is read and checked.

This is a stored format. Whatever an older release could not read needs a higher `FORMAT`.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hitgrid.errors import StorageError
from hitgrid.storage.store import Record, flaw

FILE_NAME = "worlds.sqlite3"
FORMAT = 1
_APPLICATION = int.from_bytes(b"hitg", "big")

# A record's data is in its own row, or else in the chunks that have its `bulk` number.
_TABLES = f"""
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE records (
    world TEXT NOT NULL, version INTEGER NOT NULL, kind TEXT NOT NULL, seconds REAL NOT NULL,
    checksum INTEGER NOT NULL, bulk INTEGER, data BLOB NOT NULL, PRIMARY KEY (world, version)
);
CREATE TABLE chunks (
    bulk INTEGER NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (bulk, part)
);
"""


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Where to build a database that appears at `path` whole or not at all."""
    draft = path.with_suffix(".draft")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    try:
        yield draft
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":
        _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def create(path: Path) -> None:
    """Make an empty store."""
    with drafting(path) as draft, closing(sqlite3.connect(draft)) as connection:
        connection.executescript(_TABLES)


class Reader:
    """A connection that cannot change the file. One thread uses it at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.stat().st_size:  # SQLite would take it for a new one, and delete its log
            raise self._unreadable("it is empty")
        address = f"{path.resolve().as_uri()}?mode=ro"
        self._connection = sqlite3.connect(address, uri=True, check_same_thread=False)
        try:
            self._check_format()
        except StorageError:
            self.close()
            raise

    def _check_format(self) -> None:
        with self._reading() as connection:
            [application] = connection.execute("PRAGMA application_id").fetchone()
            [found] = connection.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION:
            raise self._unreadable("it is not a hitgrid store")
        if found > FORMAT:
            raise StorageError(
                f"{self._path} has format {found}, from a newer hitgrid; this one reads up to "
                f"{FORMAT}. It is left as it is: upgrade, or choose another --data-dir"
            )

    def names(self) -> list[str]:
        """The stored worlds. A damaged index could hide one, so the structure is checked first."""
        with self._reading() as connection:
            [verdict] = connection.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                raise self._unreadable(verdict)
            rows = connection.execute("SELECT DISTINCT world FROM records ORDER BY world")
            return [world for [world] in rows]

    def records(self, world: str) -> list[Record]:
        """A world's records in order, each checked; none if it is not stored."""
        records: list[Record] = []
        with self._reading() as connection:
            rows = connection.execute(
                "SELECT version, kind, seconds, checksum, bulk, CAST(data AS BLOB) FROM records "
                "WHERE world = ? ORDER BY version",
                [world],
            )
            for version, kind, seconds, expected, bulk, data in rows.fetchall():
                record = Record(version, kind, data if bulk is None else self._bulk(bulk), seconds)
                if cause := flaw(world, record, expected, records):
                    raise self._unreadable(cause)
                records.append(record)
        return records

    def _bulk(self, bulk: int) -> bytes:
        query = "SELECT CAST(data AS BLOB) FROM chunks WHERE bulk = ? ORDER BY part"
        return b"".join([data for [data] in self._connection.execute(query, [bulk])])

    def copy_to(self, path: Path) -> None:
        """Write the store as it is at one moment, without its free pages."""
        self._connection.execute("VACUUM INTO ?", [str(path.resolve())])

    def close(self) -> None:
        """Let go of the file."""
        self._connection.close()

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            self._connection.execute("BEGIN")
            try:
                yield self._connection
            finally:
                self._connection.rollback()
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote damage
            raise self._unreadable(str(error)) from None

    def _unreadable(self, cause: str) -> StorageError:
        return StorageError(
            f"{self._path} is damaged or unreadable: {' '.join(cause.split())}. "
            "It is left as it is: restore a backup, or choose another --data-dir"
        )
