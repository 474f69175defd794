"""The worlds that a host has in memory, and the stored ones that it has set aside."""

import logging
from contextlib import suppress

from hitgrid.hosting.capacity import Ledger
from hitgrid.hosting.host import unknown_world
from hitgrid.hosting.resident import Resident, holding_of
from hitgrid.limits import Limits
from hitgrid.storage.journal import Journal
from hitgrid.storage.loading import too_large
from hitgrid.storage.store import DamagedError, Store
from hitgrid.world import Engine

_log = logging.getLogger(__name__)


class Residents:
    """Any thread may look. A world's entry is changed by its writer, or the reader who loads it."""

    def __init__(self, store: Store, limits: Limits, ledger: Ledger) -> None:
        self._store, self._limits, self._ledger = store, limits, ledger
        self._worlds: dict[str, Resident] = {}
        self._damaged: dict[str, str | None] = {}
        """With the reason, where loading it again could not help."""
        self._is_sole_owner = False

    def load_all(self) -> None:
        """For a store that no other host writes."""
        self._is_sole_owner = True
        for name in self._store.names():
            with suppress(DamagedError):
                self.find(name)

    def get(self, name: str) -> Resident | None:
        """A world that is in memory."""
        world = self._worlds.get(name)
        return world if world and world.exists else None

    def all(self) -> list[Resident]:
        """Those that `get` gives."""
        return [world for world in self._worlds.copy().values() if world.exists]

    def damaged(self) -> list[str]:
        """The names of the worlds that are set aside, in order."""
        return sorted(self._damaged.copy()) if self._is_sole_owner else []

    def is_in_doubt(self, name: str) -> bool:
        """Between calls: whether the last one left it unknown what is stored."""
        return name in self._worlds and self._worlds[name].journal.is_in_doubt

    def find(self, name: str) -> Resident | None:
        """A world, loaded if need be."""
        if self.is_in_doubt(name):
            self.forget(name)
        if world := self.get(name):
            return world
        if reason := self._damaged.get(name):
            raise DamagedError(reason)
        try:
            return self._load(name)
        except DamagedError as error:
            self._set_aside(name, error, is_lasting=self._is_sole_owner)
            raise
        except MemoryError:
            if not self._store.claim(name):
                raise
        # Leaving the block has freed what was built.
        self._set_aside(name, lack := too_large(name), is_lasting=False)
        raise lack

    def add_blank(self, name: str) -> Resident:
        """A new world. It is entered now, so that nothing is left to fail once it is stored."""
        journal = Journal(self._store, Engine(name, self._limits))
        self._worlds[name] = world = Resident(journal, self._ledger)
        return world

    def forget_if_blank(self, name: str) -> bool:
        """A failed first write creates nothing. Returns whether there is no such world here."""
        if is_blank := self.get(name) is None:
            self.forget(name)
        return is_blank

    def delete(self, name: str) -> None:
        """Remove a world without loading it."""

        def commit() -> None:
            self._damaged.pop(name, None)
            self.forget(name)

        if self.is_in_doubt(name) or not (world := self.get(name)):
            self.forget(name)
            if not (claimed := self._store.claim(name)):
                raise unknown_world(name)
            stand_in = Journal(self._store, Engine(name, self._limits), claimed[0])
            self._worlds[name] = world = Resident(stand_in, self._ledger)
        world.journal.delete(commit)

    def forget(self, name: str) -> None:
        """Drop a world from memory."""
        if world := self._worlds.get(name):
            world.feed.close()
        self._ledger.remove(name)
        self._worlds.pop(name, None)

    def _load(self, name: str) -> Resident | None:
        world = None
        if journal := Journal.load(self._store, name, self._limits):
            self._ledger.enter(name, holding_of(journal.engine.state))
            self._worlds[name] = world = Resident(journal, self._ledger, is_loaded=True)
        self._damaged.pop(name, None)
        return world

    def _set_aside(self, name: str, error: DamagedError, *, is_lasting: bool) -> None:
        if name not in self._damaged:
            _log.error("%s", error.detail)
        self._damaged[name] = error.detail if is_lasting else None
