"""Closes a mesh's hairline cracks: near vertices become one, and T-junctions split their edges.

Kernels get the welded triangles, and not just a verdict on them, so no ray slips through a crack.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.meshes.t_junctions import split_at_t_junctions
from hitgrid.geometry.meshes.topology import is_closed
from hitgrid.geometry.vectors import Vec, load, scramble, square, sub
from hitgrid.jit import inline, kernel, wide

_TOLERANCE = 1e-6  # of the bounding diagonal
_SINGLE_ROUNDING = 2.0**-22  # of the largest coordinate
_WIDEST_TOLERANCE = 1e-2  # of the diagonal: beyond it, rounding cannot be told from shape
_CELL = 8  # tolerances: most vertices then look into one or two cells


class Welded(NamedTuple):
    """Triangles over the same vertices as before."""

    triangles: Array
    numbers: Array  # ascending: the given triangle that each is, or is a piece of
    tolerance: float


def weld(vertices: Vectors, triangles: Array) -> Welded:
    """Far from the origin, single precision leaves wider cracks. If that closes it, they go too."""
    used = np.flatnonzero(np.bincount(triangles.ravel()))
    points = vertices[used]
    diagonal = math.hypot(*np.ptp(points, axis=0))
    welded = _weld_within(vertices, triangles, used, _TOLERANCE * diagonal)
    rounding = min(_SINGLE_ROUNDING * float(abs(points).max()), _WIDEST_TOLERANCE * diagonal)
    is_single = np.array_equal(points, points.astype(np.float32))
    if is_single and rounding > welded.tolerance / 2:
        wider = welded.tolerance + rounding
        if is_closed(welded.triangles):
            return welded._replace(tolerance=wider)  # its parts touch no more exactly than that
        if is_closed((again := _weld_within(vertices, triangles, used, wider)).triangles):
            return again
    return welded


def _weld_within(vertices: Vectors, triangles: Array, used: Array, tolerance: float) -> Welded:
    tolerance = max(tolerance, 1e-150)  # a mesh may be a single point
    points = vertices[used]
    points -= points.min(axis=0)
    leaders, links = np.empty((2, len(used)), np.int32)
    buckets = np.full(1 << (2 * len(used)).bit_length(), -1, np.int32)
    _find_leaders(points, tolerance, buckets, links, leaders)
    merged = np.empty(len(vertices), np.int32)
    merged[used] = used[leaders]
    triangles = merged[triangles]
    if is_closed(triangles):
        return Welded(triangles, np.arange(len(triangles)), tolerance)
    return Welded(*split_at_t_junctions(vertices, triangles, tolerance), tolerance)


@inline
def _cell_of(point: Vec, shift: float, tolerance: float) -> tuple[int, int, int]:
    """Cells are offset, so that a flat mesh does not lie in their walls."""
    scale, start = 1 / (_CELL * tolerance), 0.5 + shift / _CELL
    x, y, z = point
    return int(x * scale + start), int(y * scale + start), int(z * scale + start)


@kernel
def _find_leaders(
    points: Vectors, tolerance: float, buckets: Array, links: Array, out_leaders: Array
) -> None:
    """Each point follows the nearest leader within the tolerance, or else becomes one.

    So none moves further than that, and a cell holds few leaders however dense the points are.
    """
    for row in range(len(points)):
        point = load(points, row)
        leader = _nearest_leader(points, point, tolerance, buckets, links)
        out_leaders[row] = row if leader < 0 else leader
        if leader < 0:
            x, y, z = _cell_of(point, 0.0, tolerance)
            bucket = scramble(x, y, z) & len(buckets) - 1
            links[row], buckets[bucket] = buckets[bucket], row


@inline
def _nearest_leader(
    points: Vectors, point: Vec, tolerance: float, buckets: Array, links: Array
) -> int:
    """Or -1. A bucket names its latest leader, whose link names the one before."""
    leader, least = -1, tolerance**2
    low, high = _cell_of(point, -1.0, tolerance), _cell_of(point, 1.0, tolerance)
    for x in range(low[0], high[0] + 1):
        for y in range(low[1], high[1] + 1):
            for z in range(low[2], high[2] + 1):
                other = buckets[scramble(x, y, z) & len(buckets) - 1]
                while other >= 0:
                    gap = square(sub(load(points, other), point))
                    if gap <= least:
                        leader, least = wide(other), gap
                    other = links[other]
    return leader
