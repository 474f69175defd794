"""Views of past ticks, and of the time between them, made from the history's frames.

A query reads an old copy of a column, or the present one, and patches of the rows that differ from
it. All here is a cache, which is kept for as long as it is true and there is room.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Keys, Slots
from hitgrid.domains.candidates import NO_SLOTS
from hitgrid.domains.grid import Grid
from hitgrid.domains.intervals import STILL, Interval, Links, Stance, movers_among
from hitgrid.domains.ways import grids_through
from hitgrid.geometry.bodies import Bodies
from hitgrid.world.state.table import LOCAL_POSE, POSE, Table, assign
from hitgrid.world.state.undo import Rows, Undo, merged
from hitgrid.world.state.view import Columns, Moment, View

_ONLY_FOR_PAIRS = {"static", "mask", "ignore", "tag"}
SEEN = frozenset({*Bodies._fields, *Links._fields, "data"} - _ONLY_FOR_PAIRS)
"""The columns that queries read."""

_MOST_PATCHES = 2048  # with more, a copy of the column soon pays for itself,
_COPIED_FROM = 64  # if they are at least one of its rows in this many
SHORT_COLUMN = 1024  # is always copied, which is quicker than patching, and outlasts writes
_MOST_KEPT = 64
_BYTES_A_PATCH = 450


class _Step(NamedTuple):
    """How to see one column as it was: `rows` patch `base`, or else the present one."""

    base: Array | None
    rows: Rows | None
    nbytes: int = 0


class _Past:
    """The columns of one tick."""

    def __init__(self, table: Table, undos: list[Undo]) -> None:
        """From what was overwritten after that tick, and after each later one."""
        names = set().union(*(undo.names for undo in undos))
        steps = {name: _step(name, table[name], undos) for name in names}
        own = {name: step.base for name, step in steps.items() if step.base is not None}
        self.own_columns = own.keys()
        """Those that it does not read from the present."""
        self._bases = bases = table.columns | own
        self.slots = min(map(len, own.values()), default=len(table))
        """Later ones were empty."""
        rows = {name: step.rows for name, step in steps.items() if step.rows}
        patched, self._patches = self._patched(rows) if rows else (NO_SLOTS, bases)
        bodies = Bodies.of(bases)
        patches = Bodies.of(self._patches) if rows else bodies
        self.columns = Columns(bodies, patched, patches, bases["data"], self._patches["data"])
        self.nbytes = sum(step.nbytes for step in steps.values()) + _BYTES_A_PATCH * len(patched)

    @cached_property
    def stance(self) -> Stance:
        bodies, patched, patches, _, _ = self.columns
        links = Links.of(self._bases)
        link_patches = Links.of(self._patches) if len(patched) else links
        return Stance(bodies, links, patched, patches, link_patches)

    def _patched(self, rows: dict[str, Rows]) -> tuple[Slots, dict[str, Array]]:
        slots = np.unique(np.concatenate([slots for slots, _ in rows.values()]))
        slots = slots[slots < self.slots]
        patches = {name: self._bases[name].take(slots, 0) for name in (*SEEN, *Bodies._fields)}
        for name, (written, values) in rows.items():
            is_patched = np.isin(written, slots)
            patches[name][slots.searchsorted(written[is_patched])] = values[is_patched]
        return slots, patches


def _step(name: str, present: Array, undos: list[Undo]) -> _Step:
    base = None
    saved: list[Rows] = []
    for undo in undos:
        saved += undo.rows.get(name, ())
        if (base := undo.whole.get(name)) is not None:
            break
    if not saved:
        return _Step(base, None)
    column = present if base is None else base
    rows = merged(saved, len(column))
    few = max(_MOST_PATCHES, len(column) // _COPIED_FROM)
    if len(column) > SHORT_COLUMN and len(rows[0]) <= few:
        return _Step(base, rows)
    column = column.copy()
    assign(column, *rows)
    return _Step(column, None, column.nbytes)


class _Span(NamedTuple):
    """What moves after a tick, and grids that hold it until the next. No write changes these."""

    movers: Slots
    grids: list[Grid]
    nbytes: int

    @classmethod
    def of(cls, start: _Past, end: _Past, undo: Undo, grids: list[Grid]) -> "_Span":
        movers = movers_among(start.stance, end.stance, undo.slots(POSE + LOCAL_POSE, start.slots))
        through = grids_through(Interval(movers, start.stance, end.stance), grids)
        nbytes = movers.nbytes + sum(grid.nbytes for grid in through if grid not in grids)
        return cls(movers, through, nbytes)


class Lookback:
    """Calls come one at a time."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._pasts: dict[int, _Past] = {}  # by tick
        self._spans: dict[int, _Span] = {}
        self._views: dict[tuple[int, bool, bool], View] = {}  # also by: between ticks, for rays

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, beyond what the frames do."""
        pasts, spans = self._pasts.values(), self._spans.values()
        return sum(past.nbytes for past in pasts) + sum(span.nbytes for span in spans)

    def note(self, written: set[str]) -> None:
        """Forget what reads any of these columns from the present."""
        for tick, past in list(self._pasts.items()):
            if not past.own_columns >= written & SEEN:
                self._drop_past(tick)

    def forget(self, tick: int) -> None:
        """Keep nothing of a tick."""
        self._drop_past(tick)
        self._spans.pop(tick, None)

    def trim(self, most_bytes: int) -> None:
        """Columns go before grids, which take longer to make. Of each, the oldest goes first."""
        while self._pasts and (len(self._pasts) > _MOST_KEPT or self.nbytes > most_bytes):
            self._drop_past(next(iter(self._pasts)))
        while self._spans and (len(self._spans) > _MOST_KEPT or self.nbytes > most_bytes):
            self.forget(next(iter(self._spans)))

    def _drop_past(self, tick: int) -> None:
        for for_rays in False, True:
            for key in (tick, False, for_rays), (tick, True, for_rays), (tick - 1, True, for_rays):
                self._views.pop(key, None)
        self._pasts.pop(tick, None)

    def kept_view(self, tick: int, keys: Keys, *, between: bool, for_rays: bool) -> View | None:
        """What `view` gave, if that still holds."""
        view = self._views.get((tick, between, for_rays))
        return view if view and view.scene.keys is keys else None

    def view(
        self,
        tick: int,
        moment: Moment,
        undos: list[Undo],
        keys: Keys,
        *,
        between: bool,
        for_rays: bool,
    ) -> View:
        """At a tick, or between it and the next. There is an undo for it and for each later one."""
        start, interval = self._past(tick, undos), STILL
        if between:
            end = self._past(tick + 1, undos[1:])
            if tick not in self._spans:
                self._spans[tick] = _Span.of(start, end, undos[0], moment.grids)
            movers, grids, _ = self._spans[tick]
            moment = Moment(moment.version, grids)
            interval = Interval(movers, start.stance, end.stance)
        view = View(moment, start.columns, keys, for_rays=for_rays, interval=interval)
        self._views[tick, between, for_rays] = view
        return view

    def _past(self, tick: int, undos: list[Undo]) -> _Past:
        if tick not in self._pasts:
            self._pasts[tick] = _Past(self._table, undos)
        return self._pasts[tick]
