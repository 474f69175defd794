"""Eight rays with one start against a mesh of triangles, in lanes: a packet (Wald et al., 2001).

They go down the BVH together, into every box that any of them meets. Each lane does the arithmetic
of a single ray, so each ray gets the answer that it would get alone.
"""

import math

import numpy as np

from hitgrid.arrays import Doubles
from hitgrid.geometry.bodies import model_at, points_in
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import faces_of, nodes_in
from hitgrid.geometry.meshes.rays import FARTHEST, offset_in
from hitgrid.geometry.meshes.slabs import (
    end_fan,
    fan_of,
    new_fan_table,
    new_stack,
    open_node_to_fan,
    pop,
    start_stack,
)
from hitgrid.geometry.meshes.watertight import (
    NO_RANK,
    comes_first,
    in_frame,
    is_edge_on,
    is_inside,
    is_outside,
    normal_of,
    rank_of,
    ray_frame,
    sides_of,
    time_inside,
    time_on_triangle,
)
from hitgrid.geometry.vectors import Basis, Vec, as_vec, dot, lesser_lanes
from hitgrid.jit import (
    WIDTH,
    Lanes,
    bits_of,
    inline,
    lane_numbers,
    lanes_at,
    linked,
    metered,
    put_lanes,
    scratch,
    unsigned,
    where,
)

_ALL = (1 << WIDTH) - 1
_new_rows = scratch(np.float64, 4 * WIDTH)


@inline
def cast_fan_at_mesh(
    address: int, start: Vec, directions: Lanes, reaches: Lanes, slack: float, backfaces: bool
) -> tuple[Lanes, Lanes]:
    """The time and the rank of each ray's first triangle within its reach."""
    model, stack, frame = model_at(address), new_stack(), ray_frame(directions)
    nodes, faces = nodes_in(model["nodes"]), faces_in(model["faces"])
    fan = fan_of(offset_in(model, start), directions, as_vec(model["half"]), slack, new_fan_table())
    best, ranks = lesser_lanes(reaches, FARTHEST), lane_numbers() | NO_RANK
    last, depth, opened, work = end_fan(fan, best), start_stack(stack), 0, 0
    while True:
        part, depth = pop(nodes, stack, depth, last)
        if not depth:
            return best, ranks
        work = metered(work, 40)
        if part >= 0:
            depth, opened = open_node_to_fan(nodes, part, fan, opened, stack, depth), opened + 1
            continue
        first, stop = faces_of(part)
        for row in range(first, stop):
            face = faces[unsigned(row)]
            corners = corners_of(face, points_in(model["vertices"]))
            seen = in_frame(corners, start, frame)
            sides, doubt = sides_of(seen, slack)
            misses = bits_of(is_outside(sides, doubt))
            if misses == _ALL:
                continue
            times, hits = time_inside(seen, sides), is_inside(sides, doubt)
            unsure = _ALL ^ (misses | bits_of(hits))
            if not backfaces:
                hits = hits & (
                    is_edge_on(sides, doubt) | (dot(normal_of(corners), directions) < 0.0)
                )
            times = where(hits & (0.0 <= times), times, math.inf)  # noqa: SIM300 - lanes have no >=
            if unsure:
                times = _with_rims(times, unsure, corners, start, directions, slack, backfaces)
            wins = comes_first(times, rank_of(face, row), best, ranks)
            best, ranks = where(wins, times, best), where(wins, rank_of(face, row), ranks)
            last = end_fan(fan, best)


@inline
def _with_rims(
    times: Lanes, unsure: int, corners: Basis, start: Vec, ways: Lanes, slack: float, backs: bool
) -> Lanes:
    """Settle the rays that pass near an edge, one by one."""
    rows = _new_rows()
    put_lanes(rows, 0, ways[0])
    put_lanes(rows, WIDTH, ways[1])
    put_lanes(rows, 2 * WIDTH, ways[2])
    put_lanes(rows, 3 * WIDTH, times)
    _settle(unsure, corners, start, slack, backs, rows)
    return lanes_at(rows, 3 * WIDTH)


@linked
def _settle(
    unsure: int, corners: Basis, start: Vec, slack: float, backfaces: bool, out_rows: Doubles
) -> int:
    for lane in range(WIDTH):
        if unsure >> lane & 1:
            direction = out_rows[lane], out_rows[WIDTH + lane], out_rows[2 * WIDTH + lane]
            out_rows[3 * WIDTH + lane] = time_on_triangle(
                corners, start, direction, ray_frame(direction), slack, backfaces
            )
    return 0
