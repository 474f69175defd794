"""Everything that one world holds, and the transaction that keeps it whole."""

import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hitgrid.domains.candidates import NO_PAIRS, Candidates
from hitgrid.domains.filters import ANY_LAYER, Sieve
from hitgrid.domains.index import Index, raise_flags
from hitgrid.geometry.models import MeshModel
from hitgrid.geometry.vectors import Array
from hitgrid.jit import resized
from hitgrid.limits import Limits
from hitgrid.schema.columns import IdList
from hitgrid.schema.requests import Filtered, Settings
from hitgrid.world.catalogue import Catalogue
from hitgrid.world.history import History, Moment
from hitgrid.world.ids import Ids
from hitgrid.world.receipts import Receipts
from hitgrid.world.table import Table
from hitgrid.world.undo import Undo

NO_SLOTS = np.empty(0, np.int64)
_BYTES_A_WORLD = 32 << 10
_BYTES_AN_OBJECT = 440


class Brought(NamedTuple):
    """What the last import under a prefix added."""

    ids: list[int | str]
    meshes: list[str]


@dataclass
class Facts:
    """What is not a column. Values are replaced, never changed, so a shallow copy saves them."""

    settings: Settings
    epoch: str
    pairs: Array
    """The slots that collided at the last tick, in the order of their ids."""
    version: int = 0
    tick: int = 0
    objects: int = 0
    data_bytes: int = 0
    meshes: dict[str, MeshModel] = field(default_factory=dict)
    imports: dict[str, Brought] = field(default_factory=dict)


class State:
    """The parts of a world, kept in step with each other."""

    def __init__(self, name: str, limits: Limits) -> None:
        self.name, self.limits = name, limits
        self.facts = Facts(Settings(), secrets.token_hex(8), NO_PAIRS)
        self.ids = Ids()
        self.table = Table()
        self.catalogue = Catalogue()
        self.history = History(self.table)
        self.receipts = Receipts()
        self.stirred = np.zeros(len(self.table), np.bool_)
        """Slots whose pairs may differ from the last tick's."""
        self.on_commit: list[Callable[[], None]] = []
        """Work that cannot be undone, and so waits until the present write is sure to stand."""
        self._newborn = np.zeros(len(self.table), np.bool_)  # no tick has seen these ids
        self._died = np.zeros(len(self.table), np.int64)  # the tick count at the latest removal
        self._graves: deque[tuple[int, Array]] = deque()
        self._touched: list[Array] = []
        self._maybe_dead: list[Array] = []
        self.reindex()

    @property
    def nbytes(self) -> int:
        """About how much memory the world takes."""
        facts = self.facts
        held = facts.data_bytes + facts.pairs.nbytes + self.catalogue.nbytes + self.receipts.nbytes
        return _BYTES_A_WORLD + _BYTES_AN_OBJECT * facts.objects + held + self.history.nbytes

    def reindex(self) -> None:
        """Start the index afresh, for the present settings."""
        settings = self.facts.settings
        self.index = Index(self.table, settings.domain_size, settings.margin)
        self.candidates = Candidates(self.index, self.limits)

    def new_slots(self, ids: IdList) -> Array:
        """Slots for ids that have none."""
        slots = self.ids.add(ids)
        self._maybe_dead.append(slots)
        if (rows := len(self.ids.keys)) > len(self.table):
            self.table.grow(rows)
            self.stirred, self._died = resized(self.stirred, rows), resized(self._died, rows)
            self._newborn = resized(self._newborn, rows)
            self.index.note(NO_SLOTS, replaced=False)
        self._newborn[slots] = True
        return slots

    def changed(self, slots: Array, *, replaced: bool) -> None:
        """Note that objects have moved, or else come, gone, or changed whom they pair with."""
        raise_flags(self.stirred.view(np.uint8), slots, 1)
        self.index.note(slots, replaced=replaced)
        self._touched.append(slots)

    def kill(self, slots: Array) -> None:
        """Remove living objects."""
        self.table.write("alive", slots, False)
        self.set_data(slots, [None])
        self.facts.objects -= len(slots)
        self.changed(slots, replaced=True)
        self._maybe_dead.append(slots)

    def set_data(self, slots: Array, texts: list[bytes | None]) -> None:
        """Write the `data` column, from a text for each slot or one for all."""
        if self.facts.data_bytes:
            self.facts.data_bytes -= sum(map(len, filter(None, self.table["data"][slots])))
        new_bytes = sum(map(len, filter(None, texts)))
        self.facts.data_bytes += new_bytes * (len(slots) if len(texts) == 1 else 1)
        self.table.write("data", slots, texts)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the writes within it stand together, or not at all."""
        before, undo = replace(self.facts), Undo()
        self.table.undo = undo
        try:
            yield
        except BaseException:
            self._roll_back(before, undo)
            raise
        finally:
            self.table.undo, self._touched = None, []
            self._bury(before.tick)
            self.tidy()
        self.history.record(undo, self.catalogue.models)
        while self.on_commit:
            self.on_commit.pop(0)()
        self.history.trim(self.facts.settings.history, self.limits.max_history_bytes)

    def tidy(self) -> None:
        """Let go of unused hulls and meshes, from time to time."""
        if self.catalogue.count_write():
            self.catalogue.sweep(
                self.table["model"][self.table["alive"]], self.facts.meshes.values()
            )

    def _roll_back(self, before: Facts, undo: Undo) -> None:
        for slots in self._maybe_dead:  # new slots may lie past the end of a column's copy
            self.table["alive"][slots] = False
        for name, rows, values in undo.newest_first():
            self.table[name][rows] = values
        for slots in self._touched:
            self.index.note(slots, replaced=True)
        settings, self.facts = self.facts.settings, before
        self.on_commit.clear()
        if settings is not before.settings:
            self.reindex()

    def _bury(self, tick: int) -> None:
        """Free the slots of the dead at once if no tick saw them, and otherwise in due time."""
        if not self._maybe_dead:
            return
        slots, self._maybe_dead = np.concatenate(self._maybe_dead), []
        dead = np.unique(slots[~self.table["alive"][slots]])
        unseen = self._newborn[dead]
        if unseen.any():
            self.ids.release(dead[unseen])
            self.table["data"][dead[unseen]] = None  # which a failed write set without saving
        dead = dead[~unseen]
        if len(dead := dead[self._died[dead] != tick + 1]):
            self._died[dead] = tick + 1
            self._graves.append((tick + 1, dead))

    def after_tick(self) -> None:
        """Start afresh on what changes, and free the slots that nothing can name any more."""
        self.stirred.fill(False)
        self._newborn.fill(False)
        while self._graves and self._graves[0][0] + self.facts.settings.history <= self.facts.tick:
            died, slots = self._graves.popleft()
            self.ids.release(slots[(self._died[slots] == died) & ~self.table["alive"][slots]])

    def as_at(self, tick: int | None) -> AbstractContextManager[Moment]:
        """A past tick, with the table as it was then; or the present."""
        if tick is not None:
            return self.history.rewound(tick)
        self.index.settle()
        return nullcontext(Moment(self.facts.version, self.index.grids))

    def sieve(self, query: Filtered, *, pickable_only: bool = False) -> Sieve:
        """What a query may see."""
        columns = self.table.columns
        return Sieve(
            columns["alive"],
            columns["pickable" if pickable_only else "alive"],
            columns["layer"],
            ANY_LAYER if query.mask is None else query.mask,
            NO_SLOTS if query.exclude is None else np.sort(self.ids.find(query.exclude)),
        )
