"""A BVH for faces that are in Morton order already: codes with the same prefix share a node.

On a grid its nodes are full, so it is a third the size of one that is built by surface area.
"""

import math

import numpy as np

from hitgrid.arrays import Array, Vectors
from hitgrid.geometry.meshes.bvh import corners_of, rounded_outwards
from hitgrid.geometry.meshes.bvh8 import BVH_NODE, CROWN, corners_at, faces_of, leaf_of
from hitgrid.geometry.vectors import Vec, add, lower, splat, sub, upper
from hitgrid.jit import WIDTH, inline, kernel

_LEAF_BITS, _NODE_BITS = 2, WIDTH.bit_length() - 1
LEAF_CODES = 1 << _LEAF_BITS
_ABSENT = CROWN  # which is no node's child


def morton_tree(
    vertices: Vectors, faces: Array, groups: list[Array], centre: Vec, radius: float = 0.0
) -> Array:
    """The eight-wide nodes. `groups` are the codes of up to eight runs of faces, a subtree each."""
    levels: list[Array] = []

    def gather(parts: Array, codes: Array) -> tuple[Array, Array]:
        """Add a level of nodes, which for now are numbered from 1 in the order that they come."""
        firsts, counts, prefixes = _runs(codes >> _NODE_BITS)
        level = np.full((len(firsts), WIDTH), _ABSENT)
        level[np.arange(WIDTH) < counts[:, None]] = parts
        before = sum(map(len, levels))
        levels.append(level)
        return before + 1 + np.arange(len(level)), prefixes

    subtrees, start = [], 0
    for group in groups:
        firsts, counts, codes = _runs(group >> _LEAF_BITS)
        parts = leaf_of(start + firsts, counts)
        while len(parts) > 1:
            parts, codes = gather(parts, codes)
        subtrees.append(parts[0])
        start += len(group)
    gather(*gather(np.array(subtrees), np.arange(len(subtrees))))  # the root, and the crown
    parts = np.concatenate(levels)[::-1]  # parents must come before their children
    nodes = np.empty(len(parts), BVH_NODE)
    nodes["parts"] = np.where(parts > 0, len(parts) - parts, parts)
    _fit_bounds(vertices, faces, centre, radius, nodes)
    return nodes


def _runs(codes: Array) -> tuple[Array, Array, Array]:
    """Where each run of equal codes starts, its length, and its code."""
    firsts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])
    return firsts, np.diff(firsts, append=len(codes)), codes[firsts]


@kernel
def _fit_bounds(vertices: Vectors, faces: Array, centre: Vec, radius: float, nodes: Array) -> None:
    for row in range(len(nodes) - 1, -1, -1):
        bounds = nodes[row]["child_bounds"]
        for lane in range(WIDTH):
            part, low, high = nodes[row]["parts"][lane], splat(math.inf), splat(-math.inf)
            if part < 0:
                low, high = _leaf_bounds(vertices, faces, centre, radius, part)
            elif part != _ABSENT:
                for below in range(WIDTH):
                    least, most = corners_at(nodes[part]["child_bounds"], below)
                    low, high = lower(low, least), upper(high, most)
            for axis in range(3):
                bounds[axis * WIDTH + lane] = low[axis]
                bounds[(3 + axis) * WIDTH + lane] = high[axis]


@inline
def _leaf_bounds(
    vertices: Vectors, faces: Array, centre: Vec, radius: float, part: int
) -> tuple[Vec, Vec]:
    (first, stop), low, high = faces_of(part), splat(math.inf), splat(-math.inf)
    for row in range(first, stop):
        for corner in corners_of(faces[row], vertices):
            low, high = lower(low, corner), upper(high, corner)
    return rounded_outwards(
        sub(sub(low, centre), splat(radius)), add(sub(high, centre), splat(radius))
    )
