"""The faces at one place of a mesh. Its tree finds them, so no table of neighbours is kept."""

from typing import Any

import numpy as np

from hitgrid.arrays import Integers
from hitgrid.geometry.bodies import Body, model_at, points_in
from hitgrid.geometry.convex.simplex import nearest_on_segment
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import MOST_WAITING, ROOT, all_corners, faces_of, nodes_in
from hitgrid.geometry.vectors import (
    Vec,
    add,
    apply,
    as_vec,
    greater,
    inverse,
    largest,
    length,
    lengths,
    splat,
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
def share_a_piece(mesh: Body, one: Vec, other: Vec, slack: float) -> bool:
    """Whether some ball or capsule of a cloud or of lines holds both of two points."""
    model, to_local, stack, work = model_at(mesh.model), inverse(mesh.basis), new_stack(), 0
    one, other = apply(to_local, sub(one, mesh.centre)), apply(to_local, sub(other, mesh.centre))
    radius = model["radius"] + slack * largest(lengths(transpose(to_local)))
    restart(stack)
    while True:
        first, stop = next_leaf(model, add(one, splat(radius)), sub(one, splat(radius)), stack)
        if first == stop:
            return False
        work = metered(work, 60)
        for face in faces_in(model["faces"])[first:stop]:
            start, end, _ = corners_of(face, points_in(model["vertices"]))
            if greater(_gap_to(start, end, one), _gap_to(start, end, other)) <= radius:
                return True


@inline
def _gap_to(start: Vec, end: Vec, point: Vec) -> float:
    return length(nearest_on_segment(sub(start, point), sub(end, point))[0])
