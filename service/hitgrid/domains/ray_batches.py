"""Casts a batch of rays."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Doubles, Integers, Slots, Vectors
from hitgrid.domains.dda import cast_ray, list_hits
from hitgrid.domains.hit_lists import COLUMNS, MISSED, HitRows
from hitgrid.domains.outlooks import Questions, outlook_of, row_in
from hitgrid.geometry.queries.ray import Ray, facing
from hitgrid.geometry.vectors import Vec, along, load, splat, store, unit
from hitgrid.jit import inline, kernel, metered, prefetch, scratch, unsigned

_AHEAD = 2  # rays
_new_hits = scratch(np.float64, 1, COLUMNS)


class Rays(NamedTuple):
    origins: Vectors  # one or each
    directions: Vectors
    reaches: Doubles  # one or each
    exits: bool
    backfaces: bool


class FirstHits(NamedTuple):
    slots: Slots
    distances: Doubles
    points: Vectors
    normals: Vectors
    triangles: Integers


@inline
def origin_at(rays: Rays, row: int) -> Vec:
    return load(rays.origins, row_in(rays.origins, row))


@inline
def _ray_at(rays: Rays, row: int) -> tuple[Ray, float]:
    origin, direction = origin_at(rays, row), load(rays.directions, row)
    reach = rays.reaches[row_in(rays.reaches, row)]
    return Ray(origin, unit(direction), rays.exits, rays.backfaces), reach


@inline
def _fetch(rays: Rays, hits: FirstHits, row: int) -> None:
    prefetch(rays.origins, row_in(rays.origins, row))
    prefetch(rays.directions, row)
    prefetch(rays.reaches, row_in(rays.reaches, row))
    prefetch(hits.slots, row)
    prefetch(hits.distances, row)
    prefetch(hits.normals, row)
    prefetch(hits.triangles, row)


@kernel
def cast_many(
    questions: Questions, rays: Rays, rows: Integers, turns: Integers, out_hits: FirstHits
) -> None:
    """`turns` has the same rows, in the order in which they are best cast."""
    work = 0
    for turn, row in enumerate(turns):
        _fetch(rays, out_hits, turns[min(turn + _AHEAD, len(turns) - 1)])
        ray, reach = _ray_at(rays, row)
        hit, _ = cast_ray(outlook_of(questions, row), ray, reach, _new_hits()[:0])
        out_hits.slots[row], out_hits.distances[row] = hit.slot, hit.distance
        out_hits.triangles[row], work = hit.triangle, metered(work, 500)
        store(out_hits.normals, row, hit.normal)
    for row in rows:
        ray, _ = _ray_at(rays, row)
        finish_hit(out_hits, row, ray.origin, ray.direction)


@inline
def finish_hit(out_hits: FirstHits, row: int, origin: Vec, direction: Vec) -> None:
    """Give a row its point and its unit normal, or the marks of a miss."""
    point = normal = splat(math.nan)
    if out_hits.slots[unsigned(row)] == MISSED:
        out_hits.distances[unsigned(row)] = math.inf
    else:
        point = along(origin, direction, out_hits.distances[unsigned(row)])
        normal = facing(load(out_hits.normals, row), direction)
    store(out_hits.points, row, point)
    store(out_hits.normals, row, normal)


@kernel
def list_many(
    questions: Questions,
    rays: Rays,
    wanted: int,
    rows: Integers,
    out_rows: Integers,
    out_hits: HitRows,
) -> tuple[int, int]:
    """List the nearest hits of rays until room runs out. Returns how many rays, and hits."""
    count = work = 0
    for done, row in enumerate(rows):
        if count + 2 * wanted > len(out_hits):
            return done, count
        (ray, reach), work = _ray_at(rays, row), metered(work, 500)
        room = out_hits[count : count + 2 * wanted]
        for _ in range(list_hits(outlook_of(questions, row), ray, reach, room)):
            out_rows[count], count = row, count + 1
    return len(rows), count
