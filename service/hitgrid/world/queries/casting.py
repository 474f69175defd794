"""The `raycast` query."""

import math

import numpy as np

from hitgrid.domains.bundles import bundled
from hitgrid.domains.duplicates import is_worth_thinning, thinned
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.ray_batches import cast_many
from hitgrid.jit import in_chunks
from hitgrid.schema.replies import RayHits
from hitgrid.schema.requests import Raycast
from hitgrid.world.state.state import State
from hitgrid.world.state.view import Moment, View


def raycast(state: State, request: Raycast) -> RayHits:
    """The `raycast` operation."""
    directions, count = request.directions, request.rows
    origins = np.broadcast_to(request.origins, directions.shape).copy()
    tick = None if request.at_tick is None else int(request.at_tick[0])
    state.limits.check("max_rays", count, "origins")
    query_filter = state.query_filter(request, pickable_only=request.pickable_only)
    view = state.view(tick, rays=count or 1)
    if request.at_tick is None and any(is_worth_thinning(grid, count) for grid in view.grids):
        view = _without_copies(view, query_filter, count)
    slots, distances, triangles = (
        np.empty(count, np.int64),
        np.empty(count),
        np.empty(count, np.int64),
    )
    distances[:] = math.inf if request.max_distance is None else request.max_distance
    outputs = slots, distances, np.empty((count, 3)), np.empty((count, 3)), triangles
    sides = request.inside == "exit", request.backfaces

    def work(start: int, stop: int) -> None:
        rows = bundled(view.grids, origins, directions, start, stop)
        cast_many(view.scene, query_filter, origins, directions, *sides, rows, outputs)

    in_chunks(work, count, 256)
    return RayHits(state.ids.of(slots), *outputs[1:])


def _without_copies(view: View, query_filter: QueryFilter, rays: int) -> View:
    grids, scene = [], view.scene
    for grid in view.grids:
        is_pile = is_worth_thinning(grid, rays)
        grids += thinned(grid, query_filter, scene.bodies, scene.keys) if is_pile else [grid]
    return View(Moment(view.version, grids), view.columns, scene.keys, for_rays=True)
