"""Lists the domains that hold something, for looking at how a world is indexed."""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Codes, Integers
from hitgrid.domains.cells import Cell, Cells, box_at, span_around
from hitgrid.domains.grid import Grid
from hitgrid.geometry.vectors import scramble
from hitgrid.jit import inline, kernel
from hitgrid.schema.replies import Domains
from hitgrid.schema.requests import DomainsQuery
from hitgrid.world.state.state import State


class _Tally(NamedTuple):
    """A row for each domain of one size. Row 0 stays unused, so that it can mean none."""

    table: Array  # rows by hash, probed in line; a power of two, at most half full
    places: Array  # low corners, counted in domains
    counts: Array
    last_owners: Array  # a long object is several boxes, but counts once


@inline
def _row_of(tally: _Tally, cell: Cell, unused: int) -> int:
    """A domain's row, which is `unused` if it had none."""
    table, places, mask = tally.table, tally.places, len(tally.table) - 1
    at = scramble(cell[0], cell[1], cell[2]) & mask
    while table[at]:
        row: int = table[at]
        if (places[row, 0], places[row, 1], places[row, 2]) == cell:
            return row
        at = (at + 1) & mask
    table[at] = unused
    places[unused, 0], places[unused, 1], places[unused, 2] = cell
    tally.counts[unused], tally.last_owners[unused] = 0, -1
    return unused


@kernel
def _count_boxes(cells: Cells, boxes: Integers, tally: _Tally, unused: int) -> int:
    """Count some boxes, among which each owner's stand together. Returns the next unused row."""
    for box in boxes:
        span, owner = span_around(box_at(cells.boxes, box), cells.size), cells.owners[box]
        for x in range(span.first[0], span.last[0] + 1):
            for y in range(span.first[1], span.last[1] + 1):
                for z in range(span.first[2], span.last[2] + 1):
                    row = _row_of(tally, (x, y, z), unused)
                    unused += row == unused
                    tally.counts[row] += tally.last_owners[row] != owner
                    tally.last_owners[row] = owner
    return unused


def _occupied(grids: list[Grid], segment_of: Codes) -> tuple[Array, Array]:
    """The places and counts of the domains of some grids of one size."""
    most = 1 + sum(len(grid.cells.entries) for grid in grids)
    table = np.zeros(2 << most.bit_length(), np.uint32)
    tally = _Tally(table, np.empty((most, 3), np.int64), *np.empty((2, most), np.int32))
    unused = 1
    for grid in grids:
        owners = grid.cells.owners
        live = np.flatnonzero(segment_of[owners] == grid.serial)
        by_owner = live[np.argsort(owners[live], kind="stable")]
        unused = _count_boxes(grid.cells, by_owner, tally, unused)
    return tally.places[1:unused], tally.counts[1:unused]


def _fullest(counts: Array, limit: int) -> Array:
    return np.argsort(-counts, kind="stable")[:limit]


def domains(state: State, query: DomainsQuery) -> Domains:
    """The `domains` operation."""
    index, occupied = state.index, 0
    parts = [(np.empty((0, 3)), np.empty(0), np.empty(0, np.int64))]
    for size in sorted({grid.cells.size for grid in index.grids}):
        grids = [grid for grid in index.grids if grid.cells.size == size]
        places, counts = _occupied(grids, index.proxies.segment_of)
        occupied += len(counts)
        rows = _fullest(counts, query.limit)
        parts.append((places[rows] * size, np.full(len(rows), size), counts[rows]))
    corners, sizes, counts = map(np.concatenate, zip(*parts, strict=True))
    rows = _fullest(counts, query.limit)
    return Domains(state.facts.version, occupied, corners[rows], sizes[rows], counts[rows])
