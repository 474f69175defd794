"""How much one host takes on."""

import math
import threading
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from hitgrid.errors import FieldError, LimitError, UnavailableError


@dataclass(frozen=True, kw_only=True)
class Capacity:
    """The bounds on all worlds together. A server reads each as it does one of the `Limits`."""

    max_worlds: int = 10_000
    max_total_bytes: int = 8 << 30
    max_queued: int = 4096
    max_queued_per_world: int = 1024
    max_queued_bytes: int = 1 << 30

    def exceeded(self, limit: str, subject: str) -> LimitError:
        """The error for holding more than the named limit."""
        message = f"{subject} would be past {self._describe(limit)}"
        return LimitError(message, [FieldError("world", message)])

    def busy(self, limit: str, *, is_guest: bool = False) -> UnavailableError:
        """The error for a queue that is at the named limit, or at the guests' half of it."""
        subject = "calls without the full key are at half of" if is_guest else "the queue is at"
        return UnavailableError(f"{subject} {self._describe(limit)}; try again shortly")

    def _describe(self, limit: str) -> str:
        return f"the limit of {getattr(self, limit):,} ({limit}, set by HITGRID_{limit.upper()})"


_Sizes = dict[Any, int]
_Listed = list[tuple[Any, int]]


class Holding(NamedTuple):
    """What one world holds."""

    own_bytes: int
    shared: _Sizes
    """The size of each thing that other worlds may hold too. If it is changed, it only grows."""


class _Entry(NamedTuple):
    holding: Holding
    counted: _Sizes  # what `shared` had when it was entered

    def changes_to(self, shared: _Sizes) -> tuple[_Listed, _Listed]:
        """What has been gained, and what lost."""
        counted = self.counted
        if shared is self.holding.shared:
            return list(islice(reversed(shared.items()), len(shared) - len(counted))), []
        gained = [(thing, size) for thing, size in shared.items() if thing not in counted]
        return gained, [(thing, size) for thing, size in counted.items() if thing not in shared]


_NOTHING = Holding(0, {})


class Ledger:
    """The bytes that worlds hold, counting once what they share. Any thread may use it."""

    def __init__(self, capacity: Capacity) -> None:
        self.total = 0
        self._capacity = capacity
        self._entries: dict[str, _Entry] = {}
        self._holders: dict[Any, set[str]] = {}
        self._lock = threading.RLock()

    def reserve(self, world: str, holding: Holding) -> None:
        """Enter what a world now holds, unless it is more than before and does not fit."""
        with self._lock:
            if world not in self._entries and len(self._entries) >= self._capacity.max_worlds:
                raise self._capacity.exceeded("max_worlds", "one more world")
            self.enter(world, holding, self._capacity.max_total_bytes)

    def enter(self, world: str, holding: Holding, most: float = math.inf) -> None:
        """Enter what a world holds: by default, whatever it is. If cut short, it can be redone."""
        with self._lock:
            entry, holders = self._entries.get(world) or _Entry(_NOTHING, {}), self._holders
            gained, lost = entry.changes_to(holding.shared)
            own_growth = holding.own_bytes - entry.holding.own_bytes
            growth = own_growth + sum(size for thing, size in gained if thing not in holders)
            growth -= sum(size for thing, size in lost if holders.get(thing) == {world})
            if growth > 0 and self.total + growth > most:
                subject = f"holding {self.total + growth:,} bytes in all worlds"
                raise self._capacity.exceeded("max_total_bytes", subject)
            if gained or lost:
                self._entries[world] = _Entry(entry.holding._replace(shared={}), entry.counted)
                self._share(world, entry.counted, gained, lost)
            self._entries[world] = _Entry(holding, entry.counted)
            self.total += own_growth

    def _share(self, world: str, counted: _Sizes, gained: _Listed, lost: _Listed) -> None:
        holders = self._holders
        for thing, size in gained:
            if thing not in holders:
                holders[thing], self.total = {world}, self.total + size
            holders[thing].add(world)
            counted[thing] = size
        for thing, size in lost:
            if holders.get(thing) == {world}:
                del holders[thing]
                self.total -= size
            holders.get(thing, set()).discard(world)
            del counted[thing]

    def remove(self, world: str) -> None:
        """Forget a world."""
        with self._lock:
            self.enter(world, _NOTHING)
            del self._entries[world]
