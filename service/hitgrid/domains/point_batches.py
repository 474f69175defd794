"""The nearest object to each of many points: by the grids if it is close by, else by trees."""

import math
from typing import NamedTuple

import numpy as np

from hitgrid.arrays import Addresses, Doubles, Flags, Integers, Slots, Vectors
from hitgrid.domains.box_trees import ROOT, BoxTree, box_tree_at, is_leaf, run_of
from hitgrid.domains.cells import Box, Cells, box_at, cells_at
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.joins import FULL, meet_box, second_of
from hitgrid.domains.outlooks import (
    UNSEEN,
    Outlook,
    Questions,
    outlook_of,
    row_in,
    sight_of,
    workspace_at,
)
from hitgrid.geometry.queries.distance import nearest_on
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    greater,
    length,
    lesser,
    load,
    max_abs,
    splat,
    store,
    sub,
    upper,
)
from hitgrid.jit import inline, kernel, linked, metered, scratch, spend

_FEW_BOXES = 64  # in a grid, which are all tried however far they are
_EARLY = 1 - 1e-12
_new_nodes = scratch(np.int64, 64)


class Points(NamedTuple):
    points: Vectors
    reaches: Doubles  # one or each
    signed: bool


class Neighbours(NamedTuple):
    slots: Slots
    distances: Doubles
    points: Vectors
    unsure: Flags  # whether a nearer one may lie beyond what was searched


class Search(NamedTuple):
    outlook: Outlook
    point: Vec
    signed: bool


class Best(NamedTuple):
    slot: int
    distance: float  # until something is found, how far the search reaches
    offset: Vec


@kernel
def search_grids(questions: Questions, asked: Points, rows: Integers, out: Neighbours) -> None:
    """Look about one domain far."""
    found = workspace_at(questions.workspace).slots
    for row in rows:
        (search, best), searched = _start(questions, asked, row), math.inf
        for address in search.outlook.scene.grids:
            cells = cells_at(address)
            radius = math.inf if len(cells.boxes) <= _FEW_BOXES else cells.size
            reach = greater(lesser(best.distance, radius), 0.0)
            half = splat(reach + 1e-14 * (reach + max_abs(search.point)))
            count = meet_box(cells, (sub(search.point, half), add(search.point, half)), 0, found, 0)
            if count == FULL:
                radius, count = -math.inf, 0
            for at in range(count):
                found[at] = second_of(found[at])
            best = _best_of(search, cells, found[:count], best)
            gap = _gap((cells.low, cells.high), search.point)
            searched = lesser(searched, greater(radius, gap) if gap else radius)
        out.unsure[row] = searched < math.inf and greater(best.distance, 0.0) >= searched
        _put(out, row, search, best)


@kernel
def search_trees(
    questions: Questions, asked: Points, trees: Addresses, rows: Integers, out: Neighbours
) -> None:
    """There is a `BoxTree` for each of the scene's grids."""
    for row in rows:
        search, best = _start(questions, asked, row)
        for at, address in enumerate(search.outlook.scene.grids):
            best = _descend(search, cells_at(address), box_tree_at(trees[at]), best)
        _put(out, row, search, best)


@inline
def _start(questions: Questions, asked: Points, row: int) -> tuple[Search, Best]:
    spend(500)
    search = Search(outlook_of(questions, row), load(asked.points, row), asked.signed)
    return search, Best(MISSED, asked.reaches[row_in(asked.reaches, row)], ZERO)


@inline
def _put(out: Neighbours, row: int, search: Search, best: Best) -> None:
    is_miss = best.slot == MISSED
    out.slots[row], out.distances[row] = best.slot, math.inf if is_miss else best.distance
    store(out.points, row, splat(math.nan) if is_miss else add(search.point, best.offset))


@inline
def _gap(box: Box, point: Vec) -> float:
    """Never more than the distance to a box. Infinite for one that is inside out."""
    return _EARLY * length(upper(upper(sub(box[0], point), sub(point, box[1])), ZERO))


@inline
def _may_improve(gap: float, best: Best) -> bool:
    return gap <= greater(best.distance, 0.0) and gap < math.inf


@inline
def _descend(search: Search, cells: Cells, tree: BoxTree, best: Best) -> Best:
    waiting, depth, work = _new_nodes(), 1, 0
    waiting[0] = ROOT
    while depth:
        depth, work = depth - 1, metered(work, 100)
        node = waiting[depth]
        if not _may_improve(_gap(box_at(tree.bounds, node), search.point), best):
            continue
        if is_leaf(tree, node):
            best = _best_of(search, cells, tree.order[run_of(tree, node)], best)
            continue
        left, right = box_at(tree.bounds, 2 * node), box_at(tree.bounds, 2 * node + 1)
        nearer = 2 * node + (_gap(right, search.point) < _gap(left, search.point))
        waiting[depth], waiting[depth + 1], depth = nearer ^ 1, nearer, depth + 2
    return best


@linked
def _best_of(search: Search, cells: Cells, rows: Integers, best: Best) -> Best:
    """Improve with some of a grid's boxes. The nearest goes first, as it rules out most others."""
    first, least, work = -1, math.inf, 0
    for row in rows:
        gap = _gap(box_at(cells.boxes, row), search.point)
        first, least = (row, gap) if gap < least else (first, least)
    if not _may_improve(least, best):
        return best
    best = _try(search, cells.owners[first], best)
    for row in rows:
        if row != first and _may_improve(_gap(box_at(cells.boxes, row), search.point), best):
            best, work = _try(search, cells.owners[row], best), metered(work, 300)
    return best


@inline
def _try(search: Search, slot: int, best: Best) -> Best:
    """Of equals, the lowest id wins."""
    bodies, row = sight_of(search.outlook, slot)
    if row == UNSEEN:
        return best
    reach, keys = greater(best.distance, 0.0), search.outlook.scene.keys
    distance, offset = nearest_on(bodies, row, search.point, reach, search.signed)
    wins_tie = distance < math.inf and (best.slot == MISSED or keys[slot] < keys[best.slot])
    if distance < best.distance or (distance == best.distance and wins_tie):
        return Best(slot, distance, offset)
    return best
