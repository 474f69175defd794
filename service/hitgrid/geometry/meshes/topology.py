"""How a mesh's triangles hang together, once equal vertices count as one."""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.meshes.containment import NO_SHELL
from hitgrid.geometry.meshes.shared_faces import split_at_shared_faces
from hitgrid.geometry.vectors import load, scramble
from hitgrid.jit import inline, kernel, wide


class Topology(NamedTuple):
    closed: bool
    open_edges: int
    shells: Array  # of each triangle
    samples: Array  # a vertex of each shell
    firsts: Array  # for each vertex, the first that is equal to it


def analyse(vertices: Vectors, triangles: Array, *, is_welded: bool = False) -> Topology:
    """A mesh is closed when every edge lies on an even number of triangles."""
    firsts = np.empty(len(vertices), np.int32)
    table = np.full(1 << (2 * len(vertices)).bit_length(), -1, np.int32)
    _weld((vertices + 0.0).view(np.int64), table, firsts)  # adding zero makes -0.0 into 0.0
    welded = firsts[triangles]
    closed, open_edges, rows = _surface(welded)
    surface, shells = welded[rows], np.full(len(triangles), NO_SHELL, np.int32)
    parts = _components(len(vertices), surface)[surface[:, 0]]
    if closed:
        parts = _split_where_closed(surface, parts + len(surface))
    if closed and is_welded and not _open_edges(surface)[1]:
        edges, users = _edges_of(surface)
        proper = users[::3]
        parts[proper] = split_at_shared_faces(vertices, surface[proper], edges, parts[proper])
    samples = np.full(parts.max() + 1, -1, np.int32)
    samples[parts] = surface[:, 0]
    shells[rows] = (np.cumsum(samples >= 0) - 1)[parts]
    return Topology(closed, open_edges, shells, samples[samples >= 0], firsts)


def is_closed(triangles: Array) -> bool:
    """As `analyse` would judge triangles whose equal vertices have one number."""
    return _surface(triangles)[0]


def distinct_edges(triangles: Array) -> Array:
    """Each edge once, as one number."""
    return np.unique(_edges_of(triangles)[0], return_counts=True)[0]  # with counts, it sorts


def edge_numbers(starts: Array, ends: Array) -> Array:
    """Each edge as one number, the same from either end."""
    numbers: Array = np.minimum(starts, ends).astype(np.int64) << 32 | np.maximum(starts, ends)
    return numbers


@inline
def ends_of(edge: int) -> tuple[int, int]:
    """The lower and the higher vertex."""
    return edge >> 32, edge & 0xFFFFFFFF


def _surface(triangles: Array) -> tuple[bool, int, Array | slice]:
    """Whether a mesh is closed, its open edges, and which of its triangles make up its surface."""
    edges, is_manifold = _open_edges(triangles)
    a, b, c = triangles.T
    closed = not len(edges) and len(triangles) >= 4 and bool(((a != b) & (b != c) & (c != a)).any())
    if not is_manifold and len(rows := _distinct_faces(triangles)) < len(triangles):
        # Exporters repeat faces, by accident or to make them two-sided. One of each may be the
        # true surface, unless the repeats are walls between blocks.
        open_once = len(_open_edges(triangles[rows])[0])
        if not open_once:
            return True, 0, rows
        if not len(edges) and 2 * len(rows) <= len(triangles):
            return False, open_once, slice(None)
    return closed, len(edges), slice(None)


def _distinct_faces(triangles: Array) -> Array:
    """The first row of each set of three corners."""
    ordered = np.sort(triangles, axis=1)
    order = np.lexsort(ordered.T)
    firsts: Array = order[np.r_[True, (ordered[order[1:]] != ordered[order[:-1]]).any(axis=1)]]
    return firsts


def _split_where_closed(triangles: Array, parts: Array) -> Array:
    """Bodies that overlap may also share a vertex or an edge, and must still be told apart.

    So a patch that hangs together by plain edges, and is closed by itself, leaves its part.
    """
    edges, rows = _edges_of(triangles)
    order = edges.argsort()
    # The mesh is closed, so sorted edges come in twos.
    edges, couples = edges[order[::2]], rows[order].reshape(-1, 2)
    differs = np.r_[True, edges[1:] != edges[:-1], True]
    is_plain = differs[1:] & differs[:-1]
    patches = _components(len(triangles), couples[is_plain])
    seams = np.column_stack((edges[~is_plain].repeat(2), patches[couples[~is_plain].ravel()]))
    seams, uses = np.unique(seams, axis=0, return_counts=True)
    is_closed = np.zeros(len(triangles), np.bool_)
    is_closed[patches[couples]] = True  # a triangle with two equal corners has no edges
    is_closed[seams[uses % 2 == 1, 1]] = False
    return np.where(is_closed[patches], patches, parts)


def _edges_of(triangles: Array) -> tuple[Array, Array]:
    """Each use of an edge: the edge as one number, and the triangle's row."""
    edges, rows = np.empty(3 * len(triangles), np.int64), np.empty(3 * len(triangles), np.int32)
    count = _list_edges(triangles, edges, rows)
    return edges[:count], rows[:count]


def _open_edges(triangles: Array) -> tuple[Array, bool]:
    """The edges that are used an odd number of times, and whether none is used over twice."""
    edges, uses = np.unique(_edges_of(triangles)[0], return_counts=True)
    return edges[uses & 1 == 1], not (uses > 2).any()


def _components(count: int, links: Array) -> Array:
    """For each of `count` items, the lowest that the rows of `links` connect it to."""
    parents = np.arange(count, dtype=np.int32)
    _unite(links, parents)
    return parents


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
def _list_edges(triangles: Array, edges: Array, rows: Array) -> int:
    count = 0
    for row in range(len(triangles)):
        a, b, c = wide(triangles[row, 0]), wide(triangles[row, 1]), wide(triangles[row, 2])
        if a != b and b != c and c != a:  # noqa: PLR1714
            for p, q in ((a, b), (b, c), (c, a)):
                edges[count], rows[count] = min(p, q) << 32 | max(p, q), row
                count += 1
    return count


@inline
def _root(parents: Array, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = wide(parents[item])
    return item


@kernel
def _unite(links: Array, parents: Array) -> None:
    for row in range(len(links)):
        for column in range(1, links.shape[1]):
            a, b = _root(parents, links[row, 0]), _root(parents, links[row, column])
            parents[max(a, b)] = min(a, b)
    for item in range(len(parents)):
        parents[item] = parents[parents[item]]  # a parent is lower, so it already names its root
