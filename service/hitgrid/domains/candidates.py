"""Candidate pairs: those that are worth an exact test. A pair may stand twice.

The pairs whose padded boxes overlap are kept from tick to tick, and only the objects that got new
boxes look for partners. Beads and filters then thin them out.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from hitgrid.domains.beads import find_close
from hitgrid.domains.filters import allowed
from hitgrid.domains.index import Index
from hitgrid.domains.padding import bounding_boxes
from hitgrid.domains.search import ANY_SEGMENT, Search
from hitgrid.domains.swept import swept_candidates
from hitgrid.domains.trees import pairs_far_apart
from hitgrid.geometry.vectors import Array
from hitgrid.jit import in_chunks, kernel, resized
from hitgrid.limits import Limits

_KEPT_PER_OBJECT = 32
_FEW = 256
_STALE_GROWTH = 1.4
NO_PAIRS = np.empty((0, 2), np.int32)


@kernel
def _take_valid(pairs: Array, rows: Array, valid_from: Array, taken: Array) -> int:
    count = 0
    for row in rows:
        a, b = pairs[row, 0], pairs[row, 1]
        taken[count, 0], taken[count, 1] = a, b
        count += max(valid_from[a], valid_from[b]) <= row
    return count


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
        index, search = self._index, Search(self._index, self._limits)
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

    def along(self, origins: Array, fast: Array, movers: Array) -> Iterator[Array]:
        """Candidates with a `fast` object, at any time since `movers` left `origins`."""
        self._index.settle()
        search = Search(self._index, self._limits)
        return map(self._allowed, swept_candidates(search, self._index, origins, fast, movers))

    def _near(self, slots: Array, margin: float, *, static_too: bool) -> Iterator[Array]:
        index = self._index
        index.settle()
        search = Search(index, self._limits, static_too=static_too)
        askers = np.zeros(len(index.homes), np.bool_)
        askers[slots] = True
        reach = max(margin - index.margin / 2, 0.0)
        is_wide = reach > index.size + index.margin
        boxes = bounding_boxes(index.objects.bodies, slots, 0.0 if is_wide else reach)
        owners = slots.astype(np.int32)
        if not is_wide:
            yield from search.partners(boxes, owners, askers)
            return
        for grid in index.grids:
            batches = pairs_far_apart(boxes, owners, grid, margin)
            yield from search.current(batches, (ANY_SEGMENT, grid.serial), askers)
