"""A mesh's bounding volume hierarchy, built by binned surface area (Wald, 2007).

Boxes are in single precision, rounded outwards, and relative to the centre of the mesh, so they
stay tight on a model that lies far from its own origin. Triangles stay in double precision.
"""

import math
from typing import Any

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.vectors import (
    Basis,
    Vec,
    absolute,
    add,
    along,
    dot,
    load,
    longest_axis,
    lower,
    splat,
    store,
    sub,
    upper,
)
from hitgrid.jit import inline, kernel, routine, scratch, viewer, wide

NODE = np.dtype([("low", "f4", 3), ("high", "f4", 3), ("first", "i4"), ("count", "i4")], align=True)
"""A leaf has `count` faces from `first`. Any other has none, and children `first`, `first + 1`."""

FACE = np.dtype([("corners", "i4", 3), ("number", "i4"), ("shell", "i4")], align=True)
"""A triangle, with its row in the user's list and the connected part that it belongs to.

A segment or a point is one whose last corner is repeated. A cloud's vertices are in their order.
"""

MAX_DEPTH = 72
LEAF_FACES = 3
_BALANCED_FROM = 40  # the depth below which nodes are halved, whatever their area
_BINS = 16

faces_in = viewer(FACE)
_new_bin_corners = scratch(np.float64, _BINS, 3)
_new_bin_numbers = scratch(np.float64, _BINS)
_new_tasks = scratch(np.int64, MAX_DEPTH + 1, 2)


@inline
def box_of(node: Any) -> tuple[Vec, Vec]:
    low, high = node["low"], node["high"]
    return (
        (np.float64(low[0]), np.float64(low[1]), np.float64(low[2])),
        (np.float64(high[0]), np.float64(high[1]), np.float64(high[2])),
    )


@inline
def corners_of(face: Any, vertices: Vectors) -> Basis:
    corners = face["corners"]
    return load(vertices, corners[0]), load(vertices, corners[1]), load(vertices, corners[2])


@inline
def rounded_outwards(low: Vec, high: Vec) -> tuple[Vec, Vec]:
    """A box that still holds this one once it is in single precision."""
    return (
        sub(along(low, absolute(low), -(2.0**-23)), splat(1e-37)),
        add(along(high, absolute(high), 2.0**-23), splat(1e-37)),
    )


@inline
def _set_box(node: Any, low: Vec, high: Vec) -> None:
    for axis in range(3):
        node["low"][axis], node["high"][axis] = low[axis], high[axis]


def build_tree(
    vertices: Vectors, triangles: Array, centre: Vec, radius: float = 0.0, *, is_fine: bool = False
) -> tuple[Array, Array]:
    """The nodes, root first, and the triangles' rows in the order that leaves refer to.

    A fine tree has a leaf for each face, and tries every axis for each split, not just the longest.
    """
    items, nodes = np.empty(len(triangles), NODE), np.empty(2 * len(triangles), NODE)
    _box_triangles(vertices, triangles, centre, radius, items)
    count = _build(items, is_fine, nodes)
    return nodes[:count], items["first"].copy()


def renumber(triangles: Array, vertices: int) -> tuple[Array, Array]:
    """Number vertices by first use, in place. Returns old numbers by new, and the reverse."""
    old, new = np.empty(vertices, np.int32), np.full(vertices, -1, np.int32)
    return old[: _renumber(triangles.reshape(-1), old, new)], new


@kernel
def _renumber(corners: Array, old: Array, new: Array) -> int:
    count = 0
    for at, vertex in enumerate(corners):
        if new[vertex] < 0:
            old[count], new[vertex] = vertex, count
            count += 1
        corners[at] = new[vertex]
    return count


@kernel
def _box_triangles(
    vertices: Vectors, triangles: Array, centre: Vec, radius: float, items: Array
) -> None:
    for row in range(len(triangles)):
        low, high = splat(math.inf), splat(-math.inf)
        for corner in range(3):
            point = sub(load(vertices, triangles[row, corner]), centre)
            low, high = lower(low, point), upper(high, point)
        low, high = rounded_outwards(sub(low, splat(radius)), add(high, splat(radius)))
        _set_box(items[row], low, high)
        items[row]["first"] = row


