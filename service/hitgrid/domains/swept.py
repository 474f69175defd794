"""Candidates for pairs that may have touched on their way since the last tick."""

from collections.abc import Iterator

import numpy as np

from hitgrid.domains.index import Index
from hitgrid.domains.padding import bounding_boxes
from hitgrid.domains.paths import pairs_along
from hitgrid.domains.search import ANY_SEGMENT, Search
from hitgrid.domains.sizing import build_grids, slice_boxes, slice_counts
from hitgrid.geometry.vectors import Array, load, magnitude, sub
from hitgrid.jit import kernel

_DRIFT_SHARE = 0.08  # of a domain: whatever moved less is found from where it now is
_SLICES_A_PATH = 4


@kernel
def measure_steps(positions: Array, origins: Array, slots: Array, steps: Array) -> None:
    for row, slot in enumerate(slots):
        steps[row] = magnitude(sub(load(positions, slot), load(origins, slot)))


def swept_candidates(
    search: Search, index: Index, origins: Array, fast: Array, movers: Array
) -> Iterator[Array]:
    """Pairs with one of `fast`. `movers` are all that may have moved from `origins`, those too."""
    bodies, steps = index.objects.bodies, np.empty(len(movers))
    measure_steps(bodies.position, origins, movers, steps)
    is_near = steps <= _DRIFT_SHARE * index.size
    drift = float(steps.max(initial=0.0, where=is_near))
    nobody = np.zeros(len(index.homes), np.bool_)

    def paths(slots: Array, grown: float) -> tuple[Array, Array, Array]:
        back = origins.take(slots, axis=0) - bodies.position.take(slots, axis=0)
        return bounding_boxes(bodies, slots, index.margin / 2 + grown), back, slots.astype(np.int32)

    boxes, travels, owners = own = paths(fast, drift)
    for grid in index.grids:
        yield from search.current(pairs_along(*own, grid.cells), (ANY_SEGMENT, grid.serial), nobody)
    if not len(far := movers[~is_near]):
        return
    # Those that came from afar were not where the index has them, so they visit the fast paths.
    lengths, widths = abs(travels).max(axis=1), (boxes[:, 1] - boxes[:, 0]).max(axis=1)
    size = max(index.size, float(np.median(lengths)) / _SLICES_A_PATH)
    chain, rows = slice_boxes(boxes, travels, slice_counts(lengths, widths, size))
    visitors = paths(far, 0.0)
    for grid in build_grids(chain, owners[rows], size, index.objects.filters):
        yield from search.current(
            pairs_along(*visitors, grid.cells), (ANY_SEGMENT, ANY_SEGMENT), nobody
        )
