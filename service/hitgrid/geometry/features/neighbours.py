"""The faces at one place of a mesh. Its tree finds them, so no table of neighbours is kept."""

from typing import Any

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.geometry.bodies import Body, model_at, points_in
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import MOST_WAITING, ROOT, all_corners, faces_of, nodes_in
from hitgrid.geometry.vectors import (
    Vec,
    add,
    along,
    apply,
    as_vec,
    dot,
    greater,
    inverse,
    largest,
    length,
    lengths,
    lesser,
    splat,
    square,
    sub,
    transpose,
)
from hitgrid.jit import (
    bits_of,
    count_bits,
    flagged_first,
    inline,
    lanes_at,
    linked,
    metered,
    put_lanes,
    scratch,
    unsigned,
)

_DEPTH = MOST_WAITING  # the last place of a stack holds its depth
new_stack = scratch(np.int64, _DEPTH + 1)


@inline
def restart(stack: Integers) -> None:
    stack[0], stack[_DEPTH] = ROOT, 1


@inline
def next_leaf(model: Any, low: Vec, high: Vec, stack: Integers) -> tuple[int, int]:
    """The next run of faces whose box starts by `low` and goes on to `high`, or an empty one."""
    nodes, depth = nodes_in(model["nodes"]), stack[_DEPTH]
    low, high = sub(low, as_vec(model["centre"])), sub(high, as_vec(model["centre"]))
    while depth:
        depth -= 1
        part = stack[unsigned(depth)]
        if part < 0:
            stack[_DEPTH] = depth
            return faces_of(part)
        node = nodes[unsigned(part)]
        first, last = all_corners(node["child_bounds"])
        holds = (first[0] <= low[0]) & (first[1] <= low[1]) & (first[2] <= low[2])
        holds = holds & (high[0] <= last[0]) & (high[1] <= last[1]) & (high[2] <= last[2])
        put_lanes(stack, depth, flagged_first(holds, lanes_at(node["parts"], 0)))
        depth += count_bits(bits_of(holds))
    return 0, 0


@linked
def is_in_piece(mesh: Body, number: int, point: Vec, slack: float) -> bool:
    """Whether the ball of a cloud, or the capsule of some lines, that has a number holds a point."""
    model, to_local, stack, work = model_at(mesh.model), inverse(mesh.basis), new_stack(), 0
    local = apply(to_local, sub(point, mesh.centre))
    radius = model["radius"] + slack * largest(lengths(transpose(to_local)))
    restart(stack)
    while True:
        first, stop = next_leaf(model, add(local, splat(radius)), sub(local, splat(radius)), stack)
        if first == stop:
            return False
        work = metered(work, 60)
        for face in faces_in(model["faces"])[first:stop]:
            if face["number"] == number:
                start, end, _ = corners_of(face, points_in(model["vertices"]))
                way, offset = sub(end, start), sub(local, start)
                share = (
                    lesser(greater(dot(offset, way) / square(way), 0.0), 1.0)
                    if end != start
                    else 0.0
                )
                return bool(length(along(offset, way, -share)) <= radius)
