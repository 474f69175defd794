"""Keeps alive the `ignore` lists whose addresses a world's objects hold.

A list names ids, which outlast slots and may have none. So each id that is listed gets a number,
its tag; kernels see a list as sorted tags; and the id's slot, whenever it has one, shows the tag.
No number is given twice. So a tag that is left in a slot after its id was forgotten matches no
list, and the column of tags needs no undoing.
"""

import sys
from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, count, filterfalse, repeat

import numpy as np

from hitgrid.arrays import Addresses, Slots
from hitgrid.domains.filters import NO_LIST, NO_TAG
from hitgrid.schema.columns import IdList
from hitgrid.world.state.id_table import UNKNOWN
from hitgrid.world.state.ids import FREE, Ids
from hitgrid.world.state.table import Table

Listed = tuple[int | str, ...]

_BYTES_A_LIST, _BYTES_AN_ENTRY, _BYTES_BESIDE_AN_ID = 260, 16, 110
_UNUSED_SHARE = 1 / 4  # of the bytes, which may wait for the next sweep


def _bytes_of_lists(lists: Iterable[Listed]) -> int:
    return sum(_BYTES_A_LIST + _BYTES_AN_ENTRY * len(listed) for listed in lists)


def _bytes_of_ids(ids: Iterable[int | str]) -> int:
    return sum(_BYTES_BESIDE_AN_ID + sys.getsizeof(id) for id in ids)


class IgnoreLists:
    """Equal lists are one, and so are equal ids."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._lists: dict[int, Listed] = {}  # by address
        self._records: dict[Listed, array[int]] = {}  # each an `IGNORE_LIST`
        self._tags: dict[int | str, int] = {}
        self._ids: dict[int, int | str] = {}  # by tag
        self._new_tags = count(NO_TAG + 1)
        self._unused_bytes = 0  # at most

    @property
    def extent(self) -> tuple[int, int, int]:
        """What `take_back` needs."""
        return len(self._lists), len(self._tags), self.nbytes

    def take_back(self, lists: int, ids: int, nbytes: int) -> None:
        """Let go of all that was added since that `extent`, or was about to be."""
        while len(self._lists) > lists:
            self._lists.popitem()
        while len(self._records) > lists:
            self._records.popitem()
        while len(self._tags) > ids:
            self._tags.popitem()
        while len(self._ids) > ids:
            self._ids.popitem()
        self.nbytes = nbytes

    def at(self, address: int) -> list[int | str]:
        """The ids in the order that they were given, each once."""
        return [] if address == NO_LIST else list(self._lists[address])

    def add(self, lists: Sequence[Sequence[int | str] | None], ids: Ids, table: Table) -> Addresses:
        """Hold some lists until a sweep finds them unused."""
        named = dict.fromkeys(chain.from_iterable(filter(None, lists)))
        new = [id if type(id) is int else str(id) for id in filterfalse(self._tags.get, named)]
        if new:
            tags = dict(zip(new, self._new_tags, strict=False))
            self._tags |= tags
            self._ids.update(zip(tags.values(), new, strict=True))
            self.nbytes += _bytes_of_ids(new)
            slots = ids.find(new)
            has_slot = slots != UNKNOWN
            table.derive("tag", slots[has_slot], np.fromiter(tags.values(), np.int64)[has_slot])
        return np.array([self._hold(given) if given else NO_LIST for given in lists], np.int64)

    def _hold(self, given: Sequence[int | str]) -> int:
        tags = dict.fromkeys(map(self._tags.__getitem__, given))
        listed = tuple(map(self._ids.__getitem__, tags))
        if (record := self._records.get(listed)) is None:
            self._records[listed] = record = array("q", [len(tags), *sorted(tags)])
            self._lists[record.buffer_info()[0]] = listed
            self.nbytes += _bytes_of_lists([listed])
        return record.buffer_info()[0]

    def tag(self, ids: IdList, slots: Slots, table: Table) -> None:
        """Learn that slots have been given to these ids."""
        if self._tags:
            tags = map(
                self._tags.get, ids if isinstance(ids, list) else ids.tolist(), repeat(NO_TAG)
            )
            table.derive("tag", slots, np.fromiter(tags, np.int64, len(slots)))

    def note_dropped(self, addresses: Addresses) -> None:
        """Bring the next sweep nearer, by the memory that it may free."""
        lists = [self._lists[address] for address in set(addresses.tolist()) - {NO_LIST}]
        self._unused_bytes += _bytes_of_lists(lists) + _bytes_of_ids(set().union(*lists))

    def sweep_if_due(self, column: Addresses) -> None:
        """Keep only these lists and their ids. That reads them all, so most writes go without."""
        if self._unused_bytes <= _UNUSED_SHARE * (self.nbytes + len(column)):
            return
        lists = {address: self._lists[address] for address in column[column != NO_LIST].tolist()}
        self._lists = lists
        self._records = {listed: self._records[listed] for listed in lists.values()}
        self._tags = {id: self._tags[id] for id in set().union(*lists.values())}
        self._ids = {tag: id for id, tag in self._tags.items()}
        self.nbytes = _bytes_of_lists(lists.values()) + _bytes_of_ids(self._tags)
        self._unused_bytes = 0

    def validate(self, ids: Ids, table: Table) -> None:
        """For tests: assert that only objects have lists, and that slots show their ids' tags."""
        assert not table["ignore"][~table["alive"]].any()
        assert {*table["ignore"].tolist()} <= {NO_LIST, *self._lists}
        for slot in np.flatnonzero(ids.keys != FREE).tolist() if self._tags else ():
            tag = table["tag"].item(slot)
            assert self._tags.get(ids.one(slot)) == (tag if tag in self._ids else None)
