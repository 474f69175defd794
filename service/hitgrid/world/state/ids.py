"""Ids and their slots.

An id keeps its slot after its object is removed, for as long as the last tick's pairs or the
history may name it. So within that time, the same slot always means the same id.

The integer `keys` and the `names` are the truth. All else is worked out from them again after a
change that was cut short.
"""

import sys
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from hitgrid.arrays import Array, Keys, Pairs, Slots
from hitgrid.jit import resized
from hitgrid.limits import MAX_ID
from hitgrid.schema.columns import IdList, TextIds
from hitgrid.world.state.fingerprints import Fingerprints
from hitgrid.world.state.id_table import UNKNOWN, delete, insert, keys_of, look_up

_FEW_SLOTS = 512
FREE = -1
_BYTES_BESIDE_A_STRING = 130
_LAST_KEY = 2**63 - 1


def _bytes_of(names: list[str]) -> int:
    return sum(map(sys.getsizeof, names)) + _BYTES_BESIDE_A_STRING * len(names)


class Ids:
    """Maps both ways, and orders slots as their ids are ordered."""

    def __init__(self, keys: Keys, names: Array | None = None) -> None:
        self.keys = keys
        """For each slot, a number that sorts as its id does: an integer id is its own key.

        Strings have keys above all integers, which are spread out anew when they get too close.
        """
        self.names = names
        """The string id of each slot, once the world has held any."""
        self._table: Array
        self._derive()

    def _derive(self) -> None:
        self._slots_by_name: dict[int | str, int] = {}
        self._sorted_names: list[str] = []
        self._prints: Fingerprints | None = None
        self._last_found: tuple[TextIds, Slots] | None = None  # until a name comes or goes
        self._misses = 0  # known names that `_prints` did not have
        self.string_bytes = 0
        """About how much memory the string ids take."""
        self.keys[self.keys > MAX_ID] = FREE
        self._hash_integers()
        if self.names is not None:
            named = np.flatnonzero(self.names)
            self._add_names(self.names[named].tolist(), named)
        self._free = np.flatnonzero(self.keys == FREE)[1:]
        self._is_torn = False

    @property
    def bytes_a_string(self) -> int:
        """The mean share of `string_bytes`."""
        return self.string_bytes // (len(self._sorted_names) or 1)

    def mend(self) -> None:
        """Be whole again, if a change was cut short."""
        if self._is_torn:
            self._derive()

    def validate(self) -> None:
        """For tests: assert that ids and slots map both ways, and that keys sort as ids do."""
        slots = np.flatnonzero(self.keys != FREE)
        ids = [self.one(slot) for slot in slots[self.keys[slots].argsort()].tolist()]
        assert ids == sorted(set(ids), key=lambda id: (isinstance(id, str), id))
        assert np.array_equal(np.sort(self.find(ids)), slots)
        assert np.array_equal(np.sort(self._free), np.flatnonzero(self.keys == FREE)[1:])

    def find(self, ids: IdList) -> Array:
        """The slot of each id, or `UNKNOWN`."""
        if not isinstance(ids, list):
            slots = np.empty(len(ids), np.int64)
            look_up(len(ids), self._table, self.keys, ids, slots)
            return slots
        if isinstance(ids, TextIds):
            return self._find_many_names(ids)
        slots = self._find_names(ids)
        if rows := [
            row for row in np.flatnonzero(slots == UNKNOWN).tolist() if type(ids[row]) is int
        ]:
            slots[rows] = self.find(np.array([ids[row] for row in rows], np.int64))
        return slots

    def find_first(self, ids: IdList) -> int:
        """The slot of the first id, by the quickest way."""
        if isinstance(ids, list) and isinstance(ids[0], str):
            return self._slots_by_name.get(ids[0], UNKNOWN)
        slot: int = self.find(ids).item(0)
        return slot

    def _find_names(self, ids: Sequence[int | str]) -> Slots:
        return np.fromiter(map(self._slots_by_name.get, ids, repeat(UNKNOWN)), np.int64, len(ids))

    def _find_many_names(self, ids: TextIds) -> Slots:
        if (last := self._last_found) and last[0] is ids:
            return last[1].copy()
        slots = self._prints.find(ids) if self._prints else np.zeros(len(ids), np.int64)
        missed = np.flatnonzero(slots == UNKNOWN)
        slots[missed] = self._find_names([ids[row] for row in missed.tolist()])
        self._misses += int(np.count_nonzero(slots[missed]))
        if 2 * self._misses > len(self._sorted_names):
            self._misses = 0
            if known := TextIds.of(self._sorted_names):
                self._prints = Fingerprints(known, self._find_names(known))
        self._last_found = ids, slots.copy()
        return slots

    def of(self, slots: Slots | Pairs) -> Array:
        """The ids of slots, as a reply's column. Slot -1 stands for no object."""
        if slots.size <= _FEW_SLOTS:
            keys = self.keys.take(slots, mode="clip")
        else:
            keys = np.empty(slots.shape, np.int64)
            keys_of(slots.size, self.keys, slots.ravel(), keys.ravel())
        if self.names is None:
            return keys
        ids = self.names.take(slots)
        is_integer = keys <= MAX_ID
        ids[is_integer] = keys[is_integer]
        ids[slots < 0] = None
        return ids

    def one(self, slot: int) -> int | str:
        """The id of a slot."""
        key: int = self.keys.item(slot)
        return key if key <= MAX_ID or self.names is None else str(self.names[slot])

    def key_after(self, id: int | str) -> int:
        """The least key that an id above this one can have."""
        if isinstance(id, int):
            return id + 1
        return self._key_at(bisect_right(self._sorted_names, id))

    def next_slots(self, count: int) -> Slots:
        """The slots that `add` will take."""
        if count > len(self._free):
            self._is_torn = True
            self._grow(len(self.keys) + max(count - len(self._free), len(self.keys) // 2))
            self._is_torn = False
        return self._free[:count].copy()

    def add(self, ids: IdList, slots: Slots) -> None:
        """Give the `next_slots` to distinct ids that have none."""
        self._is_torn = True
        rest = self._free[len(slots) :]
        self._free = rest if len(rest) > len(slots) else rest.copy()  # a view keeps all alive
        if isinstance(ids, list):
            is_name = np.array([isinstance(id, str) for id in ids], np.bool_)
            self._add_names([id for id in ids if isinstance(id, str)], slots[is_name])
            slots, ids = slots[~is_name], [id for id in ids if isinstance(id, int)]
        self.keys[slots] = ids
        insert(self._table, self.keys, slots)
        self._is_torn = False

    def release(self, slots: Slots) -> None:
        """Forget the ids of distinct slots, if they have any."""
        if not len(slots := slots[self.keys[slots] != FREE]):
            return
        self._is_torn = True
        is_name = self.keys[slots] > MAX_ID
        delete(self._table, self.keys, slots[~is_name])
        if self.names is not None and is_name.any():
            self._drop_names(self.names[slots[is_name]].tolist())
            self.names[slots] = None
        if self._prints:
            self._prints.forget(slots)
        self.keys[slots] = FREE
        self._free = np.concatenate((slots, self._free))
        self._is_torn = False

    def take_back(self, added: list[Array], rows: int, had_names: bool) -> None:
        """Undo what was added since there were so many rows, or was about to be."""
        if self._is_torn or len(self.keys) > rows:
            self._is_torn = True
            self._table = self._free = np.empty(0, np.int64)  # to make room for the copies
            self.keys = self.keys[:rows].copy()
            self.names = None if self.names is None else self.names[:rows].copy()
            for slots in added:
                self.keys[slots[slots < rows]] = FREE
                if self.names is not None:
                    self.names[slots[slots < rows]] = None
            self._derive()
        else:
            for slots in added:
                self.release(slots[slots < rows])
        if not had_names:
            self.names = None

    def _grow(self, rows: int) -> None:
        old = len(self.keys)
        self.keys = np.concatenate((self.keys, np.full(rows - old, FREE)))
        self._free = np.concatenate((self._free, np.arange(old, rows)))
        self.names = None if self.names is None else resized(self.names, rows)
        if 2 * rows > len(self._table):
            self._hash_integers()

    def _hash_integers(self) -> None:
        self._table = np.zeros(1 << (2 * len(self.keys)).bit_length(), np.int32)
        insert(self._table, self.keys, np.flatnonzero((self.keys >= 0) & (self.keys <= MAX_ID)))

    def _is_bulk(self, names: list[str]) -> bool:
        return len(names) > len(self._sorted_names) // 64 + 8

    def _add_names(self, names: list[str], slots: Slots) -> None:
        if not names:
            return
        if self.names is None:
            self.names = np.empty(len(self.keys), object)
        names, self._last_found = list(map(str.__str__, names)), None  # `str` would name an enum
        self.names[slots] = np.array(names, object)
        self.string_bytes += _bytes_of(names)
        self._slots_by_name.update(zip(names, slots.tolist(), strict=True))
        if self._is_bulk(names):
            self._sorted_names += names
            self._sorted_names.sort()
            self._spread_keys(0, len(self._sorted_names))
            return
        for name in names:
            at, width = bisect_left(self._sorted_names, name), 0
            self._sorted_names.insert(at, name)
            # Asking more room of a wider range keeps the cost of re-keying low on average.
            while not self._spread_keys(at - width, at + 1 + width, width**2 + 1):
                width = 4 * width + 1

    def _key_at(self, at: int) -> int:
        if not 0 <= at < len(self._sorted_names):
            return MAX_ID if at < 0 else _LAST_KEY
        return int(self.keys[self._slots_by_name[self._sorted_names[at]]])

    def _spread_keys(self, start: int, stop: int, least_step: int = 0) -> bool:
        """Key a range of the sorted names evenly, unless that would leave them too close."""
        start, stop = max(start, 0), min(stop, len(self._sorted_names))
        floor = self._key_at(start - 1)
        step = (self._key_at(stop) - floor) // (stop - start + 1)
        if step < least_step and stop - start < len(self._sorted_names):
            return False
        slots = [self._slots_by_name[name] for name in self._sorted_names[start:stop]]
        self.keys[slots] = floor + step * np.arange(1, len(slots) + 1)
        return True

    def _drop_names(self, names: list[str]) -> None:
        self.string_bytes -= _bytes_of(names)
        self._last_found = None
        for name in names:
            del self._slots_by_name[name]
        if self._is_bulk(names):
            self._sorted_names = [
                name for name in self._sorted_names if name in self._slots_by_name
            ]
            return
        for name in names:
            del self._sorted_names[bisect_left(self._sorted_names, name)]
