"""The objects in a dragged rectangle: an overlap with the hull of its frustum's corners."""

import math

import numpy as np

from hitgrid.arrays import Codes, Slots, Vectors
from hitgrid.camera import PickRay, ray_through
from hitgrid.domains.gathering import near_probe
from hitgrid.domains.grid import Grid
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.models import HullModel
from hitgrid.geometry.queries.frustum import ASTRIDE, ENCLOSED, TOO_NEAR, classify
from hitgrid.geometry.queries.intersection import touched_by
from hitgrid.schema.replies import Selected
from hitgrid.schema.requests import Select
from hitgrid.world.queries.probes import placed_hull
from hitgrid.world.queries.staging import Staged
from hitgrid.world.state.state import State
from hitgrid.world.state.view import NO_SLOTS

_DEPTH_RATIO = 4096  # of the farthest to the nearest object that one hull judges


class _Frustum:
    """It covers at least what is within `reach` of the first ray's start."""

    def __init__(self, rays: list[PickRay], reach: float) -> None:
        self._hull, self._reach = HullModel(_corners(rays, reach)), reach
        self.probe = placed_hull(self._hull, rays[0].origin)

    def judge(self, query: Select, bodies: Bodies, slots: Slots) -> tuple[Codes, float]:
        """Where objects are, with all that are selected as `ENCLOSED`; and the too near's reach.

        A hull's rounding grows with its size, so near objects are left to a shorter one.
        """
        places, near = np.empty(len(slots), np.uint8), self._reach / _DEPTH_RATIO
        reach = classify(self.probe, bodies, self._hull.planes, near, slots, places)
        if query.mode == "touching":
            astride = np.flatnonzero(places == ASTRIDE)
            touched = touched_by(self.probe, bodies, slots[astride], 0.0)
            places[astride[np.isin(slots[astride], touched)]] = ENCLOSED
        return places, reach


def select(state: State, query: Select) -> Selected:
    """The `select` operation."""
    view, rays = state.view(query.at_tick), _corner_rays(query)
    if not rays or not view.grids:
        return Selected(state.ids.of(NO_SLOTS))
    reach = _farthest(view.grids, rays)
    frustum, query_filter = _Frustum(rays, reach), state.query_filter(query, pickable_only=True)
    slots = near_probe(view.scene, query_filter, frustum.probe, 1e-12 * reach)
    bodies, staged, _ = Staged.of(view, query.at_tick, slots)
    places, reach = frustum.judge(query, bodies, staged)
    while len(rows := np.flatnonzero(places == TOO_NEAR)):
        places[rows], reach = _Frustum(rays, reach).judge(query, bodies, staged[rows])
    return Selected(state.ids.of(slots[places == ENCLOSED]))


def _corner_rays(query: Select) -> list[PickRay]:
    """Around the part of the rectangle that is in the viewport, if any is."""
    rect, view = query.rect, query.viewport
    left, right = sorted((rect.x, rect.x + rect.width))
    top, bottom = sorted((rect.y, rect.y + rect.height))
    left, right = max(left, view.x), min(right, view.x + view.width)
    top, bottom = max(top, view.y), min(bottom, view.y + view.height)
    spots = (left, top), (right, top), (right, bottom), (left, bottom)
    rays = [ray_through(query.camera, view, x, y) for x, y in spots]  # a bad camera always raises
    return rays if left <= right and top <= bottom else []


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
