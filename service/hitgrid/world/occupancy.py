"""Lists the domains that hold something, for looking at how a world is indexed."""

import numpy as np

from hitgrid.geometry.vectors import Array
from hitgrid.schema.replies import Domains
from hitgrid.schema.requests import DomainsQuery
from hitgrid.world.state import State


def _entries(boxes: Array, owners: Array, size: float) -> Array:
    """A row (size, x, y, z, owner) for each domain of each box, with corners counted in domains."""
    first, last = np.floor(boxes * (1 / size)).transpose(1, 0, 2)
    spans = (last - first + 1).astype(np.int64)
    counts = spans.prod(axis=1)
    rows = np.repeat(np.arange(len(boxes)), counts)
    within = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    rest, x = np.divmod(within, spans[rows, 0])
    z, y = np.divmod(rest, spans[rows, 1])
    cells = first[rows] + np.column_stack((x, y, z))
    return np.column_stack((np.full(len(rows), size), cells, owners[rows]))


def _starts(rows: Array) -> Array:
    """Where each run of equal rows begins."""
    return np.flatnonzero(np.diff(rows, axis=0, prepend=np.nan).any(axis=1))


def domains(state: State, query: DomainsQuery) -> Domains:
    """The `domains` operation."""
    index, parts = state.index, [np.empty((0, 5))]
    index.settle()
    for grid in index.grids:
        cells = grid.cells
        live = index.homes[cells.owners] == grid.serial
        parts.append(_entries(cells.boxes[live], cells.owners[live], cells.size))
    entries = np.concatenate(parts)
    entries = entries[np.lexsort(entries.T[::-1])]
    entries = entries[_starts(entries), :4]  # a long object is several boxes, but counts once
    starts = _starts(entries)
    counts = np.diff(starts, append=len(entries))
    fullest = np.argsort(-counts, kind="stable")[: query.limit]
    sizes, cells_at = entries[starts[fullest], 0], entries[starts[fullest], 1:]
    corners = cells_at * sizes[:, None]
    return Domains(state.facts.version, len(starts), corners, sizes, counts[fullest])
