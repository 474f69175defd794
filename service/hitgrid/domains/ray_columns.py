"""The columns of a batch of rays, and those of their first hits."""

import math
from typing import NamedTuple

from hitgrid.arrays import Doubles, Integers, Slots, Vectors
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.outlooks import row_in
from hitgrid.geometry.queries.ray import NO_TRIANGLE, facing
from hitgrid.geometry.vectors import (
    SHORTEST,
    ZERO,
    Vec,
    add,
    along,
    dot,
    load,
    quotient,
    splat,
    square,
    store,
    unit,
)
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    inline,
    lanes_at,
    put_lanes,
    put_vectors,
    square_roots,
    unsigned,
    vectors_at,
    where,
)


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
def begin_hits(rays: Rays, first: int, stop: int, out_hits: FirstHits) -> None:
    """Make each row a miss at the ray's reach, with its unit direction in place of the point."""
    for row in range(first, stop):
        out_hits.slots[unsigned(row)], out_hits.triangles[unsigned(row)] = MISSED, NO_TRIANGLE
        out_hits.distances[unsigned(row)] = rays.reaches[unsigned(row_in(rays.reaches, row))]
    for start in range(first, stop, WIDTH):
        if start + WIDTH <= stop:
            directions = vectors_at(rays.directions, start)
            sizes = square_roots(square(directions))
            if not bits_of(sizes < SHORTEST):
                put_vectors(out_hits.points, start, quotient(directions, splat(sizes)))
                continue
        for row in range(start, min(start + WIDTH, stop)):
            store(out_hits.points, row, unit(load(rays.directions, row)))


@inline
def finish_hits(rays: Rays, first: int, stop: int, out_hits: FirstHits) -> None:
    """`finish_hit`, for rows that `begin_hits` began."""
    for start in range(first, stop, WIDTH):
        if start + WIDTH > stop or not _finish_lanes(rays, start, out_hits):
            for row in range(start, min(start + WIDTH, stop)):
                finish_hit(out_hits, row, origin_at(rays, row), load(out_hits.points, row))


@inline
def _if_hit(is_hit: Lanes, v: Lanes) -> Lanes:
    return (
        where(is_hit, v[0], math.nan),
        where(is_hit, v[1], math.nan),
        where(is_hit, v[2], math.nan),
    )


@inline
def _finish_lanes(rays: Rays, start: int, out_hits: FirstHits) -> bool:
    """Eight rows, with the same rounding; or none, if a normal is too short to divide by."""
    is_hit, directions = (
        lanes_at(out_hits.slots, start) != MISSED,
        vectors_at(out_hits.points, start),
    )
    normals = _if_hit(is_hit, vectors_at(out_hits.normals, start))
    sizes = square_roots(square(normals))
    if bits_of(sizes < SHORTEST):
        return False
    sizes = where(0.0 < dot(normals, directions), 0.0 - sizes, sizes)  # noqa: SIM300 - lanes have no >
    put_vectors(out_hits.normals, start, add(quotient(normals, splat(sizes)), ZERO))
    distances = lanes_at(out_hits.distances, start)
    put_lanes(out_hits.distances, start, where(is_hit, distances, math.inf))
    distances = where(is_hit, distances, math.nan)
    if len(rays.origins) > 1:
        points = along(vectors_at(rays.origins, start), directions, distances)
    else:
        points = along(load(rays.origins, 0), directions, distances)
    put_vectors(out_hits.points, start, points)
    return True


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
