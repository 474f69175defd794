"""Candidate pairs: those that are worth an exact test. A pair may stand twice.

The pairs whose padded boxes overlap are kept from tick to tick, and only the objects that got new
boxes look for partners. Beads and filters then thin them out.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations, product

import numpy as np

from hitgrid.domains.beads import find_close
from hitgrid.domains.filters import allowed
from hitgrid.domains.grid import Grid
from hitgrid.domains.index import Index
from hitgrid.domains.joins import cost_between, pairs_between, pairs_within
from hitgrid.domains.padding import tight_boxes
from hitgrid.domains.sizing import build_grids
from hitgrid.domains.trees import pairs_far_apart
from hitgrid.geometry.vectors import Array
from hitgrid.jit import in_chunks, kernel, resized
from hitgrid.limits import Limits

_ANY_SEGMENT = -1
_KEPT_PER_OBJECT = 32
_TRIED_PER_ALLOWED_PAIR = 32
_FEW = 256
_STALE_GROWTH = 1.4
NO_PAIRS = np.empty((0, 2), np.int32)
_NO_MARKS = np.empty(0, np.bool_)


@kernel
def _keep_current(
    pairs: Array,
    static: Array,
    homes: Array,
    serials: tuple[int, int],
    askers: Array,
    static_too: bool,
) -> int:
    count = 0
    for row in range(len(pairs)):
        a, b = pairs[row, 0], pairs[row, 1]
        pairs[count, 0], pairs[count, 1] = a, b
        keep = (a != b) & (homes[b] == serials[1])
        if serials[0] == _ANY_SEGMENT:
            keep &= (a < b) | (not askers[b])  # two askers find each other twice
            keep &= static_too | (not static[a]) | (not static[b])
        else:
            keep &= homes[a] == serials[0]
        count += keep
    return count


@kernel
def _take_valid(pairs: Array, rows: Array, valid_from: Array, taken: Array) -> int:
    count = 0
    for row in rows:
        a, b = pairs[row, 0], pairs[row, 1]
        taken[count, 0], taken[count, 1] = a, b
        count += max(valid_from[a], valid_from[b]) <= row
    return count


class _Search:
    """One search for candidates, which gives up if there is no end to them."""

    def __init__(self, index: Index, limits: Limits, *, static_too: bool = False) -> None:
        self._index, self._limits, self._static_too = index, limits, static_too
        self._budget = _TRIED_PER_ALLOWED_PAIR * max(limits.max_pairs, len(index.homes), 1 << 16)

    def current(
        self, batches: Iterable[Array], serials: tuple[int, int], askers: Array = _NO_MARKS
    ) -> Iterator[Array]:
        static, homes = self._index.objects.filters.static, self._index.homes
        for pairs in batches:
            self._budget -= len(pairs)
            if self._budget < 0:
                raise self._limits.exceeded("max_pairs", "pairs", "overlapping bounds are far")
            if len(pairs):
                yield pairs[
                    : _keep_current(pairs, static, homes, serials, askers, self._static_too)
                ]

    def between(self, a: Grid, b: Grid, askers: Array = _NO_MARKS) -> Iterator[Array]:
        """Whichever grid it is cheaper for visits the other."""
        if a.ignores(b):
            return iter(())
        if _cost(a.cells.boxes, b) <= _cost(b.cells.boxes, a):
            batches = pairs_between(a.cells.boxes, a.cells.owners, b.cells)
        else:
            turned = pairs_between(b.cells.boxes, b.cells.owners, a.cells)
            batches = (np.ascontiguousarray(pairs[:, ::-1]) for pairs in turned)
        return self.current(batches, (a.serial, b.serial), askers)

    def everything(self) -> Iterator[Array]:
        moving, static = self._index.moving.grids, self._index.static.grids
        for grid in moving:
            if not grid.ignores(grid):
                yield from self.current(pairs_within(grid.cells), (grid.serial, grid.serial))
        for a, b in (*combinations(moving, 2), *product(moving, static)):
            yield from self.between(a, b)

    def partners(self, boxes: Array, owners: Array, askers: Array) -> Iterator[Array]:
        """The pairs of some objects, which `askers` marks, with all others."""
        index, own_grids = self._index, None
        for grid in index.grids:
            if len(boxes) <= _FEW or _cost(boxes, grid) <= _FEW * (len(boxes) + len(grid)):
                batches = pairs_between(boxes, owners, grid.cells)
                yield from self.current(batches, (_ANY_SEGMENT, grid.serial), askers)
                continue
            # Giants or a pile-up: with grids of their own, visits go the other way or not at all.
            own_grids = own_grids or build_grids(boxes, owners, index.size, index.objects.filters)
            for own in own_grids:
                own.serial = _ANY_SEGMENT
                yield from self.between(own, grid, askers)


def _cost(boxes: Array, grid: Grid) -> float:
    return cost_between(boxes, grid.cells, grid.crowding)


class Candidates:
    """The candidate pairs of one index."""

    def __init__(self, index: Index, limits: Limits) -> None:
        self._index, self._limits = index, limits
        # A log: an object's pairs count only from the row at which it last looked for partners.
        self._log, self._logged = NO_PAIRS, 0
        self._valid_from = np.zeros(0, np.int32)
        self._is_complete = False
        self._compacted = 0  # the length of the log when it last held nothing stale

    def batches(self) -> Iterator[Array]:
        """All candidates at the world's own margin."""
        index = self._index
        index.settle()
        if len(self._valid_from) < len(index.homes):
            self._valid_from = resized(self._valid_from, len(index.homes))
        fresh = np.flatnonzero(index.fresh)
        found = self._search(fresh)
        self._is_complete = False
        for pairs in found:
            if self._logged + len(pairs) > _KEPT_PER_OBJECT * len(index.homes):
                # Too many to keep: they are found anew each time.
                yield self._close(self._log[: self._logged])
                self._restart(NO_PAIRS)
                yield from map(self._close, chain([pairs], found))
                return
            self._append(pairs)
        index.fresh.fill(False)
        self._is_complete = True
        yield self._close(self._log[: self._logged])

    def _search(self, fresh: Array) -> Iterator[Array]:
        """What the log lacks."""
        index, search = self._index, _Search(self._index, self._limits)
        if not self._is_complete or 4 * len(fresh) > sum(map(len, index.moving.grids)):
            self._restart(NO_PAIRS)
            self._compacted = 0
            return search.everything()
        self._compacted = self._compacted or self._logged
        self._valid_from[fresh] = self._logged
        if self._logged > _STALE_GROWTH * self._compacted + _FEW:
            self._restart(self._valid(self._log, np.arange(self._logged, dtype=np.int32)))
            self._compacted = self._logged
        if not len(fresh):
            return iter(())
        living = fresh[index.objects.filters.alive[fresh]]
        return search.partners(*index.boxes_of(living, index.size), index.fresh)

    def _restart(self, pairs: Array) -> None:
        self._logged = 0
        self._valid_from.fill(0)
        self._append(pairs)

    def _append(self, pairs: Array) -> None:
        end = self._logged + len(pairs)
        if end > len(self._log):
            self._log = resized(self._log[: self._logged], 2 * end)
        self._log[self._logged : end], self._logged = pairs, end

    def _valid(self, pairs: Array, rows: Array) -> Array:
        taken = np.empty((len(rows), 2), np.int32)
        return taken[: _take_valid(pairs, rows, self._valid_from, taken)]

    def _close(self, pairs: Array) -> Array:
        def work(start: int, stop: int) -> Array:
            rows = np.empty(stop - start, np.int32)
            rows = rows[: find_close(pairs, start, stop, self._index.beads, rows)]
            return self._allowed(self._valid(pairs, rows))

        parts = in_chunks(work, len(pairs), 1 << 17)
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _allowed(self, pairs: Array) -> Array:
        objects = self._index.objects
        return allowed(pairs, objects.filters) if objects.has_rules else pairs

    def around(self, slots: Array, margin: float, *, static_too: bool) -> Iterator[Array]:
        """Candidates with one of these objects, for any margin. Nothing is kept."""
        return map(self._allowed, self._near(slots, margin, static_too=static_too))

    def _near(self, slots: Array, margin: float, *, static_too: bool) -> Iterator[Array]:
        index = self._index
        index.settle()
        search = _Search(index, self._limits, static_too=static_too)
        askers = np.zeros(len(index.homes), np.bool_)
        askers[slots] = True
        boxes, owners = np.empty((len(slots), 2, 3)), slots.astype(np.int32)
        reach = max(margin - index.margin / 2, 0.0)
        is_wide = reach > index.size + index.margin
        tight_boxes(index.objects.bodies, slots, 0.0 if is_wide else reach, boxes)
        if not is_wide:
            yield from search.partners(boxes, owners, askers)
            return
        for grid in index.grids:
            batches = pairs_far_apart(boxes, owners, grid, margin)
            yield from search.current(batches, (_ANY_SEGMENT, grid.serial), askers)
