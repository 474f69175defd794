"""The calls that wait for each world. All of this belongs to the event loop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from hitgrid.hosting.capacity import Capacity


@dataclass(slots=True)
class _Queue:
    length: int = 0
    head: asyncio.Lock = field(default_factory=asyncio.Lock)


class Turns:
    """Gives each world to one call at a time: first come, first served."""

    def __init__(self, capacity: Capacity) -> None:
        self.queued = 0
        self._capacity = capacity
        self._queued_bytes = 0
        self._queues: dict[str, _Queue] = {}
        self._emptied = asyncio.Event()

    def is_free(self, world: str) -> bool:
        """Whether no call has the world or waits for it."""
        return world not in self._queues

    def check_room(self, world: str, nbytes: int) -> None:
        """Refuse a call with a body of this size if a queue is full."""
        capacity, queue = self._capacity, self._queues.get(world)
        if queue and queue.length >= capacity.max_queued_per_world:
            raise capacity.busy("max_queued_per_world")
        if self.queued >= capacity.max_queued:
            raise capacity.busy("max_queued")
        if self._queued_bytes and self._queued_bytes + nbytes > capacity.max_queued_bytes:
            raise capacity.busy("max_queued_bytes")

    @asynccontextmanager
    async def take(self, world: str, nbytes: int = 0) -> AsyncIterator[None]:
        """Wait for a world, and hold it."""
        queue = self._queues.get(world) or self._queues.setdefault(world, _Queue())
        queue.length += 1
        self.queued += 1
        self._queued_bytes += nbytes
        try:
            async with queue.head:
                yield
        finally:
            queue.length -= 1
            self.queued -= 1
            self._queued_bytes -= nbytes
            if not queue.length:
                del self._queues[world]
                self._emptied.set()

    async def drain(self) -> None:
        """Wait until no call is left."""
        while self.queued:
            self._emptied.clear()
            await self._emptied.wait()
