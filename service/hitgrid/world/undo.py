"""What columns held before they were written. It undoes failed writes, and is the history."""

from collections.abc import Iterator

from hitgrid.geometry.vectors import Array


class Undo:
    """Old values by column: a few rows at a time, or one copy once that is cheaper."""

    def __init__(self) -> None:
        self.rows: dict[str, list[tuple[Array, Array]]] = {}
        """Slots and their old values, oldest first. All are older than the copy in `whole`."""
        self.whole: dict[str, Array] = {}

    def save(self, name: str, column: Array, slots: Array) -> None:
        """Remember rows that are about to be written."""
        if name in self.whole:
            return
        if 4 * len(slots) > len(column):
            self.whole[name] = column.copy()
        else:
            self.rows.setdefault(name, []).append((slots, column.take(slots, axis=0)))

    def newest_first(self) -> Iterator[tuple[str, Array | slice, Array]]:
        """The assignments that bring the old values back."""
        for name, column in self.whole.items():
            yield name, slice(len(column)), column
        for name, saved in self.rows.items():
            for slots, values in reversed(saved):
                yield name, slots, values
