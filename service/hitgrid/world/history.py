"""The world as it stood after recent ticks.

A frame keeps that tick's grids, which never change, and the old values of what was written until
the next tick. A query puts those values back for as long as it runs.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from hitgrid.domains.grid import Grid
from hitgrid.errors import InvalidInputError
from hitgrid.geometry.models import Model
from hitgrid.geometry.vectors import Array
from hitgrid.world.table import Table, assign, exchange
from hitgrid.world.undo import Undo

_NOT_SEEN_BY_RAYS = {
    "origin",
    "velocity",
    "has_velocity",
    "fast",
    "static",
    "mask",
    "grouped",
    "group",
}
_MOST_ROWS_REWOUND = 16384  # beyond this, a frame gets its own copy of the column


class Moment(NamedTuple):
    """What a query needs of the present, or of a past tick, beside the table."""

    version: int
    grids: list[Grid]


@dataclass
class Frame:
    """One past tick."""

    tick: int
    moment: Moment
    models: dict[int, Model]  # kept alive for the addresses in old rows
    grid_bytes: int
    undo: Undo = field(default_factory=Undo)

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, beyond what the frame before it does."""
        return self.grid_bytes + self.undo.nbytes


class History:
    """Frames of consecutive ticks, oldest first."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._frames: deque[Frame] = deque()
        self.nbytes = 0

    def record(self, undo: Undo) -> None:
        """Take in what a write overwrote."""
        if self._frames:
            last = self._frames[-1]
            before = last.nbytes
            last.undo.extend(undo, self._table.columns, leaving_out=_NOT_SEEN_BY_RAYS)
            self.nbytes += last.nbytes - before

    def mark(self, tick: int, moment: Moment, models: dict[int, Model]) -> None:
        """Start the frame of a tick that has just ended."""
        held = self._frames[-1].moment.grids if self._frames else []
        grid_bytes = sum(grid.nbytes for grid in held if grid not in moment.grids)
        self._frames.append(Frame(tick, moment, models, grid_bytes))
        self.nbytes += grid_bytes

    def trim(self, ticks: int, most_bytes: int) -> None:
        """Keep the latest tick and so many before it, as far as memory allows."""
        while self._frames and (
            len(self._frames) > ticks + bool(ticks) or self.nbytes > most_bytes
        ):
            self.nbytes -= self._frames.popleft().nbytes

    @contextmanager
    def rewound(self, tick: int) -> Iterator[Moment]:
        """Make the table read as it did after a tick."""
        frames, table = self._since(tick), self._table
        present, displaced = table.columns, []
        past = dict(present)
        try:
            for name in {
                name for frame in frames for name in (*frame.undo.rows, *frame.undo.whole)
            }:
                past[name], changes = self._way_back(name, frames)
                for slots, values in changes:
                    exchange(past[name], slots, values)
                    displaced.append((past[name], slots, values))
            table.show(past)
            yield frames[0].moment
        finally:
            for column, slots, values in reversed(displaced):
                exchange(column, slots, values)
            table.show(present)

    def _since(self, tick: int) -> list[Frame]:
        frames = self._frames
        if not frames:
            message = "no tick is kept; set the world's `history`, then tick"
            raise InvalidInputError.at("at_tick", message)
        if not frames[0].tick <= tick <= frames[-1].tick:
            message = f"tick {tick} is not kept; ticks {frames[0].tick} to {frames[-1].tick} are"
            raise InvalidInputError.at("at_tick", message)
        return list(islice(frames, tick - frames[0].tick, None))

    def _way_back(self, name: str, frames: list[Frame]) -> tuple[Array, list[tuple[Array, Array]]]:
        """A version of a column, and the assignments that make it that of the first frame."""
        column = self._table[name]
        changes: list[tuple[Array, Array]] = []
        for frame in frames:
            changes += frame.undo.rows.get(name, ())
            if name in frame.undo.whole:
                column = frame.undo.whole[name]
                break
        changes.reverse()
        if sum(len(slots) for slots, _ in changes) <= _MOST_ROWS_REWOUND and len(changes) <= 256:
            return column, changes
        column, before = column.copy(), frames[0].nbytes
        for slots, values in changes:
            assign(column, slots, values)
        frames[0].undo.replace(name, column)
        self.nbytes += frames[0].nbytes - before
        return column, []
