"""One world in a host's memory: its writes pass the host's capacity, and then reach the store."""

from time import perf_counter, thread_time
from typing import Any

import numpy as np

from hitgrid.errors import LimitError
from hitgrid.hosting.capacity import Ledger
from hitgrid.hosting.feed import Feed
from hitgrid.schema.fields import Model
from hitgrid.schema.operations import INFO, PICK, Operation
from hitgrid.schema.requests import Nothing
from hitgrid.storage.journal import Journal
from hitgrid.world import Write
from hitgrid.world.state import State

_QUICK_SECONDS = 0.002
_SMALL_GRID = 4096  # boxes; a larger one is slow to map for its first ray


class Resident:
    """Calls come one at a time. `info` and `pairs` may be read at any time, by any thread."""

    def __init__(self, journal: Journal, ledger: Ledger) -> None:
        self.journal, self._engine, self._ledger = journal, journal.engine, ledger
        self.feed = Feed()
        self._engine.observer = self.feed.publish
        self._picked_quickly = False
        self._publish()

    @property
    def picks_quickly(self) -> bool:
        """Whether a plain pick has nothing to build first, and the last one was quick."""
        if not (self._picked_quickly and self._engine.is_settled):
            return False
        grids = self._engine.state.index.grids
        return all(len(grid) <= _SMALL_GRID or "occupancy" in vars(grid) for grid in grids)

    def perform(self, operation: Operation[Any], request: Model) -> Any:
        """Answer a request. A write is stored before it is answered."""
        if operation.writes:
            return self._write(operation, request)
        if operation is not PICK:
            return self._engine.perform(operation, request)
        started = thread_time()
        reply = self._engine.perform(operation, request)
        self._picked_quickly = thread_time() - started < _QUICK_SECONDS
        return reply

    def _write(self, operation: Operation[Any], request: Model) -> Any:
        state, started = self._engine.state, perf_counter()
        model_bytes = state.catalogue.nbytes

        def keep(write: Write) -> None:
            try:
                self._ledger.reserve(state.name, state.nbytes)
            except LimitError:  # the quick figure still counts a mesh that this write replaces
                self._ledger.reserve(state.name, state.nbytes - _unused_model_bytes(state))
            self.journal.keep(write, perf_counter() - started)

        try:
            reply = self._engine.perform(operation, request, keep)
        except BaseException:
            if state.catalogue.nbytes > model_bytes:  # what a refused write built must not stay
                state.catalogue.sweep_soon()
                state.tidy()
            raise
        finally:
            if state.facts.version:
                self._ledger.enter(state.name, state.nbytes)
            else:
                self._ledger.remove(state.name)
        self._publish()
        return reply

    def _publish(self) -> None:
        self.info = self._engine.perform(INFO, Nothing())
        self.pairs = len(self._engine.state.facts.pairs)


def _unused_model_bytes(state: State) -> int:
    used = {mesh.address for mesh in state.facts.meshes.values()}
    used.update(np.unique(state.table["model"][state.table["alive"]]).tolist())
    return sum(model.nbytes for at, model in state.catalogue.models.items() if at not in used)
