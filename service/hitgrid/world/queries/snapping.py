"""The `snap` of a pick."""

import math
from time import monotonic
from typing import Any

import numpy as np

from hitgrid.camera import Screen
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.snaps import MOST_LACKING, NOTHING, VERTEX, snap_one
from hitgrid.geometry.snap_aids import attach_hull_mesh, cube, work_on_sharpness
from hitgrid.jit import checkpoint, refuse_if_brief, uncounted
from hitgrid.schema.replies import Snap
from hitgrid.schema.requests import Pick
from hitgrid.world.queries.cones import cone_rows
from hitgrid.world.queries.staging import fraction_of, workspace_for
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_SECONDS_ON_TABLES = 0.1


def nearest_feature(
    state: State, view: View, query_filter: QueryFilter, request: Pick, screen: Screen
) -> Snap | None:
    """The search starts again if it meets hulls that no pick has snapped near before."""
    stage, kinds = workspace_for(1).stage, request.snap or ()
    arguments = (
        (view.scene.address, query_filter.address, stage.address, cube().address),
        fraction_of(request.at_tick),
        cone_rows(screen, request),
        (request.inside == "exit", request.backfaces, "vertex" in kinds, "edge" in kinds),
        request.radius,
        math.tan(math.radians(request.crease_angle) / 2),
    )
    while True:
        lacking = np.empty(1 + MOST_LACKING, np.int64)
        kind, slot, point = snap_one(*arguments, lacking)
        if not (count := lacking.item(0)) or not _give_aids(state, lacking[1 : 1 + count].tolist()):
            break
    if kind == NOTHING:
        return None
    return Snap("vertex" if kind == VERTEX else "edge", state.ids.one(slot), point)


def _give_aids(state: State, lacking: list[int]) -> bool:
    """Returns whether a hull was passed over. Writes wait meanwhile, so little is uncounted."""

    def model_at(address: int) -> Any:
        return state.catalogue.models.get(address) or state.history.model_at(address)

    refuse_if_brief()
    if hulls := [model_at(~address) for address in dict.fromkeys(lacking) if address < 0]:
        with uncounted():  # so that a call that runs out of time has still got further
            attach_hull_mesh(hulls[0])
        for hull in hulls[1:]:
            checkpoint()
            attach_hull_mesh(hull)
        return True
    with uncounted():
        deadline = monotonic() + _SECONDS_ON_TABLES
        for address in dict.fromkeys(lacking):
            work_on_sharpness(model_at(address), deadline)
    return False
