"""How a mesh's triangles hang together, once equal vertices count as one."""

from typing import NamedTuple

import numpy as np

from hitgrid.geometry.meshes.containment import NO_SHELL
from hitgrid.geometry.vectors import Array, load, scramble
from hitgrid.jit import inline, kernel, wide


class Topology(NamedTuple):
    closed: bool
    shells: Array  # of each triangle
    extremes: Array  # of each shell: its lowest and highest vertex on each axis


def analyse(vertices: Array, triangles: Array) -> Topology:
    """A mesh is closed when every edge lies on an even number of triangles."""
    firsts = np.empty(len(vertices), np.int32)
    table = np.full(1 << (2 * len(vertices)).bit_length(), -1, np.int32)
    _weld((vertices + 0.0).view(np.int64), table, firsts)  # adding zero makes -0.0 into 0.0
    welded = firsts[triangles]
    shells, extremes = np.empty(len(triangles), np.int32), np.empty((len(triangles), 6), np.int32)
    count = _find_shells(
        vertices, welded, np.arange(len(vertices), dtype=np.int32), shells, extremes
    )
    closed, is_manifold = _edges_pair_up(welded)
    if not is_manifold:
        # Exporters repeat faces, by accident or to make them two-sided. One of each may be the
        # true surface, unless the repeats are walls between blocks.
        ordered = np.sort(welded, axis=1)
        order = np.lexsort(ordered.T)
        repeats = order[1:][(ordered[order[1:]] == ordered[order[:-1]]).all(axis=1)]
        if len(repeats) and _edges_pair_up(np.delete(welded, repeats, axis=0))[0]:
            closed, shells[repeats] = True, NO_SHELL
        elif 2 * len(repeats) >= len(triangles):
            closed = False
    return Topology(closed and len(triangles) >= 4, shells, extremes[:count].copy())


def _edges_pair_up(triangles: Array) -> tuple[bool, bool]:
    """Whether each edge is used an even number of times, and whether none is used over twice."""
    edges = np.empty(3 * len(triangles), np.int64)
    edges = edges[: _list_edges(triangles, edges)]
    edges.sort()
    even = len(edges) > 0 and np.array_equal(edges[0::2], edges[1::2])
    return even, not (edges[2:] == edges[:-2]).any()


@kernel
def _weld(bits: Array, table: Array, firsts: Array) -> None:
    last = len(table) - 1
    for vertex in range(len(bits)):
        x, y, z = bits[vertex, 0], bits[vertex, 1], bits[vertex, 2]
        place = scramble(int(x ^ x >> 32), int(y ^ y >> 32), int(z ^ z >> 32)) & last
        while table[place] >= 0 and load(bits, table[place]) != (x, y, z):
            place = (place + 1) & last
        if table[place] < 0:
            table[place] = vertex
        firsts[vertex] = table[place]


@kernel
def _list_edges(triangles: Array, edges: Array) -> int:
    count = 0
    for row in range(len(triangles)):
        a, b, c = wide(triangles[row, 0]), wide(triangles[row, 1]), wide(triangles[row, 2])
        if a != b and b != c and c != a:  # noqa: PLR1714
            for p, q in ((a, b), (b, c), (c, a)):
                edges[count] = min(p, q) << 32 | max(p, q)
                count += 1
    return count


@inline
def _root(parents: Array, vertex: int) -> int:
    while 0 <= parents[vertex] != vertex:
        parent = parents[vertex]
        if parents[parent] >= 0:
            parents[vertex] = parents[parent]
        vertex = wide(parent)
    return vertex


@kernel
def _find_shells(
    vertices: Array, triangles: Array, parents: Array, shells: Array, extremes: Array
) -> int:
    """Union-find. Once a root's shell is numbered, its parent holds that number, inverted."""
    for row in range(len(triangles)):
        for corner in range(1, 3):
            a, b = _root(parents, triangles[row, 0]), _root(parents, triangles[row, corner])
            parents[max(a, b)] = min(a, b)
    count = 0
    for row in range(len(triangles)):
        root = _root(parents, triangles[row, 0])
        if parents[root] >= 0:
            parents[root] = ~count
            for side in range(6):
                extremes[count, side] = root
            count += 1
        shells[row] = shell = ~parents[root]
        for corner in range(3):
            for side in range(6):
                vertex, axis = triangles[row, corner], side // 2
                rise = vertices[vertex, axis] - vertices[extremes[shell, side], axis]
                if rise > 0 if side % 2 else rise < 0:
                    extremes[shell, side] = vertex
    return count
