"""A query's own shape, posed: a table of one row, so that every test of two bodies serves it."""

import threading

from hitgrid.geometry.bodies import PROBE, Bodies
from hitgrid.geometry.models import PointsModel, ShapeModel
from hitgrid.geometry.queries.probe import Placement, place_only
from hitgrid.geometry.vectors import ONES, Vec
from hitgrid.schema.requests import Probe
from hitgrid.schema.shapes import Shape
from hitgrid.world.state.fields import hull_row, shape_row
from hitgrid.world.state.state import State
from hitgrid.world.state.table import Table


class _Thread(threading.local):
    def __init__(self) -> None:
        self.probe = Table(1, {}).bodies


_thread = _Thread()


def hull_of(shape: Shape) -> ShapeModel | None:
    """No world holds a query's hull, so the query does, until it is done."""
    return PointsModel(shape.points) if shape.type == "hull" else None


def own_probe() -> Bodies:
    """This thread's."""
    return _thread.probe


def row_of(state: State, shape: Shape, hull: ShapeModel | None) -> tuple[int, Vec, int, bool]:
    """What a probe's columns hold for a shape."""
    return hull_row(hull) if hull else shape_row(state, shape, "")


def probe_for(state: State, query: Probe, hull: ShapeModel | None) -> tuple[Bodies, Placement]:
    """This thread's probe, and what a kernel is to put in it."""
    probe, position, matrix = _thread.probe, query.position, query.matrix
    shape = row_of(state, query.shape, hull)
    if matrix:
        probe.matrix[PROBE] = matrix[0:3], matrix[4:7], matrix[8:11]
        position = matrix[12], matrix[13], matrix[14]
    return probe, (shape, position, query.rotation, query.scale, matrix is not None)


def placed_hull(hull: ShapeModel, position: Vec) -> Bodies:
    """This thread's probe, holding a hull."""
    place_only(_thread.probe, (hull_row(hull), position, (0.0, 0.0, 0.0, 1.0), ONES, False))
    return _thread.probe
