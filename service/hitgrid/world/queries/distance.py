"""The nearest two objects, one from each list."""

import math

import numpy as np

from hitgrid.arrays import Slots
from hitgrid.domains.candidates import NO_SLOTS
from hitgrid.domains.fat_aabbs import bounding_boxes
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.grid import Grid
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.nearest_first import FEW_BOXES, NO_TREES
from hitgrid.domains.nearest_pairs import (
    UNANSWERED,
    Asking,
    PlainPair,
    first_absent,
    nearest_in_grids,
    nearest_of_two,
)
from hitgrid.domains.scene import seen
from hitgrid.errors import InvalidInputError
from hitgrid.jit import refuse_if_brief
from hitgrid.schema.columns import IdList
from hitgrid.schema.planning import Distance, Separation
from hitgrid.world.queries.listing import first_by_id
from hitgrid.world.queries.staging import Staged, fraction_of, workspace_for
from hitgrid.world.state.state import State
from hitgrid.world.state.view import View

_MOST_IF_BRIEF = 4096  # ids
_FEW_ASKERS = 64


def distance(state: State, query: Distance) -> Separation:
    """The `distance` operation."""
    view, query_filter = state.view(query.at_tick), state.query_filter(query)
    stage, ids, a = workspace_for(0).stage, state.ids, UNANSWERED
    asking = view.scene.address, query_filter.address, stage.address, fraction_of(query.at_tick)
    reach = math.inf if query.max_distance is None else query.max_distance
    if query.b is not None and len(query.a) == len(query.b) == 1:
        slots = ids.find_first(query.a), ids.find_first(query.b)
        a, b, gap, start, end = nearest_of_two(asking, *slots, reach)
    if a == UNANSWERED:
        a, b, gap, start, end = _of_lists(state, query, view, query_filter, asking, reach)
    if a == MISSED:
        return Separation(None, None, None)
    return Separation(gap, (ids.one(a), ids.one(b)), (start, end))


def _of_lists(
    state: State,
    query: Distance,
    view: View,
    query_filter: QueryFilter,
    asking: Asking,
    reach: float,
) -> PlainPair:
    scene, listed = view.scene, _slots_of(state, view, query.a, "a")
    own = first_by_id(state, listed, None)
    if query.b is not None:
        others = _slots_of(state, view, query.b, "b")
    else:
        found = nearest_in_grids(asking, own, listed, scene.grids, NO_TREES, reach)
        if found[0] != UNANSWERED:
            return found
        reach = found[2]
        if len(own) <= _FEW_ASKERS:
            trees = np.array([grid.box_tree.address for grid in view.grids], np.int64)
            return nearest_in_grids(asking, own, listed, scene.grids, trees, reach)
        # In the world's trees, each of many would have to pass over the rest.
        refuse_if_brief()
        others = np.concatenate([grid.cells.owners for grid in view.grids])
        others = others[~np.isin(others, listed)]
    grids = _grids_of(view, query.at_tick, seen(scene, query_filter, others))
    cells = np.array([grid.cells.address for grid in grids], np.int64)
    trees = np.array([grid.box_tree.address for grid in grids if len(grid) > FEW_BOXES], np.int64)
    return nearest_in_grids(asking, own, NO_SLOTS, cells, trees, reach)


def _slots_of(state: State, view: View, ids: IdList, field: str) -> Slots:
    """Sorted, and each once."""
    state.limits.check("max_objects", len(ids), field)
    if len(ids) > _MOST_IF_BRIEF:
        refuse_if_brief()
    slots = state.ids.find(ids)
    if (row := first_absent(view.scene, slots)) >= 0:
        id = ids[row] if isinstance(ids, list) else ids.item(row)
        raise InvalidInputError.at(f"{field}[{row}]", f"no object has id {id!r}")
    slots.sort()
    return np.concatenate((slots[:1], slots[1:][slots[1:] != slots[:-1]]))


def _grids_of(view: View, instant: float | None, slots: Slots) -> list[Grid]:
    """A flat one of just these objects, if there are any."""
    if not len(slots):
        return []
    bodies, rows, _ = Staged.of(view, instant, slots)
    boxes = bounding_boxes(bodies, rows, 0.0)
    bounds = tuple(boxes[:, 0].min(axis=0).tolist()), tuple(boxes[:, 1].max(axis=0).tolist())
    return [Grid.unsorted(boxes, slots.astype(np.int32), bounds)]
