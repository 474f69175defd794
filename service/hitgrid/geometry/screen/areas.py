"""Areas of the window, in pixels from a cone's point: where a box is drawn, and lassos."""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Doubles, Rows
from hitgrid.geometry.screen.cones import Cone, Form, projected
from hitgrid.geometry.vectors import (
    Basis,
    Vec,
    absolute,
    add,
    along,
    apply,
    greater,
    lesser,
    stretch,
    sub,
    transpose,
)
from hitgrid.jit import Struct, inline, routine, spend

Extent = tuple[float, float, float, float]
"""The least x and y, then the greatest."""
Edges = Annotated[Array, Rows(np.float64, (4,))]
"""Of a lasso, in any order: the x and y of one end, then of the other."""


class Lasso(Struct):
    """Its edges by their least y, so that those near a level are close together."""

    edges: Edges
    tops: Doubles  # each one's least y
    bottoms: Doubles  # the greatest y of any up to each

    @classmethod
    def of(cls, edges: Edges) -> "Lasso":
        tops, bottoms = np.sort(edges[:, 1::2]).T
        order = tops.argsort()
        return cls(edges[order], tops[order], np.maximum.accumulate(bottoms[order]))


def edges_of(polygon: Array) -> Edges:
    return np.hstack((polygon, np.roll(polygon, -1, axis=0)))


def without_retraced(edges: Edges) -> Edges:
    """The true border of the area: a stretch that is drawn twice has the same on both sides.

    On each line, the ends are put in order and joined two by two.
    """
    edges = edges[(edges[:, :2] != edges[:, 2:]).any(axis=1)]
    is_steep = abs(edges[:, 3] - edges[:, 1]) > abs(edges[:, 2] - edges[:, 0])
    u0, v0, u1, v1 = np.where(is_steep[:, None], edges[:, [1, 0, 3, 2]], edges).T
    # Each is one rounding of an exact number if the pixels are whole, so equal lines match.
    line = np.array([(v1 - v0) / (u1 - u0), (u1 * v0 - u0 * v1) / (u1 - u0), is_steep])
    order = np.lexsort((np.column_stack((u0, u1)).ravel(), *line.repeat(2, axis=1)))
    joined = edges.reshape(-1, 2)[order].reshape(-1, 4)
    border: Edges = joined[(joined[:, :2] != joined[:, 2:]).any(axis=1)]
    return border


@inline
def edges_between(lasso: Lasso, top: float, bottom: float) -> tuple[int, int]:
    """The start and the stop of a run that has all which reach between two levels."""
    first = np.searchsorted(lasso.bottoms, top)
    return int(first), int(np.searchsorted(lasso.tops, bottom, side="right"))


@inline
def crossing(edges: Edges, row: int, y: float) -> float:
    """The x at which an edge crosses a level, or infinity. Its end of greater y does not count."""
    x0, y0, x1, y1 = edges[row, 0], edges[row, 1], edges[row, 2], edges[row, 3]
    return x0 + (y - y0) * (x1 - x0) / (y1 - y0) if (y0 > y) != (y1 > y) else math.inf


@routine
def encircles(edges: Edges, x: float, y: float) -> bool:
    """By the even-odd rule."""
    is_inside = False
    for row in range(len(edges)):
        is_inside ^= crossing(edges, row, y) <= x
    return is_inside


@routine
def distance_to_edges(edges: Edges, x: float, y: float) -> float:
    spend(10 * len(edges))
    least = math.inf
    for row in range(len(edges)):
        across, down = edges[row, 2] - edges[row, 0], edges[row, 3] - edges[row, 1]
        u, v = x - edges[row, 0], y - edges[row, 1]
        share = lesser(greater((u * across + v * down) / (across**2 + down**2), 0.0), 1.0)
        least = lesser((u - share * across) ** 2 + (v - share * down) ** 2, least)
    return math.sqrt(least)


@inline
def may_cross(edges: Edges, row: int, extent: Extent) -> bool:
    """Whether the box around an edge meets an extent."""
    x0, y0, x1, y1 = edges[row, 0], edges[row, 1], edges[row, 2], edges[row, 3]
    across = (lesser(x0, x1) <= extent[2]) & (greater(x0, x1) >= extent[0])
    return across & (lesser(y0, y1) <= extent[3]) & (greater(y0, y1) >= extent[1])


@inline
def line_form(cone: Cone, across: float, down: float, level: float) -> Form:
    """Above zero for what is drawn where `across * x + down * y > level`."""
    weights = across, down, -level
    constant = across * cone.x[1] + down * cone.y[1] - level * cone.w[1]
    return apply((cone.x[0], cone.y[0], cone.w[0]), weights), constant


@inline
def _corner(middle: Vec, steps: Basis, number: int) -> Vec:
    signs = (number & 1) * 2.0 - 1, (number & 2) - 1.0, (number & 4) / 2 - 1
    return add(middle, apply(steps, signs))


@routine
def drawn_extent(cone: Cone, centre: Vec, half: Vec) -> Extent:
    """Of the part of a box that is before the eye (Blinn, 1996)."""
    middle, steps = (
        projected(cone, centre),
        stretch(transpose((cone.x[0], cone.y[0], cone.w[0])), half),
    )
    left = top = math.inf
    right = bottom = -math.inf
    for number in range(8):
        corner = _corner(middle, steps, number)
        if not corner[2] > 0:
            continue
        x, y = corner[0] / corner[2], corner[1] / corner[2]
        left, top, right, bottom = (
            lesser(x, left),
            lesser(y, top),
            greater(x, right),
            greater(y, bottom),
        )
        if middle[2] > sum(absolute((steps[0][2], steps[1][2], steps[2][2]))) * 1.001:
            continue
        for bit in (1, 2, 4):  # an edge that passes beside the eye is drawn out to infinity
            other = _corner(middle, steps, number ^ bit)
            if other[2] <= 0:
                x, y, _ = along(corner, sub(other, corner), corner[2] / (corner[2] - other[2]))
                left, right = -math.inf if x <= 0 else left, math.inf if x >= 0 else right
                top, bottom = -math.inf if y <= 0 else top, math.inf if y >= 0 else bottom
    return left, top, right, bottom
