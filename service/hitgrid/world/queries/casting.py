"""The `raycast` query."""

from weakref import WeakKeyDictionary

import numpy as np

from hitgrid.arrays import Array, Integers
from hitgrid.domains import hit_lists
from hitgrid.domains.bundles import WORTH_SORTING, bundled
from hitgrid.domains.duplicates import TESTS_A_BOX, is_worth_thinning, thinned
from hitgrid.domains.filters import QueryFilter
from hitgrid.domains.object_trees import RAYS_A_BOX, ObjectTree, object_tree_of
from hitgrid.domains.outlooks import Questions
from hitgrid.domains.ray_batches import cast_many, list_many
from hitgrid.domains.ray_columns import FirstHits, Rays
from hitgrid.domains.tree_casts import Stream, cast_run
from hitgrid.geometry.queries.ray import CAP, NO_TRIANGLE
from hitgrid.jit import refuse_if_brief
from hitgrid.schema.replies import AllRayHits, RayHits
from hitgrid.schema.requests import Raycast
from hitgrid.world.queries.rows import Answer, Finds, Rows, reaches_of
from hitgrid.world.state.state import State
from hitgrid.world.state.view import Moment, View

_GRAIN = 256
_LEAST_RUNS, _LONGEST_RUN = 16, 2048
_HITS_A_RAY, _MOST_HITS_A_CALL = 4, 1 << 14
_MISS = hit_lists.MISSED, np.inf, np.nan, np.nan, NO_TRIANGLE
_trees: WeakKeyDictionary[View, ObjectTree | None] = WeakKeyDictionary()


def raycast(state: State, request: Raycast) -> RayHits:
    """The `raycast` operation."""
    noun = "directions" if len(request.origins) == 1 else "origins"
    rows = Rows(state, request, noun, pickable_only=request.pickable_only)
    sides = request.inside == "exit", request.backfaces
    rays = Rays(request.origins, request.directions, reaches_of(request.max_distance), *sides)
    count = rows.count
    slots, triangles = np.empty(count, np.int64), np.empty(count, np.int64)
    columns = np.empty(count), np.empty((count, 3)), np.empty((count, 3)), triangles
    hits = None
    if request.max_hits > 1:
        askers, listed = _list_hits(state, rows, rays, request.max_hits)
        firsts = np.flatnonzero(np.diff(askers, prepend=-1))
        for column, values, missing in zip((slots, *columns), listed, _MISS, strict=True):
            column[:], column[askers[firsts]] = missing, values[firsts]
        caps = _take_caps(request, listed[-1])
        hits = AllRayHits(askers, state.ids.of(listed[0]), *listed[1:], caps=caps)
    else:
        _cast(request, rows, rays, FirstHits(slots, *columns))
    return RayHits(state.ids.of(slots), *columns, hits=hits, caps=_take_caps(request, triangles))


def _take_caps(request: Raycast, out_triangles: Integers) -> Integers | None:
    """The column `caps`, from the marks that kernels leave among the triangles."""
    if request.clip_planes is None:
        return None
    caps: Array = out_triangles == CAP
    out_triangles[caps] = NO_TRIANGLE
    return caps.astype(np.int64)


def _cast(request: Raycast, rows: Rows, rays: Rays, out_hits: FirstHits) -> None:
    def answer(questions: Questions, some: Integers) -> None:
        turns = bundled(view.grids, rays.origins, rays.directions, some)
        cast_many(questions, rays, some, turns, out_hits)

    is_large = rows.count > TESTS_A_BOX and request.at_tick is None
    may_thin, may_use_tree = (
        is_large and rows.is_filtered_alike,
        is_large and not request.clip_planes,
    )
    for view, some in rows.by_view(for_rays=True):
        thin = _without_copies(view, rows.query_filter, len(some)) if may_thin else view
        if may_use_tree and (tree := _tree_for(thin, len(some))):
            rows.answer(thin, some, _by_runs(tree, rays, out_hits), _GRAIN)
        else:
            rows.answer(thin, some, answer, _GRAIN)


def _tree_for(view: View, rays: int) -> ObjectTree | None:
    boxes = sum(map(len, view.grids))
    if view not in _trees and boxes and rays >= max(RAYS_A_BOX * boxes, WORTH_SORTING):
        refuse_if_brief()
        _trees[view] = object_tree_of(view.grids, view.scene.bodies)
    return _trees.get(view)


def _by_runs(tree: ObjectTree, rays: Rays, out_hits: FirstHits) -> Answer:
    """Threads take runs as they come free, since one side of a scan may cost far more."""
    count = len(rays.directions)
    size = min(_LONGEST_RUN, _GRAIN * (1 + count // (_GRAIN * _LEAST_RUNS)))
    firsts = iter(range(0, count, size))

    def answer(questions: Questions, _share: Integers) -> None:
        stream = Stream.with_room(size)
        for first in firsts:
            cast_run(questions, tree, rays, (first, min(first + size, count)), stream, out_hits)

    return answer


def _list_hits(state: State, rows: Rows, rays: Rays, wanted: int) -> tuple[Integers, list[Array]]:
    """Each hit's ray; and its slot, distance, point, normal and triangle."""
    finds = Finds(state.limits, "max_hits", np.empty((0, hit_lists.COLUMNS)))

    def answer(questions: Questions, some: Integers) -> int:
        room = 2 * wanted + min(_HITS_A_RAY * len(some), _MOST_HITS_A_CALL)
        askers, hits = np.empty(room, np.int64), np.empty((room, hit_lists.COLUMNS))
        done, count = list_many(questions, rays, wanted, some, askers, hits)
        finds.add(askers[:count], hits[:count])
        return done

    for view, some in rows.by_view(for_rays=True):
        rows.answer(view, some, answer, _GRAIN)
    askers, hits = finds.in_order()
    return askers, [
        hits[:, hit_lists.SLOT].astype(np.int64),
        hits[:, hit_lists.DISTANCE].copy(),
        hits[:, hit_lists.POINT : hit_lists.NORMAL].copy(),
        hits[:, hit_lists.NORMAL :].copy(),
        hits[:, hit_lists.TRIANGLE].astype(np.int64),
    ]


def _without_copies(view: View, query_filter: QueryFilter, rays: int) -> View:
    if not any(is_worth_thinning(grid, rays) for grid in view.grids):
        return view
    grids = []
    for grid in view.grids:
        is_pile = is_worth_thinning(grid, rays)
        grids += thinned(grid, view.scene, query_filter) if is_pile else [grid]
    return View(Moment(view.version, grids), view.columns, view.scene.keys, for_rays=True)
