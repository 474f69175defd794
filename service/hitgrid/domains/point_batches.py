"""The nearest object to each of many points: by the grids if it is close by, else by trees."""

import math
from typing import NamedTuple

from hitgrid.arrays import Addresses, Doubles, Flags, Integers, Slots, Vectors
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.nearest_first import DONE, is_sure, new_gaps, new_rows, next_slot, walk_from
from hitgrid.domains.outlooks import (
    UNSEEN,
    Outlook,
    Questions,
    outlook_of,
    row_in,
    sight_of,
)
from hitgrid.geometry.queries.distance import nearest_on
from hitgrid.geometry.vectors import (
    ZERO,
    Vec,
    add,
    greater,
    load,
    splat,
    store,
)
from hitgrid.jit import inline, kernel, metered, spend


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
def search_points(
    questions: Questions, asked: Points, trees: Addresses, rows: Integers, out: Neighbours
) -> None:
    """There is a `BoxTree` for each of the scene's grids, or else `NO_TREES`."""
    for row in rows:
        search, best = _start(questions, asked, row)
        grids, box = search.outlook.scene.grids, (search.point, search.point)
        walk = walk_from(box, grids, trees, new_rows(), new_gaps())
        slot, work = next_slot(walk, best.distance), 0
        while slot != DONE:
            best, work = _try(search, slot, best), metered(work, 300)
            slot = next_slot(walk, greater(best.distance, 0.0))
        out.unsure[row] = not is_sure(walk, greater(best.distance, 0.0))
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
