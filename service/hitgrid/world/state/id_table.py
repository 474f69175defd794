"""A hash table from integer ids to slots, with linear probing.

It holds slots only, and reads their ids from the column `keys`. Slot 0 marks an empty place.
"""

import numpy as np

from hitgrid.arrays import Array, Flags, Integers, Keys, Owners, Slots
from hitgrid.geometry.vectors import scramble
from hitgrid.jit import Chunk, inline, kernel, parallel, prefetch, unsigned, wide

UNKNOWN = 0
_AHEAD = 8  # rows
_A_DESCENT = 1 << 48  # so that one sum holds two counts


@inline
def _home(table: Array, key: int) -> int:
    return scramble(wide(key), 0, 0) & (len(table) - 1)


@inline
def _place_of(table: Array, keys: Keys, key: int) -> int:
    """Where a key is, or else where it would go."""
    place = _home(table, key)
    while table[place] != UNKNOWN and keys[table[place]] != key:
        place = (place + 1) & (len(table) - 1)
    return place


@inline
def _fetch_ahead(table: Array, keys: Keys, ids: Integers, row: int) -> None:
    if row + 2 * _AHEAD < len(ids):
        prefetch(table, _home(table, ids[unsigned(row + 2 * _AHEAD)]))
        prefetch(keys, table[unsigned(_home(table, ids[unsigned(row + _AHEAD)]))])


@parallel(8192)
def look_up(chunk: Chunk, table: Array, keys: Keys, ids: Integers, slots: Slots) -> int:
    """Ids often come in the order that they were first sent in, so the next slot is tried first."""
    in_order, slot, own = True, UNKNOWN, slots[chunk.start : chunk.stop]
    for row, key in enumerate(ids[chunk.start : chunk.stop]):
        if in_order and slot + 1 < len(keys) and keys[unsigned(slot + 1)] == key:
            slot += 1
        else:
            _fetch_ahead(table, keys, ids, chunk.start + row)
            found = wide(table[_place_of(table, keys, key)])
            in_order, slot = row % 16 == 0 or (in_order and row < 16), found
        own[row] = slot
    return 0


@kernel
def insert(table: Array, keys: Keys, slots: Slots) -> None:
    for slot in slots:
        table[_place_of(table, keys, keys[slot])] = slot


@kernel
def delete(table: Array, keys: Keys, slots: Slots) -> None:
    """Closes each gap by moving later entries back, so that churn leaves no tombstones."""
    last = len(table) - 1
    for slot in slots:
        gap = _place_of(table, keys, keys[slot])
        place = (gap + 1) & last
        while table[place] != UNKNOWN:
            if (place - _home(table, keys[table[place]])) & last >= (place - gap) & last:
                table[gap], gap = table[place], place
            place = (place + 1) & last
        table[gap] = UNKNOWN


def survey(slots: Slots, alive: Flags) -> tuple[int, int]:
    """The first row whose slot is a repeat, or -1; and how many slots are not alive."""
    descents, absent = divmod(_count_faults(len(slots), slots, alive), _A_DESCENT)
    return _first_repeat(slots, np.zeros(len(alive), np.bool_)) if descents else -1, absent


@parallel(16384)
def _count_faults(chunk: Chunk, slots: Slots, alive: Flags) -> int:
    absent, descends = 0, False
    for slot in slots[chunk.start : chunk.stop]:
        absent += not alive[unsigned(slot)]
    for row in range(max(chunk.start, 1), chunk.stop):
        descends |= slots[unsigned(row)] <= slots[unsigned(row - 1)]
    return absent + _A_DESCENT * descends


@kernel
def _first_repeat(slots: Slots, seen: Flags) -> int:
    for row, slot in enumerate(slots):
        if seen[unsigned(slot)] and slot != UNKNOWN:
            return row
        seen[unsigned(slot)] = True
    return -1


@parallel(4096)
def keys_of(chunk: Chunk, keys: Keys, slots: Slots | Owners, found: Array) -> int:
    """A negative slot has the key of `UNKNOWN`."""
    for row in range(chunk.start, chunk.stop):
        found[unsigned(row)] = keys[unsigned(max(wide(slots[unsigned(row)]), UNKNOWN))]
    return 0
