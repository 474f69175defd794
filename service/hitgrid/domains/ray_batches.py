"""Casts a batch of rays."""

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.domains.dda import cast_ray, list_hits
from hitgrid.domains.hit_lists import COLUMNS, HitRows
from hitgrid.domains.outlooks import Questions, outlook_of, row_in
from hitgrid.domains.ray_columns import FirstHits, Rays, finish_hit, origin_at
from hitgrid.geometry.queries.ray import Ray
from hitgrid.geometry.vectors import load, store, unit
from hitgrid.jit import inline, kernel, metered, prefetch, scratch

_AHEAD = 2  # rays
_new_hits = scratch(np.float64, 1, COLUMNS)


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
