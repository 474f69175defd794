"""Runs the joins that one search needs, and drops the pairs that come from stale entries."""

from collections.abc import Iterable, Iterator
from itertools import combinations, product

import numpy as np

from hitgrid.arrays import Aabbs, Codes, Flags, Owners, Pairs
from hitgrid.domains.grid import Grid
from hitgrid.domains.index import Index
from hitgrid.domains.joins import cost_between, first_of, pairs_between, pairs_within, second_of
from hitgrid.domains.sizing import build_grids
from hitgrid.jit import Chunk, as_integers, parallel_listing, unsigned
from hitgrid.limits import Limits

ANY_SEGMENT = -1
_TRIED_PER_ALLOWED_PAIR = 32
_FEW = 256
_NO_MARKS = np.empty(0, np.bool_)


@parallel_listing(4096)
def _keep_current(
    chunk: Chunk,
    static: Flags,
    segment_of: Codes,
    serials: tuple[int, int],
    askers: Flags,
    static_too: bool,
    pairs: Pairs,
) -> int:
    packed, end = as_integers(pairs), chunk.start
    for pair in packed[chunk.start : chunk.stop]:
        a, b, packed[unsigned(end)] = unsigned(first_of(pair)), unsigned(second_of(pair)), pair
        keep = (a != b) & ((segment_of[b] == serials[1]) | (serials[1] == ANY_SEGMENT))
        if serials[0] == ANY_SEGMENT:
            keep &= (a < b) | (not askers[b])  # two askers find each other twice
            keep &= static_too | (not static[a]) | (not static[b])
        else:
            keep &= segment_of[a] == serials[0]
        end += keep
    return end - chunk.start


class Search:
    """One search for candidates, which gives up if there is no end to them."""

    def __init__(self, index: Index, limits: Limits, *, static_too: bool = False) -> None:
        self._index, self._limits, self._static_too = index, limits, static_too
        self._budget = _TRIED_PER_ALLOWED_PAIR * max(
            limits.max_pairs, len(index.proxies.moved), 1 << 16
        )

    def current(
        self, batches: Iterable[Pairs], serials: tuple[int, int], askers: Flags = _NO_MARKS
    ) -> Iterator[Pairs]:
        static, segment_of = self._index.objects.bodies.static, self._index.proxies.segment_of
        rules = static, segment_of, serials, askers, self._static_too
        for pairs in batches:
            self._budget -= (count := len(pairs))
            if self._budget < 0:
                raise self._limits.exceeded("max_pairs", "pairs", "overlapping bounds are far")
            if count:
                yield pairs[: _keep_current(count, *rules, pairs)]

    def between(self, a: Grid, b: Grid, askers: Flags = _NO_MARKS) -> Iterator[Pairs]:
        """Whichever grid it is cheaper for visits the other."""
        if a.ignores(b):
            return iter(())
        if _cost(a.cells.boxes, b) <= _cost(b.cells.boxes, a):
            batches = pairs_between(a.cells.boxes, a.cells.owners, b.cells)
        else:
            turned = pairs_between(b.cells.boxes, b.cells.owners, a.cells)
            batches = (np.ascontiguousarray(pairs[:, ::-1]) for pairs in turned)
        return self.current(batches, (a.serial, b.serial), askers)

    def everything(self) -> Iterator[Pairs]:
        moving, static = self._index.moving.grids, self._index.static.grids
        for grid in moving:
            if not grid.ignores(grid):
                pairs = pairs_within(grid.cells)
                yield from self.current(pairs, (grid.serial, grid.serial))
        for a, b in (*combinations(moving, 2), *product(moving, static)):
            yield from self.between(a, b)

    def partners(self, boxes: Aabbs, owners: Owners, askers: Flags) -> Iterator[Pairs]:
        """The pairs of some objects, which `askers` marks, with all others."""
        index, own_grids = self._index, None
        for grid in index.grids:
            if len(boxes) <= _FEW or _cost(boxes, grid) <= _FEW * (len(boxes) + len(grid)):
                batches = pairs_between(boxes, owners, grid.cells)
                yield from self.current(batches, (ANY_SEGMENT, grid.serial), askers)
                continue
            # Giants or a pile-up: with grids of their own, visits go the other way or not at all.
            own_grids = own_grids or build_grids(boxes, owners, index.size, index.objects.bodies)
            for own in own_grids:
                own.serial = ANY_SEGMENT
                yield from self.between(own, grid, askers)


def _cost(boxes: Aabbs, grid: Grid) -> float:
    return cost_between(boxes, grid.cells, grid.crowding)
