"""What is under the mouse."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hitgrid.camera import PickRay, in_viewport, ray_through
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.hit_lists import COLUMNS, TRIANGLE
from hitgrid.domains.single_queries import cast_one
from hitgrid.geometry.queries.ray import CAP
from hitgrid.jit import checkpoint
from hitgrid.schema.replies import Hit, Picked
from hitgrid.schema.requests import Pick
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
    ray = ray_through(request.camera, viewport, x, y)
    view, rows = state.view(request.at_tick, rays=1), []
    if state.facts.settings.picking_enabled and in_viewport(viewport, x, y):
        query_filter = state.query_filter(request, pickable_only=True)
        rows = _hits_along(view, query_filter, request, ray)
        if not rows and request.radius:
            rows = _hits_around(view, query_filter, request)
    first: _Fields = _described(state, view, rows[0]) if rows else _MISS
    hits = None
    if wanted > 1:
        hits = [
            Hit(*_described(state, view, row), cap=_is_cap(request, row)) for row in rows[:wanted]
        ]
    return Picked(*first, view.version, hits, cap=_is_cap(request, rows[0]) if rows else None)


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


def _hits_around(view: View, query_filter: QueryFilter, request: Pick) -> list[_Row]:
    """Those of the smallest ring that has any: for each object, the nearest."""
    nearest: dict[float, _Row] = {}
    for rays in _rings(request):
        for ray in rays:
            checkpoint()
            for row in _hits_along(view, query_filter, request, ray):
                if row[0] < nearest.setdefault(row[1], row)[0]:
                    nearest[row[1]] = row
        if nearest:
            break
    return _nearest_first(view, list(nearest.values()))


def _nearest_first(view: View, rows: list[_Row]) -> list[_Row]:
    key_of = view.scene.keys.item
    return sorted(rows, key=lambda row: (row[0], key_of(int(row[1]))))


def _rings(request: Pick) -> Iterator[list[PickRay]]:
    mouse, viewport, rings = request.mouse, request.viewport, math.ceil(request.radius)
    for ring in range(1, rings + 1):
        radius = request.radius * ring / rings
        count = 4 * math.ceil(math.tau * radius / 4)  # so that the four axes are among them
        angles = (math.tau * step / count for step in range(count))
        spots = [(mouse.x + radius * math.cos(a), mouse.y + radius * math.sin(a)) for a in angles]
        if shown := [spot for spot in spots if in_viewport(viewport, *spot)]:
            yield [ray_through(request.camera, viewport, *spot) for spot in shown]


def _is_cap(request: Pick, row: _Row) -> bool | None:
    return None if request.clip_planes is None else row[TRIANGLE] == CAP


def _described(state: State, view: View, row: _Row) -> _Fields:
    distance, slot, triangle, x, y, z, i, j, k = row
    face = None if triangle < 0 else int(triangle)
    data = data_from(view.columns.text_at(int(slot)))
    return state.ids.one(int(slot)), (x, y, z), (i, j, k), distance, face, data
