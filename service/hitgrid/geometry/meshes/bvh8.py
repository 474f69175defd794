"""A mesh's BVH as queries walk it: eight children to a node, whose bounds SIMD tests at once."""

import math
from typing import Any

import numpy as np

from hitgrid.arrays import Array, Singles
from hitgrid.geometry.meshes.bvh import MAX_DEPTH, area_of, box_of
from hitgrid.geometry.vectors import Vec
from hitgrid.jit import (
    WIDTH,
    Lanes,
    inline,
    kernel,
    lanes_at,
    resized,
    scratch,
    unsigned,
    viewer,
    wide,
)

BVH_NODE = np.dtype([("child_bounds", "f4", 6 * WIDTH), ("parts", "i8", WIDTH)], align=True)
"""`child_bounds` are the low x, y and z, then the high ones. Nothing meets an absent child.

A part is a node's row, or else, inverted and so negative, a run of faces.
"""

CROWN, ROOT = 0, 1  # the crown's only child is the root, so that the whole mesh has a box too
MOST_WAITING = WIDTH * MAX_DEPTH
nodes_in = viewer(BVH_NODE)
_COUNT_BITS = 3
_new_children = scratch(np.int64, WIDTH)


def widen(binary: Array) -> Array:
    """The eight-wide nodes for a binary BVH."""
    nodes = np.empty(len(binary) // 2 + 2, BVH_NODE)
    return resized(nodes[: (count := _widen(binary, nodes))], count)


def leaf_of(first: Array, count: Array) -> Array:
    """The parts for runs of faces."""
    parts: Array = ~(first << _COUNT_BITS | count)
    return parts


@inline
def faces_of(part: int) -> tuple[int, int]:
    """Where a run of faces starts and stops."""
    first = ~part >> _COUNT_BITS
    return first, first + (~part & (1 << _COUNT_BITS) - 1)


@inline
def corners_at(child_bounds: Singles, lane: int) -> tuple[Vec, Vec]:
    """The low and the high corner of one child's box."""
    return _corner(child_bounds, lane), _corner(child_bounds, lane + 3 * WIDTH)


@inline
def _corner(child_bounds: Singles, at: int) -> Vec:
    x, y, z = (
        child_bounds[unsigned(at)],
        child_bounds[unsigned(at + WIDTH)],
        child_bounds[unsigned(at + 2 * WIDTH)],
    )
    return np.float64(x), np.float64(y), np.float64(z)


@inline
def all_corners(child_bounds: Singles) -> tuple[Lanes, Lanes]:
    """The same for all children: two vectors of lanes."""
    return (
        (
            lanes_at(child_bounds, 0),
            lanes_at(child_bounds, WIDTH),
            lanes_at(child_bounds, 2 * WIDTH),
        ),
        (
            lanes_at(child_bounds, 3 * WIDTH),
            lanes_at(child_bounds, 4 * WIDTH),
            lanes_at(child_bounds, 5 * WIDTH),
        ),
    )


@inline
def nearest_last(parts: Array, distances: Array, first: int, stop: int) -> None:
    """Put the nearest of some waiting parts on top of their stack."""
    nearest = stop - 1
    for at in range(first, stop - 1):
        nearest = at if distances[unsigned(at)] < distances[unsigned(nearest)] else nearest
    a, b = unsigned(nearest), unsigned(stop - 1)
    parts[a], parts[b], distances[a], distances[b] = parts[b], parts[a], distances[b], distances[a]


@kernel
def _widen(binary: Array, nodes: Array) -> int:
    """Until a node is filled, its first part says which binary one it stands for."""
    nodes[ROOT]["parts"][0], children, filled, count = 0, _new_children(), ROOT, ROOT + 1
    for lane in range(WIDTH):
        _set_child_bounds(nodes[CROWN], lane, binary[0], lane == 0)
        nodes[CROWN]["parts"][lane] = ROOT
    while filled < count:
        node = nodes[filled]
        width = _open_up(binary, node["parts"][0], children)
        for lane in range(WIDTH):
            _set_child_bounds(node, lane, binary[children[min(lane, width - 1)]], lane < width)
        for lane in range(width):
            child = binary[children[lane]]
            node["parts"][lane] = ~(wide(child["first"]) << _COUNT_BITS | child["count"])
            if not child["count"]:
                node["parts"][lane], nodes[count]["parts"][0] = count, children[lane]
                count += 1
        filled += 1
    return count


@inline
def _open_up(binary: Array, root: int, children: Array) -> int:
    """Swap the largest node for its two children, for as long as there is room."""
    children[0], width = root, 1
    while width < WIDTH:
        largest, most = -1, -1.0
        for lane in range(width):
            node = binary[children[lane]]
            low, high = box_of(node)
            area = area_of(low, high)
            if not node["count"] and area > most:
                largest, most = lane, area
        if largest < 0:
            break
        children[largest] = binary[children[largest]]["first"]
        children[width], width = children[largest] + 1, width + 1
    return width


@inline
def _set_child_bounds(node: Any, lane: int, child: Any, is_present: bool) -> None:
    for axis in range(3):
        node["child_bounds"][axis * WIDTH + lane] = child["low"][axis] if is_present else math.inf
        node["child_bounds"][(3 + axis) * WIDTH + lane] = (
            child["high"][axis] if is_present else -math.inf
        )
