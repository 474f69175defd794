"""One world in a host's memory: its writes pass the host's capacity, and then reach the store."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from hitgrid.errors import LimitError
from hitgrid.hosting.backoff import Backoff
from hitgrid.hosting.capacity import Holding, Ledger
from hitgrid.hosting.feed import Feed
from hitgrid.schema.fields import RequestModel
from hitgrid.schema.operations import Operation
from hitgrid.schema.replies import WorldInfo
from hitgrid.storage.journal import Journal
from hitgrid.world import Write
from hitgrid.world.state.catalogue import Catalogue
from hitgrid.world.state.descriptions import info
from hitgrid.world.state.state import State

_log = logging.getLogger(__name__)


class Summary(NamedTuple):
    """A world as of its last finished write."""

    info: WorldInfo
    pairs: int

    @classmethod
    def of(cls, state: State) -> "Summary":
        """The world as it is now."""
        return cls(info(state), len(state.facts.pairs))


class Resident:
    """A write comes alone, and queries side by side. Any thread may read `summary` at any time."""

    def __init__(self, journal: Journal, ledger: Ledger, *, is_loaded: bool = False) -> None:
        self.journal, self._engine, self._ledger = journal, journal.engine, ledger
        self.feed = Feed()
        self._engine.observer = self.feed.publish
        self.backoffs: defaultdict[tuple[Operation[Any], bool], Backoff] = defaultdict(Backoff)
        """Of the event loop's tries, by operation and by whether a guest asks."""
        self.summary = Summary.of(self._engine.state)
        self._is_loaded = is_loaded

    @property
    def exists(self) -> bool:
        """False until a new world's first write stands."""
        return self._is_loaded or self.summary.info.version > 0

    def perform(
        self,
        operation: Operation[Any],
        request: RequestModel,
        render: Callable[[Any], Any] = lambda reply: reply,
        subject: str | None = None,
    ) -> Any:
        """Answer a request. A write's reply is rendered first, so that once stored it is sent."""
        rendered = None

        def keep(write: Write) -> None:
            nonlocal rendered
            self._reserve(write.state)
            rendered, summary = render(write.reply), Summary.of(write.state)
            self.journal.keep(write)
            self.summary = summary

        try:
            reply = self._engine.perform(operation, request, keep, subject)
            if rendered is None:  # it was a query, or a repeat
                rendered = render(reply)
            return rendered
        finally:
            try:
                self._take_stock(operation)
            except Exception:  # noqa: BLE001 - the next call does it
                _log.exception("a world's figures are out of date")

    def _reserve(self, state: State) -> None:
        try:
            self._ledger.reserve(state.name, holding_of(state))
        except LimitError:  # the quick figure still counts a mesh that this write replaces
            addresses = state.table["model"][state.table["alive"]]
            in_use = state.catalogue.in_use(addresses, state.facts.meshes.values())
            self._ledger.reserve(state.name, holding_of(state, in_use))

    def _take_stock(self, operation: Operation[Any]) -> None:
        state = self._engine.state
        if operation.writes:
            self._ledger.enter(state.name, holding_of(state))
        if self.summary.info.version < state.facts.version and not state.transaction:
            self.summary = Summary.of(state)  # the write was interrupted, but stands


def holding_of(state: State, catalogue: Catalogue | None = None) -> Holding:
    """What a world holds, or would with another catalogue."""
    models = catalogue or state.catalogue
    own_models = models.nbytes - models.pooled_bytes
    return Holding(state.nbytes - state.catalogue.nbytes + own_models, models.originals)
