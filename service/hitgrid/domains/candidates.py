"""Candidate pairs: those whose padded boxes overlap and whose filters allow them.

They are kept from tick to tick, and only the objects that got new boxes look for partners.
A pair may stand twice.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations, product

import numpy as np

from hitgrid.domains.filters import Filters, may_pair, without_marked
from hitgrid.domains.grid import Grid
from hitgrid.domains.index import Index
from hitgrid.domains.joins import cost_between, pairs_between, pairs_within
from hitgrid.domains.padding import tight_boxes
from hitgrid.domains.sizing import build_grids
from hitgrid.domains.trees import pairs_far_apart
from hitgrid.geometry.vectors import Array
from hitgrid.jit import kernel
from hitgrid.limits import Limits

_ANY_SEGMENT = -1
_KEPT_PER_OBJECT = 32
_TRIED_PER_ALLOWED_PAIR = 32
_FEW = 256
NO_PAIRS = np.empty((0, 2), np.int32)
_NO_MARKS = np.empty(0, np.bool_)


@kernel
def _keep_allowed(
    pairs: Array,
    filters: Filters,
    homes: Array,
    serials: tuple[int, int],
    askers: Array,
    static_too: bool,
) -> int:
    count = 0
    for row in range(len(pairs)):
        a, b = pairs[row, 0], pairs[row, 1]
        pairs[count, 0], pairs[count, 1] = a, b
        keep = (a != b) & (homes[b] == serials[1]) & may_pair(filters, a, b)
        keep &= static_too | (not filters.static[a]) | (not filters.static[b])
        if serials[0] == _ANY_SEGMENT:
            keep &= (a < b) | (not askers[b])  # two askers find each other twice
        else:
            keep &= homes[a] == serials[0]
        count += keep
    return count


class _Search:
    """One search for candidates, which gives up if there is no end to them."""

    def __init__(self, index: Index, limits: Limits, *, static_too: bool = False) -> None:
        self._index, self._limits, self._static_too = index, limits, static_too
        self._budget = _TRIED_PER_ALLOWED_PAIR * max(limits.max_pairs, len(index.homes), 1 << 16)

    def allowed(
        self, batches: Iterable[Array], serials: tuple[int, int], askers: Array = _NO_MARKS
    ) -> Iterator[Array]:
        filters, homes = self._index.objects.filters, self._index.homes
        for pairs in batches:
            self._budget -= len(pairs)
            if self._budget < 0:
                raise self._limits.exceeded("max_pairs", "pairs", "overlapping bounds are far")
            if len(pairs):
                yield pairs[
                    : _keep_allowed(pairs, filters, homes, serials, askers, self._static_too)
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
        return self.allowed(batches, (a.serial, b.serial), askers)

    def everything(self) -> Iterator[Array]:
        moving, static = self._index.moving.grids, self._index.static.grids
        for grid in moving:
            if not grid.ignores(grid):
                yield from self.allowed(pairs_within(grid.cells), (grid.serial, grid.serial))
        for a, b in (*combinations(moving, 2), *product(moving, static)):
            yield from self.between(a, b)

    def partners(self, boxes: Array, owners: Array, askers: Array) -> Iterator[Array]:
        """The pairs of some objects, which `askers` marks, with all others."""
        index, own_grids = self._index, None
        for grid in index.grids:
            if len(boxes) <= _FEW or _cost(boxes, grid) <= _FEW * (len(boxes) + len(grid)):
                batches = pairs_between(boxes, owners, grid.cells)
                yield from self.allowed(batches, (_ANY_SEGMENT, grid.serial), askers)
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
        self._kept: Array | None = None

    def batches(self) -> Iterator[Array]:
        """All candidates. When there are too many to keep, they are found anew each time."""
        index = self._index
        index.settle()
        fresh = np.flatnonzero(index.fresh)
        kept, self._kept = self._kept, None
        search = _Search(index, self._limits)
        if kept is None or 4 * len(fresh) > sum(map(len, index.moving.grids)):
            held, batches = [NO_PAIRS], search.everything()
        elif len(fresh):
            held = [without_marked(kept, index.fresh)]
            batches = search.partners(*index.boxes_of(fresh, index.size), index.fresh)
        else:
            held, batches = [kept], iter(())
        room = _KEPT_PER_OBJECT * len(index.homes) - len(held[0])
        for pairs in batches:
            held.append(pairs)
            room -= len(pairs)
            if room < 0:
                yield from held
                yield from batches
                return
        self._kept = np.concatenate(held) if len(held) > 1 else held[0]
        index.fresh[fresh] = False
        yield self._kept

    def around(self, slots: Array, margin: float, *, static_too: bool) -> Iterator[Array]:
        """Candidates with one of these objects, for any margin. Nothing is kept."""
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
            yield from search.allowed(batches, (_ANY_SEGMENT, grid.serial), askers)
