"""The one connection that writes. Changes that wait together are committed together."""

import errno
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from hitgrid.errors import StorageError
from hitgrid.storage.reserve import Reserve

Result = TypeVar("Result")
_FULL_LOG_BYTES = 8 << 20  # the commit that reaches this moves the log into the file itself
_LOG_BYTES_KEPT = 12 << 20
_CACHE_KIB = 4096  # holds a chunk, so that no page is logged twice
_DISK_ERRORS = sqlite3.Error, OSError


@dataclass(slots=True, eq=False)
class _Job:
    change: Callable[[sqlite3.Connection], Any]
    frees: bool
    is_done: bool = False
    result: Any = None
    error: BaseException | None = None


class Writer:
    """The first caller to find the connection free commits for all: a lone one wakes no thread."""

    def __init__(self, path: Path, *, fsync: bool) -> None:
        self._path, self._fsync, self._reserve = path, fsync, Reserve(path)
        self.lock = threading.Lock()
        """Held throughout each transaction."""
        self._connection: sqlite3.Connection | None = None
        self._page_bytes = 0
        self._turns = threading.Condition()
        self._waiting: list[_Job] = []
        self._leader: _Job | None = None
        self._is_checkpoint_due = False

    def commit(
        self, change: Callable[[sqlite3.Connection], Result], *, frees: bool = False
    ) -> Result:
        """Make a change durable, or raise. It may run again, so it must only run statements.

        One that `frees` room may use up the reserve. Any other must leave it whole.
        """
        job, group = _Job(change, frees), []
        try:
            with self._turns:
                self._waiting.append(job)
                self._turns.wait_for(lambda: job.is_done or not self._leader)
                if not job.is_done:
                    self._leader, group, self._waiting = job, self._waiting, []
            if group:
                self._lead(group)
            self._leave(job, group, None)
        except BaseException as error:
            while self._leader is job or job in self._waiting:  # or else all would wait for good
                with suppress(MemoryError):
                    self._leave(job, group, error)
            raise
        if isinstance(job.error, _DISK_ERRORS):
            cause = "the disk is full" if _is_lack_of_room(job.error) else job.error
            raise StorageError(f"the write could not be stored, and was not applied: {cause}")
        if job.error:
            raise job.error
        result: Result = job.result
        return result

    def page_counts(self) -> tuple[int, int]:
        """The file's pages, and how many of them are free."""
        with self.lock:
            query = "SELECT * FROM pragma_page_count, pragma_freelist_count"
            pages, free = self._connect().execute(query).fetchone()
        return pages, free

    def checkpoint_soon(self) -> None:
        """Move the log into the file on another thread, so that no reply waits for the disk.

        It uses this connection: before SQLite 3.51.3, a checkpoint by another can lose a commit.
        """
        if not self._is_checkpoint_due:
            with suppress(RuntimeError, MemoryError):  # a later commit does it
                threading.Thread(target=self._checkpoint, name="hitgrid-checkpoint").start()

    def empty_log(self) -> None:
        """Move the log into the file and cut both to size, unless a backup is reading them."""
        with self.lock:
            self._make_room()
            self._restore_reserve()

    def close(self) -> None:
        """Fold the log into the file, and let go of it."""
        with self.lock:
            if self._connection:
                self._connection.close()

    def _checkpoint(self) -> None:
        self._is_checkpoint_due = True
        with self.lock, suppress(*_DISK_ERRORS, MemoryError):
            self._is_checkpoint_due = False
            self._connect().execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def _leave(self, job: _Job, group: list[_Job], error: BaseException | None) -> None:
        """If the leader was cut short, all in its group are told so."""
        with self._turns:
            if job in self._waiting:
                self._waiting.remove(job)
            if self._leader is job:
                for each in group:
                    each.is_done, each.error = True, each.error or error
                self._turns.notify_all()
                self._leader = None

    def _lead(self, group: list[_Job]) -> None:
        with self.lock:
            if len(group) > 1 and not self._attempt(group):
                return
            for job in group:  # one by one, so that a job which fails takes no other with it
                job.error = self._attempt([job])
                if isinstance(job.error, _DISK_ERRORS):
                    self._make_room()
                    job.error = self._attempt([job])
                    self._restore_reserve()

    def _attempt(self, group: list[_Job]) -> Exception | None:
        is_committing = False
        try:
            with self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                for job in group:
                    job.result = job.change(connection)
                if not all(job.frees for job in group):
                    self._cover(connection)
                is_committing = True
        except Exception as error:
            if is_committing and not isinstance(error, sqlite3.Error):
                raise  # it may have been committed, and so must not be made again
            return error  # to be raised on the thread whose job it is
        return None

    def _cover(self, connection: sqlite3.Connection) -> None:
        [pages] = connection.execute("PRAGMA page_count").fetchone()
        self._reserve.cover(pages * self._page_bytes)

    def _make_room(self) -> None:
        """The log may be most of what fills the disk."""
        with suppress(*_DISK_ERRORS):
            self._reserve.release()
            self._connect().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _restore_reserve(self) -> None:
        """Before another program takes the room."""
        with suppress(*_DISK_ERRORS):
            self._cover(self._connect())

    def _connect(self) -> sqlite3.Connection:
        """Not before the first write: even closing would change a store that proves damaged."""
        if self._connection is None:
            connection = sqlite3.connect(
                self._path, timeout=0.1, isolation_level=None, check_same_thread=False
            )
            connection.executescript(f"""
                PRAGMA synchronous = {"FULL" if self._fsync else "NORMAL"};
                PRAGMA fullfsync = {self._fsync};
                PRAGMA secure_delete = OFF;
                PRAGMA journal_size_limit = {_LOG_BYTES_KEPT};
                PRAGMA cache_size = -{_CACHE_KIB};
            """)
            [self._page_bytes] = connection.execute("PRAGMA page_size").fetchone()
            connection.execute(f"PRAGMA wal_autocheckpoint = {_FULL_LOG_BYTES // self._page_bytes}")
            self._connection = connection
        return self._connection


def _is_lack_of_room(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOSPC
    return getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
