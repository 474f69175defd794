"""One world in a host's memory: its writes pass the host's capacity, and then reach the store."""

from time import perf_counter, thread_time
from typing import Any

import numpy as np

from hitgrid.errors import LimitError
from hitgrid.hosting.capacity import Ledger
from hitgrid.hosting.feed import Feed
from hitgrid.schema.fields import Model
from hitgrid.schema.operations import INFO, Operation
from hitgrid.schema.requests import Nothing
from hitgrid.storage.journal import Journal
from hitgrid.world import Write
from hitgrid.world.state import State


class Resident:
    """Calls come one at a time. `info` and `pairs` may be read at any time, by any thread."""

    def __init__(self, journal: Journal, ledger: Ledger) -> None:
        self.journal, self._engine, self._ledger = journal, journal.engine, ledger
        self.feed = Feed()
        self._engine.observer = self.feed.publish
        self.last_seconds: dict[Operation[Any], float] = {}
        """The processor time that each operation took when it was last performed."""
        self._publish()

    def perform(self, operation: Operation[Any], request: Model) -> Any:
        """Answer a request. A write is stored before it is answered."""
        started = thread_time()
        try:
            if operation.writes:
                return self._write(operation, request)
            return self._engine.perform(operation, request)
        finally:
            self.last_seconds[operation] = thread_time() - started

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
