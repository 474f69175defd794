"""Queries by many poses of one shape, and by many points."""

import numpy as np

from hitgrid.arrays import Integers, Vectors
from hitgrid.domains.candidates import NO_SLOTS
from hitgrid.domains.nearest_first import NO_TREES
from hitgrid.domains.outlooks import Questions
from hitgrid.domains.point_batches import Neighbours, Points, search_points
from hitgrid.domains.shape_batches import Probes, Stops, farthest_reach, overlap_rows, sweep_rows
from hitgrid.geometry.models import ShapeModel
from hitgrid.schema.replies import NearestHits, OverlapHits, SweepHits
from hitgrid.schema.requests import NearestMany, OverlapMany, SweepMany
from hitgrid.world.queries.probes import hull_of, own_probe, row_of
from hitgrid.world.queries.rows import Finds, Rows, reaches_of
from hitgrid.world.state.fields import check_reach
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_NOT_TURNED, _NOT_SCALED = np.array([[0.0, 0.0, 0.0, 1.0]]), np.ones((1, 3))
_FINDS_A_ROW, _MOST_FINDS_A_CALL = 8, 1 << 16
_SWEEP_GRAIN, _GRAIN = 32, 128


def _probes(
    state: State, query: SweepMany | OverlapMany, hull: ShapeModel | None, scales: Vectors
) -> Probes:
    rotations = _NOT_TURNED if query.rotations is None else query.rotations
    probes = Probes(*row_of(state, query.shape, hull), query.positions, rotations, scales)
    reach, row = farthest_reach(own_probe(), probes)
    check_reach(state, reach, f"scales[{row}]" if len(scales) > 1 else "shape")
    return probes


def sweep_many(state: State, query: SweepMany) -> SweepHits:
    """The `sweep_many` operation."""
    rows, hull = Rows(state, query, "positions"), hull_of(query.shape)
    probes, count = _probes(state, query, hull, np.array([query.scale])), rows.count
    slots, triangles = np.empty(count, np.int64), np.empty(count, np.int64)
    columns = np.empty(count), np.empty((count, 3)), np.empty((count, 3)), np.empty(count)
    stops = Stops(slots, *columns, triangles)

    def answer(questions: Questions, some: Integers) -> int:
        return sweep_rows(questions, own_probe(), probes, query.translations, some, stops)

    rows.answer_all(answer, _SWEEP_GRAIN)
    return SweepHits(state.ids.of(slots), *columns, triangles)


def overlap_many(state: State, query: OverlapMany) -> OverlapHits:
    """The `overlap_many` operation."""
    rows, hull = Rows(state, query, "positions"), hull_of(query.shape)
    probes = _probes(state, query, hull, _NOT_SCALED if query.scales is None else query.scales)
    finds = Finds(state.limits, "positions", NO_SLOTS)

    def answer(questions: Questions, some: Integers) -> int:
        room = questions.room + min(_FINDS_A_ROW * len(some), _MOST_FINDS_A_CALL)
        askers, slots = np.empty(room, np.int64), np.empty(room, np.int64)
        done, count = overlap_rows(
            questions, own_probe(), probes, query.margin, some, askers, slots
        )
        finds.add(askers[:count], slots[:count])
        return done

    rows.answer_all(answer, _GRAIN)
    askers, slots = finds.in_order()
    return OverlapHits(askers, state.ids.of(slots))


def nearest_many(state: State, query: NearestMany) -> NearestHits:
    """The `nearest_many` operation."""
    rows, count = Rows(state, query, "points"), query.rows
    asked = Points(query.points, reaches_of(query.max_distance), query.signed)
    found = Neighbours(
        np.empty(count, np.int64), np.empty(count), np.empty((count, 3)), np.empty(count, np.bool_)
    )

    def close_by(questions: Questions, some: Integers) -> None:
        search_points(questions, asked, NO_TREES, some, found)

    def answer_far(view: View, far: Integers) -> None:
        trees = [grid.box_tree for grid in view.grids]
        at = np.array([tree.address for tree in trees], np.int64)
        rows.answer(
            view, far, lambda asks, some: search_points(asks, asked, at, some, found), _GRAIN
        )

    for view, some in rows.by_view():
        rows.answer(view, some, close_by, _GRAIN)
        if len(far := some[found.unsure[some]]):
            answer_far(view, far)
    return NearestHits(state.ids.of(found.slots), found.distances, found.points)
