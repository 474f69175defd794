"""The objects in a dragged rectangle or a lasso."""

import math
import sys

import numpy as np

from hitgrid.arrays import Slots, Vectors
from hitgrid.camera import PickRay, ray_through, screen_about
from hitgrid.camera.pixels import Optics
from hitgrid.camera.vectors import dot
from hitgrid.domains.candidates import NO_SLOTS
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.gathering import near_probe
from hitgrid.domains.grid import Grid
from hitgrid.geometry.models import PointsModel
from hitgrid.geometry.screen.areas import Edges, Extent, Lasso, edges_of, without_retraced
from hitgrid.geometry.screen.frustum import judge
from hitgrid.jit import in_chunks
from hitgrid.schema.replies import Selected
from hitgrid.schema.requests import Select
from hitgrid.world.queries.cones import rows_within
from hitgrid.world.queries.pictures import ROUNDING, Picture
from hitgrid.world.queries.probes import placed_hull
from hitgrid.world.queries.staging import Staged, fraction_of
from hitgrid.world.queries.visibility import visible_among
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_GRAIN = 1024  # objects
_NO_EDGES = np.empty((0, 4))


def select(state: State, query: Select) -> Selected:
    """The `select` operation."""
    pixels, is_by_picks = query.pixels, query.mode == "visible"
    state.limits.check("max_pixels", pixels, "rect" if query.rect else "polygon")
    view = state.view(query.at_tick, rays=int(pixels > 0))
    left, top, right, bottom = extent = query.pixel_middles if is_by_picks else query.bounds
    spots = (left, top), (right, top), (right, bottom), (left, bottom)
    # Before all else, so that a bad camera always raises.
    rays = [ray_through(query.camera, query.viewport, x, y) for x, y in spots]
    edges = _edges_of(query) - (left, top, left, top)
    is_empty = left > right or top > bottom or (query.polygon and not len(edges))
    if is_empty or not view.grids:
        return Selected(state.ids.of(NO_SLOTS))
    query_filter = state.query_filter(query, pickable_only=True)
    slots = _near_frustum(view, query_filter, rays)
    if is_by_picks:
        slots = visible_among(_picture(view, query_filter, query, rays, edges), slots)
    else:
        slots = _judged(view, query, extent, edges, slots)
    return Selected(state.ids.of(slots))


def _edges_of(query: Select) -> Edges:
    """As a rectangle of no width can be touched, so can a line that a lasso goes back along."""
    if query.polygon is None:
        return _NO_EDGES
    edges = edges_of(np.array(query.polygon))
    return edges if query.mode == "touching" else without_retraced(edges)


def _near_frustum(view: View, query_filter: QueryFilter, rays: list[PickRay]) -> Slots:
    reach = _farthest(view.grids, rays)
    hull = PointsModel(_corners(rays, reach))
    return near_probe(view.scene, query_filter, placed_hull(hull, rays[0].origin), 1e-12 * reach)


def _judged(view: View, query: Select, extent: Extent, edges: Edges, slots: Slots) -> Slots:
    """Those that are touched, or enclosed."""
    left, top, right, bottom = extent
    screen = screen_about(query.camera, query.viewport, left, top)
    width, height = size = right - left, bottom - top
    sides = [(screen.x, 1.0, 0.0), (screen.x, -1.0, width)]
    sides += [(screen.y, 1.0, 0.0), (screen.y, -1.0, height)]
    area = (
        rows_within(screen, sides, query.clip_planes),
        size,
        Lasso.of(edges),
        query.mode == "enclosed",
    )
    bodies, rows, _ = Staged.of(view, query.at_tick, slots)
    selected = np.empty(len(slots), np.bool_)
    in_chunks(lambda a, b: judge(*area, bodies, rows[a:b], selected[a:b]), len(rows), _GRAIN)
    return slots[selected]


def _picture(
    view: View, query_filter: QueryFilter, query: Select, rays: list[PickRay], edges: Edges
) -> Picture:
    left, top, right, bottom = query.pixel_middles
    screen, origin = screen_about(query.camera, query.viewport, left, top), rays[0].origin
    spread = max(math.dist(ray.origin, origin) + abs(ray.offset) for ray in rays)
    away = screen.w[:3]  # from the eye, if there is one
    return Picture(
        view.scene,
        query_filter,
        fraction_of(query.at_tick),
        Optics.of(query.camera, query.viewport),
        rows_within(screen, [], query.clip_planes),
        (left, top),
        (round(right - left) + 1, round(bottom - top) + 1),
        edges,
        ROUNDING * spread + 8 * sys.float_info.epsilon * math.hypot(*origin),
        not any(away) or all(dot(away, ray.direction) > 0 for ray in rays),
    )


def _farthest(grids: list[Grid], rays: list[PickRay]) -> float:
    """No object is farther than this from the first ray's start."""
    bounds = np.reshape([(grid.cells.low, grid.cells.high) for grid in grids], (-1, 3))
    return math.hypot(*abs(bounds - rays[0].origin).max(axis=0))


def _corners(rays: list[PickRay], reach: float) -> Vectors:
    """About the first ray's start. A far plane beyond `reach` is drawn in to just past it."""
    starts = np.array([ray.origin for ray in rays]) - rays[0].origin
    directions = np.array([ray.direction for ray in rays])
    across = np.cross(directions[2] - directions[0], directions[3] - directions[1])
    axes = [
        axis / np.linalg.norm(axis)
        for axis in (directions.sum(axis=0), across, -across)
        if axis.any()
    ]
    # Between its corners, the far end sags towards the camera by at most this factor.
    sag = max(1e-9, *((directions @ axis).min() for axis in axes))
    enough = 1.01 * (reach + np.linalg.norm(starts, axis=1).max()) / sag
    reaches = np.array([math.inf if ray.max_distance is None else ray.max_distance for ray in rays])
    if reaches.min() >= enough or np.isinf(reaches).any():
        reaches = np.minimum(reaches, enough)
    return np.vstack((starts, starts + directions * reaches[:, None]))
