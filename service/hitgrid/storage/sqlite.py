"""Worlds stored in a folder that one process holds."""

import secrets
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from operator import methodcaller
from pathlib import Path

from hitgrid.errors import StorageError
from hitgrid.storage import layout
from hitgrid.storage.store import FencedError, Found, Lease, Record
from hitgrid.storage.sweeper import Sweeper
from hitgrid.storage.writer import Writer

_SPARE_RATIO = 6  # journals soon refill this many free pages for each one that is in use
_LARGE_RECORD = 1 << 20
_TOMBSTONE = Record(layout.TOMBSTONE, "deleted", b"")


class SqliteStore:
    """A `Store` in one SQLite file. No other process can write it, so leases are in memory."""

    def __init__(self, folder: Path, *, fsync: bool = False) -> None:
        path = folder / layout.FILE_NAME
        with ExitStack() as opened:
            try:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                opened.callback(_lock(folder).close)
                if not path.exists():
                    layout.create(path)
                self._writer = Writer(path, fsync=fsync)
                opened.callback(self._writer.close)  # after the reader, or the log would stay
                self._reader = layout.Reader(path)
                opened.callback(self._reader.close)
            except (OSError, sqlite3.Error) as error:
                raise StorageError(f"cannot use {folder} as --data-dir: {error}") from None
            self._opened = opened.pop_all()
        self._reading = threading.Lock()
        self._tokens, self._owners = count(1), dict[str, int]()
        self._sweeper = Sweeper(self._writer)

    def names(self) -> list[str]:
        """The stored worlds, in order."""
        with self._reading:
            return self._reader.names()

    def flaw(self) -> str | None:
        """What is wrong with the file's own structure."""
        with self._reading:
            return self._reader.flaw()

    def find(self, world: str) -> Found:
        """A world's records."""
        with self._reading:
            return self._reader.find(world)

    def claim(self, world: str) -> tuple[Lease, int] | None:
        """Take a world over, if there is one."""
        with self._writer.lock:  # a write that has passed the fence is committed first
            self._owners.pop(world, None)
        with self._reading:
            version = self._reader.version(world)
            return None if version is None else (self._lease(world), version)

    def create(self, world: str, records: Sequence[Record]) -> Lease:
        """Store a new world."""

        def clear(connection: sqlite3.Connection) -> None:
            if layout.version_of(connection, world) is not None:
                raise FencedError.of(world)
            layout.drop(world, None, connection)  # what a deletion may have left

        self._insert(world, records, first=clear)
        return self._lease(world)

    def append(self, lease: Lease, record: Record) -> None:
        """Add the next write."""
        self._insert(lease.world, [record], first=lambda _: self._fence(lease))

    def compact(self, lease: Lease, snapshot: Record) -> None:
        """Put a snapshot in place of the records up to its version."""
        self._insert(lease.world, [snapshot], first=partial(self._cut, lease, snapshot.version))
        self._sweeper.sweep(_SPARE_RATIO)

    def replace(self, lease: Lease, snapshot: Record) -> None:
        """Put a snapshot in place of all records."""
        self._insert(lease.world, [snapshot], first=partial(self._cut, lease, None))

    def delete(self, lease: Lease) -> None:
        """Mark a world as deleted, which takes little room. Then give its space back."""

        def mark(connection: sqlite3.Connection) -> None:
            self._fence(lease)
            _add(connection, [layout.row(lease.world, _TOMBSTONE, None)])

        self._writer.commit(mark, frees=True)
        self._owners.pop(lease.world, None)
        self._sweeper.sweep(0, lease.world)

    def close(self) -> None:
        """Let go of the folder."""
        with self._reading:
            self._opened.close()

    def _lease(self, world: str) -> Lease:
        self._owners[world] = token = next(self._tokens)
        return Lease(world, token)

    def _fence(self, lease: Lease) -> None:
        if self._owners.get(lease.world) != lease.token:
            raise FencedError.of(lease.world)

    def _cut(self, lease: Lease, version: int | None, connection: sqlite3.Connection) -> None:
        self._fence(lease)
        if layout.version_of(connection, lease.world) is None:
            raise FencedError.of(lease.world)  # a snapshot must not bring back a deleted world
        layout.drop(lease.world, version, connection)

    def _insert(
        self, world: str, records: Sequence[Record], first: Callable[[sqlite3.Connection], None]
    ) -> None:
        def change(connection: sqlite3.Connection) -> None:
            first(connection)
            _add(connection, rows)

        try:
            with ExitStack() as staged:
                rows = [layout.row(world, each, self._stage(each, staged)) for each in records]
                self._writer.commit(change)
        except BaseException:
            self._sweeper.sweep_after_failure()
            raise
        if any(len(each.data) >= _LARGE_RECORD for each in records):
            self._writer.checkpoint_soon()

    def _stage(self, record: Record, until: ExitStack) -> int | None:
        """Commit a large record's chunks one at a time, so that other worlds get in between.

        They count for nothing until a record names their number.
        """
        if not (chunks := layout.chunks(record)):
            return None
        bulk = secrets.randbits(63)
        until.callback(self._sweeper.staging.discard, bulk)
        self._sweeper.staging.add(bulk)
        for chunk in chunks:
            self._writer.commit(methodcaller("execute", layout.ADD_CHUNK, (bulk, *chunk)))
        return bulk


def _add(connection: sqlite3.Connection, rows: list[tuple[object, ...]]) -> None:
    """An older release can open the store until the first record of this one is in it."""
    if connection.execute("PRAGMA user_version").fetchone()[0] < layout.FORMAT:
        connection.execute(f"PRAGMA user_version = {layout.FORMAT}")
    connection.executemany(layout.ADD_RECORD, rows)


def _lock(folder: Path) -> sqlite3.Connection:
    """SQLite's own file lock, which works on every system and ends with its process."""
    lock = sqlite3.connect(folder / "lock", timeout=0, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        message = f"another hitgrid server holds {folder}; stop it, or choose another --data-dir"
        raise StorageError(message) from None
    return lock
