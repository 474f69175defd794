"""What is under the mouse."""

import math
from typing import Any

import numpy as np

from hitgrid.camera import PickRay, Screen, in_viewport, ray_through, screen_about
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.hit_lists import COLUMNS, DISTANCE, NORMAL, POINT, SLOT, TRIANGLE
from hitgrid.domains.outlines import list_outlines
from hitgrid.domains.single_queries import cast_one
from hitgrid.geometry.queries.ray import CAP
from hitgrid.schema.replies import Hit, Picked
from hitgrid.schema.requests import Pick
from hitgrid.world.queries.cones import cone_rows
from hitgrid.world.queries.snapping import nearest_feature
from hitgrid.world.queries.staging import fraction_of, workspace_for
from hitgrid.world.state.fields import data_from
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_Fields = tuple[Any, Any, Any, Any, Any, Any]  # those of a `Hit`
_MISS = None, None, None, None, None, None
_Row = list[float]  # one of `HitRows`, with its distance taken from the camera


def pick(state: State, request: Pick) -> Picked:
    """The `pick` operation."""
    viewport, mouse, wanted = request.viewport, request.mouse, request.max_hits
    x, y = mouse.x, mouse.y
    screen = screen_about(request.camera, viewport, x, y) if request.radius else None
    ray = screen.ray if screen else ray_through(request.camera, viewport, x, y)
    view, rows, snap = state.view(request.at_tick, rays=1), [], None
    if state.facts.settings.picking_enabled and in_viewport(viewport, x, y):
        query_filter = state.query_filter(request, pickable_only=True)
        rows = _hits_along(view, query_filter, request, ray)
        if screen and not rows:
            rows = _hits_around(view, query_filter, request, screen)
        if screen and request.snap:
            snap = nearest_feature(state, view, query_filter, request, screen)
    first: _Fields = _described(state, view, rows[0]) if rows else _MISS
    hits = None
    if wanted > 1:
        hits = [
            Hit(*_described(state, view, row), cap=_is_cap(request, row)) for row in rows[:wanted]
        ]
    cap, has_snap = _is_cap(request, rows[0]) if rows else None, request.snap is not None
    return Picked(*first, view.version, hits, cap=cap, snap=snap, asked_to_snap=has_snap)


def _hits_along(view: View, query_filter: QueryFilter, request: Pick, ray: PickRay) -> list[_Row]:
    """Nearest first, each object once, and as many as are wanted if there are."""
    origin, direction, reach, offset = ray
    hits = np.empty((2 * request.max_hits if request.max_hits > 1 else 1, COLUMNS))
    count = cast_one(
        view.scene.address,
        query_filter.address,
        workspace_for(1).stage.address,
        fraction_of(request.at_tick),
        (origin, direction),
        request.inside == "exit",
        request.backfaces,
        math.inf if reach is None else reach,
        hits,
    )
    rows: list[_Row] = (hits if count == len(hits) else hits[:count]).tolist()
    for row in rows:
        row[0] += offset
    return rows


def _hits_around(
    view: View, query_filter: QueryFilter, request: Pick, screen: Screen
) -> list[_Row]:
    """On the outlines that come nearest to the mouse, of which several may tie."""
    hits = np.empty((2 * request.max_hits, COLUMNS))
    count = list_outlines(
        view.scene.address,
        query_filter.address,
        workspace_for(1).stage.address,
        fraction_of(request.at_tick),
        cone_rows(screen, request),
        request.backfaces,
        request.radius,
        hits,
    )
    rows, key_of = (
        [_from_camera(request, screen, row) for row in hits[:count].tolist()],
        view.scene.keys.item,
    )
    return sorted(rows, key=lambda row: (row[DISTANCE], key_of(int(row[SLOT]))))


def _from_camera(request: Pick, screen: Screen, row: _Row) -> _Row:
    """With the point in the world, and the distance that a pick of that point would have."""
    (x, y, z), (i, j, k) = row[POINT:NORMAL], screen.ray.origin
    across, down = screen.pixels_to((x, y, z))
    mouse = request.mouse
    ray = ray_through(request.camera, request.viewport, mouse.x + across, mouse.y + down)
    (a, b, c), (u, v, w) = ray.origin, ray.direction
    row[DISTANCE] = ray.offset + (x + (i - a)) * u + (y + (j - b)) * v + (z + (k - c)) * w
    row[POINT:NORMAL] = i + x, j + y, k + z
    return row


def _is_cap(request: Pick, row: _Row) -> bool | None:
    return None if request.clip_planes is None else row[TRIANGLE] == CAP


def _described(state: State, view: View, row: _Row) -> _Fields:
    distance, slot, triangle, x, y, z, i, j, k = row
    face = None if triangle < 0 else int(triangle)
    data = data_from(view.columns.text_at(int(slot)))
    return state.ids.one(int(slot)), (x, y, z), (i, j, k), distance, face, data
