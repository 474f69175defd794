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
_BYTES_AN_ENTRY = 256
_BATCH_BYTES = 1 << 18
_INLINE_BYTES = 1 << 14  # more than this is encoded off the event loop
_RESUME_SECONDS = 300  # how long events are kept for a reader that has gone


@dataclass(slots=True)
class _Entry:
    number: int
    type: str
    content: Event | bytes  # encoded by the first reader, for all
    nbytes: int


def _weight(event: Event) -> int:
    """Roughly, until it is encoded."""
    if isinstance(event, TickEvent):
        return _BYTES_AN_ENTRY + 2 * (event.began.nbytes + event.ended.nbytes)
    return 4096 * (1 + len(event.hits or ())) if isinstance(event, PickEvent) else _BYTES_AN_ENTRY


class Feed:
    """`publish` and `close` may be called on any thread. Readers share one event loop."""

    def __init__(self) -> None:
        # Ids from before a restart, or of an earlier world of this name, have another prefix.
        self._prefix = f"{secrets.token_hex(6)}-"
        self._count = self._nbytes = 0
        self._ring: deque[_Entry] = deque()
        self._lock = threading.Lock()
        self._wanted_until = 0.0
        self._is_closed = False
        self._waiting: set[asyncio.Future[None]] = set()

    def publish(self, event: Event) -> None:
        """Add an event."""
        with self._lock:
            self._count += 1
            if monotonic() > self._wanted_until:
                self._ring.clear()
                self._nbytes = 0
                return
            self._ring.append(_Entry(self._count, event.type, event, _weight(event)))
            self._add_bytes(self._ring[-1].nbytes)
        self._wake()

    def close(self) -> None:
        """Let no reader wait any more."""
        self._is_closed = True
        self._wake()

    def _add_bytes(self, more: int) -> None:
        self._nbytes += more
        while len(self._ring) > (1 if self._nbytes > _MOST_BYTES else _MOST_EVENTS):
            self._nbytes -= self._ring.popleft().nbytes

    def _wake(self) -> None:
        """With one call to the loop, so that a write costs the same for any number of readers."""
        with self._lock:
            waiting, self._waiting = self._waiting, set()
        if waiting:
            next(iter(waiting)).get_loop().call_soon_threadsafe(_finish, waiting)

    async def read(self, after: str | None, types: Collection[str], patience: float) -> Events:
        """The events after an id, or none after waiting so many seconds. None starts from now."""
        if patience and after == self._id(self._count):
            await self._wait(after, patience)
        with self._lock:
            self._wanted_until = monotonic() + _RESUME_SECONDS
            seen = self._count if after is None else self._number_in(after)
            latest = self._id(self._count)
            if not 0 <= self._count - seen <= len(self._ring):
                return Events(_frame(latest, GapEvent()), latest)
            unread = list(islice(reversed(self._ring), self._count - seen))
        wanted = [entry for entry in reversed(unread) if entry.type in types]
        if (
            sum(entry.nbytes for entry in wanted if isinstance(entry.content, Event))
            > _INLINE_BYTES
        ):
            return await asyncio.to_thread(self._batch, wanted, latest)
        return self._batch(wanted, latest)

    def _batch(self, wanted: list[_Entry], latest: str) -> Events:
        text = bytearray()
        for entry in wanted:
            text += self._encoded(entry)
            if len(text) >= _BATCH_BYTES:
                return Events(bytes(text), self._id(entry.number))
        return Events(bytes(text), latest)

    def _encoded(self, entry: _Entry) -> bytes:
        """The entry is then weighed again: with long ids, it is many times what it was."""
        if isinstance(content := entry.content, bytes):
            return content
        text = _frame(self._id(entry.number), content)
        with self._lock:
            more = _BYTES_AN_ENTRY + len(text) - entry.nbytes
            entry.content, entry.nbytes = text, entry.nbytes + more
            if entry.number > self._count - len(self._ring):
                self._add_bytes(more)
        return text

    async def _wait(self, after: str, patience: float) -> None:
        future = asyncio.get_running_loop().create_future()
        with self._lock:
            if self._is_closed or after != self._id(self._count):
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


def _finish(waiting: set[asyncio.Future[None]]) -> None:
    for future in waiting:
        if not future.done():
            future.set_result(None)


def _frame(event_id: str, event: Event) -> bytes:
    """JSON escapes line breaks, so users' text cannot end the data line."""
    data = encode(event, Format.JSON)
    return b"id: %s\nevent: %s\ndata: %s\n\n" % (event_id.encode(), event.type.encode(), data)
