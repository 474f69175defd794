"""The objects that picks at the middles of some pixels would give.

Only a pick's own ray ever adds an object, so nothing is selected wrongly. But few rays are cast.
Tile by tile, the objects are drawn front to back into a depth buffer that knows its own errors
(`geometry/screen/tiles.py`). A ray is cast only where an object that has not been found may be
in front, so nothing is missed either.
"""

import math
from typing import Annotated

import numpy as np

from hitgrid.arrays import Array, Doubles, Flags, Integers, Rows, Slots
from hitgrid.domains.dda import first_hit
from hitgrid.domains.filters import NO_GROUP
from hitgrid.domains.hit_lists import MISSED
from hitgrid.domains.outlooks import Outlook, sight_of
from hitgrid.geometry.bodies import Bodies
from hitgrid.geometry.convex.halfspaces import shortfall
from hitgrid.geometry.screen.areas import crossing, drawn_extent, line_form
from hitgrid.geometry.screen.cones import Cone, cone_from
from hitgrid.geometry.screen.tiles import (
    PLANE_BLUR,
    SETTLED,
    TILE,
    Pixels,
    Tile,
    is_empty,
    is_hidden,
    nearness_of,
    pixels_in,
)
from hitgrid.geometry.vectors import (
    absolute,
    dot,
    load,
)
from hitgrid.jit import Struct, in_chunks, inline, kernel, metered, scratch, spend
from hitgrid.world.queries.pictures import Picture, TileWork, blurred_box, draw, ray_at
from hitgrid.world.queries.staging import workspace_for

_PIXELS_A_THREAD = 1 << 14
_new_nearness, _new_marks = scratch(np.float64, TILE * TILE), scratch(np.int64, TILE)
_new_rays = scratch(np.float64, 3 * TILE * TILE, 3)
_Boxes = Annotated[Array, Rows(np.int64, (4,))]


class _Candidates(Struct):
    """Objects, the nearest first."""

    slots: Slots
    boxes: _Boxes  # the `Pixels` that each may be drawn at
    fronts: Doubles  # the most nearness that each has


def visible_among(picture: Picture, slots: Slots) -> Slots:
    """The slots are all that may be seen. They keep their order."""
    (width, height), count = picture.size, len(slots)
    boxes, fronts = np.empty((count, 4), np.int64), np.empty(count)
    _locate(picture, workspace_for(0).stage, slots, boxes, fronts)
    shown = np.flatnonzero(fronts > -np.inf)
    order = shown[np.argsort(-fronts[shown])]
    candidates = _Candidates(slots[order], boxes[order], fronts[order])
    # Threads share it. What one has found only spares the others work, so the answer is the same.
    found = np.zeros(len(picture.scene.keys), np.bool_)
    tops = np.arange(0, height, TILE)
    tops = tops[np.argsort(np.arange(len(tops)) * 0.618 % 1)]  # each thread gets some of every part

    def work(start: int, stop: int) -> None:
        lists, lasso = np.empty((2, len(order)), np.int64), np.empty(width + TILE, np.int64)
        stage = workspace_for(0).stage
        _look(picture, stage, candidates, tops[start:stop], lists[0], lists[1], lasso, found)

    if len(order):
        in_chunks(work, len(tops), math.ceil(_PIXELS_A_THREAD / (TILE * width)))
    return slots[found[slots]]


@inline
def _outlook(picture: Picture, stage: Bodies) -> Outlook:
    return Outlook(picture.scene, picture.query_filter, NO_GROUP, picture.fraction, stage)


@kernel
def _locate(
    picture: Picture, stage: Bodies, slots: Slots, out_boxes: _Boxes, out_fronts: Doubles
) -> None:
    """What cannot be seen has a front of minus infinity."""
    cone, outlook, work = cone_from(picture.cone_rows), _outlook(picture, stage), 0
    whole = 0, 0, picture.size[0], picture.size[1]
    for at, slot in enumerate(slots):
        (bodies, row), work = sight_of(outlook, slot), metered(work, 100)
        centre, half, blur = blurred_box(picture, bodies, row)
        pixels, front = whole, math.inf
        if picture.has_depth:
            pixels = pixels_in(drawn_extent(cone, centre, half), whole)
            front = -math.inf if is_empty(pixels) else nearness_of(cone, centre, half)[1]
            for plane in range(len(cone.planes)):
                reach = dot(absolute(load(cone.planes, plane)), half) + PLANE_BLUR * blur
                front = -math.inf if shortfall(cone.planes, plane, centre) > reach else front
        out_boxes[at, 0], out_boxes[at, 1], out_boxes[at, 2], out_boxes[at, 3] = pixels
        out_fronts[at] = front


