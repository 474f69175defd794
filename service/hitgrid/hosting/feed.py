"""One world's recent events, which readers take at their own pace.

A write only appends to a bounded ring, so no reader can slow it or make memory grow. A reader
that the ring has left behind gets a gap. While nobody has read of late, events are only counted.
"""

import asyncio
import secrets
import threading
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from time import monotonic

from hitgrid.hosting.host import Events
from hitgrid.schema.events import Event, GapEvent, PickEvent, TickEvent
from hitgrid.schema.wire import Format, encode

_MOST_EVENTS = 8192
_MOST_BYTES = 8 << 20
_BATCH_BYTES = 1 << 18
_RESUME_SECONDS = 300  # how long events are kept for a reader that has gone


@dataclass(slots=True)
class _Entry:
    event: Event
    nbytes: int
    data: bytes = b""  # encoded by the first reader, for all


def _weight(event: Event) -> int:
    """Roughly, with its encoding."""
    if isinstance(event, TickEvent):
        return 512 + 2 * (event.began.nbytes + event.ended.nbytes)
    return 4096 * (1 + len(event.hits or ())) if isinstance(event, PickEvent) else 256


class Feed:
    """`publish` and `wake` may be called on any thread."""

    def __init__(self) -> None:
        # Ids from before a restart, or of an earlier world of this name, have another prefix.
        self._prefix = f"{secrets.token_hex(6)}-"
        self._count = self._nbytes = 0
        self._ring: deque[_Entry] = deque()
        self._lock = threading.Lock()
        self._wanted_until = 0.0
        self._waiting: set[asyncio.Future[None]] = set()

    def publish(self, event: Event) -> None:
        """Add an event."""
        with self._lock:
            self._count += 1
            if monotonic() > self._wanted_until:
                self._ring.clear()
                self._nbytes = 0
                return
            self._ring.append(_Entry(event, _weight(event)))
            self._nbytes += self._ring[-1].nbytes
            while len(self._ring) > (1 if self._nbytes > _MOST_BYTES else _MOST_EVENTS):
                self._nbytes -= self._ring.popleft().nbytes
        self.wake()

    def wake(self) -> None:
        """End the wait of every reader."""
        with self._lock:
            waiting, self._waiting = self._waiting, set()
        for future in waiting:
            future.get_loop().call_soon_threadsafe(_finish, future)

    async def read(self, after: str | None, types: Collection[str], patience: float) -> Events:
        """The events after an id, or none after waiting so many seconds. None starts from now."""
        if patience and after == self._id(self._count):
            await self._wait(after, patience)
        with self._lock:
            self._wanted_until = monotonic() + _RESUME_SECONDS
            seen = self._count if after is None else self._number_in(after)
            if not 0 <= self._count - seen <= len(self._ring):
                gap = _frame(self._id(self._count), _Entry(GapEvent(), 0))
                return Events(gap, self._id(self._count))
            unread = list(islice(reversed(self._ring), self._count - seen))
        batch, nbytes = [], 0
        while unread and nbytes < _BATCH_BYTES:
            entry, seen = unread.pop(), seen + 1
            if entry.event.type in types:
                batch.append((self._id(seen), entry))
                nbytes += entry.nbytes

        def text() -> bytes:
            return b"".join(_frame(*item) for item in batch)

        return Events(
            text() if nbytes < _BATCH_BYTES else await asyncio.to_thread(text), self._id(seen)
        )

    async def _wait(self, after: str, patience: float) -> None:
        future = asyncio.get_running_loop().create_future()
        with self._lock:
            if after != self._id(self._count):
                return
            self._waiting.add(future)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(future, patience)
        finally:
            with self._lock:
                self._waiting.discard(future)

    def _id(self, number: int) -> str:
        return f"{self._prefix}{number}"

    def _number_in(self, event_id: str) -> int:
        """Beyond all events, for an id that this feed did not give out."""
        digits = event_id.removeprefix(self._prefix)
        is_own = digits != event_id and digits.isdecimal() and len(digits) < 20
        return int(digits) if is_own else self._count + 1


def _finish(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


def _frame(event_id: str, entry: _Entry) -> bytes:
    """JSON escapes line breaks, so users' text cannot end the data line."""
    entry.data = entry.data or encode(entry.event, Format.JSON)
    return b"id: %s\nevent: %s\ndata: %s\n\n" % (
        event_id.encode(),
        entry.event.type.encode(),
        entry.data,
    )
