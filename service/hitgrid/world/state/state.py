"""Everything that one world holds, and how it is kept whole when a call is cut short."""

import secrets
import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Slots
from hitgrid.domains.candidates import NO_PAIRS, NO_SLOTS, Candidates
from hitgrid.domains.filters import ANY_LAYER, NO_GROUP, QueryFilter
from hitgrid.domains.grid import Grid
from hitgrid.domains.index import Index
from hitgrid.domains.small_worlds import MOST_SLOTS
from hitgrid.geometry.sections import UNCUT, Section
from hitgrid.jit import raise_flags, refuse_if_brief, uncounted, wait_until_free
from hitgrid.limits import Limits
from hitgrid.schema.columns import IdList
from hitgrid.schema.requests import Filtered, Settings, Single
from hitgrid.world.state.catalogue import Catalogue
from hitgrid.world.state.children import Children
from hitgrid.world.state.deferred_frees import DeferredFrees
from hitgrid.world.state.facts import Facts
from hitgrid.world.state.history import History
from hitgrid.world.state.idempotency import IdempotencyCache
from hitgrid.world.state.ids import FREE, Ids
from hitgrid.world.state.ignore_lists import IgnoreLists
from hitgrid.world.state.table import Table
from hitgrid.world.state.transaction import Transaction
from hitgrid.world.state.view import Columns, Moment, View

_FIRST_SLOTS = 16
_SMALL_CHANGE = 1024
_FEW_RAYS = 64
_BYTES_A_WORLD = 32 << 10
_BYTES_A_SLOT = 280  # its rows, which stay when its object goes
_BYTES_A_SLOT_FOR_PARENTS = 112  # its local pose, and its links
_BYTES_A_SLOT_FOR_IGNORE = 16  # its list's address, and its tag
_BYTES_AN_OBJECT = 160  # its part of the grids and of the candidate pairs


class Contents(NamedTuple):
    """What a state starts with."""

    facts: Facts
    table: Table
    ids: Ids
    catalogue: Catalogue
    ignore_lists: IgnoreLists
    idempotency: IdempotencyCache

    @classmethod
    def of_new_world(cls) -> "Contents":
        """Nothing yet, under a new epoch."""
        facts, ids = Facts(Settings(), new_epoch(), NO_PAIRS), Ids(np.full(_FIRST_SLOTS, FREE))
        return cls(
            facts, Table(_FIRST_SLOTS, {}), ids, Catalogue(), IgnoreLists(), IdempotencyCache()
        )


@lru_cache(256)
def _shared_filter(pickable_only: bool, mask: int, group: int, section: Section) -> QueryFilter:
    return QueryFilter(pickable_only, mask, NO_SLOTS, group, section)


@lru_cache(maxsize=64)
def _shared_section(planes: tuple[tuple[float, ...], ...], caps: bool) -> Section:
    return Section.of(planes, caps=caps)


def new_epoch() -> str:
    """A mark by which clients tell that what they know of a world is void."""
    return secrets.token_hex(8)


