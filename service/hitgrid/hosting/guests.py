"""Callers without the full key: what they may ask, for how long, and how many at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from hitgrid.errors import AccessError, LimitError
from hitgrid.hosting.turns import MOST_READERS
from hitgrid.hosting.workers import THREADS
from hitgrid.schema.batches import Call
from hitgrid.schema.claims import OPENABLE
from hitgrid.schema.fields import ALL_LAYERS, RequestModel
from hitgrid.schema.operations import QUERIES
from hitgrid.schema.shapes import Mesh

MOST_GUESTS = THREADS // 2
MOST_GUESTS_A_WORLD = MOST_READERS // 2


class Guest(NamedTuple):
    """The terms of such a caller."""

    limit: str
    """The name of the setting that gives `seconds`."""
    seconds: float
    ops: frozenset[str] | None = None
    """A token's: the queries that it opens, and perhaps `notify`. None is every query."""
    mask: int | None = None
    subject: str | None = None

    def check(self, name: str, what: str) -> None:
        """Refuse `what`, unless this caller may have the operation of this name, or `notify`."""
        if name in (QUERIES if self.ops is None else self.ops):
            return
        if self.ops is not None and name in OPENABLE:
            raise AccessError(f'{what} needs a token with "{name}" in its ops')
        raise self.needs_full_key(what)

    def needs_full_key(self, what: str) -> AccessError:
        """The error for what no guest may ask."""
        holder = "the read key" if self.ops is None else "a token"
        return AccessError(f"{what} needs HITGRID_API_KEY; {holder} opens only queries")

    def narrowed(self, query: Any, where: str = "") -> RequestModel:
        """A query that sees no more than this caller may."""
        if self.mask is None:
            return query  # type: ignore[no-any-return]
        # Its name and its outline would tell of the objects that have it.
        if self.mask != ALL_LAYERS and type(vars(query).get("shape")) is Mesh:
            raise AccessError(f"{where}shape: a token with a mask cannot ask with a mesh")
        mask = self.mask if query.mask is None else self.mask & query.mask
        return query.model_copy(update={"mask": mask})  # type: ignore[no-any-return]

    def admitted(self, calls: list[Call]) -> list[Call]:
        """A batch's calls, each checked and narrowed."""
        admitted = []
        for index, call in enumerate(calls):
            self.check(call.name, path := call.path(index))
            admitted.append(Call(call.name, self.narrowed(call.request, f"{path}.")))
        return admitted

    def out_of_time(self) -> LimitError:
        """The error for a call that was stopped."""
        return LimitError(
            f"the query ran past the limit of {self.seconds:,.15g} s "
            f"({self.limit}, set by HITGRID_{self.limit.upper()})"
        )


class GuestGate:
    """Guests wait here and not in a world's queue, where every later write would wait for them.

    It belongs to the event loop.
    """

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(MOST_GUESTS)
        self._places_at: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def passed(self, world: str) -> AsyncIterator[None]:
        """Wait for one of the guests' places, and hold it."""
        at_world = self._places_at.setdefault(world, asyncio.Semaphore(MOST_GUESTS_A_WORLD))
        async with at_world, self._places:
            yield