@kernel
def _build(items: Array, is_fine: bool, nodes: Array) -> int:
    nodes[0]["first"], nodes[0]["count"] = 0, len(items)
    tasks, waiting, count = _new_tasks(), 1, 1
    tasks[0, 0], tasks[0, 1] = 0, 0
    while waiting:
        waiting -= 1
        node, depth = nodes[tasks[waiting, 0]], tasks[waiting, 1]
        start = wide(node["first"])
        own = items[start : start + node["count"]]
        low, high, least, most = _bounds(own)
        _set_box(node, low, high)
        if len(own) <= (1 if is_fine else LEAF_FACES):
            continue
        left = _partition(own, least, most, is_fine) if depth < _BALANCED_FROM else 0
        left = left if 0 < left < len(own) else len(own) // 2
        node["first"], node["count"] = count, 0
        for first, size in ((start, left), (start + left, len(own) - left)):
            nodes[count]["first"], nodes[count]["count"] = first, size
            tasks[waiting, 0], tasks[waiting, 1] = count, depth + 1
            waiting, count = waiting + 1, count + 1
    return count


@inline
def _bounds(items: Array) -> tuple[Vec, Vec, Vec, Vec]:
    """Of the boxes, and of their doubled centres."""
    low = least = splat(math.inf)
    high = most = splat(-math.inf)
    for row in range(len(items)):
        a, b = box_of(items[row])
        low, high = lower(low, a), upper(high, b)
        least, most = lower(least, add(a, b)), upper(most, add(a, b))
    return low, high, least, most


@inline
def area_of(low: Vec, high: Vec) -> float:
    x, y, z = sub(high, low)
    return dot((x, y, z), (y, z, x))


@inline
def _bin_of(item: Any, axis: int, start: float, scale: float) -> int:
    return min(int((np.float64(item["low"][axis]) + item["high"][axis] - start) * scale), _BINS - 1)


@routine
def _partition(items: Array, least: Vec, most: Vec, any_axis: bool) -> int:
    """Reorder the items about the cheapest plane that is tried. Returns the split."""
    axis = longest = longest_axis(sub(most, least))
    last_left, cheapest = 0, math.inf
    for tried in range(3):
        if (any_axis or tried == longest) and least[tried] < most[tried]:
            at, cost = _cheapest_bin(
                items, tried, least[tried], _BINS / (most[tried] - least[tried])
            )
            if cost < cheapest:
                axis, last_left, cheapest = tried, at, cost
    if cheapest == math.inf:
        return 0
    start, scale, left = least[axis], _BINS / (most[axis] - least[axis]), 0
    for row in range(len(items)):
        item, other = items[row], items[left]
        goes_left = _bin_of(item, axis, start, scale) <= last_left
        own, others = box_of(item), box_of(other)
        _set_box(item, others[0], others[1])
        _set_box(other, own[0], own[1])
        item["first"], other["first"] = other["first"], item["first"]
        left += goes_left
    return left


@inline
def _cheapest_bin(items: Array, axis: int, start: float, scale: float) -> tuple[int, float]:
    lows, highs = _new_bin_corners(), _new_bin_corners()
    counts, costs = _new_bin_numbers(), _new_bin_numbers()
    for at in range(_BINS):
        store(lows, at, splat(math.inf))
        store(highs, at, splat(-math.inf))
        counts[at] = costs[at] = 0.0
    for row in range(len(items)):
        at, (low, high) = _bin_of(items[row], axis, start, scale), box_of(items[row])
        store(lows, at, lower(load(lows, at), low))
        store(highs, at, upper(load(highs, at), high))
        counts[at] += 1
    for from_right in range(2):
        low, high, count = splat(math.inf), splat(-math.inf), 0.0
        for step in range(_BINS - 1):
            at = _BINS - 1 - step if from_right else step
            low, high = lower(low, load(lows, at)), upper(high, load(highs, at))
            count += counts[at]
            costs[at - from_right] += count * area_of(low, high)
    best = 0
    for at in range(_BINS - 1):
        best = at if costs[at] < costs[best] else best
    return best, costs[best]
