"""Bounds around runs of a grid's boxes, in the order of its k-d tree, for kernels to descend.

The tree is complete and binary: 1 is the root, and node `n` has the children `2n` and `2n + 1`.
"""

import math

import numpy as np

from hitgrid.arrays import Aabbs, Integers
from hitgrid.domains.cells import box_at, store_box
from hitgrid.geometry.vectors import lower, splat, upper
from hitgrid.jit import Struct, inline, kernel, struct_finder

ROOT = 1
_LEAF = 8  # boxes


class BoxTree(Struct):
    bounds: Aabbs  # of each node; the second half are leaves. An empty one's are inside out.
    order: Integers  # the rows of the boxes


box_tree_at = struct_finder(BoxTree)


def box_tree_of(boxes: Aabbs, order: Integers) -> BoxTree:
    """Boxes that are close in the order should be so in space."""
    tree = BoxTree(np.empty((2 << ((len(order) - 1) // _LEAF).bit_length(), 2, 3)), order)
    _bound_nodes(tree, boxes)
    return tree


@inline
def is_leaf(tree: BoxTree, node: int) -> bool:
    return 2 * node >= len(tree.bounds)


@inline
def run_of(tree: BoxTree, leaf: int) -> slice:
    """Where its boxes are in the order."""
    first = _LEAF * (leaf - len(tree.bounds) // 2)
    return slice(first, first + _LEAF)


@kernel
def _bound_nodes(tree: BoxTree, boxes: Aabbs) -> None:
    for node in range(len(tree.bounds) - 1, ROOT - 1, -1):
        low, high = splat(math.inf), splat(-math.inf)
        if is_leaf(tree, node):
            for row in tree.order[run_of(tree, node)]:
                box = box_at(boxes, row)
                low, high = lower(low, box[0]), upper(high, box[1])
        else:
            left, right = box_at(tree.bounds, 2 * node), box_at(tree.bounds, 2 * node + 1)
            low, high = lower(left[0], right[0]), upper(left[1], right[1])
        store_box(tree.bounds, node, low, high)
