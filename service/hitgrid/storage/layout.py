"""The SQLite file: its tables, how it is made, and how it is read and checked.

This is a stored format. Whatever an older release could not read needs a higher `FORMAT`.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path, PurePath
from urllib.parse import quote

from hitgrid.errors import StorageError
from hitgrid.storage.store import Found, Record, checksum

FILE_NAME = "worlds.sqlite3"
FORMAT = 2
CHUNK_BYTES = 2 << 20
PAGE_BYTES = 16 << 10
"""Of a new file; any size can be read. SQLite logs a page with two system calls, so its own 4 KiB
make a large write twice as slow. Larger ones still would slow the small writes."""
TOMBSTONE = 2**63 - 1
"""A record of this version marks a world as deleted, until its rows have all been dropped."""
_APPLICATION = int.from_bytes(b"hitg", "big")

# A record's data is in its own row, or else in the chunks that have its `bulk` number.
_TABLES = f"""
PRAGMA page_size = {PAGE_BYTES};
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
# Damage can give a value any type.
_READ = """
SELECT version, kind, CAST(ifnull(seconds, 0) AS REAL), checksum, bulk,
    CAST(ifnull(data, '') AS BLOB)
FROM records WHERE world = ? ORDER BY version
"""
_READ_ERRORS = sqlite3.Error, UnicodeDecodeError  # SQLite's message may quote damage
ADD_RECORD = "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)"
ADD_CHUNK = "INSERT INTO chunks VALUES (?, ?, ?)"
DROP_CHUNKS = "DELETE FROM chunks WHERE bulk IN (SELECT bulk FROM records WHERE {})"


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
        create_tables(connection)


def create_tables(connection: sqlite3.Connection) -> None:
    """In an empty database."""
    connection.executescript(_TABLES)


def chunks(record: Record) -> list[tuple[int, memoryview]]:
    """The numbered parts of a record that is too large for its own row."""
    view = memoryview(record.data)
    starts = range(0, len(view) if len(view) > CHUNK_BYTES else 0, CHUNK_BYTES)
    return [(part, view[start : start + CHUNK_BYTES]) for part, start in enumerate(starts)]


def row(world: str, record: Record, bulk: int | None) -> tuple[object, ...]:
    """The values for `ADD_RECORD`."""
    head = world, record.version, record.kind, record.seconds, checksum(world, record)
    return *head, bulk, record.data if bulk is None else b""


def version_of(connection: sqlite3.Connection, world: str) -> int | None:
    """That of a world's last record, if it is stored."""
    query = "SELECT nullif(max(version), ?) FROM records WHERE world = ?"
    version: int | None = connection.execute(query, [TOMBSTONE, world]).fetchone()[0]
    return version


def drop(world: str, version: int | None, connection: sqlite3.Connection) -> None:
    """Delete a world's records up to a version, or all."""
    old = "world = ?1 AND (?2 IS NULL OR version <= ?2)"
    connection.execute(DROP_CHUNKS.format(old), (world, version))
    connection.execute(f"DELETE FROM records WHERE {old}", (world, version))  # noqa: S608


def read_only_uri(path: PurePath) -> str:
    """SQLite refuses a host in a URI, so the server of a Windows share stays in the path."""
    rooted = f"/{path.as_posix()}" if path.drive.endswith(":") else path.as_posix()
    return f"file://{quote(os.fsencode(rooted), safe='/:')}?mode=ro"


class Reader:
    """A connection that cannot change the file. One thread uses it at a time."""

    def __init__(self, path: Path) -> None:
        self._path, self._is_reading = path, False
        if not path.stat().st_size:  # SQLite would take it for a new one, and delete its log
            raise self._unreadable("it is empty")
        self._connection = sqlite3.connect(
            read_only_uri(path.resolve()), uri=True, check_same_thread=False
        )
        self._connection.text_factory = partial(str, errors="replace")  # a name may be damaged
        try:
            self._check_format()
        except StorageError:
            self.close()
            raise

    def _check_format(self) -> None:
        with self.at_one_moment() as connection:
            [application] = connection.execute("PRAGMA application_id").fetchone()
        found = self.format()
        if application != _APPLICATION:
            raise self._unreadable("it is not a hitgrid store")
        if found > FORMAT:
            raise StorageError(
                f"{self._path} has format {found}, from a newer hitgrid; this one reads up to "
                f"{FORMAT}. It is left as it is: upgrade, or choose another --data-dir"
            )

    def format(self) -> int:
        """That of the newest record that the store has ever held."""
        with self.at_one_moment() as connection:
            return int(connection.execute("PRAGMA user_version").fetchone()[0])

    def names(self) -> list[str]:
        """The stored worlds."""
        query = "SELECT world FROM records GROUP BY world HAVING max(version) != ? ORDER BY world"
        with self.at_one_moment() as connection:
            return [world for [world] in connection.execute(query, [TOMBSTONE])]

    def flaw(self) -> str | None:
        """What is wrong with the file's own structure, such as an index that may hide a world."""
        try:
            with self.at_one_moment() as connection:
                [verdict] = connection.execute("PRAGMA integrity_check(1)").fetchone()
        except StorageError as error:
            return error.detail
        return None if verdict == "ok" else self._unreadable(verdict).detail

    def version(self, world: str) -> int | None:
        """That of a world's last record, if it is stored."""
        with self.at_one_moment() as connection:
            return version_of(connection, world)

    def find(self, world: str) -> Found:
        """A world's records, as far as they can be read."""
        found = Found(world, [])
        with self.at_one_moment() as connection:
            try:
                if version_of(connection, world) is not None:
                    for version, kind, seconds, expected, bulk, data in connection.execute(
                        _READ, [world]
                    ):
                        whole = data if bulk is None else self._bulk(bulk)
                        found.rows.append((Record(version, kind, whole, seconds), expected))
            except _READ_ERRORS as error:
                return found._replace(flaw=str(error))
        return found

    def _bulk(self, bulk: int) -> bytes:
        query = "SELECT CAST(data AS BLOB) FROM chunks WHERE bulk = ? ORDER BY part"
        return b"".join([data or b"" for [data] in self._connection.execute(query, [bulk])])

    def close(self) -> None:
        """Let go of the file."""
        self._connection.close()

    @contextmanager
    def at_one_moment(self) -> Iterator[sqlite3.Connection]:
        """All reads within this see the same state."""
        is_outermost = not self._is_reading
        try:
            try:
                if is_outermost:
                    self._connection.rollback()  # the last read may have been cut short
                    self._connection.execute("BEGIN")
                self._is_reading = True
                yield self._connection
            finally:
                if is_outermost:
                    self._is_reading = False
                    self._connection.rollback()
        except _READ_ERRORS as error:
            raise self._unreadable(str(error)) from None

    def _unreadable(self, cause: str) -> StorageError:
        return StorageError(
            f"{self._path} is damaged or unreadable: {' '.join(cause.split())}. "
            "It is left as it is: restore a backup, or save what can be read with `hitgrid backup`"
        )
