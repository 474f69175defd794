"""A ray against one triangle, by the watertight test of Woop, Benthin and Wald (2013).

Neighbours compute the same number, with opposite signs, for the edge that they share, so no ray
slips between them. What takes no branch serves one ray or eight in lanes, and rounds alike.
"""

import math
from typing import Any

from hitgrid.geometry.convex.simplex import triangle_normal
from hitgrid.geometry.vectors import (
    ZERO,
    Basis,
    Vec,
    along,
    apply_transposed,
    dot,
    greater,
    greater_lanes,
    largest,
    lesser,
    lesser_lanes,
    smallest,
    sub,
)
from hitgrid.jit import inline, routine, where, wide

NO_RANK = 2**63 - 1
_ROW_BITS = 32


@inline
def rank_of(face: Any, row: int) -> int:
    """Of faces that are hit at one time, the least wins, in whatever order they are tried."""
    return wide(face["number"]) << _ROW_BITS | row


@inline
def number_and_row(rank: int) -> tuple[int, int]:
    return rank >> _ROW_BITS, rank & (1 << _ROW_BITS) - 1


@inline
def comes_first(time: float, rank: int, best: float, best_rank: int) -> bool:
    return (time < best) | ((time == best) & (rank < best_rank))


@inline
def _turned(is_x: bool, is_y: bool, v: Vec) -> Vec:
    """Rotates the components so that the last goes to x, or else to y, or stays."""
    return (
        where(is_x, v[2], where(is_y, v[1], v[0])),
        where(is_x, v[0], where(is_y, v[2], v[1])),
        where(is_x, v[1], where(is_y, v[0], v[2])),
    )


@inline
def ray_frame(direction: Vec) -> Basis:
    """Takes an offset from the ray's start to two distances across the ray, and a time along it."""
    x, y, z = direction
    is_x = (abs(y) <= abs(x)) & (abs(z) <= abs(x))
    is_y = (abs(x) < abs(y)) & (abs(z) <= abs(y))
    x, y, z = _turned(is_y, is_x, direction)  # the longest comes last
    return (
        _turned(is_x, is_y, (1.0, 0.0, 0.0 - x / z)),
        _turned(is_x, is_y, (0.0, 1.0, 0.0 - y / z)),
        _turned(is_x, is_y, (0.0, 0.0, 1.0 / z)),
    )


@inline
def in_frame(corners: Basis, start: Vec, frame: Basis) -> Basis:
    return (
        apply_transposed(frame, sub(corners[0], start)),
        apply_transposed(frame, sub(corners[1], start)),
        apply_transposed(frame, sub(corners[2], start)),
    )


@inline
def _side(p: Vec, q: Vec) -> float:
    return p[0] * q[1] - p[1] * q[0]


@inline
def _span(p: Vec, q: Vec) -> float:
    return abs(p[0] - q[0]) + abs(p[1] - q[1])


@inline
def sides_of(seen: Basis, slack: float) -> tuple[Vec, float]:
    """On which side of each edge the ray passes, and within what of zero that is in doubt."""
    a, b, c = seen
    return (_side(b, c), _side(c, a), _side(a, b)), 2 * slack * (_span(a, b) + _span(b, c) + slack)


@inline
def _extremes(sides: Vec) -> tuple[float, float]:
    a, b, c = sides
    return lesser_lanes(lesser_lanes(a, b), c), greater_lanes(greater_lanes(a, b), c)


@inline
def is_outside(sides: Vec, doubt: float) -> bool:
    """Whether the ray's line certainly misses."""
    low, high = _extremes(sides)
    return (low < 0.0 - doubt) & (doubt < high)


@inline
def is_inside(sides: Vec, doubt: float) -> bool:
    """Whether the ray's line certainly hits, and clear of the rim."""
    low, high = _extremes(sides)
    return (doubt < low) | (high < 0.0 - doubt)


@inline
def is_edge_on(sides: Vec, doubt: float) -> bool:
    return abs(sides[0] + sides[1] + sides[2]) <= 4 * doubt


@inline
def time_inside(seen: Basis, sides: Vec) -> float:
    """When the ray's line meets the triangle's plane."""
    (a, b, c), area = seen, sides[0] + sides[1] + sides[2]
    return a[2] + (sides[1] * (b[2] - a[2]) + sides[2] * (c[2] - a[2])) / area + 0.0


@inline
def time_on_triangle(
    corners: Basis, start: Vec, direction: Vec, frame: Basis, slack: float, backfaces: bool
) -> float:
    """When the ray hits it, or infinity. A triangle that is seen edge on has no back."""
    a, b, c = seen = in_frame(corners, start, frame)
    sides, doubt = sides_of(seen, slack)
    if is_outside(sides, doubt):
        return math.inf
    if not (backfaces or is_edge_on(sides, doubt)) and not dot(normal_of(corners), direction) < 0:
        return math.inf
    if not is_inside(sides, doubt):
        first, last = _times_on_rim(a, b, c, slack)
        if first <= last:
            return greater(first, 0.0) if last >= 0 else math.inf
        if (smallest(sides) < 0 < largest(sides)) or not _around_ray(a, b, c):
            return math.inf
    time = time_inside(seen, sides)  # NaN if there is no area
    return time if time >= 0 else math.inf


@inline
def normal_of(corners: Basis) -> Vec:
    return triangle_normal(corners[0], corners[1], corners[2])


@inline
def _around_ray(a: Vec, b: Vec, c: Vec) -> bool:
    xs, ys = (a[0], b[0], c[0]), (a[1], b[1], c[1])
    return smallest(xs) <= 0 <= largest(xs) and smallest(ys) <= 0 <= largest(ys)


@routine
def _times_on_rim(a: Vec, b: Vec, c: Vec, slack: float) -> tuple[float, float]:
    """The first and last time that the ray is on an edge. This is what lets a grazing ray hit."""
    first, last = math.inf, -math.inf
    for _ in range(3):
        # In a fixed order, so that both triangles on an edge get the same time, and tie.
        p, q = (a, b) if a < b else (b, a)
        edge = sub(q, p)
        share = -(p[0] * edge[0] + p[1] * edge[1]) / (edge[0] ** 2 + edge[1] ** 2)
        point = a if _span(a, ZERO) <= slack else along(p, edge, share)
        if _span(a, ZERO) <= slack or (0 < share < 1 and _span(point, ZERO) <= slack):
            first, last = lesser(first, point[2]), greater(last, point[2])
        a, b, c = b, c, a
    return first, last
