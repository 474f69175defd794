"""Candidates for pairs that may have touched on their way since the last tick."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Aabbs, Flags, Owners, Pairs, Slots, Vectors
from hitgrid.domains.fat_aabbs import bounding_boxes
from hitgrid.domains.grid import Grid
from hitgrid.domains.index import Index
from hitgrid.domains.paths import pairs_along
from hitgrid.domains.search import ANY_SEGMENT, Search
from hitgrid.domains.sizing import build_grids, slice_boxes, slice_counts
from hitgrid.geometry.vectors import greater, load, max_abs, sub
from hitgrid.jit import Chunk, parallel_max, unsigned

Swings = Callable[[Slots], Vectors]
"""How much to grow some objects' bounds, so that they hold all their turns and arcs."""

_DRIFT_SHARE = 0.08  # of a domain: whatever moved less is found from where it now is
_SLICES_A_PATH = 4
_PAIRS_A_PATH = 6  # that can be found and tested in the time that one path takes in a substep
_SAMPLE = 64


class _Paths(NamedTuple):
    """Boxes that slide, all in the same time."""

    boxes: Aabbs
    travels: Vectors
    owners: Owners

    def during(self, step: int, substeps: int) -> "_Paths":
        """One of so many equal parts of that time."""
        if substeps == 1:
            return self
        travels = self.travels / substeps
        boxes, rounding = self.boxes + (step * travels)[:, None], 1e-14 * abs(self.travels)
        boxes[:, 0] -= rounding
        boxes[:, 1] += rounding
        return _Paths(boxes, travels, self.owners)


@parallel_max(8192)
def _mark_far(
    chunk: Chunk, positions: Vectors, origins: Vectors, slots: Slots, most: float, is_far: Flags
) -> float:
    """Mark those that moved by more than `most`. Gives the longest step of the others."""
    drift = 0.0
    for row in range(chunk.start, chunk.stop):
        slot = slots[unsigned(row)]
        step = max_abs(sub(load(positions, slot), load(origins, slot)))
        is_far[unsigned(row)] = step > most
        drift = greater(drift, step * (step <= most))
    return drift


def swept_candidates(
    search: Search,
    index: Index,
    origins: Vectors,
    swings_of: Swings | None,
    fast: Slots,
    movers: Slots,
) -> Iterator[Pairs]:
    """Pairs with one of `fast`. `movers` are all that may have moved from `origins`, those too."""
    bodies, is_far = index.objects.bodies, np.empty(len(movers), np.bool_)
    most = _DRIFT_SHARE * index.size
    drift = _mark_far(len(movers), bodies.position, origins, movers, most, is_far)
    if swings_of:
        swings = swings_of(movers).max(axis=1)
        is_far |= swings > most
        drift += swings[swings <= most].max(initial=0)
    nobody = np.zeros(len(index.proxies.moved), np.bool_)

    def paths(slots: Slots, grown: float) -> _Paths:
        back = origins.take(slots, axis=0) - bodies.position.take(slots, axis=0)
        boxes = bounding_boxes(bodies, slots, index.margin / 2 + grown)
        if swings_of:
            boxes += swings_of(slots)[:, None] * [[-1], [1]]
        return _Paths(boxes, back, slots.astype(np.int32))

    own = paths(fast, drift)
    for grid in index.grids:
        yield from search.current(pairs_along(*own, grid.cells), (ANY_SEGMENT, grid.serial), nobody)
    if len(far := movers[is_far]):
        # Those that came from afar were not where the index has them, so they visit the fast paths.
        found = _crossings(index, own, paths(far, 0.0))
        yield from search.current(found, (ANY_SEGMENT, ANY_SEGMENT), nobody)


def _crossings(index: Index, hosts: _Paths, visitors: _Paths) -> Iterator[Pairs]:
    """The owners of paths that may be in one place at one time.

    Long paths cross many others, nearly all at another time. So the tick is cut into substeps,
    each joined by itself, for as long as a sample shows that this spares more than it costs.
    """
    whole = _grids_of(index, hosts, 1)
    least_work = _PAIRS_A_PATH * (len(hosts.owners) + len(visitors.owners))
    substeps, work = 1, least_work
    if len(hosts.owners) * len(visitors.owners) > least_work:
        work += _estimated_pairs(visitors, whole)
    while (more := max(2 * substeps, _SLICES_A_PATH)) * least_work < work:
        grids = _grids_of(index, hosts.during(more // 3, more), more)
        pairs = _estimated_pairs(visitors.during(more // 3, more), grids)
        if more * (least_work + pairs) >= work:
            break
        substeps, work = more, more * (least_work + pairs)
    for step in range(substeps):
        grids = whole if substeps == 1 else _grids_of(index, hosts.during(step, substeps), substeps)
        part = visitors.during(step, substeps)
        for grid in grids:
            yield from pairs_along(*part, grid.cells)


def _grids_of(index: Index, paths: _Paths, substeps: int) -> list[Grid]:
    """Over the paths of one substep."""
    boxes, travels, owners = paths
    lengths, widths = abs(travels).max(axis=1), (boxes[:, 1] - boxes[:, 0]).max(axis=1)
    size = max(index.size, float(np.median(lengths)) / max(_SLICES_A_PATH / substeps, 1))
    chain, rows = slice_boxes(boxes, travels, slice_counts(lengths, widths, size))
    return build_grids(chain, owners[rows], size, index.objects.bodies)


def _estimated_pairs(visitors: _Paths, grids: list[Grid]) -> int:
    stride = len(visitors.owners) // _SAMPLE + 1
    boxes, travels = visitors.boxes[::stride].copy(), visitors.travels[::stride].copy()
    owners = visitors.owners[::stride].copy()
    batches = (pairs_along(boxes, travels, owners, grid.cells) for grid in grids)
    return stride * sum(len(pairs) for batch in batches for pairs in batch)
