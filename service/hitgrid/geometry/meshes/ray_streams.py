"""Many unrelated rays against meshes of triangles, a step of each in turn.

One ray's walk waits for memory at every node, and no branch in it can be predicted. Here each step
fetches what its ray needs next, which arrives while the others take theirs; and rays are sorted
into lists by their next step, without a branch. Each ray gets the answer that it would get alone.
"""

from typing import Annotated, Any

import numpy as np

from hitgrid.arrays import Array, Integers, Rows
from hitgrid.geometry.bodies import model_at, points_in
from hitgrid.geometry.meshes.bvh import corners_of, faces_in
from hitgrid.geometry.meshes.bvh8 import MOST_WAITING, ROOT, faces_of, nodes_in
from hitgrid.geometry.meshes.rays import FARTHEST, offset_in
from hitgrid.geometry.meshes.slabs import (
    last_entry,
    latest,
    open_node,
    pop,
    slabs_of,
    start_stack,
)
from hitgrid.geometry.meshes.watertight import (
    NO_RANK,
    comes_first,
    in_frame,
    is_outside,
    rank_of,
    ray_frame,
    sides_of,
    time_on_triangle,
)
from hitgrid.geometry.vectors import Basis, Vec, as_basis, as_vec, lesser, load, store, store_basis
from hitgrid.jit import (
    WIDTH,
    inline,
    lane_numbers,
    linked,
    metered,
    prefetch,
    put_lanes,
    scratch,
    unsigned,
)

AT_ONCE = 64  # rays

WALK = np.dtype(
    [
        ("slabs", "f4", (3, 3)),
        ("until", "f4"),
        ("clock", "f8", 2),
        ("depth", "i8"),
        ("stack", "i8", MOST_WAITING),
    ],
    align=True,
)
"""A ray's way down a BVH, which can be left and taken up again."""

CAST = np.dtype(
    [
        ("line", "f8", (2, 3)),  # the start and the direction, in the mesh's own coordinates
        ("frame", "f8", (3, 3)),
        ("slack", "f8"),
        ("time", "f8"),  # this and the next are of the best triangle so far
        ("rank", "i8"),
        ("model", "i8"),
        ("part", "i8"),  # the next to visit
        ("walk", WALK),
    ],
    align=True,
)
Casts = Annotated[Array, Rows(CAST)]

_CAST_BITS = 8
_CAST_MASK = (1 << _CAST_BITS) - 1
_new_list, _new_tests = scratch(np.int64, AT_ONCE + 1), scratch(np.int64, AT_ONCE * WIDTH)


@inline
def begin_walk(out_walk: Any, offset: Vec, direction: Vec, half: Vec, slack: float) -> None:
    """As `slabs_of`. It is not ready until `end_walk` has been called."""
    slabs, clock = slabs_of(offset, direction, half, slack)
    store_basis(out_walk["slabs"], slabs)
    out_walk["clock"][0], out_walk["clock"][1] = clock
    out_walk["depth"] = start_stack(out_walk["stack"])


@inline
def end_walk(walk: Any, reach: float) -> None:
    """Say how far the ray goes."""
    walk["until"] = latest((walk["clock"][0], walk["clock"][1]), reach)


@inline
def walk_into(walk: Any, nodes: Array, row: int) -> None:
    slabs = as_basis(walk["slabs"])
    walk["depth"] = open_node(nodes, row, slabs, walk["until"], walk["stack"], walk["depth"])


@inline
def walk_on(walk: Any, nodes: Array) -> int:
    """The next part, unless the walk's depth is now zero."""
    part, walk["depth"] = pop(nodes, walk["stack"], walk["depth"], last_entry(walk["until"]))
    return part


@inline
def begin_cast(
    out_cast: Any, address: int, start: Vec, direction: Vec, reach: float, slack: float
) -> None:
    model, frame, walk = model_at(address), ray_frame(direction), out_cast["walk"]
    store(out_cast["line"], 0, start)
    store(out_cast["line"], 1, direction)
    store_basis(out_cast["frame"], frame)
    out_cast["slack"], out_cast["time"], out_cast["rank"] = slack, lesser(reach, FARTHEST), NO_RANK
    out_cast["model"], out_cast["part"] = address, ROOT
    begin_walk(walk, offset_in(model, start), direction, as_vec(model["half"]), slack)
    end_walk(walk, out_cast["time"])
    walk["depth"] -= 1  # the root is its part already


