"""Finds the slots of many string ids at once, by 126-bit fingerprints under a random seed.

A dictionary takes several trips to memory for each, and would cost more than the rest of a tick.
This is only a cache of one: it may not know an id, and is then built again when that is common.
"""

import secrets

import numpy as np

from hitgrid.arrays import Array, Flags, Integers, Slots
from hitgrid.jit import Chunk, inline, kernel, parallel, prefetch, unsigned, wide
from hitgrid.schema.columns import TextIds
from hitgrid.world.state.id_table import UNKNOWN

_AHEAD = 16


@inline
def _mixed(state: int, word: int, factor: int) -> int:
    state ^= word
    for _ in range(3):
        state = (state ^ state >> 31) * factor & 0x7FFFFFFFFFFFFFFF
    return state


@inline
def _word_at(text: Array, begin: int, end: int) -> int:
    """Up to seven bytes, under a bit that tells how many. Reading all seven spares a branch."""
    word, top = 0, 1 << 8 * min(end - begin, 7)
    for at in range(7):
        word |= wide(text[unsigned(begin + at)]) << 8 * at
    return word & top - 1 | top


@parallel(2048)
def _fingerprint(
    chunk: Chunk, text: Array, ends: Integers, seeds: tuple[int, int], prints: Array
) -> int:
    for row in range(chunk.start, chunk.stop):
        first, second = seeds
        for begin in range(ends[row - 1] + 1 if row else 0, ends[row], 7):
            word = _word_at(text, begin, ends[row])
            first = _mixed(first, word, 0x5851F42D4C957F2D)
            second = _mixed(second, word, 0x369DEA0F31A53F85)
        prints[row, 0], prints[row, 1] = first, second
    return 0


@inline
def _home(table: Array, prints: Array, row: int) -> int:
    return prints[row, 0] >> 30 & (len(table) - 1)  # type: ignore[no-any-return]


@inline
def _place_of(table: Array, prints: Array, row: int) -> int:
    """Where a fingerprint is, or else where it would go."""
    place, wanted = _home(table, prints, row), (prints[row, 0], prints[row, 1])
    while table[place, 2] != UNKNOWN and (table[place, 0], table[place, 1]) != wanted:
        place = (place + 1) & (len(table) - 1)
    return place


@kernel
def _insert(table: Array, prints: Array, slots: Slots) -> None:
    for row, slot in enumerate(slots):
        place = _place_of(table, prints, row)
        table[place, 0], table[place, 1], table[place, 2] = prints[row, 0], prints[row, 1], slot


@parallel(2048)
def _look_up(chunk: Chunk, table: Array, prints: Array, is_current: Flags, slots: Slots) -> int:
    for row in range(chunk.start, chunk.stop):
        ahead = _home(table, prints, min(row + _AHEAD, len(slots) - 1))
        prefetch(table, ahead)
        prefetch(table, (ahead + 2) & (len(table) - 1))  # a row may straddle, or be taken
        slot = table[_place_of(table, prints, row), 2]
        slots[row] = slot if is_current[slot] else UNKNOWN
    return 0


class Fingerprints:
    """The string ids that a world had at one time."""

    def __init__(self, ids: TextIds, slots: Slots) -> None:
        self._seeds = secrets.randbits(62), secrets.randbits(62)
        self._table = np.zeros((1 << (5 * len(slots) // 4).bit_length(), 3), np.int64)
        self._is_current = np.zeros(slots.max() + 1, np.bool_)
        self._is_current[slots] = True
        _insert(self._table, self._prints(ids), slots)

    def _prints(self, ids: TextIds) -> Array:
        prints = np.empty((len(ids), 2), np.int64)
        _fingerprint(len(ids), ids.text, ids.ends, self._seeds, prints)
        return prints

    def find(self, ids: TextIds) -> Array:
        """The slot of each id, or `UNKNOWN`."""
        prints, slots = self._prints(ids), np.empty(len(ids), np.int64)
        _look_up(len(ids), self._table, prints, self._is_current, slots)
        return slots

    def forget(self, slots: Slots) -> None:
        """Learn that slots have lost their ids."""
        self._is_current[slots[slots < len(self._is_current)]] = False
