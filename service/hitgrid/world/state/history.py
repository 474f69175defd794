"""The world as it stood after recent ticks.

A frame keeps that tick's grids, which never change, and the old values of what was written until
the next tick. A query reads an old copy of a column, or the present one, and patches of the rows
that differ from it.
"""

from collections import deque
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Keys
from hitgrid.errors import InvalidInputError
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.models import ShapeModel
from hitgrid.jit import uncounted
from hitgrid.world.state.table import Table, assign
from hitgrid.world.state.undo import Rows, Undo, merged
from hitgrid.world.state.view import NO_SLOTS, Columns, Moment, View

_NOT_SEEN_BY_RAYS = {
    "origin",
    "velocity",
    "has_velocity",
    "fast",
    "sweep_rotation",
    "start_rotation",
    "static",
    "mask",
    "grouped",
    "group",
}
_MOST_PATCHES = 2048  # with more, a copy of the column soon pays for itself,
_COPIED_FROM = 64  # if they are at least one of its rows in this many
_MOST_WAYS = 32
_BYTES_A_FRAME, _BYTES_A_PATCH = 1024, 300


@dataclass
class Frame:
    """One past tick."""

    tick: int
    moment: Moment
    models: dict[int, ShapeModel]  # kept alive for the addresses in old rows
    earlier_bytes: int  # of all frames that there ever were before it
    earlier_pinned: int
    undo: Undo = field(default_factory=Undo)
    pinned: int = 0  # the bytes of slots that are not freed for its sake
    grid_bytes: int = 0  # of those that the next tick has no use for
    model_bytes: int = 0  # likewise

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, beyond what later frames and the present do."""
        return _BYTES_A_FRAME + self.grid_bytes + self.model_bytes + self.undo.nbytes


class Step(NamedTuple):
    """How to see one column as it was: `rows` patch `base`, or else the present one."""

    base: Array | None
    rows: Rows | None


class Way(NamedTuple):
    """The way back to a tick, worked out once for the queries that follow."""

    view: View
    own_columns: set[str]  # those that it does not read from the present
    nbytes: int

    def outlasts(self, written: set[str]) -> bool:
        """Whether it reads none of these columns from the present."""
        return written <= self.own_columns


class History:
    """Frames of consecutive ticks, oldest first. A call that is cut short can be made again."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._frames: deque[Frame] = deque()
        self._models: dict[int, ShapeModel] = {}  # the catalogue's, at the last write
        self._ways: dict[int, Way] = {}  # by tick
        self._most_bytes = 0

    @property
    def nbytes(self) -> int:
        """About how much memory it takes."""
        return self._frame_bytes + sum(way.nbytes for way in self._ways.values())

    @property
    def oldest_tick(self) -> int | None:
        """The first that is kept, if any is."""
        return self._frames[0].tick if self._frames else None

    @property
    def _frame_bytes(self) -> int:
        if not self._frames:
            return 0
        return (
            self._frames[-1].earlier_bytes + self._frames[-1].nbytes - self._frames[0].earlier_bytes
        )

    @property
    def _pinned_bytes(self) -> int:
        first, last = self._frames[0], self._frames[-1]
        return last.earlier_pinned + last.pinned - first.earlier_pinned

    def pin(self, nbytes: int) -> None:
        """Count, against the limit, slots that are held for as long as the latest tick is."""
        if self._frames:
            self._frames[-1].pinned += nbytes

    def record(self, undo: Undo, models: dict[int, ShapeModel]) -> None:
        """Take in what a write overwrote, and which models the present still holds."""
        if self._ways:
            written = undo.names - _NOT_SEEN_BY_RAYS
            self._ways = {tick: way for tick, way in self._ways.items() if way.outlasts(written)}
        if self._frames:
            last = self._frames[-1]
            last.undo.extend(undo, self._table.columns, leaving_out=_NOT_SEEN_BY_RAYS)
            if models is not self._models:
                gone = last.models.keys() - models.keys()
                last.model_bytes = sum(last.models[address].nbytes for address in gone)
                self._models = models

    def mark(self, tick: int, moment: Moment, models: dict[int, ShapeModel]) -> None:
        """Start the frame of a tick that has just ended."""
        earlier = 0, 0
        if self._frames:
            if (last := self._frames[-1]).tick == tick:
                return
            gone = (grid for grid in last.moment.grids if grid not in moment.grids)
            last.grid_bytes = sum(grid.nbytes for grid in gone)
            earlier = last.earlier_bytes + last.nbytes, last.earlier_pinned + last.pinned
        self._frames.append(Frame(tick, moment, models, *earlier))

    def trim(self, ticks: int, most_bytes: int) -> None:
        """Keep the latest tick and so many before it, as far as memory allows."""
        self._most_bytes = most_bytes
        while self._frames and (
            len(self._frames) > ticks + bool(ticks)
            or self._frame_bytes + self._pinned_bytes > most_bytes
        ):
            self._ways.pop(self._frames[0].tick, None)
            self._frames.popleft()
        if not self._frames:
            self._models = {}
        self._trim_ways()

    def _trim_ways(self) -> None:
        """They get what room the frames leave, so that looking back never costs a tick."""
        while self._ways and (len(self._ways) > _MOST_WAYS or self.nbytes > self._most_bytes):
            del self._ways[next(iter(self._ways))]

    def view(self, tick: int, keys: Keys) -> View:
        """A past tick, for rays. Calls come one at a time."""
        way = self._ways.get(tick)
        return (way if way and way.view.scene.keys is keys else self._find_way(tick, keys)).view

    def _since(self, tick: int) -> list[Frame]:
        frames = self._frames
        if not frames:
            message = "no tick is kept yet; ticks are kept once the world's `history` is set"
            raise InvalidInputError.at("at_tick", message)
        if not frames[0].tick <= tick <= frames[-1].tick:
            message = f"tick {tick} is not kept; ticks {frames[0].tick} to {frames[-1].tick} are"
            raise InvalidInputError.at("at_tick", message)
        return list(islice(frames, tick - frames[0].tick, None))

    def _find_way(self, tick: int, keys: Keys) -> Way:
        frames = self._since(tick)
        steps, nbytes = {}, 0
        with uncounted():
            for name in set().union(*(frame.undo.names for frame in frames)):
                steps[name], step_bytes = self._step(name, frames)
                nbytes += step_bytes
            columns = self._patched(steps)
        own = {name for name, step in steps.items() if step.base is not None}
        nbytes += _BYTES_A_PATCH * len(columns.patched)
        self._ways[tick] = way = Way(
            View(frames[0].moment, columns, keys, for_rays=True), own, nbytes
        )
        self._trim_ways()
        return way

    def _patched(self, steps: dict[str, Step]) -> Columns:
        bases = self._table.columns | {
            name: base for name, (base, _) in steps.items() if base is not None
        }
        rows = {name: step.rows for name, step in steps.items() if step.rows}
        slots = np.unique(np.concatenate([NO_SLOTS, *(slots for slots, _ in rows.values())]))
        slots = slots[slots < min(map(len, bases.values()))]  # later ones are in no old grid
        patches = {name: column.take(slots, axis=0) for name, column in bases.items()}
        for name, (written, values) in rows.items():
            is_patched = np.isin(written, slots)
            patches[name][slots.searchsorted(written[is_patched])] = values[is_patched]
        return Columns(Bodies.of(bases), slots, Bodies.of(patches), bases["data"], patches["data"])

    def _step(self, name: str, frames: list[Frame]) -> tuple[Step, int]:
        """To the first of the frames, and about how much memory that takes."""
        base = None
        saved: list[Rows] = []
        for frame in frames:
            saved += frame.undo.rows.get(name, ())
            if (base := frame.undo.whole.get(name)) is not None:
                break
        if not saved:
            return Step(base, None), 0
        column = self._table[name] if base is None else base
        rows = merged(saved, len(column))
        if len(rows[0]) <= max(_MOST_PATCHES, len(column) // _COPIED_FROM):
            return Step(base, rows), 0
        column = column.copy()
        assign(column, *rows)
        return Step(column, None), column.nbytes
