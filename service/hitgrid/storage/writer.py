"""The one connection that writes. Changes that wait together are committed together."""

import sqlite3
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hitgrid.errors import StorageError

Change = Callable[[sqlite3.Connection], object]
_LOG_BYTES_KEPT = 8 << 20


@dataclass(slots=True)
class _Job:
    change: Change
    is_done: bool = False
    error: Exception | None = None


class Writer:
    """The first caller to find the connection free commits for all: a lone one wakes no thread."""

    def __init__(self, path: Path, *, fsync: bool) -> None:
        self._path, self._fsync = path, fsync
        self.lock = threading.Lock()
        """Held throughout each transaction."""
        self._connection: sqlite3.Connection | None = None
        self._turns = threading.Condition()
        self._waiting: list[_Job] = []
        self._is_busy = False

    def commit(self, change: Change) -> None:
        """Make a change durable, or raise. It may run twice, so it must only run statements."""
        job, group = _Job(change), []
        with self._turns:
            self._waiting.append(job)
            self._turns.wait_for(lambda: job.is_done or not self._is_busy)
            if not job.is_done:
                self._is_busy, group, self._waiting = True, self._waiting, []
        if group:
            self._lead(group)
        if isinstance(job.error, sqlite3.Error):
            raise StorageError(f"the write could not be stored, and was not applied: {job.error}")
        if job.error:
            raise job.error

    def page_counts(self) -> tuple[int, int]:
        """The file's pages, and how many of them are free."""
        with self.lock:
            query = "SELECT * FROM pragma_page_count, pragma_freelist_count"
            pages, free = self._connect().execute(query).fetchone()
        return pages, free

    def empty_log(self) -> None:
        """Move the log into the file and cut both to size, unless a backup is reading them."""
        with self.lock:
            self._connect().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        """Fold the log into the file, and let go of it."""
        with self.lock:
            if self._connection:
                self._connection.close()

    def _lead(self, group: list[_Job]) -> None:
        with self.lock:
            if len(group) == 1 or self._attempt(group):
                for job in group:  # one by one, so that a job which fails takes no other with it
                    job.error = self._attempt([job])
        with self._turns:
            for job in group:
                job.is_done = True
            self._is_busy = False
            self._turns.notify_all()

    def _attempt(self, group: list[_Job]) -> Exception | None:
        try:
            with self._connect() as connection:
                connection.execute("BEGIN IMMEDIATE")
                for job in group:
                    job.change(connection)
        except Exception as error:  # noqa: BLE001 - raised again on the thread whose job it is
            return error
        return None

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
            """)
            self._connection = connection
        return self._connection