class State:
    """The parts of a world, kept in step with each other."""

    most_slots_if_small = MOST_SLOTS

    def __init__(self, name: str, limits: Limits, contents: Contents) -> None:
        self.name, self.limits = name, limits
        self.facts, self.table, self.ids, self.catalogue, self.ignore_lists, self.idempotency = (
            contents
        )
        self.numbering = object()
        """Records name objects by slot, so they follow one another only while this is the same."""
        self.history = History(self.table)
        self.transaction: Transaction | None = None
        self.is_torn = False
        """Set throughout a write. If it is found set, the index may be half updated."""
        self._views: dict[tuple[bool, bool], View] = {}
        self._preparing = threading.RLock()  # held by the query that makes what all will share
        self._candidates: Candidates | None = None
        self._children: Children | None = None
        self._frees = DeferredFrees(self.table, self.ids)
        if len(named := np.flatnonzero(self.ids.keys != FREE)):
            table = self.table
            table["dirty"][named], table["newborn"][named], table["died"][named] = True, False, 0
            self._frees.add(named[~table["alive"][named]], self.facts.tick)

    @property
    def nbytes(self) -> int:
        """About how much memory the world takes."""
        empty_slots = self.facts.used_slots - self.facts.objects
        extra = _BYTES_A_SLOT_FOR_PARENTS * self.has_parents
        extra += _BYTES_A_SLOT_FOR_IGNORE * self.table.has_lists
        slot_bytes = _BYTES_A_SLOT * empty_slots + extra * self.facts.used_slots
        return self.content_bytes + slot_bytes + self.history.nbytes

    @property
    def content_bytes(self) -> int:
        """The part of `nbytes` that a snapshot's size follows."""
        facts = self.facts
        return (
            _BYTES_A_WORLD
            + (_BYTES_A_SLOT + _BYTES_AN_OBJECT) * facts.objects
            + (facts.data_bytes + facts.import_bytes + facts.pairs.nbytes + self.ids.string_bytes)
            + (self.catalogue.nbytes + self.ignore_lists.nbytes + self.idempotency.nbytes)
        )

    @property
    def candidates(self) -> Candidates:
        """The broad phase, up to date. An update that is cut short leaves none, to start afresh."""
        if (candidates := self._candidates) and not candidates.index.pending_changes:
            return candidates
        refuse_if_brief()
        wait_until_free(self._preparing)
        with self._preparing, uncounted():
            settings = self.facts.settings
            if (candidates := self._candidates) and not candidates.index.pending_changes:
                return candidates
            self._candidates = None
            candidates = candidates or Candidates(
                Index(self.table, settings.domain_size, settings.margin), self.limits
            )
            candidates.index.update()
            self._candidates = candidates
            return candidates

    @property
    def index(self) -> Index:
        """The grids."""
        return self.candidates.index

    @property
    def has_parents(self) -> bool:
        """False only if no object is a child."""
        return not self.table.is_blank("parent")

    @property
    def children(self) -> Children:
        """Those of each object."""
        self._children = self._children or Children(self.table)
        return self._children

    def families(self, slots: Slots) -> Slots:
        """As `Children.families`, for queries, which take turns at it."""
        wait_until_free(self._preparing)
        with self._preparing:
            return self.children.families(slots)

    @property
    def notes_turns(self) -> bool:
        """Whether the next tick may sweep a rotation. Between ticks, nobody knows yet."""
        return not (self.is_ticking and self.table.is_blank("sweep_rotation"))

    @property
    def is_small(self) -> bool:
        """Whether a tick or a single query is quicker with no grids."""
        return self.facts.used_slots <= self.most_slots_if_small

    def catch_up(self) -> None:
        """Follow a small write now, so that the next query is as quick as any other."""
        index = self._candidates and self._candidates.index
        if (
            index
            and index.grids
            and 0 < index.pending_changes <= _SMALL_CHANGE
            and not self.is_small
        ):
            _ = self.candidates

    def drop_index(self) -> None:
        """Have it built afresh."""
        self._candidates = self._children = None

    def validate(self) -> None:
        """For tests: assert what must hold of every index, between calls."""
        self.ids.validate()
        self.ignore_lists.validate(self.ids, self.table)
        assert self.facts.objects == np.count_nonzero(self.table["alive"])
        assert (self.ids.keys[self.slots_that_matter()] != FREE).all()
        if self._candidates:
            self._candidates.validate()
        if self._children:
            self._children.validate()

    def slots_that_matter(self) -> Slots:
        """Those of the objects, and of the removed ones that the last tick's pairs name."""
        matters = self.table["alive"].copy()
        matters[self.facts.pairs] = True
        return np.flatnonzero(matters)

    @property
    def open(self) -> Transaction:
        """The transaction of the write that is being applied."""
        assert self.transaction is not None
        return self.transaction

    @property
    def is_ticking(self) -> bool:
        """Whether the write that is being applied is a tick."""
        return self.transaction is not None and self.transaction.before.tick < self.facts.tick

    def new_slots(self, ids: IdList) -> Slots:
        """Slots for ids that have none."""
        self.open.new_slots.append(slots := self.ids.next_slots(len(ids)))
        self.ids.add(ids, slots)
        self.facts.used_slots = max(self.facts.used_slots, int(slots.max(initial=0)) + 1)
        self.table.grow(len(self.ids.keys))
        self.table["newborn"][slots] = True
        self.ignore_lists.tag(ids, slots, self.table)
        return slots

    def changed(self, slots: Slots, *, replaced: bool) -> None:
        """Note that objects have moved, or else come, gone, or changed whom they pair with."""
        self.open.touched.append(slots)
        raise_flags(self.table["dirty"].view(np.uint8), slots, 1)
        if self._candidates:
            self._candidates.index.note(slots, replaced=replaced)

    def kill(self, slots: Slots) -> None:
        """Remove living objects."""
        self.open.removed.append(slots)
        self.table.write("alive", slots, False)
        self.set_data(slots, [None])
        self.set_ignore(slots, [None])
        self.facts.objects -= len(slots)
        self.changed(slots, replaced=True)
        if self._children:
            self._children.refile(slots)

    def set_parents(self, slots: Slots, parents: Array | int, *, save: bool = True) -> None:
        """Write the `parent` column."""
        self.table.write("parent", slots, parents, save=save)
        if self._children:
            self._children.refile(slots)

    def set_data(self, slots: Slots, texts: list[bytes | None]) -> None:
        """Write the `data` column, from a text for each slot or one for all."""
        if self.facts.data_bytes:
            self.facts.data_bytes -= sum(map(len, filter(None, self.table["data"][slots])))
        new_bytes = sum(map(len, filter(None, texts)))
        self.facts.data_bytes += new_bytes * (len(slots) if len(texts) == 1 else 1)
        self.table.write("data", slots, texts)

    def set_ignore(self, slots: Slots, lists: Sequence[Sequence[int | str] | None]) -> None:
        """Write the `ignore` column, from a list for each slot or one for all."""
        table = self.table
        if not any(lists) and not (table.has_lists and table["ignore"][slots].any()):
            return  # so the records of a world with no lists never speak of them
        self.open.ignore_lists = self.open.ignore_lists or self.ignore_lists.extent
        self.ignore_lists.note_dropped(table["ignore"][slots])
        table.write("ignore", slots, self.ignore_lists.add(lists, self.ids, table))

    def begin(self) -> Transaction:
        """Open the transaction of a write. `recover` ends it."""
        table, had_names, self._views = self.table, self.ids.names is not None, {}
        transaction = Transaction(self.facts, table.columns, had_names, len(self.catalogue.models))
        transaction.follow_up += (self._retire, self._sweep_models, self._extend_history)
        self.transaction = table.transaction = transaction
        self.facts = self.facts.next()
        return transaction

    def recover(self) -> None:
        """Finish or undo what the last call left. It must succeed before the next one starts."""
        if self.is_torn:
            self.drop_index()
        self.is_torn = True
        if transaction := self.transaction:
            self.table.transaction = None
            (self._roll_forward if transaction.stands else self._roll_back)(transaction)
            self.transaction = None
        self.is_torn = False

    def _roll_back(self, transaction: Transaction) -> None:
        """What grew is let go of first, since a lack of memory may be the cause."""
        table, before = self.table, transaction.before
        if table.columns is not transaction.columns or self.facts.settings is not before.settings:
            self.drop_index()
        table.show(transaction.columns)
        self.catalogue.keep_first(transaction.models)
        transaction.undo.restore(table.columns)
        if transaction.ignore_lists:
            self.ignore_lists.take_back(*transaction.ignore_lists)
        self.ids.take_back(transaction.new_slots, len(table), transaction.had_string_ids)
        self.facts = before
        if self._candidates:
            for slots in transaction.touched:
                self._candidates.index.note(slots, replaced=True)
        if self._children:
            for slots in transaction.touched:
                self._children.refile(slots)

    def _roll_forward(self, transaction: Transaction) -> None:
        self.ids.mend()
        while transaction.follow_up:
            transaction.follow_up[0]()
            transaction.follow_up.popleft()
        if transaction.ignore_lists:
            self.ignore_lists.sweep_if_due(self.table["ignore"])
        self.history.trim(self.facts.settings.history, self.limits.max_history_bytes)
        self._frees.free(self.history.oldest_tick or self.facts.tick)

    def _retire(self) -> None:
        if removed := self.open.removed:
            waiting = self._frees.add(np.concatenate(removed), self.open.before.tick)
            self.history.pin(waiting * (_BYTES_A_SLOT + self.ids.bytes_a_string))

    def _sweep_models(self) -> None:
        if self.catalogue.count_write():
            self.catalogue.sweep(
                self.table["model"][self.table["alive"]], self.facts.meshes.values()
            )

    def _extend_history(self) -> None:
        self.history.record(self.open.undo, self.catalogue.models)

    def moment(self, *, may_be_flat: bool = True) -> Moment:
        """The present, with grids that are up to date."""
        facts = self.facts
        if may_be_flat and self.is_small:
            return Moment(facts.version, Grid.flat(self.table.bodies, facts.used_slots, 0.0))
        return Moment(facts.version, self.index.grids)

    def view(
        self,
        instant: float | None = None,
        *,
        rays: int = 0,
        gridded: bool = False,
        is_counted: bool = False,
    ) -> View:
        """The past or the present, for a query by a shape, or by so many rays.

        The present has true grids, even in a small world, if it is to be `gridded`. Working out
        a view of the past is charged to the call's budget only if it `is_counted`.
        """
        key = rays > 0, gridded or rays > _FEW_RAYS
        if instant is None and (view := self._views.get(key)):
            return view
        wait_until_free(self._preparing)
        with self._preparing:
            if instant is not None:
                return self.history.view(
                    instant, self.ids.keys, for_rays=rays > 0, is_counted=is_counted
                )
            bodies, data = self.table.bodies, self.table["data"]
            moment = self.history.moment_at(self.facts.version) if not key[1] else None
            moment = moment or self.moment(may_be_flat=not key[1])
            columns = Columns(bodies, NO_SLOTS, bodies, data, data)
            self._views[key] = view = View(moment, columns, self.ids.keys, for_rays=rays > 0)
            return view

    def query_filter(self, query: Single, *, pickable_only: bool = False) -> QueryFilter:
        """What a query may see."""
        group = NO_GROUP if query.exclude_group is None else query.exclude_group
        return self.filter_of(query, group, pickable_only)

    def filter_of(self, query: Filtered, group: int, pickable_only: bool) -> QueryFilter:
        """Likewise, with the group that none of its questions sees."""
        mask = ANY_LAYER if query.mask is None else query.mask
        section = UNCUT
        if planes := vars(query).get("clip_planes"):
            section = _shared_section(tuple(planes), vars(query)["caps"])
        if query.exclude is None:
            return _shared_filter(pickable_only, mask, group, section)
        excluded = np.sort(self.ids.find(query.exclude))
        return QueryFilter(pickable_only, mask, excluded, group, section)
