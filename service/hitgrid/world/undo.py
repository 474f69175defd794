"""What columns held before they were written. It undoes failed writes, and is the history."""

from collections import Counter
from collections.abc import Container, Iterator

from hitgrid.geometry.vectors import Array

_WHOLE_FROM = 8  # a copy is kept once one row in this many has been written
_BYTES_AN_ENTRY = 320


class Undo:
    """Old values by column: a few rows at a time, or one copy once that is cheaper."""

    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[Array, Array]]] = {}
        """Slots and their old values, oldest first. All are older than the copy in `whole`."""
        self.whole: dict[str, Array] = {}
        self._row_bytes: Counter[str] = Counter()

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, for an undo that was filled by `extend`."""
        return self._row_bytes.total() + sum(column.nbytes for column in self.whole.values())

    def save(self, name: str, column: Array, slots: Array) -> None:
        """Remember rows that are about to be written."""
        if name in self.whole or not len(slots):
            return
        if _WHOLE_FROM * len(slots) > len(column):
            self.whole[name] = column.copy()
        else:
            self.rows.setdefault(name, []).append((slots, column.take(slots, axis=0)))

    def extend(self, later: "Undo", present: dict[str, Array], leaving_out: Container[str]) -> None:
        """Also undo a later write. However many there are, a column costs at most two copies."""
        for name in {*later.rows, *later.whole}:
            if name in self.whole or name in leaving_out:
                continue
            for slots, values in later.rows.get(name, ()):
                self.rows.setdefault(name, []).append((slots, values))
                self._row_bytes[name] += _BYTES_AN_ENTRY + slots.nbytes + values.nbytes
            if name in later.whole:
                self.whole[name] = later.whole[name]
            elif self._row_bytes[name] > present[name].nbytes:
                self.whole[name] = present[name].copy()

    def replace(self, name: str, column: Array) -> None:
        """Keep a column as it was before all the writes, in place of the way back to that."""
        self.whole[name] = column
        self.rows.pop(name, None)
        self._row_bytes.pop(name, None)

    def newest_first(self) -> Iterator[tuple[str, Array | slice, Array]]:
        """The assignments that bring the old values back."""
        for name, column in self.whole.items():
            yield name, slice(len(column)), column
        for name, saved in self.rows.items():
            for slots, values in reversed(saved):
                yield name, slots, values
