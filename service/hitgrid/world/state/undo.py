"""What columns held before they were written. It undoes failed writes, and is the history."""

from collections import defaultdict
from collections.abc import Container

import numpy as np

from hitgrid.arrays import Array, Slots
from hitgrid.jit import copy_into

Rows = tuple[Array, Array]
"""Distinct slots, and a value for each."""

_WHOLE_FROM = 8  # a copy is kept once one row in this many has been written
_BYTES_AN_ENTRY = 320


def bytes_of(rows: Rows) -> int:
    """About how much memory rows take, with the texts that they may refer to."""
    slots, values = rows
    texts = sum(map(len, filter(None, values))) if values.dtype.hasobject else 0
    return _BYTES_AN_ENTRY + slots.nbytes + values.nbytes + texts


def merged(saved: list[Rows], capacity: int) -> Rows:
    """The oldest value of each slot, from rows that were saved oldest first."""
    if len(saved) == 1:
        return saved[0]
    slots, values = (np.concatenate(parts[::-1]) for parts in zip(*saved, strict=True))
    rows, last_row = np.arange(len(slots), dtype=np.int32), np.empty(capacity, np.int32)
    last_row[slots] = rows  # of repeats, the last stands
    kept = np.flatnonzero(last_row.take(slots) == rows)
    return slots.take(kept), values.take(kept, axis=0)


class Undo:
    """Old values by column: a few rows at a time, or one copy once that is cheaper.

    Texts are never copied whole: a copy would not tell which of them it alone keeps alive.
    """

    def __init__(self) -> None:
        self.rows: dict[str, list[Rows]] = {}
        """Oldest first. All are older than the copy in `whole`."""
        self.whole: dict[str, Array] = {}
        self._row_bytes: dict[str, int] = defaultdict(int)
        self._merged_bytes: dict[str, int] = defaultdict(int)

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, for an undo that was filled by `extend`."""
        return sum(self._row_bytes.values()) + sum(column.nbytes for column in self.whole.values())

    @property
    def names(self) -> set[str]:
        """The columns that were written."""
        return {*self.rows, *self.whole}

    def slots(self, names: tuple[str, ...], stop: int) -> Slots:
        """Sorted slots below `stop`, among which are all that were written in some columns."""
        if not self.whole.keys().isdisjoint(names):
            return np.arange(stop)
        saved = [slots for name in names for slots, _ in self.rows.get(name, ())]
        slots = np.unique(np.concatenate([np.empty(0, np.int64), *saved]))
        return slots[slots < stop]

    def save(self, name: str, column: Array, slots: Slots) -> None:
        """Remember rows that are about to be written."""
        if name in self.whole or not len(slots):
            return
        if _WHOLE_FROM * len(slots) > len(column) and not column.dtype.hasobject:
            self.whole[name] = copy_into(np.empty_like(column), column)
        else:
            self.rows.setdefault(name, []).append((slots, column.take(slots, axis=0)))

    def extend(self, later: "Undo", present: dict[str, Array], only: Container[str]) -> None:
        """Also undo a later write. However many there are, a column costs a few copies at most.

        Taking the same write twice does no harm, since the oldest value of a slot stands.
        """
        for name in later.names:
            if name in self.whole or name not in only:
                continue
            for rows in later.rows.get(name, ()):
                self.rows.setdefault(name, []).append(rows)
                self._row_bytes[name] += bytes_of(rows)
            if name in later.whole:
                self.whole[name] = later.whole[name]
            elif self._row_bytes[name] > 2 * self._merged_bytes[name] + present[name].nbytes:
                self.rows[name] = [rows := merged(self.rows[name], len(present[name]))]
                self._row_bytes[name] = self._merged_bytes[name] = bytes_of(rows)

    def restore(self, columns: dict[str, Array]) -> None:
        """Bring the old values back, in columns that may be shorter than those written."""
        for name, old in self.whole.items():
            columns[name][:] = old[: len(columns[name])]
        for name, saved in self.rows.items():
            for slots, values in reversed(saved):
                fits = slots < len(columns[name])
                columns[name][slots[fits]] = values[fits]
