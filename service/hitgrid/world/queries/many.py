"""Many questions at once, as a single query for each row."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hitgrid.arrays import Array
from hitgrid.schema import requests
from hitgrid.schema.replies import NearestHits, OverlapHits, SweepHits
from hitgrid.world.queries.nearest import nearest
from hitgrid.world.queries.overlaps import overlap, sweep
from hitgrid.world.state.state import State

_NOWHERE = (math.nan,) * 3


def _rows(query: requests.Many, shared: list[str], **columns: Array | None) -> Iterator[Any]:
    fields = {name: getattr(query, name) for name in ("mask", "exclude", *shared)}
    given = {name: column.tolist() for name, column in columns.items() if column is not None}
    for row in range(query.rows):
        yield fields | {name: column[row % len(column)] for name, column in given.items()}


def _ids(state: State, ids: list[Any]) -> Array:
    return state.ids.of(np.array([-1 if i is None else state.ids.find([i])[0] for i in ids], int))


def _column(values: list[Any], missing: Any) -> Array:
    return np.array([missing if value is None else value for value in values])


def sweep_many(state: State, query: requests.SweepMany) -> SweepHits:
    """The `sweep_many` operation."""
    poses = {"position": query.positions, "rotation": query.rotations}
    rows = _rows(query, ["shape", "scale"], translation=query.translations, **poses)
    hits = [sweep(state, requests.Sweep.parse(row)) for row in rows]
    return SweepHits(
        _ids(state, [hit.id for hit in hits]),
        _column([hit.time for hit in hits], math.inf),
        _column([hit.point for hit in hits], _NOWHERE),
        _column([hit.normal for hit in hits], _NOWHERE),
        _column([hit.depth for hit in hits], math.nan),
        _column([hit.triangle for hit in hits], -1),
    )


def overlap_many(state: State, query: requests.OverlapMany) -> OverlapHits:
    """The `overlap_many` operation."""
    poses = {"position": query.positions, "rotation": query.rotations, "scale": query.scales}
    rows = _rows(query, ["shape", "margin"], **poses)
    found = [overlap(state, requests.Overlap.parse(row)).ids.tolist() for row in rows]
    which = np.repeat(np.arange(query.rows), [len(ids) for ids in found])
    return OverlapHits(which, _ids(state, [each for ids in found for each in ids]))


def nearest_many(state: State, query: requests.NearestMany) -> NearestHits:
    """The `nearest_many` operation."""
    rows = _rows(query, [], point=query.points, max_distance=query.max_distance)
    hits = [next(iter(nearest(state, requests.Nearest.parse(row)).hits), None) for row in rows]
    return NearestHits(
        _ids(state, [hit and hit.id for hit in hits]),
        _column([hit and hit.distance for hit in hits], math.inf),
        _column([hit and hit.point for hit in hits], _NOWHERE),
    )
