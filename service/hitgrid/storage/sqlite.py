"""Worlds stored in a folder that one process holds."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from hitgrid.errors import StorageError
from hitgrid.storage import layout
from hitgrid.storage.store import FencedError, Lease, Record, checksum
from hitgrid.storage.writer import Change, Writer

CHUNK_BYTES = 2 << 20
_PAGES_A_STEP = 512
_SPARE_PAGES = 1024
_SPARE_RATIO = 6  # journals soon refill this many free pages for each one that is in use
_LAST_VERSION = 2**63 - 1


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
        self._staging: set[int] = set()
        self._may_have_strays = True  # the last process may have died while it staged chunks

    def names(self) -> list[str]:
        """The stored worlds, in order."""
        with self._reading:
            return self._reader.names()

    def records(self, world: str) -> list[Record]:
        """A world's records."""
        with self._reading:
            return self._reader.records(world)

    def claim(self, world: str) -> tuple[Lease, list[Record]] | None:
        """Take a world over, if there is one."""
        with self._reading:
            if world in self._owners:
                with self._writer.lock:  # a write that has passed the fence is committed first
                    self._owners.pop(world, None)
            records = self._reader.records(world)
            return (self._lease(world), records) if records else None

    def create(self, world: str, records: Sequence[Record]) -> Lease:
        """Store a new world."""

        def refuse_twin(connection: sqlite3.Connection) -> None:
            if connection.execute("SELECT 1 FROM records WHERE world = ?", [world]).fetchone():
                raise FencedError.of(world)

        self._insert(world, records, first=refuse_twin)
        return self._lease(world)

    def append(self, lease: Lease, record: Record) -> None:
        """Add the next write."""
        self._insert(lease.world, [record], first=lambda _: self._fence(lease))

    def compact(self, lease: Lease, snapshot: Record) -> None:
        """Put a snapshot in place of the records up to its version."""
        self._insert(lease.world, [snapshot], first=partial(self._drop, lease, snapshot.version))
        self._return_space(_SPARE_RATIO)

    def delete(self, lease: Lease) -> None:
        """Remove a world, and give its space back."""
        self._writer.commit(partial(self._drop, lease, _LAST_VERSION))
        self._owners.pop(lease.world, None)
        self._return_space(0)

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

    def _drop(self, lease: Lease, version: int, connection: sqlite3.Connection) -> None:
        self._fence(lease)
        old, values = "FROM records WHERE world = ? AND version <= ?", (lease.world, version)
        connection.execute(f"DELETE FROM chunks WHERE bulk IN (SELECT bulk {old})", values)  # noqa: S608
        if not connection.execute(f"DELETE {old}", values).rowcount:
            raise FencedError.of(lease.world)  # a snapshot must not bring back a deleted world

    def _insert(self, world: str, records: Sequence[Record], first: Change) -> None:
        def change(connection: sqlite3.Connection) -> None:
            first(connection)
            connection.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

        rows = []
        try:
            with ExitStack() as staged:
                for record in records:
                    head = world, record.version, record.kind, record.seconds
                    body: tuple[int | None, bytes] = None, record.data
                    if len(record.data) > CHUNK_BYTES:
                        body = staged.enter_context(self._staged(record.data)), b""
                    rows.append((*head, checksum(world, record), *body))
                self._writer.commit(change)
        except (StorageError, FencedError):
            self._may_have_strays = True
            self._return_space(0)
            raise

    @contextmanager
    def _staged(self, data: bytes) -> Iterator[int]:
        """Commit chunks one at a time, so that other worlds' writes get in between.

        They count for nothing until a record names their number.
        """
        bulk, view = secrets.randbits(63), memoryview(data)
        self._staging.add(bulk)
        try:
            for part, start in enumerate(range(0, len(data), CHUNK_BYTES)):
                chunk = view[start : start + CHUNK_BYTES]
                self._writer.commit(partial(_add_chunk, (bulk, part, chunk)))
            yield bulk
        finally:
            self._staging.remove(bulk)

    def _drop_strays(self, connection: sqlite3.Connection) -> None:
        strays = connection.execute("SELECT bulk FROM chunks EXCEPT SELECT bulk FROM records")
        unwanted = [[bulk] for [bulk] in strays.fetchall() if bulk not in self._staging]
        connection.executemany("DELETE FROM chunks WHERE bulk = ?", unwanted)

    def _return_space(self, spare_ratio: int) -> None:
        """Shrink the file if much of it is free. What fails here is tried again next time."""
        with suppress(StorageError, sqlite3.Error):
            if self._may_have_strays:
                self._writer.commit(self._drop_strays)
                self._may_have_strays = False
            pages, free = self._writer.page_counts()
            if free > _SPARE_PAGES + spare_ratio * (pages - free):
                for _ in range(0, free, _PAGES_A_STEP):
                    self._writer.commit(_shrink)
                self._writer.empty_log()


def _add_chunk(row: tuple[int, int, memoryview], connection: sqlite3.Connection) -> None:
    connection.execute("INSERT INTO chunks VALUES (?, ?, ?)", row)


def _shrink(connection: sqlite3.Connection) -> None:
    # Python runs only the first step of a statement that has no columns, and a step is one page.
    for _ in range(_PAGES_A_STEP):
        connection.execute("PRAGMA incremental_vacuum(1)").close()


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