@inline
def _move_on(
    cast: Any, at: int, at_nodes: Integers, inner: int, at_leaves: Integers, outer: int
) -> tuple[int, int]:
    """Add a cast to the list for its next part, if it has one. Returns the lengths of both."""
    model = model_at(cast["model"])
    nodes = nodes_in(model["nodes"])
    cast["part"] = part = walk_on(cast["walk"], nodes)
    bounds = nodes[unsigned(max(part, 0))]["child_bounds"]
    for line in range(0, 8 * WIDTH, 16):
        prefetch(bounds, line)
    first, stop = faces_of(min(part, -1))
    prefetch(faces_in(model["faces"]), first)
    prefetch(faces_in(model["faces"]), stop)
    at_nodes[unsigned(inner)] = at_leaves[unsigned(outer)] = at
    return inner + ((part >= 0) & (cast["walk"]["depth"] > 0)), outer + (part < 0)


@inline
def _list_tests(casts: Casts, at_leaves: Integers, outer: int, out_tests: Integers) -> int:
    """A test is a face's row above a cast's. Returns how many there are."""
    count = 0
    for at in at_leaves[:outer]:
        first, stop = faces_of(casts[unsigned(at)]["part"])
        put_lanes(out_tests, count, (lane_numbers() + first) << _CAST_BITS | at)
        count += stop - first
    for test in out_tests[:count]:
        model = model_at(casts[unsigned(test & _CAST_MASK)]["model"])
        corners = faces_in(model["faces"])[unsigned(test >> _CAST_BITS)]["corners"]
        for corner in range(3):
            prefetch(points_in(model["vertices"]), corners[corner])
    return count


@inline
def _triangle_of(cast: Any, row: int) -> tuple[Basis, int]:
    """Its corners and its rank."""
    model = model_at(cast["model"])
    face = faces_in(model["faces"])[unsigned(row)]
    return corners_of(face, points_in(model["vertices"])), rank_of(face, row)


@inline
def _run_tests(casts: Casts, tests: Integers, backfaces: bool) -> None:
    count = 0
    for test in tests:
        cast = casts[unsigned(test & _CAST_MASK)]
        corners, _ = _triangle_of(cast, test >> _CAST_BITS)
        seen = in_frame(corners, load(cast["line"], 0), as_basis(cast["frame"]))
        sides, doubt = sides_of(seen, cast["slack"])
        tests[unsigned(count)] = test
        count += 1 - is_outside(sides, doubt)
    for test in tests[:count]:
        cast = casts[unsigned(test & _CAST_MASK)]
        corners, rank = _triangle_of(cast, test >> _CAST_BITS)
        start, direction = load(cast["line"], 0), load(cast["line"], 1)
        frame = as_basis(cast["frame"])
        time = time_on_triangle(corners, start, direction, frame, cast["slack"], backfaces)
        if comes_first(time, rank, cast["time"], cast["rank"]):
            cast["time"], cast["rank"] = time, rank
            end_walk(cast["walk"], time)


@linked
def finish_casts(casts: Casts, backfaces: bool) -> int:
    """Give each, of up to `AT_ONCE`, the time and the rank of its first triangle."""
    at_nodes, at_leaves, tests = _new_list(), _new_list(), _new_tests()
    inner, outer, work = len(casts), 0, 0
    for at in range(inner):
        at_nodes[at] = at
    while inner or outer:
        # Each list is rewritten as it is read, never faster.
        waiting, inner, work = inner, 0, metered(work, 20 * (inner + outer))
        for at in at_nodes[:waiting]:
            cast = casts[unsigned(at)]
            walk_into(cast["walk"], nodes_in(model_at(cast["model"])["nodes"]), cast["part"])
            inner, outer = _move_on(cast, at, at_nodes, inner, at_leaves, outer)
        if outer < inner:  # leaves wait until there are enough to hide each other's fetches
            continue
        _run_tests(casts, tests[: _list_tests(casts, at_leaves, outer, tests)], backfaces)
        waiting, outer = outer, 0
        for at in at_leaves[:waiting]:
            inner, outer = _move_on(casts[unsigned(at)], at, at_nodes, inner, at_leaves, outer)
    return 0
