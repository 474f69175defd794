"""The `snap` of a pick."""

import math

from hitgrid.camera import Screen
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.snaps import NEEDS_HULL, NEEDS_TABLE, NOTHING, VERTEX, snap_one
from hitgrid.geometry.snap_aids import attach_hull_mesh, attach_sharpness, cube
from hitgrid.jit import uncounted
from hitgrid.schema.replies import Snap
from hitgrid.schema.requests import Pick
from hitgrid.world.queries.cones import cone_rows
from hitgrid.world.queries.staging import fraction_of, workspace_for
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_ATTACHERS = {NEEDS_TABLE: attach_sharpness, NEEDS_HULL: attach_hull_mesh}


def nearest_feature(
    state: State, view: View, query_filter: QueryFilter, request: Pick, screen: Screen
) -> Snap | None:
    """The search starts again whenever it meets a model that no pick has snapped near before."""
    stage, kinds = workspace_for(1).stage, request.snap or ()
    arguments = (
        (view.scene.address, query_filter.address, stage.address, cube().address),
        fraction_of(request.at_tick),
        cone_rows(screen, request),
        (request.inside == "exit", request.backfaces, "vertex" in kinds, "edge" in kinds),
        request.radius,
        math.tan(math.radians(request.crease_angle) / 2),
    )
    kind, subject, point = snap_one(*arguments)
    while kind in _ATTACHERS:
        model = state.catalogue.models.get(subject) or state.history.model_at(subject)
        with uncounted():
            _ATTACHERS[kind](model)
        kind, subject, point = snap_one(*arguments)
    if kind == NOTHING:
        return None
    return Snap("vertex" if kind == VERTEX else "edge", state.ids.one(subject), point)
