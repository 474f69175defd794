"""Shares out the rows of a query that asks many questions: by their ticks, and among threads."""

import threading
from collections.abc import Callable, Iterator

import numpy as np

from hitgrid.arrays import Array, Doubles, Integers
from hitgrid.domains.filters import NO_GROUP, QueryFilter
from hitgrid.domains.outlooks import Questions
from hitgrid.jit import checkpoint, in_chunks
from hitgrid.limits import Limits
from hitgrid.schema.requests import Many
from hitgrid.world.queries.staging import workspace_for
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

Answer = Callable[[Questions, Integers], int | None]
"""Answers some rows. If it can run out of room, it returns how many it has answered."""

_NO_GROUPS, _NO_FRACTIONS = np.array([NO_GROUP]), np.zeros(1)
_ENDLESS = np.array([np.inf])
_WORTH_GRIDS = 512  # rows, in a small world
_GROWTH = 8


def reaches_of(max_distance: Doubles | None) -> Doubles:
    """One for all rows, or one for each."""
    return _ENDLESS if max_distance is None else max_distance


class Rows:
    """Those of one query."""

    def __init__(
        self, state: State, query: Many, noun: str, *, pickable_only: bool = False
    ) -> None:
        """`noun` is the column that counts them."""
        self.count, self._state, self._instants = query.rows, state, query.at_tick
        state.limits.check("max_rays", self.count, noun)
        groups = _NO_GROUPS if query.exclude_group is None else query.exclude_group
        self.is_filtered_alike = len(groups) == 1
        self._groups = _NO_GROUPS if self.is_filtered_alike else groups
        shared = groups.item() if self.is_filtered_alike else NO_GROUP
        self.query_filter: QueryFilter = state.filter_of(query, shared, pickable_only)

    def by_view(self, *, for_rays: bool = False) -> Iterator[tuple[View, Integers]]:
        """The rows at each tick, and between each two. A view may be large, so come one by one."""
        state, instants, rays = self._state, self._instants, for_rays * (self.count or 1)
        if instants is None:
            view = state.view(rays=rays, gridded=self.count > _WORTH_GRIDS)
            yield view, np.arange(self.count)
        elif len(instants) == 1:
            yield state.view(instants.item(), rays=rays), np.arange(self.count)
        elif len(instants):
            halves = np.floor(instants) + np.ceil(instants)  # odd between ticks
            order = halves.argsort(kind="stable")
            state.history.check_all(instants, halves.item(order[0]) / 2, halves.item(order[-1]) / 2)
            halves, start = halves.take(order), 0
            while start < len(order):
                stop = int(halves.searchsorted(half := halves.item(start), "right"))
                # Only the first is free, or one call could hold a world for as long as it liked.
                yield state.view(half / 2, rays=rays, is_counted=start > 0), order[start:stop]
                start = stop
                checkpoint()

    def answer(self, view: View, rows: Integers, answer: Answer, grain: int) -> None:
        """`grain` is the least number of rows that is worth a thread."""
        if len(rows) < 2 * grain:
            self._work(view, rows, answer)
        else:
            in_chunks(lambda a, b: self._work(view, rows[a:b], answer), len(rows), grain)

    def _work(self, view: View, rows: Integers, answer: Answer) -> None:
        instants = _NO_FRACTIONS if self._instants is None else self._instants
        shared, workspace = (view.scene.address, self.query_filter.address), workspace_for(0)
        while True:
            room = len(workspace.slots)
            done = answer(Questions(*shared, workspace.address, room, self._groups, instants), rows)
            if done is None or done == len(rows):
                return
            if not done:
                workspace = workspace_for(_GROWTH * room)
            rows = rows[done:]
            checkpoint()

    def answer_all(self, answer: Answer, grain: int) -> None:
        """Likewise, in every view."""
        for view, rows in self.by_view():
            self.answer(view, rows, answer, grain)


class Finds:
    """What rows have found, any number each. Threads add to it in any order."""

    def __init__(self, limits: Limits, field: str, no_values: Array) -> None:
        self._limits, self._field, self._no_values = limits, field, no_values
        self._parts: list[tuple[Integers, Array]] = []
        self._count, self._lock = 0, threading.Lock()

    def add(self, rows: Integers, values: Array) -> None:
        """All finds of some rows, by row."""
        with self._lock:
            self._count += len(rows)
            if self._count > self._limits.max_pairs:
                raise self._limits.exceeded("max_pairs", self._field, "the number of finds is")
            self._parts.append((rows.copy(), values.copy()))

    def in_order(self) -> tuple[Integers, Array]:
        """Each find's row, and its value."""
        if len(self._parts) <= 1:
            return self._parts[0] if self._parts else (np.empty(0, np.int64), self._no_values)
        rows, values = map(np.concatenate, zip(*self._parts, strict=True))
        order = rows.argsort(kind="stable")
        return rows.take(order), values.take(order, axis=0)
