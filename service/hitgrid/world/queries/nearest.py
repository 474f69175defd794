"""The objects nearest to a point: by the grids if they are close by, else by the trees."""

import math

import numpy as np

from hitgrid.arrays import Array
from hitgrid.domains.joins import owners_in
from hitgrid.domains.kdtree import nearest_centres, owners_near
from hitgrid.domains.scene import seen
from hitgrid.geometry.queries.distance import nearest_points
from hitgrid.jit import refuse_if_brief
from hitgrid.schema.replies import Neighbour, Neighbours
from hitgrid.schema.requests import Nearest
from hitgrid.world.queries.staging import Staged
from hitgrid.world.state.state import State

_FEW = 256


def nearest(state: State, query: Nearest) -> Neighbours:
    """The `nearest` operation."""
    view, query_filter = state.view(query.at_tick, gridded=True), state.query_filter(query)
    scene, grids, point = view.scene, view.grids, query.point
    if not grids:
        return Neighbours([])
    if query.k > _FEW:
        refuse_if_brief()

    def best(found: list[Array], reach: float) -> list[Neighbour]:
        slots = seen(scene, query_filter, np.concatenate(found) if len(found) > 1 else found[0])
        bodies, rows, _ = Staged.of(view, query.at_tick, slots)
        distances, points = nearest_points(bodies, rows, point, reach, query.k)
        return [
            Neighbour(state.ids.one(slots.item(row)), distance, tuple(points[row].tolist()))
            for row in np.lexsort((scene.keys.take(slots), distances))[: query.k].tolist()
            if (distance := distances.item(row)) <= reach and distance < math.inf
        ]

    size = state.index.size if query.at_tick is None else grids[0].cells.size
    limit = math.inf if query.max_distance is None else query.max_distance
    (x, y, z), reach = point, min(limit, size * query.k ** (1 / 3))
    box = (x - reach, y - reach, z - reach), (x + reach, y + reach, z + reach)
    hits = best([owners_in(box, grid.cells) for grid in grids], reach)
    if len(hits) < query.k and reach < limit:
        # Any k objects bound the distance of the k nearest.
        some = [nearest_centres(grid, point, query.k, scene, query_filter) for grid in grids]
        hits = best(some, math.inf)
        reach = min(limit, hits[-1].distance if hits else 0.0)
        hits = best([owners_near(grid, point, reach) for grid in grids], reach)
    return Neighbours(hits)
