"""Splits edges at the vertices on them, so that both sides of a seam have the same edges."""

import numpy as np

from hitgrid.arrays import Array, Integers, Vectors
from hitgrid.errors import InvalidInputError
from hitgrid.geometry.meshes.bvh import MAX_DEPTH, box_of, build_tree
from hitgrid.geometry.meshes.topology import distinct_edges, edge_numbers, ends_of
from hitgrid.geometry.vectors import (
    ZERO,
    add,
    along,
    dot,
    load,
    rates,
    slab_interval,
    splat,
    square,
    sub,
)
from hitgrid.jit import kernel, metered, scratch, wide

# Edges that overlap along one line could otherwise split each other into a square number of pieces.
_SPLITS_A_TRIANGLE, _SPARE_SPLITS = 4, 100_000
_JUNCTION = np.dtype([("edge", "i8"), ("share", "f8"), ("vertex", "i4")], align=True)
_new_nodes = scratch(np.int64, MAX_DEPTH + 2)


def split_at_t_junctions(
    vertices: Vectors, triangles: Array, tolerance: float
) -> tuple[Array, Array]:
    """The pieces, wound as their triangles are, and the row that each came from, ascending."""
    numbers, most = np.arange(len(triangles)), _SPLITS_A_TRIANGLE * len(triangles) + _SPARE_SPLITS
    junctions = _junctions(vertices, triangles, tolerance, most)
    if not len(junctions):
        return triangles, numbers
    # In sorted order, faces that repeat each other are cut alike, and so still repeat each other.
    pieces = np.sort(triangles, axis=1)
    a, b, c = triangles.T
    is_mirrored = (a > b) ^ (b > c) ^ (a > c)
    sides = edge_numbers(pieces, np.roll(pieces, -1, axis=1))
    sides[(a == b) | (b == c) | (a == c)] = -1
    for _ in range(3):
        pieces, sides, parents = _fan_out(pieces, sides, junctions, len(triangles) + most)
        numbers = numbers[parents]
    return np.where(is_mirrored[numbers, None], pieces[:, ::-1], pieces), numbers


def _junctions(vertices: Vectors, triangles: Array, tolerance: float, most: int) -> Array:
    """Sorted by edge, and then along it."""
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    centred = vertices - vertices[used[0]]
    nodes, order = build_tree(centred, used.repeat(3).reshape(-1, 3), ZERO)
    edges, found = distinct_edges(triangles), np.empty(most + 1, _JUNCTION)
    count = _find_junctions(centred, edges, nodes, used[order], tolerance, found)
    _refuse_past(count, most)
    found = found[:count]
    return found[np.lexsort((found["share"], found["edge"]))]


def _refuse_past(count: int, most: int) -> None:
    if count > most:
        raise InvalidInputError.at(
            "weld",
            f"so many edges overlap that their splits are past the limit of {_SPLITS_A_TRIANGLE} "
            f"for each triangle, plus {_SPARE_SPLITS:,}; upload the mesh without weld",
        )


def _fan_out(
    triangles: Array, sides: Array, junctions: Array, most: int
) -> tuple[Array, Array, Array]:
    """Cut each triangle from its first side's junctions to its third corner, and turn to the next.

    `sides` are the edges still to be split, or -1. Returns pieces, their sides and their parents.
    """
    edges = np.ascontiguousarray(junctions["edge"])
    first = edges.searchsorted(sides[:, 0])
    cuts = edges.searchsorted(sides[:, 0], "right") - first
    _refuse_past(len(triangles) + cuts.sum(), most)
    parents = np.arange(len(triangles)).repeat(cuts + 1)
    pieces, sides = triangles[parents], sides[parents]
    after = np.flatnonzero(parents[1:] == parents[:-1]) + 1  # the pieces that start at a cut
    parent = parents[after]
    step = after - parents.searchsorted(parent) - 1
    is_forwards = triangles[parent, 0] < triangles[parent, 1]
    at = first[parent] + np.where(is_forwards, step, cuts[parent] - 1 - step)
    pieces[after, 0] = pieces[after - 1, 1] = junctions["vertex"][at]
    sides[after, 2] = sides[after - 1, 1] = -1
    return np.roll(pieces, -1, axis=1), np.roll(sides, -1, axis=1), parents


@kernel
def _find_junctions(
    vertices: Vectors, edges: Integers, nodes: Array, rows: Integers, tolerance: float, out: Array
) -> int:
    """Walk each edge down a BVH of the vertices in `rows`. Stops when `out` is full."""
    waiting, reach, count, work = _new_nodes(), splat(2 * tolerance), 0, 0
    for edge in edges:
        p, q = ends_of(edge)
        start, way = load(vertices, p), sub(load(vertices, q), load(vertices, p))
        rate, waiting[0], depth = rates(way), 0, 1
        while depth:
            depth, work = depth - 1, metered(work, 10)
            node = nodes[waiting[depth]]
            (low, high), first = box_of(node), wide(node["first"])
            low, high = sub(sub(low, start), reach), add(sub(high, start), reach)
            enter, leave = slab_interval(low, high, rate)
            if max(enter, 0.0) > min(leave, 1.0):
                continue
            if not node["count"]:
                waiting[depth], waiting[depth + 1], depth = first, first + 1, depth + 2
            for vertex in rows[first : first + node["count"]]:
                offset = sub(load(vertices, vertex), start)
                share = dot(offset, way) / square(way)
                is_between = 0 < share < 1 and vertex != q
                if is_between and square(along(offset, way, -share)) <= tolerance**2:
                    found = out[count]
                    found["edge"], found["share"], found["vertex"] = edge, share, vertex
                    count += 1
                    if count == len(out):
                        return count
    return count
