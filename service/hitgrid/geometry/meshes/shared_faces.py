"""Tells apart closed bodies that share faces, so that where they overlap is solid, not hollow.

Any split of a closed surface into closed shells keeps what parity calls inside, and adds only
space that the surface encloses. A good one puts faces that lie on each other into different shells.
"""

from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Integers, Vectors
from hitgrid.jit import inline, kernel

_COINCIDENT = 1e-2  # radians, between two faces about their edge
_SKEW = np.sqrt([2.0, 3.0, 5.0])  # angles start from here, since no model is aligned with it
_MOST_CANDIDATES = 32  # that are compared at one edge


class _Hinges(NamedTuple):
    """The faces about each edge. A use is `3 * face + side`; a sheet is those at one angle."""

    of_use: Integers
    starts: Integers  # where each edge's are in `uses`
    uses: Integers
    sheet_of_use: Integers
    sheet_sizes: Integers


def split_at_shared_faces(vertices: Vectors, triangles: Array, edges: Array, parts: Array) -> Array:
    """A finer label for each triangle. Each part is closed; `edges` has three for each triangle."""
    distinct, edges = np.unique(edges, return_inverse=True)
    runs = _closed_runs(edges, len(distinct), parts)
    hinges = _hinges(vertices, triangles, runs.repeat(3) * len(distinct) + edges)
    shells, is_odd = np.full(len(triangles), -1), np.zeros(len(hinges.starts), np.bool_)
    holders, waiting = np.full(len(hinges.sheet_sizes), -1), np.empty((2, len(edges)), np.int64)
    _grow_shells(hinges, hinges.starts.copy(), is_odd, holders, waiting, shells)
    return shells


def _closed_runs(edges: Array, edge_count: int, parts: Array) -> Array:
    """Files list one body after another. A run is closed when its edges' random marks cancel."""
    marks = np.random.PCG64(0).random_raw(edge_count)[edges]
    order = np.argsort(parts, kind="stable")
    closes = np.bitwise_xor.accumulate((marks[0::3] ^ marks[1::3] ^ marks[2::3])[order]) == 0
    runs = np.empty(len(parts), np.int64)
    runs[order] = np.cumsum(closes) - closes
    return runs


def _hinges(vertices: Vectors, triangles: Array, keys: Array) -> _Hinges:
    _, of_use, counts = np.unique(keys, return_inverse=True, return_counts=True)
    crowded, angles = np.flatnonzero(counts[of_use] > 2), np.zeros(len(keys))
    p, q, r = (triangles[crowded // 3, (crowded + step) % 3] for step in range(3))
    axis, arm = vertices[np.maximum(p, q)] - vertices[np.minimum(p, q)], vertices[r] - vertices[p]
    u = np.cross(axis, _SKEW)
    v = np.cross(axis / np.linalg.norm(axis, axis=1, keepdims=True), u)
    angles[crowded] = np.arctan2((arm * u).sum(axis=1), (arm * v).sum(axis=1))
    uses = np.lexsort((angles, of_use))
    is_new = (np.diff(of_use[uses]) > 0) | (np.diff(angles[uses]) > _COINCIDENT)
    sheets = np.empty_like(uses)
    sheets[uses] = np.r_[0, is_new.cumsum()]
    return _Hinges(of_use, np.r_[0, counts.cumsum()], uses, sheets, np.bincount(sheets))


@kernel
def _grow_shells(
    hinges: _Hinges, cursors: Integers, is_odd: Array, holders: Integers, waiting: Array, out: Array
) -> None:
    """From each free face, add one at every open edge until there is none: plain edges first.

    What is left is closed too, so an open edge always has a free face.
    """
    for seed in range(len(out)):
        face, plain, crowded = seed if out[seed] < 0 else -1, 0, 0
        while face >= 0:
            out[face] = seed
            for use in range(3 * face, 3 * face + 3):
                edge, holders[hinges.sheet_of_use[use]] = hinges.of_use[use], seed
                is_odd[edge] = not is_odd[edge]
                if hinges.starts[edge + 1] - hinges.starts[edge] == 2:
                    waiting[0, plain], plain = edge, plain + 1
                else:
                    waiting[1, crowded], crowded = edge, crowded + 1
            face = -1
            while face < 0 and plain + crowded:
                edge = waiting[0, plain - 1] if plain else waiting[1, crowded - 1]
                plain, crowded = (plain - 1, crowded) if plain else (0, crowded - 1)
                if is_odd[edge]:
                    face = _next_face(hinges, edge, cursors, holders, out, seed)


@inline
def _next_face(
    hinges: _Hinges, edge: int, cursors: Integers, holders: Integers, shells: Array, shell: int
) -> int:
    """Not one that folds back onto the shell, if that can be helped; and best, a shared one."""
    while shells[hinges.uses[cursors[edge]] // 3] >= 0:
        cursors[edge] += 1
    best, most = -1, -1
    for at in range(cursors[edge], min(cursors[edge] + _MOST_CANDIDATES, hinges.starts[edge + 1])):
        face, sheet = hinges.uses[at] // 3, hinges.sheet_of_use[hinges.uses[at]]
        merit = 0 if holders[sheet] == shell else min(hinges.sheet_sizes[sheet], 2)
        if shells[face] < 0 and merit > most:
            best, most = face, merit
    return best