@kernel
def _look(
    picture: Picture,
    stage: Bodies,
    candidates: _Candidates,
    tops: Integers,
    in_band: Integers,
    in_tile: Integers,
    lasso: Integers,
    out_found: Flags,
) -> None:
    """Each top is that of a band of tiles. The three arrays before the last are room to work in."""
    cone, outlook, boxes = cone_from(picture.cone_rows), _outlook(picture, stage), candidates.boxes
    nearness, marks, rays, has_rays = _new_nearness(), _new_marks(), _new_rays(), _new_marks()
    for top in tops:
        spend(2 * len(boxes) + len(lasso) + TILE * len(picture.edges))
        band = 0
        for at in range(len(boxes)):
            in_band[band] = at
            band += (boxes[at, 1] < top + TILE) & (boxes[at, 3] > top)
        _fill_lasso(picture, top, lasso)
        for left in range(0, picture.size[0], TILE):
            spend(2 * band + TILE * TILE)
            count = 0
            for at in in_band[:band]:
                in_tile[count] = at
                count += (boxes[at, 0] < left + TILE) & (boxes[at, 2] > left)
            x, y = line_form(cone, 1.0, 0.0, float(left)), line_form(cone, 0.0, 1.0, float(top))
            own = Cone(cone.origin, cone.direction, x, y, cone.w, cone.planes, cone.first_cut)
            work = TileWork(
                picture, outlook, Tile(own, nearness, marks), (left, top), rays, has_rays
            )
            _look_at_tile(work, candidates, in_tile[:count], lasso[left:], out_found)


@inline
def _fill_lasso(picture: Picture, top: int, out_columns: Integers) -> None:
    """For each column of a band, a bit for each row whose pixel is in the area."""
    (width, height), edges = picture.size, picture.edges
    rows = min(TILE, height - top)
    for column in range(len(out_columns)):
        out_columns[column] = 0
    out_columns[0] = 0 if len(edges) else (1 << rows) - 1
    for edge in range(len(edges)):
        for row in range(rows):
            x = crossing(edges, edge, float(top + row))
            if x < width:
                out_columns[int(np.ceil(max(x, 0.0)))] ^= 1 << row
    for column in range(1, width):
        out_columns[column] ^= out_columns[column - 1]
    out_columns[width] = 0


@inline
def _pixels_of(work: TileWork, boxes: _Boxes, at: int, within: Pixels) -> Pixels:
    x, y = work.corner
    left, top = max(boxes[at, 0] - x, within[0]), max(boxes[at, 1] - y, within[1])
    return left, top, min(boxes[at, 2] - x, within[2]), min(boxes[at, 3] - y, within[3])


@inline
def _look_at_tile(
    work: TileWork, candidates: _Candidates, listed: Integers, lasso: Integers, out_found: Flags
) -> None:
    tile, slots, boxes = work.tile, candidates.slots, candidates.boxes
    left, top, right, bottom = TILE, TILE, 0, 0  # around all that is still sought
    for at in listed:
        if not out_found[slots[at]]:
            a, b, c, d = _pixels_of(work, boxes, at, (0, 0, TILE, TILE))
            left, top, right, bottom = min(left, a), min(top, b), max(right, c), max(bottom, d)
    if not right:
        return
    for row in range(TILE):
        work.has_rays[row] = 0
        for column in range(TILE):
            tile.nearness[row * TILE + column] = -math.inf if lasso[column] >> row & 1 else SETTLED
    # In the first round, what is marked is usually in front, so one pixel of it is tried at once.
    # What that does not find is drawn again into the full buffer, and tried wherever it may be.
    for tries in (1, TILE * TILE):
        doubtful = 0
        for at in listed:
            pixels, slot = _pixels_of(work, boxes, at, (left, top, right, bottom)), slots[at]
            if is_empty(pixels) or (tries > 1 and out_found[slot]):
                continue
            spend(200)
            if is_hidden(tile, pixels, candidates.fronts[at]):
                continue
            area = (boxes[at, 2] - boxes[at, 0]) * (boxes[at, 3] - boxes[at, 1])
            is_marked = draw(work, slot, pixels, candidates.fronts[at], area)
            if is_marked and _pick_at_marks(work, slot, pixels, tries, out_found):
                listed[doubtful], doubtful = at, doubtful + 1
        listed = listed[:doubtful]


@inline
def _pick_at_marks(work: TileWork, slot: int, pixels: Pixels, tries: int, out_found: Flags) -> bool:
    """Until an object is found. Returns whether it has marks that there were no tries left for."""
    for row in range(pixels[1], pixels[3]):
        for column in range(pixels[0], pixels[2] if work.tile.marks[row] else 0):
            if out_found[slot]:
                return False
            if work.tile.marks[row] >> column & 1:
                if not tries:
                    return True
                (ray, reach), tries = ray_at(work, column, row), tries - 1
                spend(1000)
                picked = first_hit(work.outlook, ray, reach).slot
                work.tile.nearness[row * TILE + column] = SETTLED
                if picked != MISSED:
                    out_found[picked] = True
    return False
