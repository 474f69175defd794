"""Walks through grids to the objects near a box, roughly the nearest first.

The walk is an iterator, so its caller filters and measures each object as it likes, and narrows the
reach as it learns more. An object may come more than once.

A grid of few boxes is searched whole. Any other is searched by its `BoxTree`; or, if the walk has
no trees, only about one domain far. `is_sure` then says whether that was far enough.
"""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Doubles, Integers
from hitgrid.domains.box_trees import ROOT, BoxTree, box_tree_at, is_leaf, run_of
from hitgrid.domains.cells import Box, Cells, box_at, cells_at, is_flat
from hitgrid.domains.joins import FULL, meet_box, second_of
from hitgrid.domains.small_worlds import MOST_SLOTS
from hitgrid.geometry.vectors import (
    ZERO,
    add,
    greater,
    length,
    lesser,
    max_abs,
    splat,
    sub,
    upper,
)
from hitgrid.jit import inline, linked, metered, scratch, unsigned, wide

DONE = -1
NO_TREES = np.empty(0, np.int64)
FEW_BOXES = 64  # in a grid, which then needs no tree
_MOST_IN_ORDER = 16  # boxes in hand; to take each of a heap in order would be quadratic
_EARLY = 1 - 1e-12
_MOST_BOXES, _MOST_NODES = 2 * MOST_SLOTS, 64

# A walk's `rows` are those of the boxes in hand, a stack of a tree's nodes, and three counts.
_NODES = _MOST_BOXES
_GRID, _IN_HAND, _DEPTH = range(_NODES + _MOST_NODES, _NODES + _MOST_NODES + 3)
# Its `gaps` are those of the same boxes and nodes; the reach by which the boxes were last sifted;
# and how far all grids so far were searched.
_SIFTED, _SEARCHED = range(_NODES + _MOST_NODES, _NODES + _MOST_NODES + 2)
new_rows, new_gaps = scratch(np.int64, _DEPTH + 1), scratch(np.float64, _SEARCHED + 1)


class Walk(NamedTuple):
    grids: Addresses  # of `Cells`
    trees: Addresses  # of a `BoxTree` for each, or `NO_TREES`
    box: Box
    rows: Integers
    gaps: Doubles


@inline
def walk_from(box: Box, grids: Addresses, trees: Addresses, rows: Integers, gaps: Doubles) -> Walk:
    """The last two are `new_rows()` and `new_gaps()`, which must be on the caller's stack."""
    rows[_GRID], rows[_IN_HAND], rows[_DEPTH], gaps[_SEARCHED] = -1, 0, 0, math.inf
    return Walk(grids, trees, box, rows, gaps)


@inline
def searched(walk: Walk) -> float:
    """How far a walk that is done could see. With trees, that is infinite."""
    return float(walk.gaps[_SEARCHED])


@inline
def is_sure(walk: Walk, reach: float) -> bool:
    """Whether a walk that is done has met all that is within its last reach."""
    return searched(walk) == math.inf or reach < searched(walk)


@linked
def next_slot(walk: Walk, reach: float) -> int:
    """An object that may be within `reach`, which must never grow; or else `DONE`."""
    rows, reach, work = walk.rows, lesser(reach, 1e300), 0  # an empty node is infinitely far
    while True:
        work = metered(work, 30 + rows[_IN_HAND])
        row = _take_nearest(walk, reach)
        if row >= 0:
            return wide(cells_at(walk.grids[rows[_GRID]]).owners[row])
        if rows[_DEPTH]:
            grid = rows[_GRID]
            _descend(walk, cells_at(walk.grids[grid]), box_tree_at(walk.trees[grid]), reach)
        elif rows[_GRID] + 1 < len(walk.grids):
            rows[_GRID] += 1
            _enter(walk, cells_at(walk.grids[rows[_GRID]]), reach)
        else:
            return DONE


@inline
def box_gap(a: Box, b: Box) -> float:
    """Never more than their distance. Infinite for a box that is inside out."""
    return _EARLY * length(upper(upper(sub(a[0], b[1]), sub(b[0], a[1])), ZERO))


@inline
def _hold(walk: Walk, cells: Cells, row: int, count: int, reach: float) -> int:
    gap = box_gap(box_at(cells.boxes, row), walk.box)
    walk.rows[unsigned(count)], walk.gaps[unsigned(count)] = row, gap
    return count + (gap <= reach)


@inline
def _take_nearest(walk: Walk, reach: float) -> int:
    """Of the boxes in hand, or -1. Those that are out of reach are dropped."""
    rows, gaps, count, nearest, least = walk.rows, walk.gaps, 0, 0, math.inf
    if rows[_IN_HAND] > _MOST_IN_ORDER and gaps[_SIFTED] == reach:
        rows[_IN_HAND] -= 1
        return wide(rows[rows[_IN_HAND]])
    gaps[_SIFTED] = reach
    for at in range(rows[_IN_HAND]):
        gap = gaps[unsigned(at)]
        rows[unsigned(count)], gaps[unsigned(count)] = rows[unsigned(at)], gap
        nearest, least = (count, gap) if gap < least else (nearest, least)
        count += gap <= reach
    rows[_IN_HAND] = max(count - 1, 0)
    if not count:
        return -1
    row = wide(rows[nearest])
    rows[nearest], gaps[nearest] = rows[count - 1], gaps[count - 1]
    return row


@inline
def _enter(walk: Walk, cells: Cells, reach: float) -> None:
    rows, (low, high), count = walk.rows, walk.box, 0
    gap = box_gap((cells.low, cells.high), walk.box)
    if gap > reach:
        return
    if len(cells.boxes) <= (_MOST_BOXES if is_flat(cells) and not len(walk.trees) else FEW_BOXES):
        for row in range(len(cells.boxes)):
            count = _hold(walk, cells, row, count, reach)
    elif len(walk.trees):
        rows[_NODES], walk.gaps[_NODES], rows[_DEPTH] = ROOT, gap, 1
    else:
        near = lesser(reach, cells.size)
        room = splat(near + 1e-14 * (near + max_abs(low) + max_abs(high)))
        met = meet_box(cells, (sub(low, room), add(high, room)), 0, rows[:_MOST_BOXES], 0)
        for at in range(0 if met == FULL else met):
            count = _hold(walk, cells, second_of(rows[at]), count, reach)
        seen_to = gap if met == FULL else greater(cells.size, gap)
        walk.gaps[_SEARCHED] = lesser(searched(walk), seen_to)
    rows[_IN_HAND], walk.gaps[_SIFTED] = count, math.nan


@inline
def _descend(walk: Walk, cells: Cells, tree: BoxTree, reach: float) -> None:
    """Take the top node: its boxes if it is a leaf, or else its children, the nearer on top."""
    rows, gaps = walk.rows, walk.gaps
    rows[_DEPTH] -= 1
    top = _NODES + rows[_DEPTH]
    node, count = rows[top], 0
    if gaps[top] > reach:
        return
    if is_leaf(tree, node):
        for row in tree.order[run_of(tree, node)]:
            count = _hold(walk, cells, row, count, reach)
        rows[_IN_HAND] = count
        return
    left = box_gap(box_at(tree.bounds, 2 * node), walk.box)
    right = box_gap(box_at(tree.bounds, 2 * node + 1), walk.box)
    nearer = 2 * node + (right < left)
    rows[top], gaps[top] = nearer ^ 1, greater(left, right)
    rows[top + 1], gaps[top + 1] = nearer, lesser(left, right)
    rows[_DEPTH] += 2
