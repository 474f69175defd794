"""Spares a batch of rays the copies in a pile of objects, such as a pool parked on one spot."""

import numpy as np

from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.grid import Grid
from hitgrid.domains.scene import Scene, seen
from hitgrid.jit import refuse_if_brief

_PILE = 64  # boxes in a domain
TESTS_A_BOX = 64  # that rays could make in the time that it takes to look for its copies
_GEOMETRY = "shape volume size model solid position rotation scale has_matrix matrix".split()  # noqa: SIM905


def is_worth_thinning(grid: Grid, rays: int) -> bool:
    return grid.crowding > _PILE and rays * grid.crowding > TESTS_A_BOX * len(grid)


def thinned(grid: Grid, scene: Scene, query_filter: QueryFilter) -> list[Grid]:
    """Of objects that any ray hits alike, it keeps the one that would win the tie."""
    refuse_if_brief()
    cells, bodies, keys = grid.cells, scene.bodies, scene.keys
    slots = seen(scene, query_filter, cells.owners)
    if not len(slots):
        return []
    slots = slots[keys[slots].argsort()]
    columns = (getattr(bodies, name)[slots].reshape(len(slots), -1) for name in _GEOMETRY)
    geometry = np.hstack([column.view(np.uint8) for column in columns])
    _, firsts = np.unique(geometry.view(f"V{geometry.shape[1]}"), return_index=True)
    is_kept = np.isin(cells.owners, slots[firsts])
    return [Grid.of(cells.boxes[is_kept], cells.owners[is_kept], cells.size)]
