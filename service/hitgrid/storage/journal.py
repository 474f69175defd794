"""Keeps a store in step with one world, and decides when a snapshot pays."""

import logging
from collections.abc import Callable
from contextlib import suppress

from hitgrid.errors import StorageError, UnavailableError
from hitgrid.limits import Limits
from hitgrid.schema.operations import CONFIGURE, TICK
from hitgrid.storage.store import SNAPSHOT, FencedError, Lease, Record, Store
from hitgrid.world import Engine, Write

_BYTES_A_RECORD = 100  # beside its data
_SPARE_BYTES = 64 << 10
_SIZE_RATIO = 5  # a world may take this many times the room of its snapshot
# Replay may take several times what a snapshot costs, so that snapshots stay a small share of work.
_SPARE_SECONDS = 0.03
_SECONDS_A_BYTE = 4e-8

_log = logging.getLogger(__name__)


class Journal:
    """What is stored of a world. Calls come one at a time, as the world's writes do."""

    def __init__(self, store: Store, engine: Engine, lease: Lease | None = None) -> None:
        self.engine, self._store, self._lease = engine, store, lease
        # A snapshot cannot be taken in the middle of a write, so the first write follows this one.
        self._blank = None if lease else self._snapshot()
        self._is_compacting = False
        self._restart_count(0)

    @classmethod
    def load(cls, store: Store, name: str, limits: Limits) -> "Journal | None":
        """Take over a stored world, if there is one."""
        if (claimed := store.claim(name)) is None:
            return None
        lease, (snapshot, *writes) = claimed
        ticks = sum(write.kind == TICK.name for write in writes)
        replay = ((write.kind, write.data) for write in writes)
        try:
            engine = Engine.restored(name, limits, snapshot.data, replay, ticks)
        except Exception as error:
            message = f"the stored world {name!r} cannot be loaded, and is left as it is: {error!r}"
            raise StorageError(message) from error
        journal = cls(store, engine, lease)
        journal._restart_count(len(snapshot.data))
        for write in writes:
            journal._count(write)
        return journal

    def keep(self, write: Write, seconds: float) -> None:
        """Store a write that has just been applied, which took so long."""
        name, facts = self.engine.state.name, self.engine.state.facts
        if not facts.settings.persist:
            self.delete()
        elif self._lease is None and write.operation is CONFIGURE:
            snapshot = self._snapshot()
            self._lease = self._store.create(name, [snapshot])
            self._restart_count(len(snapshot.data))
        else:
            record = Record(facts.version, write.operation.name, write.record(), seconds)
            if self._lease:
                self._store.append(self._lease, record)
            else:
                assert self._blank is not None  # noqa: S101 - only `configure` turns `persist` on
                self._lease = self._store.create(name, [self._blank, record])
            self._count(record)
        self._blank = None

    def delete(self) -> None:
        """Remove whatever is stored."""
        if self._lease:
            self._store.delete(self._lease)
            self._lease = None

    @property
    def wants_snapshot(self) -> bool:
        """Whether the stored size or the time to replay is out of proportion to the world."""
        if self._lease is None or self._is_compacting:
            return False
        expected_bytes = self._stored_share * self.engine.state.nbytes
        return (
            self._bytes > _SPARE_BYTES + _SIZE_RATIO * expected_bytes
            or self._seconds > _SPARE_SECONDS + _SECONDS_A_BYTE * expected_bytes
        )

    def start_compaction(self) -> Callable[[], None]:
        """Take a snapshot of a stored world. What is returned stores it, while writes go on."""
        lease, snapshot = self._lease, self._snapshot()
        assert lease is not None  # noqa: S101
        self._restart_count(len(snapshot.data))  # after a failure too, the next try should wait
        self._is_compacting = True

        def finish() -> None:
            try:
                with suppress(FencedError):  # deleted meanwhile
                    self._store.compact(lease, snapshot)
            except (StorageError, UnavailableError) as error:
                _log.warning("world %r keeps its longer journal: %s", lease.world, error.detail)
            finally:
                self._is_compacting = False

        return finish

    def _snapshot(self) -> Record:
        return Record(self.engine.state.facts.version, SNAPSHOT, self.engine.snapshot())

    def _restart_count(self, snapshot_bytes: int) -> None:
        self._bytes, self._seconds = snapshot_bytes, 0.0
        self._stored_share = snapshot_bytes / self.engine.state.nbytes

    def _count(self, record: Record) -> None:
        self._bytes += _BYTES_A_RECORD + len(record.data)
        self._seconds += record.seconds
