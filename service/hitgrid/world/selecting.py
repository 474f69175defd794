"""The objects in a dragged rectangle: an overlap with the hull of its frustum's corners."""

import math

import numpy as np

from hitgrid.camera import PickRay, ray_through
from hitgrid.geometry.frustums import ASTRIDE, ENCLOSED, classify
from hitgrid.geometry.pairs import verdicts_on
from hitgrid.geometry.vectors import Array
from hitgrid.schema.replies import Selected
from hitgrid.schema.requests import Probe, Select
from hitgrid.schema.shapes import Hull
from hitgrid.world.probes import near_probe, place, with_probe
from hitgrid.world.state import NO_SLOTS, State
from hitgrid.world.table import PROBE


def select(state: State, query: Select) -> Selected:
    """The `select` operation."""
    state.index.settle()
    rays = _corner_rays(query)
    if not rays or not state.index.grids:
        return Selected(state.ids.of(NO_SLOTS))
    eye = rays[0].origin
    corners = _corners(rays, _farthest(state, rays))
    place(state, Probe.model_construct(shape=Hull.model_construct(points=corners), position=eye))
    slots = near_probe(state, query, 0.0, pickable_only=True)
    places = np.empty(len(slots), np.uint8)
    classify(state.table.bodies, PROBE, state.catalogue.hull(corners).planes, slots, places)
    chosen = places == ENCLOSED
    if query.mode == "touching":
        astride = places == ASTRIDE
        chosen[astride] = verdicts_on(state.table.bodies, with_probe(slots[astride]), 0.0)
    return Selected(state.ids.of(slots[chosen]))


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


def _farthest(state: State, rays: list[PickRay]) -> float:
    """No object is farther than this from any ray's start."""
    bounds = np.array([(grid.cells.low, grid.cells.high) for grid in state.index.grids]).reshape(
        -1, 3
    )
    return max(math.hypot(*abs(bounds - ray.origin).max(axis=0)) for ray in rays)


def _corners(rays: list[PickRay], farthest: float) -> Array:
    """About the first ray's start. A far plane beyond all objects is drawn in to just past them."""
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
    enough = 1.01 * farthest / sag
    reaches = np.array([math.inf if ray.max_distance is None else ray.max_distance for ray in rays])
    if reaches.min() >= enough or np.isinf(reaches).any():
        reaches = np.minimum(reaches, enough)
    return np.vstack((starts, starts + directions * reaches[:, None]))
